// What a status means depends on the request, and servers differ in the type names that they send with it.
import { CommitFailedError, UnsupportedFeatureError } from '../../support/errors.js';
import { noSuchNamespace } from '../catalog-errors.js';
import type { TableName } from '../identifiers.js';
import type { Call } from './rest-session.js';
import type { ErrorModel } from './wire-errors.js';

type Refusal = (error: ErrorModel) => Error | undefined;

/** Services tell these limits only in the words of a bad request. */
const LIMITS = {
  'one-level': /multi-?(part|level) namespace|nested namespace/i,
  'no-staging': /stag(e|ed|ing)[-_ ]?creat/i,
  'needs-location':
    /(missing|required?|specif|provide).*\blocation\b|\blocation\b.*(null|missing|required|empty|must be (set|specified|provided))/i,
  'no-purge': /purge\w* (cannot|is not|not) /i,
  'needs-purge': /only.* with purge/i,
};

type Limit = keyof typeof LIMITS;

/** The service refused a request for one of its known limits, and did nothing. */
export class LimitError extends UnsupportedFeatureError {
  readonly limit: Limit;

  constructor(limit: Limit, message: string) {
    super(message);
    this.limit = limit;
  }
}

export function isLimit(error: unknown, limit: Limit): error is LimitError {
  return error instanceof LimitError && error.limit === limit;
}

/** Makes `call` tell the given limits from other bad requests. Each comes with what to do about it. */
export function withLimits(call: Call, advice: Partial<Record<Limit, string>>): Call {
  const refusal: Refusal = (error) => {
    const limit = (Object.keys(advice) as Limit[]).find(
      (each) => error.code === 400 && LIMITS[each].test(error.message),
    );
    if (!limit) return call.refusal?.(error);
    return new LimitError(limit, `Cannot ${call.what}: the catalog says "${error.message}". ${advice[limit]}`);
  };
  return { ...call, refusal };
}

export function refusals(notFound?: () => Error, conflict?: () => Error): Refusal {
  return ({ code, type, message }) => {
    // Nessie's answer where a view has the name of the table that is asked for, or the reverse.
    if (code === 400 && /Expecting an Iceberg \w+, but got/.test(message)) return notFound?.();
    if (code === 404 && !/Warehouse/.test(type)) return notFound?.();
    return code === 409 ? conflict?.() : undefined;
  };
}

export function creationRefusals(name: TableName, taken: (name: TableName) => Error): Refusal {
  return refusals(
    () => noSuchNamespace(name.namespace),
    () => taken(name),
  );
}

export function renameRefusals(missing: Error, to: TableName, taken: (name: TableName) => Error): Refusal {
  return (error) =>
    error.code === 404 && !/Namespace/.test(error.type) ? missing : creationRefusals(to, taken)(error);
}

export function commitRefusals(notFound: (error: ErrorModel) => Error): Refusal {
  return (error) => {
    const { code, message } = error;
    // Java's servers call it a bad request when a commit to another branch has used up a number.
    const isOutrun = code === 400 && /Cannot add (a )?snapshot.*(sequence number|first-row-id)/.test(message);
    if (code === 409 || isOutrun) return new CommitFailedError(`The catalog refused the commit: ${message}`);
    return code === 404 ? notFound(error) : undefined;
  };
}

/** Resolves to `false` if `request` fails with that error. */
export function succeeds(request: Promise<unknown>, Missing: new () => Error): Promise<boolean> {
  return request.then(
    () => true,
    (error) => (error instanceof Missing ? false : Promise.reject(error)),
  );
}
