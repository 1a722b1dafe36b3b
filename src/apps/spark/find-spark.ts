import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { NotInstalledError } from '../../support/errors.js';

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function onPath(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, name)).find(isProgram);
}

/** The user's `spark-submit`. */
export function findSparkSubmit(env: NodeJS.ProcessEnv): string {
  const path = env.SPARK_HOME ? join(env.SPARK_HOME, 'bin/spark-submit') : onPath('spark-submit', env);
  if (path && isProgram(path)) return path;
  throw new NotInstalledError(
    env.SPARK_HOME
      ? `SPARK_HOME is ${env.SPARK_HOME}, which has no bin/spark-submit. Set it to the folder of a Spark installation.`
      : 'Spark was not found. Install it (pip install pyspark), then put spark-submit on the PATH or set SPARK_HOME.',
  );
}

/** Asked only once Spark has failed to start, as its own `spark-env.sh` may say where these are. */
export function missingRuntime(env: NodeJS.ProcessEnv, log: string): Error | undefined {
  const hasJava = env.JAVA_HOME ? isProgram(join(env.JAVA_HOME, 'bin/java')) : onPath('java', env) !== undefined;
  if (!hasJava || log.includes('UnsupportedClassVersionError')) {
    return new NotInstalledError(
      `Spark needs Java, and ${hasJava ? 'the one found is too old' : 'none was found'}. Install Java 17 or 21, then put java on the PATH or set JAVA_HOME.`,
    );
  }
  if (!/Cannot run program "[^"]*python[^"]*"/i.test(log)) return undefined;
  return new NotInstalledError(
    'Spark needs Python to drive the job, and none was found. Install Python 3, then put python3 on the PATH or set PYSPARK_PYTHON.',
  );
}
