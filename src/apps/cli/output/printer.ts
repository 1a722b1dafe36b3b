import type { BatchSource } from '../../../api/internals.js';
import type { RecordRow } from './print-records.js';
import { Screen } from './screen.js';

/** Results, in the format of `--output`. Each format's code is loaded on first use. */
export class Printer extends Screen {
  /** Typed rows, such as `sourceOf(scan)`, streamed in the format of `--output`. */
  async printRows(source: BatchSource): Promise<void> {
    this.clearProgress();
    await (await import('./print-rows.js')).printRows(this, source);
  }

  /** Plain objects in the format of `--output`. `columns` picks and orders those of a table; JSON has all. */
  async printRecords(records: readonly object[], columns?: readonly string[]): Promise<void> {
    await (await import('./print-records.js')).printRecords(this, records as RecordRow[], columns);
  }

  /** One outcome: `text` for people, and `result` for every other format. */
  async printResult(result: object, text: string): Promise<void> {
    const { output } = this.options;
    if (output === 'text') return this.print(text);
    if (output !== 'json' && output !== 'jsonl') return this.printRecords([result]);
    return this.print((await import('../../../columns/convert/row-json.js')).valueToJson(result));
  }

  /** A piece of text, which in JSON is one string, as PyIceberg prints it. */
  printValue(value: string): Promise<void> {
    const { output } = this.options;
    return output === 'json' || output === 'jsonl'
      ? this.print(JSON.stringify(value))
      : this.printResult({ value }, value);
  }
}
