// Carries out a table's own writes, each as one commit.

import { snapshotWithKey } from '../engine/change/commit/idempotency.js';
import type { Operation } from '../engine/change/commit/operation.js';
import type { TableHandle } from '../engine/change/commit/table-handle.js';
import type { RowRead } from '../engine/read/row-read.js';
import { currentSchema } from '../spec/table-metadata.js';
import type { Runner } from './runner.js';

export function tableRunner(handle: TableHandle, schemaChanged: () => void): Runner {
  const write: Runner['write'] = async (prepare, options) => {
    const state = await handle.refreshForWrite();
    const earlier = snapshotWithKey(state.metadata, options.idempotencyKey);
    if (earlier) return { result: undefined, snapshot: earlier };
    const reads: RowRead[] = [];
    const operation = await prepare(state, options, (read) => reads.push(read));
    return handle.commit(reads.length > 0 ? await restingOn(reads, operation, options.signal) : operation, options);
  };
  return {
    write,
    async changeRows(prepare, options) {
      const { result, snapshot } = await write(prepare, options);
      const { RowChangeResult } = await import('../engine/change/rows/operation.js');
      return new RowChangeResult(snapshot ?? result?.snapshot, result);
    },
    alter: async (operation) => void (await handle.commit(operation)),
    fields: () => currentSchema(handle.state.metadata).fields,
    schemaChanged,
  };
}

async function restingOn<Result>(
  reads: readonly RowRead[],
  operation: Operation<Result>,
  signal: AbortSignal | undefined,
): Promise<Operation<Result>> {
  const { ReadCheck } = await import('../engine/change/transaction/read-check.js');
  const checks = reads.map((read) => new ReadCheck(read, signal));
  return {
    ...operation,
    async apply(draft) {
      for (const check of checks) await check.check(draft);
      return operation.apply(draft);
    },
  };
}
