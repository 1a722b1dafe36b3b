import { copyOf, NO_BYTES } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import type { ByteRange } from '../file-io.js';
import type { HttpResponse } from './http.js';
import { RequestFailure } from './request-failure.js';

/** One attempt at exactly the range, telling a file that is too short from an answer that is. */
export async function readExactly(
  name: string,
  range: ByteRange | undefined,
  get: (range: ByteRange | undefined) => Promise<HttpResponse>,
): Promise<Uint8Array> {
  if (!range) return (await get(undefined)).body;
  const { offset, length } = range;
  const end = offset + length;
  const tooShort = () => new CorruptFileError(`${name} ends before byte ${end}.`);
  if (offset < 0 || length < 0 || !Number.isSafeInteger(end)) throw tooShort();
  if (length === 0) return NO_BYTES;
  const {
    status,
    headers,
    body: bytes,
  } = await get(range).catch((error) => {
    throw error instanceof RequestFailure && error.details.status === 416 ? tooShort() : error;
  });
  const contentRange = headers['content-range'];
  // A browser hides that header unless the server exposes it. The status still tells a part from the whole.
  if (contentRange === undefined && status === 206) {
    if (bytes.length < length) throw tooShort();
    if (bytes.length === length) return bytes;
    throw new RequestFailure(`the answer held ${bytes.length} bytes, not ${length}`);
  }
  if (contentRange === undefined) {
    if (end > bytes.length) throw tooShort();
    return copyOf(bytes.subarray(offset, end));
  }
  const [, start, total] = /(\d+)-\d+\/(\d+)?/.exec(contentRange) ?? [];
  if (end > Number(total)) throw tooShort();
  if (Number(start) === offset && bytes.length === length) return bytes;
  throw new RequestFailure(`the answer held ${bytes.length} bytes from ${start}, not ${length} from ${offset}`);
}
