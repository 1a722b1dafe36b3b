// Opening a small file costs less than passing its few rows through the read path, so neighbours go through as one piece.
import { MEMORY } from '#platform';
import { rowsOf } from '../../columns/compute/compact.js';
import { readJoined } from '../../formats/parquet/read-range.js';
import type { Piece, SmallFile } from './piece.js';

/** A file is small if this many of it would be one piece, by their size as they are stored and as they are decoded. */
const FEWEST_JOINED = 8;
const JOINED_BYTES = MEMORY.readRange / 4;

export function ifJoinable(file: SmallFile): SmallFile | undefined {
  const { isSelfContained, widening } = file.layout;
  return isSelfContained && !widening && file.bytes * FEWEST_JOINED <= JOINED_BYTES ? file : undefined;
}

/** `pieces` can be joined, and there is at least one. */
export function canJoin(pieces: readonly Piece[], next: Piece): boolean {
  const [first] = pieces;
  return (
    next.small?.layout === first.small?.layout &&
    next.residual === first.residual &&
    pieces.length < MEMORY.filesOpenedAtOnce &&
    bytesOf(pieces) < JOINED_BYTES
  );
}

function bytesOf(pieces: readonly Piece[]): number {
  let bytes = 0;
  for (let i = 0; i < pieces.length; i++) bytes += (pieces[i].small as SmallFile).bytes;
  return bytes;
}

/** Its rows have no positions. */
export function joinPieces(pieces: readonly Piece[]): Piece {
  const files = pieces.map((piece) => piece.small as SmallFile);
  const parts = files.map(({ part }) => part);
  return {
    ...pieces[0],
    rows: pieces.reduce((sum, { rows }) => sum + rows, 0),
    weight: bytesOf(pieces),
    wholeRowGroupOf: undefined,
    async read(asked, start, end, runs) {
      const fields = files[0].layout.select(asked);
      return { batch: rowsOf(await readJoined(parts, fields), start, end, runs), fields };
    },
  };
}
