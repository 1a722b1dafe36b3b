// What a status means depends on the request, and servers differ in the type names that they send with it.
import { CommitFailedError } from '../../support/errors.js';
import { noSuchNamespace } from '../catalog-errors.js';
import type { TableName } from '../identifiers.js';
import type { ErrorModel } from './wire-errors.js';

type Refusal = (error: ErrorModel) => Error | undefined;

export function refusals(notFound?: () => Error, conflict?: () => Error): Refusal {
  return ({ code, type }) => {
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
    if (code === 409 || isOutrun) return new CommitFailedError(`Another writer committed first: ${message}`);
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
