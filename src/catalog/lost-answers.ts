import type { RequestFailure } from '../storage/remote/request-failure.js';

/** No connection was made: the host is unknown or refused it, or its certificate is not trusted. */
const NEVER_SENT = /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|\w*CERT\w*|UNABLE_TO_VERIFY_LEAF_SIGNATURE)\b/;

/** Whether a catalog may have acted on a request that failed. If so, the request must not be sent again. */
export function mayHaveApplied({ message, details: { status } }: RequestFailure): boolean {
  if (status === undefined) return !NEVER_SENT.test(message);
  return status === 408 || (status >= 500 && status !== 501);
}
