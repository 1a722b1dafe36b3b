import type { Catalog } from '../catalog/catalog.js';
import type { WriteOptions } from '../operations/write-options.js';
import { IcebergError } from '../support/errors.js';
import type { BatchSource } from '../table/row-reader.js';
import type { Table } from '../table/table.js';
import { isLocation, openCatalog } from './open.js';
import { given, type ReadFlags, UsageError, type WriteFlags } from './options.js';
import type { RecordRow } from './output/print-records.js';
import { type Progress, ProgressLine } from './progress.js';
import { printable, printableLines, writeOut } from './terminal.js';

export const OUTPUT_FORMATS = ['text', 'json', 'jsonl', 'csv', 'parquet', 'arrow'] as const;

export interface GlobalOptions {
  readonly catalog?: string;
  readonly uri?: string;
  readonly warehouse?: string;
  readonly credential?: string;
  readonly output: (typeof OUTPUT_FORMATS)[number];
  readonly keepFormulas?: boolean;
  readonly verbose?: string;
  readonly logLevel?: string;
}

/** What a command needs from the world. Data goes to stdout; notices, questions and progress to stderr. */
export class Context {
  /** Set to 1 by a command that printed its report and found a fault. */
  exitStatus = 0;
  readonly #options: () => GlobalOptions;
  readonly #progress = new ProgressLine();
  #catalog: Promise<Catalog> | undefined;
  #interrupt: AbortController | undefined;
  #asked: string | undefined;
  #openedFromPath: Table | undefined;

  constructor(options: () => GlobalOptions) {
    this.#options = options;
  }

  /** Known once the command's action runs. */
  get options(): GlobalOptions {
    return this.#options();
  }

  get isVerbose(): boolean {
    const { verbose = '', logLevel = process.env.PYICEBERG_LOG_LEVEL } = this.options;
    return /^(true|yes|on|[ty1])$/i.test(verbose) || logLevel?.toUpperCase() === 'DEBUG';
  }

  /** Fires on Ctrl-C or SIGTERM. Until it is asked for, and on a second Ctrl-C, the process simply ends. */
  get signal(): AbortSignal {
    if (!this.#interrupt) {
      const interrupt = new AbortController();
      for (const name of ['SIGINT', 'SIGTERM']) process.once(name, () => interrupt.abort());
      this.#interrupt = interrupt;
    }
    return this.#interrupt.signal;
  }

  catalog(): Promise<Catalog> {
    this.#catalog ??= openCatalog(this.options);
    return this.#catalog;
  }

  /** A table in the catalog, which can be written to. */
  async loadTable(identifier: string): Promise<Table> {
    if (/\.metadata\.json(\.gz)?$|^(\.{0,2}\/|\w+:\/\/)/.test(identifier)) {
      throw new UsageError(
        `${identifier} is a path, which can only be read. To change the table, "icecore register" it.`,
      );
    }
    this.#asked = identifier;
    return (await this.catalog()).loadTable(identifier);
  }

  /** A table in the catalog, or a metadata file or table folder. */
  async readTable(word: string, { relocate }: ReadFlags = {}): Promise<Table> {
    if (!isLocation(word) && !relocate) return this.loadTable(word);
    const location = isLocation(word) ? word : (await this.loadTable(word)).metadataLocation;
    const { openTable } = await import('../table/open-table.js');
    const { configuredCatalog } = await import('../catalog/config.js');
    // The store's keys and endpoint are those of the configured catalog.
    const { properties } = await configuredCatalog(this.options.catalog, {});
    const table = await openTable(location, given({ relocate, properties, onNotice: this.notice }));
    if (!relocate) this.#openedFromPath = table;
    return table;
  }

  /** The library's options for the flags of `writesRows`, with Ctrl-C and progress. */
  writeOptions({ branch, effectiveAt, idempotencyKey, snapshotProperty }: WriteFlags, label = 'Writing'): WriteOptions {
    return given({
      branch,
      effectiveAt,
      idempotencyKey,
      snapshotProperties: snapshotProperty,
      signal: this.signal,
      onProgress: this.progress(label),
    });
  }

  /** Returns if the user agrees, or gave `--yes`. `action` reads on from "This will": "delete 3 files". */
  async confirm(action: string, { yes }: { readonly yes?: boolean }): Promise<void> {
    if (yes) return;
    if (!process.stdin.isTTY) throw new UsageError(`This will ${action}. Add --yes to go ahead.`);
    this.clearProgress();
    const { createInterface } = await import('node:readline');
    const prompt = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await new Promise<string | undefined>((resolve) => {
      prompt
        .once('close', () => resolve(undefined))
        .question(`This will ${printable(action)}. Go ahead? [y/N] `, resolve);
    });
    prompt.close();
    if (answer === undefined) process.stderr.write('\n');
    if (!/^y(es)?$/i.test(answer?.trim() ?? '')) throw new IcebergError('Cancelled. Nothing was changed.');
  }

  /** A callback for `onProgress`. Any other output clears its line. */
  progress(label: string): (progress: Progress) => void {
    return this.#progress.start(label);
  }

  clearProgress(): void {
    this.#progress.clear();
  }

  readonly notice = (message: string): void => {
    this.clearProgress();
    process.stderr.write(`${printableLines(message)}\n`);
  };

  /** Lines of text on stdout, whatever `--output` says. Control characters are escaped. */
  print(text: string): Promise<void> {
    this.clearProgress();
    return writeOut(`${printableLines(text)}\n`);
  }

  /** Typed rows, such as `sourceOf(scan)`, streamed in the format of `--output`. */
  async printRows(source: BatchSource): Promise<void> {
    this.clearProgress();
    await (await import('./output/print-rows.js')).printRows(this, source);
  }

  /** Plain objects in the format of `--output`. `columns` picks and orders those of a table; JSON has all. */
  async printRecords(records: readonly object[], columns?: readonly string[]): Promise<void> {
    await (await import('./output/print-records.js')).printRecords(this, records as RecordRow[], columns);
  }

  /** One outcome: `text` for people, and `result` for every other format. */
  async printResult(result: object, text: string): Promise<void> {
    const { output } = this.options;
    if (output === 'text') return this.print(text);
    if (output !== 'json' && output !== 'jsonl') return this.printRecords([result]);
    return this.print((await import('../columns/row-json.js')).valueToJson(result));
  }

  /** A piece of text, which in JSON is one string, as PyIceberg prints it. */
  printValue(value: string): Promise<void> {
    const { output } = this.options;
    return output === 'json' || output === 'jsonl'
      ? this.print(JSON.stringify(value))
      : this.printResult({ value }, value);
  }

  /** What to try next, where the command line knows more than the library. */
  async hintFor(error?: unknown): Promise<string | undefined> {
    const { hintFor } = await import('./hints.js');
    const catalog = await this.#catalog?.catch(() => undefined);
    return hintFor(error, { catalog, asked: this.#asked, opened: this.#openedFromPath }).catch(() => undefined);
  }

  async close(): Promise<void> {
    this.clearProgress();
    await (await this.#catalog?.catch(() => undefined))?.close();
  }
}
