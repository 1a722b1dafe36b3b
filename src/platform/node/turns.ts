import { afterPendingEvents, clockMs } from './time.js';

const LONGEST_TURN_MS = 10;
let turn: { readonly beganMs: number; readonly ended: Promise<void> } | undefined;

/** A `pacer` for the small jobs of the whole process. The first after an idle time need not wait. */
export function pace(): Promise<void> | undefined {
  turn ??= {
    beganMs: clockMs(),
    ended: new Promise((resolve) =>
      afterPendingEvents(() => {
        turn = undefined;
        resolve();
      }),
    ),
  };
  return clockMs() - turn.beganMs < LONGEST_TURN_MS ? undefined : turn.ended;
}
