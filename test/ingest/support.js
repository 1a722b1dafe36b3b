import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { toRows } from '../../dist/columns/to-values.js';
import { prepareImport } from '../../dist/ingest/prepare-import.js';
import { TemporaryFiles } from '../../dist/ingest/source.js';
import { typeToString } from '../../dist/spec/types.js';
import { asProperty } from '../../dist/support/option-words.js';

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'icecore-ingest-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const file = (name, content) => ({ name, data: Buffer.from(content) });

export const typesOf = (fields) => Object.fromEntries(fields.map(({ name, type }) => [name, typeToString(type)]));

/** What an import would write, with no catalog. `into` is the schema of an existing table. */
export async function read(content, { name = 'in.csv', into, evolveSchema = false, ...options } = {}) {
  const temporary = new TemporaryFiles();
  const notices = new Set();
  try {
    const prepared = await prepareImport(Array.isArray(content) ? content : [file(name, content)], temporary, {
      read: options,
      existing: into?.fields,
      types: new Map(),
      evolveSchema,
      option: asProperty,
      notice: (message) => notices.add(message),
    });
    let rows = [];
    for await (const { fields, batch } of prepared.batches(prepared.fields)) {
      rows = rows.concat(toRows(batch, fields, 'string'));
    }
    return { rows, types: typesOf(prepared.fields), notices: [...notices].join('\n') };
  } finally {
    await temporary.remove();
  }
}

/** The type and values of a CSV column with these cells. */
export async function column(cells, options) {
  const lines = cells.map((cell, index) => `${index},${cell.includes(',') ? `"${cell}"` : cell}`);
  const { rows, types, notices } = await read(`id,v\n${lines.join('\n')}\n`, options);
  return { type: types.v, values: rows.map((row) => row.v), notices };
}
