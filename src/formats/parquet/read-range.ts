// Fetches the pages that hold some rows, and has them decoded.
import { goesToWorker } from '#platform/threads';
import type { Runs } from '../../columns/compute/compact.js';
import { claim } from '../../columns/vector/claims.js';
import { isShareable } from '../../columns/vector/dictionaries.js';
import type { Batch, Vector } from '../../columns/vector/vector.js';
import type { Intake } from '../../platform/shared/thread-task.js';
import type { ByteRange } from '../../storage/file-io.js';
import { copyOf } from '../../support/bytes.js';
import { handledLater, Queue, settleAll } from '../../support/concurrency.js';
import type { CodecName } from '../codecs.js';
import type { ColumnPlan, DecodedColumn } from './decode/column.js';
import type { LeafPages } from './decode/pages.js';
import { type LeafField, leavesOf, type ParquetField } from './file-schema.js';
import { type FileRange, planPages } from './plan-pages.js';
import { decodedSize } from './row-ranges.js';
import type { ParquetSource } from './source.js';
import { DECODE, type DecodeTask } from './workers/decode-task.js';
import { runTask, type Task } from './workers/run-task.js';
import { type Share, type Sized, shareOut } from './workers/shares.js';

export interface ReadHints {
  /** For rows to share. */
  readonly keepsDictionaries?: boolean;
  readonly intake?: Intake;
}

/** Local tasks of this average size are each worth a read of their own. */
const LARGE_READ_BYTES = 2 ** 17;

type ReadShare = Share<ColumnPlan & Sized>;

/** The compressed bytes that reading these leaves would fetch. */
export async function bytesToRead(part: FileRange, leaves: readonly LeafField[]): Promise<number> {
  return bytesIn(await planPages(part, leaves));
}

/** Reads fields of this file, or pruned copies of them. */
export async function readRange(
  part: FileRange,
  fields: readonly ParquetField[],
  hints: ReadHints,
  runs?: Runs,
): Promise<Batch> {
  const job = { task: DECODE, extra: { runs }, intake: hints.intake };
  const decoded = await runOnColumns(part, fields, job, !runs && hints.keepsDictionaries === true);
  return { length: runs?.length ?? rowsIn([part]), columns: decoded.flat().map(withDictionary) };
}

/** A task that begins by decoding, and what else it is given. */
interface Job<Extra, Result> {
  readonly task: Task<DecodeTask & Extra, Result>;
  readonly extra: Extra;
  readonly intake?: Intake;
}

/** Shares the fields out among tasks, and gives the result of each. */
export async function runOnColumns<Extra, Result>(
  part: FileRange,
  fields: readonly ParquetField[],
  job: Job<Extra, Result>,
  keepsDictionaries = false,
): Promise<Result[]> {
  const { source } = part;
  const plans = await planPages(part, fields.flatMap(leavesOf));
  const shares = shareOut(planColumns(fields, [part], [plans], keepsDictionaries));
  const isApart = source.isLocal && bytesIn(plans) >= shares.length * LARGE_READ_BYTES;
  // A worker that reads for itself spares this thread fresh buffers, and the garbage collections that they set off.
  const direct = isApart ? source.directLocation(rangesIn(plans)) : undefined;
  const own = shares.filter((share) => direct === undefined || !goesToWorker(share));
  const fetched = isApart ? readApart(source, own) : readTogether(source, own);
  const spent: Uint8Array[] = [];
  const decoding = shares.map(async (share) => {
    if (!own.includes(share)) return decode(share, () => direct as string, job);
    const stored = await fetched[own.indexOf(share)];
    spent.push(...stored.flat());
    const movable = (bytes: Uint8Array) => (isApart && !source.keeps(bytes) ? bytes : copyOf(bytes));
    return decode(share, (forWorker) => (forWorker ? stored.map((parts) => parts.map(movable)) : stored), job);
  });
  const results = await settleAll(decoding);
  source.release(spent);
  return results;
}

