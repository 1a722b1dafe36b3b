import { CommitConflictError } from '../../../support/errors.js';
import type { Operation } from '../commit/operation.js';
import type { RowChangeResult } from '../rows/operation.js';

const FIELDS = ['snapshot', 'rowsInserted', 'rowsUpdated', 'rowsDeleted'] as const;

/** The result of a row change in a transaction. Whatever of it the callback looks at must come out the same in a replay. */
export class WatchedCounts {
  readonly #branch: string;
  readonly #seen = new Map<keyof RowChangeResult, unknown>();
  #latest: RowChangeResult | undefined;

  constructor(branch: string) {
    this.#branch = branch;
  }

  guard(operation: Operation<RowChangeResult>): Operation<RowChangeResult> {
    return {
      ...operation,
      apply: async (draft) => {
        const result = await operation.apply(draft);
        // A step that changes nothing rests on the branch all the same.
        draft.requireRef(this.#branch);
        for (const [name, seen] of this.#seen) {
          if (factOf(result, name) === seen) continue;
          throw new CommitConflictError(
            `The transaction looked at a step's ${name}, which another commit to ${draft.name} has changed, so nothing was committed. Run it again, or pass { retry: true }.`,
          );
        }
        this.#latest = result;
        return result;
      },
    };
  }

  /** Once the transaction has ended, it shows the counts that were committed. */
  view(first: RowChangeResult): RowChangeResult {
    const latest = () => this.#latest ?? first;
    const view = Object.create(Object.getPrototypeOf(first), {
      [Symbol.for('nodejs.util.inspect.custom')]: { value: latest },
    });
    for (const name of FIELDS) {
      const get = () => {
        this.#seen.set(name, factOf(latest(), name));
        return latest()[name];
      };
      Object.defineProperty(view, name, { get, enumerable: true });
    }
    return view;
  }
}

/** A snapshot tells only whether anything changed. */
function factOf(result: RowChangeResult, name: keyof RowChangeResult): unknown {
  return name === 'snapshot' ? result.snapshot !== undefined : result[name];
}
