import { integerProperty } from '../../../spec/table-properties.js';

/** Without `commit.retry.*` properties: short waits, for as long as other writers could plausibly keep winning. */
const PATIENT = { retries: Number.POSITIVE_INFINITY, minWaitMs: 4, maxWaitMs: 500, totalMs: 300_000 };

/** Returns a function from the number of attempts lost so far to the next wait, or `undefined` to give up. */
export function retryPolicy(properties: Readonly<Record<string, string>>): (lost: number) => number | undefined {
  const isConfigured = Object.keys(properties).some((key) => key.startsWith('commit.retry.'));
  const { retries, minWaitMs, maxWaitMs, totalMs } = isConfigured
    ? {
        retries: integerProperty(properties, 'commit.retry.num-retries'),
        minWaitMs: integerProperty(properties, 'commit.retry.min-wait-ms'),
        maxWaitMs: integerProperty(properties, 'commit.retry.max-wait-ms'),
        totalMs: integerProperty(properties, 'commit.retry.total-timeout-ms'),
      }
    : PATIENT;
  const deadline = performance.now() + totalMs;
  return (lost) => {
    if (lost > retries || performance.now() >= deadline) return undefined;
    const longest = Math.min(minWaitMs * 2 ** Math.min(lost, 40), maxWaitMs);
    const shortest = isConfigured ? Math.min(minWaitMs, longest) : 0;
    return Math.min(shortest + Math.random() * (longest - shortest), deadline - performance.now());
  };
}
