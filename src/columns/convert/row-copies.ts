// Rows without generated code, which Workers and strict pages refuse.
import type { UntypedRow } from '../../spec/schema.js';
import { type Cells, cellAt } from './cells.js';

export interface RowMaker {
  range(cells: readonly Cells[], start: number, end: number): UntypedRow[];
  single(cells: readonly Cells[]): (index: number) => UntypedRow;
}

/** Copies of one blank row share its hidden class, and have `__proto__` as their own key if it does. */
export function copyingRowMaker(names: readonly string[]): RowMaker {
  // Parsing puts the fields within the object, where adding them one by one would not.
  const blank: UntypedRow = JSON.parse(`{${names.map((name) => `${JSON.stringify(name)}:null`).join()}}`);
  // The object's own copies of the names are the ones that V8 looks up quickly.
  const ownKeys = new Map(Object.keys(blank).map((key) => [key, key]));
  const keys = names.map((name) => ownKeys.get(name) as string);
  return {
    single: (cells) => (i) => rowAt(blank, keys, cells, i),
    range(cells, start, end) {
      const rows = new Array<UntypedRow>(end - start);
      for (let i = start; i < end; i++) rows[i - start] = rowAt(blank, keys, cells, i);
      return rows;
    },
  };
}

/** V8 learns one key and one callee for each place in the code, so the first columns each have a line of their own. */
function rowAt(blank: UntypedRow, keys: readonly string[], cells: readonly Cells[], i: number): UntypedRow {
  const row = { ...blank };
  const count = keys.length;
  if (count > 0) row[keys[0]] = cells[0].read(cells[0].first as never, cells[0].second as never, i);
  if (count > 1) row[keys[1]] = cells[1].read(cells[1].first as never, cells[1].second as never, i);
  if (count > 2) row[keys[2]] = cells[2].read(cells[2].first as never, cells[2].second as never, i);
  if (count > 3) row[keys[3]] = cells[3].read(cells[3].first as never, cells[3].second as never, i);
  if (count > 4) row[keys[4]] = cells[4].read(cells[4].first as never, cells[4].second as never, i);
  if (count > 5) row[keys[5]] = cells[5].read(cells[5].first as never, cells[5].second as never, i);
  if (count > 6) row[keys[6]] = cells[6].read(cells[6].first as never, cells[6].second as never, i);
  if (count > 7) row[keys[7]] = cells[7].read(cells[7].first as never, cells[7].second as never, i);
  for (let index = 8; index < count; index++) row[keys[index]] = cellAt(cells[index], i);
  return row;
}
