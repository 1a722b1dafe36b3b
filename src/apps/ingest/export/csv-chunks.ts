import { ROWS_PER_PIECE, toValues } from '../../../columns/convert/to-values.js';
import { splitBatch } from '../../../columns/vector/select.js';
import type { Batch } from '../../../columns/vector/vector.js';
import type { NestedField } from '../../../spec/types.js';
import { encodeUtf8 } from '../../../support/bytes.js';
import { looksLikeFormula } from '../formulas.js';
import { valueToText } from '../value-text.js';

export interface CsvExportOptions {
  /** Leaves text that a spreadsheet would run as a formula as it is. */
  readonly keepFormulas?: boolean;
  readonly onNotice?: (message: string) => void;
}

/** Other separators are quoted too, as a spreadsheet may split at them and so start a cell with a formula. */
const NEEDS_QUOTES = /[",;|\t\r\n\0]|^\s|\s$|^$|^\\N$|^sep=/;

/** Null is an empty cell, and the empty string is `""`. */
export async function* csvChunks(
  fields: readonly NestedField[],
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  { keepFormulas, onNotice }: CsvExportOptions,
): AsyncGenerator<Uint8Array> {
  let defused = 0;
  const cellOf = (text: string, isText: boolean) => {
    const defuse = isText && !keepFormulas && looksLikeFormula(text);
    if (defuse) defused++;
    const safe = defuse ? `'${text}` : text;
    return NEEDS_QUOTES.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  // Held back until the first rows come, so that a read that fails at once prints nothing.
  let text = `${fields.map(({ name }) => cellOf(name, true)).join(',')}\n`;
  for await (const batch of batches) {
    for (const { columns, length } of splitBatch(batch, ROWS_PER_PIECE)) {
      const cells = fields.map(({ type }, index) =>
        Array.from(toValues(columns[index], type, 'string'), (value) =>
          value === null ? '' : cellOf(valueToText(value, type), type.kind === 'string'),
        ),
      );
      for (let row = 0; row < length; row++) {
        let line = cells[0]?.[row] ?? '';
        for (let i = 1; i < cells.length; i++) line += `,${cells[i][row]}`;
        // Readers skip empty rows, so a row of nulls spells out its first.
        text += line.length < cells.length ? `\\N${line}\n` : `${line}\n`;
      }
      yield encodeUtf8(text);
      text = '';
    }
  }
  if (text) yield encodeUtf8(text);
  if (defused > 0) {
    const cells = defused === 1 ? '1 cell' : `${defused} cells`;
    onNotice?.(
      `Put an apostrophe before ${cells} that a spreadsheet would run as a formula. Import takes it away again; --keep-formulas leaves such cells as they are.`,
    );
  }
}
