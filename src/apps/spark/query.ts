import type { Catalog } from '../../api/catalog.js';
import type { BatchSource } from '../../api/internals.js';
import { schemaFromJson } from '../../spec/schema-json.js';
import { connectionOf } from './connection.js';
import { javaCatalog, sparkSettings } from './java-catalog.js';
import { toBatch } from './result-rows.js';
import { SparkError, type SparkOptions, type SparkStatement, submit } from './submit.js';

/** The statement runs as it was typed, and means the same on every machine. */
const DEFAULTS = { 'spark.sql.session.timeZone': 'UTC', 'spark.sql.variable.substitute': 'false' };

/** Runs one statement of Spark's SQL, with the catalog as its default. The rows can be read once. */
export async function querySpark(
  catalog: Catalog,
  statement: SparkStatement,
  options: SparkOptions,
): Promise<BatchSource> {
  const java = javaCatalog(connectionOf(catalog));
  // These are applied after the user's own settings, which must still win.
  const ours = Object.entries({ ...DEFAULTS, ...sparkSettings(java) });
  const settings = Object.fromEntries(ours.map(([key, value]) => [key, options.conf?.[key] ?? value]));
  const events = submit({ ...statement, settings, classes: java.classes }, options);
  const fields = await fieldsOf(events);
  return {
    fields,
    async *batches() {
      for await (const event of events) if (event.event === 'rows') yield toBatch(event.rows, fields);
    },
  };
}

async function fieldsOf(events: ReturnType<typeof submit>): Promise<BatchSource['fields']> {
  try {
    const { value: first } = await events.next();
    if (first?.event !== 'schema') throw new SparkError('Spark ended without a result.');
    return schemaFromJson(first.schema).fields;
  } catch (error) {
    // Spark would otherwise wait for ever for its rows to be read.
    await events.return(undefined);
    throw error;
  }
}
