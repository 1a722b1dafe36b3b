// Spark with Iceberg's runtime. Importing this module installs it if need be; the first call starts it.
import { resolve } from 'node:path';
import { parseJson, stringifyJson } from '../../support/exact-json.js';
import { run } from './install.js';
import { javaHome, sparkJars } from './java.js';
import { PYTHON, Python } from './python.js';

const FIND_PYSPARK = 'import importlib.util as u; print(u.find_spec("pyspark").submodule_search_locations[0])';

export const JAVA_HOME = await javaHome();
export const SPARK_HOME = (await run(PYTHON, ['-c', FIND_PYSPARK])).stdout.trim();
export const SPARK_JARS = await sparkJars();
/** The variables to add for a Spark that a test launches itself. */
export const SPARK_ENV = { JAVA_HOME, SPARK_HOME, SPARK_LOCAL_IP: '127.0.0.1', PYSPARK_PYTHON: PYTHON, TZ: 'UTC' };

class Spark {
  /** Runs Python as `Python.run` does, with the session as the global `spark`. */
  async run(code, variables) {
    return parseJson(await this.runToJson(code, variables));
  }

  /** The rows of one statement, in the lossless notation. A variant comes as its JSON value. */
  sql(query) {
    return this.run('spark.sql(query).toArrow()', { query });
  }

  /**
   * Adds a catalog, or replaces the one of that name, with caching off: `{ uri: 'sqlite:///...', warehouse }` or
   * `{ restUri }`, and any other of Java's catalog properties. A SQL catalog's tables are filed under its name, so
   * `name` must be the one that the other engines use.
   */
  async attach(name, { uri, restUri, ...others }) {
    const place = restUri
      ? { type: 'rest', uri: restUri }
      : { type: 'jdbc', uri: uri.replace(/^sqlite:\/\/\/(.*)/, (_, path) => `jdbc:sqlite:${resolve(path)}`) };
    const properties = { ...place, 'cache-enabled': 'false', ...others };
    await this.run('spark_session.attach(spark, name, properties)', { name, properties });
  }
}

/** A Spark of the caller's own. `tinyQueries: false` keeps Spark's defaults, as a fair timing needs. */
export class OwnSpark extends Spark {
  #python = new Python({ env: SPARK_ENV });
  #tinyQueries;
  #started;

  constructor({ tinyQueries = true } = {}) {
    super();
    this.#tinyQueries = tinyQueries;
  }

  async runToJson(code, variables) {
    this.#started ??= this.#python.run('import spark_session\nspark = spark_session.start(jars, tiny_queries)', {
      jars: SPARK_JARS,
      tiny_queries: this.#tinyQueries,
    });
    await this.#started;
    return this.#python.runToJson(code, variables);
  }

  /** The JVM ends with the Python process that started it. */
  async close() {
    await this.#python.close();
    this.#started = undefined;
  }
}

/** The suite's one Spark, behind global-setup.js. */
class SharedSpark extends Spark {
  async runToJson(code, variables) {
    const body = stringifyJson({ code, variables });
    const response = await fetch(process.env.ICECORE_TEST_SPARK_URL, { method: 'POST', body });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    return text;
  }
}

export const spark = process.env.ICECORE_TEST_SPARK_URL ? new SharedSpark() : new OwnSpark();
