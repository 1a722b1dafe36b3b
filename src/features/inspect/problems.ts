import { AbortError, inFile } from '../../support/errors.js';

export interface Problem {
  /** The file that is missing, damaged, or says something untrue. */
  readonly file: string;
  readonly link: 'metadata file' | 'manifest list' | 'manifest' | 'data file' | 'delete file' | 'statistics file';
  readonly message: string;
}

/** What a verification has found. Snapshots share files, so a problem is kept once. */
export class Problems {
  readonly #found = new Map<string, Problem>();

  /** `faults` continue the sentence "The manifest x ...". */
  add(link: Problem['link'], file: string, faults: Iterable<string>): void {
    for (const fault of faults) this.#keep({ file, link, message: `The ${link} ${file} ${fault}.` });
  }

  /** A failure to read the file is a problem, and gives `undefined`. */
  async reading<T>(link: Problem['link'], file: string, read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      if (error instanceof AbortError) throw error;
      this.#keep({ file, link, message: inFile(error, link, file).message });
      return undefined;
    }
  }

  /** In order of file, as reads finish in any order. */
  list(): Problem[] {
    return [...this.#found.values()].sort((a, b) => (a.file < b.file ? -1 : Number(a.file > b.file)));
  }

  #keep(problem: Problem): void {
    this.#found.set(`${problem.file}\0${problem.message}`, problem);
  }
}
