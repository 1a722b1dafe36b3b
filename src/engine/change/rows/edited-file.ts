// A file that is rewritten while it is searched: each of its pieces is passed on once the search is past it.
import { concatBatches, sliceBatch } from '../../../columns/vector/select.js';
import { countBelow, unionOfPositions } from '../../read/delete-loader.js';
import type { FileTask } from '../../read/file-task.js';
import { type TaskPiece, unprunedPieces } from '../../read/read-piece.js';
import type { Updates } from './piece-rewriter.js';

export interface EditedPiece extends TaskPiece {
  readonly updates?: Updates;
}

export class EditedFile {
  readonly task: FileTask;
  readonly #pieces: TaskPiece[];
  /** In order, and not yet passed on. */
  #updates: Updates[] = [];

  private constructor(task: FileTask, pieces: TaskPiece[]) {
    this.task = task;
    this.#pieces = pieces;
  }

  /** Takes any piece that the search read of it. */
  static async of(searched: TaskPiece): Promise<EditedFile> {
    return new EditedFile(searched.task, await unprunedPieces(searched));
  }

  add(updates: Updates): void {
    this.#updates.push(updates);
  }

  /** The pieces that lie wholly below a position, and were not yet given. */
  *piecesBelow(position: number): Generator<EditedPiece> {
    const endOf = ({ piece }: TaskPiece) => piece.position + piece.rows;
    while (this.#pieces.length > 0 && endOf(this.#pieces[0]) <= position) {
      const work = this.#pieces.shift() as TaskPiece;
      yield { ...work, updates: this.#takeBelow(endOf(work)) };
    }
  }

  #takeBelow(position: number): Updates | undefined {
    const counts = this.#updates.map(({ positions }) => countBelow(positions, position));
    const taken = this.#updates.flatMap((each, i) => partOf(each, 0, counts[i]));
    this.#updates = this.#updates.flatMap((each, i) => partOf(each, counts[i], each.positions.length));
    if (taken.length <= 1) return taken[0];
    return {
      positions: unionOfPositions(taken.map(({ positions }) => positions)),
      before: concatBatches(taken.map(({ before }) => before)),
      after: concatBatches(taken.map(({ after }) => after)),
    };
  }
}

function partOf({ positions, before, after }: Updates, start: number, end: number): Updates[] {
  if (start === end) return [];
  return [
    {
      positions: positions.subarray(start, end),
      before: sliceBatch(before, start, end),
      after: sliceBatch(after, start, end),
    },
  ];
}
