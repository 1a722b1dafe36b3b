import { type ErrorModel, errorToModel } from '../../catalog/rest/wire-errors.js';
import { IcebergError } from '../../support/errors.js';

/** A refusal in the protocol's own terms. `type` is the spec's name for it. */
export class HttpError extends IcebergError {
  override readonly name: string = 'HttpError';
  override readonly code: string = 'HTTP';
  readonly status: number;
  readonly type: string;

  constructor(status: number, type: string, message: string) {
    super(message);
    this.status = status;
    this.type = type;
  }
}

export function forbidden(message: string): HttpError {
  return new HttpError(403, 'ForbiddenException', message);
}

function modelOf(error: unknown): ErrorModel {
  if (error instanceof HttpError) return { message: error.message, type: error.type, code: error.status };
  // Only icecore's own messages go out, as only those are known to hold no secret.
  const message = error instanceof IcebergError ? error.message : 'The server failed. Its log says why.';
  return errorToModel(error) ?? { message, type: 'InternalServerError', code: 500 };
}

/** With the spec's error body. */
export function errorResponse(error: unknown): Response {
  const model = modelOf(error);
  return Response.json({ error: model }, { status: model.code });
}
