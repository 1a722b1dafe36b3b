// Events, sorted by key and then by order, become versions.

import { vectorOfDatums } from '../../columns/vector/datums.js';
import { takeBatch } from '../../columns/vector/select.js';
import {
  type Batch,
  type FixedVector,
  fixedVector,
  int64s,
  type Vector,
  validityOf,
} from '../../columns/vector/vector.js';
import { describeKey } from '../../engine/change/rows/key-columns.js';
import { floorDivide } from '../../spec/temporal.js';
import { ValidationError } from '../../support/errors.js';
import { namingOptions } from '../../support/option-words.js';
import { EVER, type Events, NEVER, ORDER } from './events.js';
import { notUnique } from './key-groups.js';
import { DELETE, INSERT, typesOf, withoutTypes } from './net-changes.js';
import { type Change, Timeline } from './timeline.js';
import type { VersionsPlan } from './versions-plan.js';

export interface Intervals {
  readonly versions: Batch;
  /** Whether a change was put before that of an earlier commit. */
  readonly hasLateArrival: boolean;
}

/** `starts` has the first event of each key, and then their count. */
export function intervals(plan: VersionsPlan, events: Events, starts: readonly number[]): Intervals {
  const { table, schema, key, backdated } = plan;
  const changes = { length: events.length, columns: events.columns.slice(0, -4) };
  const types = typesOf(changes);
  const [from, until, snapshotIds, orders] = events.columns.slice(-4).map((column) => int64s(column as FixedVector));
  const to = new BigInt64Array(events.length);
  const kept: number[] = [];
  let hasLateArrival = false;
  for (let group = 0; group + 1 < starts.length; group++) {
    const timeline = new Timeline(plan.undated);
    let isInTable = false;
    for (let row = starts[group]; row < starts[group + 1]; row++) {
      const type = types[row];
      const order = Number(orders[row]);
      if (isInTable && type === INSERT)
        throw notUnique(table.name, { batch: events, fields: schema.fields, key, row }, snapshotIds[row]);
      if (order > ORDER.saved) isInTable = type !== DELETE;
      else if (type === INSERT) isInTable = true;
      if (order === ORDER.present) continue;

      const change = { time: from[row], snapshotId: snapshotIds[row], row: type === DELETE ? undefined : row };
      if (order === ORDER.savedDelete) timeline.supersede(change);
      else if (order === ORDER.saved) timeline.restore(change, until[row] === NEVER ? undefined : until[row]);
      else if (backdated === 'insert') hasLateArrival = timeline.insert(change) || hasLateArrival;
      else {
        const later = backdated === undefined ? timeline.statedAfter(change.time) : undefined;
        if (later) throw unsettled(table.name, describeKey(events, schema.fields, key, row), change, later);
        timeline.supersede(change);
      }
    }
    timeline.changes.forEach(({ row }, index, all) => {
      if (row === undefined) return;
      kept.push(row);
      to[row] = index + 1 < all.length ? all[index + 1].time : NEVER;
    });
  }
  const added = [
    timesOf(from, kept, EVER),
    timesOf(to, kept, NEVER),
    fixedVector(
      1,
      kept.length,
      Uint8Array.from(kept, (row) => Number(to[row] === NEVER)),
    ),
    vectorOfDatums(
      { kind: 'long' },
      kept.map((row) => snapshotIds[row]),
    ),
  ];
  const own = takeBatch(withoutTypes(changes), Int32Array.from(kept));
  return { versions: { length: kept.length, columns: [...own.columns, ...added] }, hasLateArrival };
}

function timesOf(values: BigInt64Array, rows: readonly number[], open: bigint): Vector {
  const validity = validityOf(rows.length, (i) => values[rows[i]] !== open);
  const times = BigInt64Array.from(rows, (row) => (values[row] === open ? 0n : values[row]));
  return fixedVector(8, rows.length, times, validity);
}

function unsettled(table: string, key: string, change: Change, later: Change): Error {
  const timeOf = ({ time }: Change) => new Date(Number(floorDivide(time, 1000n))).toISOString();
  const other = later.snapshotId === undefined ? 'a commit that has since expired' : `snapshot ${later.snapshotId}`;
  return namingOptions(
    ValidationError,
    (option) =>
      `In ${table}, snapshot ${change.snapshotId} changes ${key} from ${timeOf(change)}, but ${other} had already changed it from ${timeOf(later)}. If that is a correction, give ${option('backdated', 'supersede')}, which drops the later versions. If it is a late arrival, give ${option('backdated', 'insert')}, which keeps them. (In SQL, backdated => 'insert'.)`,
  );
}
