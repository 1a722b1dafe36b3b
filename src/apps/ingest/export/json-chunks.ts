import { valueToJson } from '../../../columns/convert/row-json.js';
import { ROWS_PER_PIECE, toValues } from '../../../columns/convert/to-values.js';
import { splitBatch } from '../../../columns/vector/select.js';
import type { Batch } from '../../../columns/vector/vector.js';
import type { NestedField } from '../../../spec/types.js';
import { encodeUtf8 } from '../../../support/bytes.js';

type Batches = AsyncIterable<Batch> | Iterable<Batch>;

export async function* jsonLinesChunks(fields: readonly NestedField[], batches: Batches): AsyncGenerator<Uint8Array> {
  for await (const rows of jsonRows(fields, batches)) yield encodeUtf8(`${rows.join('\n')}\n`);
}

export async function* jsonArrayChunks(fields: readonly NestedField[], batches: Batches): AsyncGenerator<Uint8Array> {
  let started = false;
  for await (const rows of jsonRows(fields, batches)) {
    yield encodeUtf8(`${started ? ',' : '['}\n${rows.join(',\n')}`);
    started = true;
  }
  yield encodeUtf8(started ? '\n]\n' : '[]\n');
}

async function* jsonRows(fields: readonly NestedField[], batches: Batches): AsyncGenerator<string[]> {
  const keys = fields.map(({ name }, index) => `${index ? ',' : ''}${JSON.stringify(name)}:`);
  for await (const batch of batches) {
    for (const { columns, length } of splitBatch(batch, ROWS_PER_PIECE)) {
      const values = fields.map(({ type }, index) => toValues(columns[index], type, 'string'));
      const rows = Array.from({ length }, (_, row) => {
        let members = '';
        for (let i = 0; i < keys.length; i++) members += keys[i] + valueToJson(values[i][row], fields[i].type);
        return `{${members}}`;
      });
      if (length > 0) yield rows;
    }
  }
}
