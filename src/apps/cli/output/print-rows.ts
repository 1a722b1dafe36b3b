import type { BatchSource } from '../../../api/internals.js';
import { decodeUtf8 } from '../../../support/bytes.js';
import { exportBatches } from '../../ingest/export/export-batches.js';
import { UsageError } from '../options.js';
import { printableLines, writeOut } from '../terminal.js';
import type { Screen } from './screen.js';

export async function printRows(screen: Screen, source: BatchSource): Promise<void> {
  const { output, keepFormulas } = screen.options;
  if (output === 'text') return (await import('./print-text.js')).printBatchesAsText(screen, source);
  const { isTTY } = process.stdout;
  if (isTTY && (output === 'parquet' || output === 'arrow')) {
    throw new UsageError(`The ${output} format is not for a terminal. Send it to a file: > rows.${output}`);
  }
  const options = { keepFormulas, onNotice: screen.notice };
  for await (const chunk of exportBatches(output, source.fields, source.batches(), options)) {
    await writeOut(isTTY ? printableLines(decodeUtf8(chunk)) : chunk);
  }
}