/** Reads whole row groups of files that have one schema, as one batch. A small file then costs little more than its pages. */
export async function readJoined(parts: readonly FileRange[], fields: readonly ParquetField[]): Promise<Batch> {
  const leaves = fields.flatMap(leavesOf);
  const plans = await settleAll(parts.map((part) => planPages(part, leaves)));
  const fetched = await settleAll(parts.map(({ source }, index) => source.read(rangesIn(plans[index]))));
  const stored = leaves.flatMap((_, leaf) => fetched.map((chunks) => [chunks[leaf]]));
  const decoding = shareOut(planColumns(fields, parts, plans, false)).map((share) => {
    const own = stored.splice(
      0,
      share.columns.reduce((sum, column) => sum + column.leaves.length * parts.length, 0),
    );
    return decode(share, (forWorker) => (forWorker ? own.map(([chunk]) => [copyOf(chunk)]) : own), {
      task: DECODE,
      extra: {},
    });
  });
  const columns = (await settleAll(decoding)).flat().map(withDictionary);
  return { length: rowsIn(parts), columns };
}

/** `plans` has, for each part, those of all the fields' leaves. */
function planColumns(
  fields: readonly ParquetField[],
  parts: readonly FileRange[],
  plans: readonly LeafPages[][],
  keepsDictionaries: boolean,
): (ColumnPlan & Sized)[] {
  const rows = rowsIn(parts);
  let nextLeaf = 0;
  return fields.map((field) => {
    const [leaves, first] = [leavesOf(field), nextLeaf];
    nextLeaf += leaves.length;
    return {
      field,
      leaves: leaves.map((_, index) => plans.map((ofPart) => ofPart[first + index])),
      keepsDictionary: keepsDictionaries && isShareable(field.type),
      values: rows * leaves.length,
      bytes: parts.reduce((sum, { source, range }) => sum + decodedSize(source, range, leaves), 0),
    };
  });
}

function rowsIn(parts: readonly FileRange[]): number {
  return parts.reduce((sum, { range }) => sum + range.end - range.start, 0);
}

function pagesOf({ columns }: ReadShare): LeafPages[] {
  return columns.flatMap(({ leaves }) => leaves.flat());
}

async function decode<Extra, Result>(
  share: ReadShare,
  storedFor: (forWorker: boolean) => DecodeTask['stored'],
  { task, extra, intake = 'together' }: Job<Extra, Result>,
): Promise<Result> {
  const { columns } = share;
  const codecs: CodecName[] = [...new Set(pagesOf(share).map(({ codec }) => codec))];
  const prepare = (forWorker: boolean) => {
    const stored = storedFor(forWorker);
    return {
      input: { columns, codecs, stored, ...extra },
      moved: forWorker && typeof stored !== 'string' ? stored.flat() : [],
    };
  };
  return runTask(task, share, prepare, intake);
}

function withDictionary({ vector, dictionary }: DecodedColumn): Vector {
  return dictionary ? claim(vector, 'dictionary', dictionary) : vector;
}

function rangesIn(plans: readonly LeafPages[]): ByteRange[] {
  return plans.flatMap((plan) => plan.ranges);
}

function bytesIn(plans: readonly LeafPages[]): number {
  return rangesIn(plans).reduce((sum, { length }) => sum + length, 0);
}

/** The bytes of each plan. They are taken from the front of `parts`. */
function byPlan(plans: readonly LeafPages[], parts: Uint8Array[]): Uint8Array[][] {
  return plans.map(({ ranges }) => parts.splice(0, ranges.length));
}

/** One by one, the largest first, so that decoding starts early and nothing is copied. */
function readApart(source: ParquetSource, shares: readonly ReadShare[]): Promise<Uint8Array[][]>[] {
  const [queue, reads] = [new Queue(), new Array<Promise<Uint8Array[][]>>(shares.length)];
  for (const index of [...shares.keys()].sort((a, b) => shares[b].work - shares[a].work)) {
    const pages = pagesOf(shares[index]);
    reads[index] = queue.run(async () => byPlan(pages, await source.read(rangesIn(pages))));
  }
  return reads;
}

function readTogether(source: ParquetSource, shares: readonly ReadShare[]): Promise<Uint8Array[][]>[] {
  const plans = shares.map(pagesOf);
  const reading = source.read(plans.flatMap(rangesIn));
  const all = handledLater(reading.then((parts) => plans.map((pages) => byPlan(pages, parts))));
  return shares.map(async (_, index) => (await all)[index]);
}
