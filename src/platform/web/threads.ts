// All work stays on the calling thread. A Worker's request may not wait for another's timer, so tasks share no queue.
import type { ThreadTask, Workload } from '../shared/thread-task.js';
import { afterPendingEvents, clockMs } from './time.js';

const LONGEST_TURN_MS = 10;
let turnStart = 0;

export function goesToWorker(_workload: Workload): boolean {
  return false;
}

export async function runOnAnyThread<Result>({ run, prepare }: ThreadTask<Result>): Promise<Result> {
  if (clockMs() - turnStart >= LONGEST_TURN_MS) {
    await new Promise<void>((resolve) => afterPendingEvents(resolve));
    turnStart = clockMs();
  }
  return (await run(prepare(false).input as never)).result;
}
