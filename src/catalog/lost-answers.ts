import type { RequestFailure } from '../storage/remote/request-failure.js';

/** Whether a catalog may have acted on a request that failed. If so, the request must not be sent again. */
export function mayHaveApplied({ mayHaveBeenSent, details: { status } }: RequestFailure): boolean {
  if (status === undefined) return mayHaveBeenSent;
  return status === 408 || (status >= 500 && status !== 501);
}
