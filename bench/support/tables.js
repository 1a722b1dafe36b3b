// What icecore's side of most workloads needs. Packages load on first use, so that a floor's process stays bare.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const TABLE = 'bench.orders';
const opened = [];

/** A new catalog object each time, so that nothing decoded survives from one repeat to the next. */
export async function openCatalog(folder, properties) {
  const { loadCatalog } = await import('icecore');
  const catalog = await loadCatalog('bench', {
    uri: `sqlite:///${folder}/catalog.db`,
    warehouse: folder,
    ...properties,
  });
  opened.push(catalog);
  return catalog;
}

export async function closeCatalogs() {
  for (const catalog of opened.splice(0)) await catalog.close();
}

export async function newTable(folder, schema, options) {
  const catalog = await openCatalog(folder);
  await catalog.createNamespace('bench', { ifNotExists: true });
  return catalog.createTable(TABLE, { schema, ...options });
}

export async function loadTable(folder) {
  return (await openCatalog(folder)).loadTable(TABLE);
}

/** A generated table, to read, through the folder's catalog. */
export async function registered(folder, metadata) {
  const catalog = await openCatalog(folder);
  await catalog.createNamespace('bench', { ifNotExists: true });
  await catalog.registerTable('bench.input', metadata);
  return catalog.loadTable('bench.input');
}

export async function readArrow(path) {
  const { tableFromIPC } = await import('apache-arrow');
  return tableFromIPC(readFileSync(path));
}

/** Saves an Arrow table for the referee, and gives the path. */
export async function saveArrow(folder, table) {
  const { tableToIPC } = await import('apache-arrow');
  const path = join(folder, 'rows.arrow');
  writeFileSync(path, tableToIPC(table, 'file'));
  return path;
}

/** The same for orders as row objects. */
export async function saveOrders(folder, rows) {
  const { Float64, Int32, Int64, Table, Utf8, vectorFromArray } = await import('apache-arrow');
  const microseconds = (date) => (date.epochNanoseconds ?? BigInt(date.getTime()) * 1_000_000n) / 1000n;
  const types = {
    order_id: Utf8,
    store_id: Utf8,
    product_id: Utf8,
    quantity: Int32,
    unit_price: Float64,
    revenue: Float64,
    order_ts: Int64,
  };
  const columns = Object.entries(types).map(([name, Type]) => {
    const values = rows.map((row) => (name === 'order_ts' ? microseconds(row[name]) : row[name]));
    return [name, vectorFromArray(values, new Type())];
  });
  return saveArrow(folder, new Table(Object.fromEntries(columns)));
}

/** Fills the folder's table with the Arrow file `input.source`, in one append. */
export async function buildOwnTable({ input, folder }) {
  const data = await readArrow(input.source);
  await (await newTable(folder, data.schema)).append(data);
}

/** An empty table, and the rows of the generated table `input.metadata` as objects to append to it. */
export async function newTableAndRows({ input, folder }) {
  const source = await registered(folder, input.metadata);
  return { table: await newTable(folder, source.schema()), rows: await source.scan().toArray() };
}

export async function appendInCommits(table, rows, rowsEach) {
  for (let start = 0; start < rows.length; start += rowsEach) await table.append(rows.slice(start, start + rowsEach));
}
