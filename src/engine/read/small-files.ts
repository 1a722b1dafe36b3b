// Opening a small file costs less than passing its few rows through the read path, so neighbours go through as one piece.
import { MEMORY } from '#platform';
import { rowsOf } from '../../columns/compute/compact.js';
import type { FileRange } from '../../formats/parquet/plan-pages.js';
import { type ReadHints, readJoined } from '../../formats/parquet/read-range.js';
import { mostByteArrayBytes } from '../../formats/parquet/row-ranges.js';
import type { Piece, SmallFile } from './piece.js';
import type { StoredLayout } from './stored-layout.js';

/** A file is small if this many of it would be one piece, by their size as they are stored and as they are decoded. */
const FEWEST_JOINED = 8;
const JOINED_BYTES = MEMORY.readRange / 4;

/** Joined files lose their dictionaries. From this many rows on, sharing the values is worth more than joining. */
const FEWEST_SHARING_ROWS = 1000;

/** `bytes` are the file's own and those of its columns, roughly. */
export function ifJoinable(
  layout: StoredLayout,
  part: FileRange,
  bytes: number,
  hints?: ReadHints,
): SmallFile | undefined {
  const { source, range } = part;
  if (!layout.isSelfContained || layout.widening || bytes * FEWEST_JOINED > JOINED_BYTES) return undefined;
  if (hints?.keepsDictionaries && range.end >= FEWEST_SHARING_ROWS) return undefined;
  return { layout, part, bytes, mostBytes: mostByteArrayBytes(source, range.rowGroup, layout.leaves) };
}

/** `pieces` can be joined, and there is at least one. */
export function canJoin(pieces: readonly Piece[], next: Piece): boolean {
  const [first] = pieces;
  return (
    next.small?.layout === first.small?.layout &&
    next.residual === first.residual &&
    pieces.length < MEMORY.filesOpenedAtOnce &&
    sumOf(pieces, 'bytes') < JOINED_BYTES &&
    sumOf([...pieces, next], 'mostBytes') <= MEMORY.readRange
  );
}

function sumOf(pieces: readonly Piece[], size: 'bytes' | 'mostBytes'): number {
  let bytes = 0;
  for (let i = 0; i < pieces.length; i++) bytes += (pieces[i].small as SmallFile)[size];
  return bytes;
}

/** Its rows have no positions. */
export function joinPieces(pieces: readonly Piece[]): Piece {
  const files = pieces.map((piece) => piece.small as SmallFile);
  const parts = files.map(({ part }) => part);
  return {
    ...pieces[0],
    rows: pieces.reduce((sum, { rows }) => sum + rows, 0),
    weight: sumOf(pieces, 'bytes'),
    wholeRowGroupOf: undefined,
    sift: undefined,
    async read(asked, start, end, runs) {
      const fields = files[0].layout.select(asked);
      return { batch: rowsOf(await readJoined(parts, fields), start, end, runs), fields };
    },
  };
}
