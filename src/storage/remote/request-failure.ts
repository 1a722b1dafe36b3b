import { decodeUtf8 } from '../../support/bytes.js';
import { messageOf } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import type { HttpResponse } from './http.js';

interface Details {
  /** Absent when no whole answer arrived. */
  readonly status?: number;
  /** The service's name for the error. */
  readonly code?: string;
  /** Asks for a retry, after this long. */
  readonly retryAfterMs?: number;
  /** `false` only when it is certain that no byte of the request left. */
  readonly mayHaveBeenSent?: boolean;
}

/** One failed attempt. It never reaches users: `describeFailure` puts it into a `StorageError`. */
export class RequestFailure extends Error {
  readonly details: Details;

  constructor(message: string, details: Details = {}) {
    super(message);
    this.details = details;
  }

  get mayHaveBeenSent(): boolean {
    return this.details.mayHaveBeenSent ?? true;
  }

  get transient(): boolean {
    const { status, code, retryAfterMs } = this.details;
    if (status === undefined || retryAfterMs !== undefined || code === 'RequestTimeout') return true;
    return status === 408 || status === 429 || (status >= 500 && status !== 501);
  }

  get expired(): boolean {
    return this.details.status === 401 || /^(ExpiredToken|TokenRefreshRequired)/.test(this.details.code ?? '');
  }

  /** New credentials might help. S3 refuses an expired token with a 400, which has no body after a HEAD. */
  get denied(): boolean {
    const { status, code } = this.details;
    return this.expired || status === 403 || (status === 400 && (code === undefined || code === 'InvalidToken'));
  }

  /** The file or upload is missing, as opposed to its whole bucket. */
  get missing(): boolean {
    return this.details.status === 404 && !/^(NoSuchBucket|ContainerNotFound)$/.test(this.details.code ?? '');
  }
}

/** Reads the error documents of S3 and Azure (XML) and of Google (JSON). */
export function failureOf({ status, headers, body }: HttpResponse): RequestFailure {
  const text = decodeUtf8(body.subarray(0, 8192));
  const code = headers['x-ms-error-code'] ?? /<Code>([\w.]+)<|"reason":\s*"(\w+)"/.exec(text)?.slice(1).join('');
  const message = /<Message>([^<\n]*)|"message":\s*"([^"]*)"/.exec(text)?.slice(1).join('');
  const seconds = status === 429 || status === 503 ? Number(headers['retry-after']) : Number.NaN;
  return new RequestFailure(`HTTP ${status}${code ? ` ${code}` : ''}${message ? ` (${message})` : ''}`, {
    status,
    code,
    retryAfterMs: seconds > 0 ? seconds * 1000 : undefined,
  });
}

export function checkStatus(response: HttpResponse): HttpResponse {
  if (response.status >= 300) throw failureOf(response);
  return response;
}

export function requiredHeader({ status, headers }: HttpResponse, name: string): string {
  if (headers[name]) return headers[name];
  const message = `the answer has no ${name} header. For a browser to see it, the server's CORS rules must expose it`;
  throw new RequestFailure(message, { status });
}

export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof RequestFailure && error.missing)) throw error;
}

const SECRET_KEY =
  /secret|password|(access|cryption)-key|account[-.]key|connection-string|credential|token(?!-expires)|sse\.key/;

/** The error's message without secrets, which services and SDKs are apt to quote. */
export function describeFailure(error: unknown, properties: Properties): string {
  let text = messageOf(error);
  for (const [key, value] of Object.entries(properties)) {
    if (!SECRET_KEY.test(key) || typeof value !== 'string') continue;
    const inner = /(?:AccountKey|sig)=([^;&]+)/.exec(value)?.[1] ?? '';
    for (const secret of [value, inner].filter((part) => part.length >= 4)) {
      text = text.replaceAll(secret, '***').replaceAll(encodeURIComponent(secret), '***');
    }
  }
  // Those of a credential chain are unknown here, so whatever looks like one goes too.
  return text
    .replace(/(\b(?:sig|signature|credential|upload_id)=|bearer )[^\s&,]+|[\w+/=%-]{64,}/gi, '$1***')
    .slice(0, 800);
}
