import type { BatchSource } from '../../../api/internals.js';
import { toValues } from '../../../columns/convert/to-values.js';
import { splitBatch } from '../../../columns/vector/select.js';
import { valueToText } from '../../ingest/value-text.js';
import { writeOut } from '../terminal.js';
import { counted } from './readable.js';
import type { Screen } from './screen.js';
import { type TextColumn, type TextRow, TextTable } from './text-table.js';

const SAMPLE_ROWS = 2000;
const NUMBER_KINDS = ['int', 'long', 'float', 'double', 'decimal'];

/** Resolves to the number of rows. */
export async function printTable(
  screen: Screen,
  columns: readonly TextColumn[],
  pieces: AsyncIterable<readonly TextRow[]> | Iterable<readonly TextRow[]>,
): Promise<number> {
  let table: TextTable | undefined;
  let waiting: TextRow[] = [];
  let count = 0;
  const flush = async () => {
    const isFirst = table === undefined;
    table ??= new TextTable(columns, waiting);
    screen.clearProgress();
    await writeOut((isFirst ? table.header() : '') + table.lines(waiting));
    waiting = [];
    return table;
  };
  for await (const rows of pieces) {
    count += rows.length;
    waiting = waiting.concat(rows);
    if (waiting.length >= SAMPLE_ROWS) await flush();
  }
  const { hidden } = await flush();
  if (hidden.length > 0) {
    screen.notice(`No room for ${counted(hidden.length, 'column')}: ${hidden.join(', ')}. --output jsonl shows all.`);
  }
  return count;
}

export async function printBatchesAsText(screen: Screen, source: BatchSource): Promise<void> {
  const columns = source.fields.map(({ name, type }) => ({ name, isNumber: NUMBER_KINDS.includes(type.kind) }));
  const count = await printTable(screen, columns, textRows(source));
  if (process.stdout.isTTY) screen.notice(counted(count, 'row'));
}

async function* textRows(source: BatchSource): AsyncGenerator<TextRow[]> {
  for await (const batch of source.batches()) {
    for (const { columns, length } of splitBatch(batch, SAMPLE_ROWS)) {
      const cells = source.fields.map(({ type }, i) =>
        Array.from(toValues(columns[i], type, 'string'), (value) => {
          if (value === null) return null;
          const text = valueToText(value, type);
          return type.kind.startsWith('timestamp') ? text.replace('T', ' ').replace(/\.0+(?=$|[+Z])/, '') : text;
        }),
      );
      yield Array.from({ length }, (_, row) => cells.map((column) => column[row]));
    }
  }
}
