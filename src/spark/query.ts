import type { Catalog } from '../catalog/catalog.js';
import { schemaFromJson } from '../spec/schema-json.js';
import type { BatchSource } from '../table/row-reader.js';
import { connectionOf } from './connection.js';
import { javaCatalog, sparkSettings } from './java-catalog.js';
import { toBatch } from './result-rows.js';
import { SparkError, type SparkOptions, submit } from './submit.js';

/** Runs one statement of Spark's SQL, with the catalog as its default. The rows can be read once. */
export async function querySpark(
  catalog: Catalog,
  sql: string,
  parameters: Readonly<Record<string, string>>,
  options: SparkOptions,
): Promise<BatchSource> {
  const java = javaCatalog(connectionOf(catalog));
  const settings = {
    'spark.sql.session.timeZone': options.conf?.['spark.sql.session.timeZone'] ?? 'UTC',
    ...sparkSettings(java),
  };
  const events = submit({ sql, parameters, settings, classes: java.classes }, options);
  const { value: first } = await events.next();
  if (first?.event !== 'schema') throw new SparkError('Spark ended without a result.');
  const { fields } = schemaFromJson(first.schema);
  return {
    fields,
    async *batches() {
      for await (const event of events) if (event.event === 'rows') yield toBatch(event.rows, fields);
    },
  };
}
