import type { GlobalOptions } from '../global-options.js';
import { type Progress, ProgressLine } from '../progress.js';
import { printableLines, writeOut } from '../terminal.js';

/** Lines of text. Data goes to stdout; notices and progress to stderr. */
export class Screen {
  readonly #options: () => GlobalOptions;
  readonly #progress = new ProgressLine();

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
}
