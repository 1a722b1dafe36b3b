// The REST spec's error model. Its type names are those of Java's exceptions, which clients match on.
import {
  CommitConflictError,
  CommitFailedError,
  CommitStateUnknownError,
  type IcebergError,
  NamespaceAlreadyExistsError,
  NamespaceNotEmptyError,
  NoSuchNamespaceError,
  NoSuchSnapshotError,
  NoSuchTableError,
  NoSuchViewError,
  TableAlreadyExistsError,
  UnsupportedFeatureError,
  ValidationError,
  ViewAlreadyExistsError,
} from '../../support/errors.js';
import { isPlainObject } from '../../support/options.js';

/** The `error` of an `IcebergErrorResponse`. `code` is also the HTTP status. */
export type ErrorModel = { readonly message: string; readonly type: string; readonly code: number };

const KINDS: readonly (readonly [typeof IcebergError, string, number])[] = [
  [NoSuchNamespaceError, 'NoSuchNamespaceException', 404],
  [NoSuchTableError, 'NoSuchTableException', 404],
  [NoSuchViewError, 'NoSuchViewException', 404],
  [NamespaceAlreadyExistsError, 'AlreadyExistsException', 409],
  [TableAlreadyExistsError, 'AlreadyExistsException', 409],
  [ViewAlreadyExistsError, 'AlreadyExistsException', 409],
  [NamespaceNotEmptyError, 'NamespaceNotEmptyException', 409],
  [CommitFailedError, 'CommitFailedException', 409],
  [CommitConflictError, 'CommitFailedException', 409],
  [CommitStateUnknownError, 'CommitStateUnknownException', 500],
  [UnsupportedFeatureError, 'UnsupportedOperationException', 406],
  [ValidationError, 'BadRequestException', 400],
  [NoSuchSnapshotError, 'BadRequestException', 400],
];

/** What a server answers with. `undefined` for a failure that is the server's own. */
export function errorToModel(error: unknown): ErrorModel | undefined {
  const kind = KINDS.find(([type]) => error instanceof type);
  return kind && { message: (error as Error).message, type: kind[1], code: kind[2] };
}

/** The error that a body holds although its status is a success, as AWS's front door and failed scan plans send it. */
export function errorInSuccess(json: unknown, status: number): ErrorModel | undefined {
  if (!isPlainObject(json)) return undefined;
  const body = isPlainObject(json.Output) ? json.Output : json;
  return body.error || body.__type ? errorModelFromJson(body, status) : undefined;
}

/** Whether the server has no such operation, and so did nothing. */
export function isUnknownOperation({ code, type }: ErrorModel): boolean {
  return code === 405 || code === 406 || code === 501 || type.endsWith('UnknownOperationException');
}

/** Reads the spec's error body, OAuth's, and the bare `message` of AWS and of gateways. */
export function errorModelFromJson(json: unknown, status: number): ErrorModel {
  const body = isPlainObject(json) ? json : {};
  const model = isPlainObject(body.error) ? body.error : body;
  const text = (...values: unknown[]) => values.find((value): value is string => typeof value === 'string') ?? '';
  return {
    message: text(model.message, model.Message, model.error_description),
    type: text(model.type, model.error, model.__type),
    code: status,
  };
}
