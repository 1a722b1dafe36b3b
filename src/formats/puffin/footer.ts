import { decodeUtf8, encodeUtf8 } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import { type Json, type JsonObject, parseJson, stringifyJson } from '../../support/json.js';
import { isPlainObject } from '../../support/options.js';

export interface BlobMetadata {
  readonly type: string;
  readonly fields: readonly number[];
  readonly snapshotId: bigint;
  readonly sequenceNumber: bigint;
  readonly offset: number;
  /** As stored, so after compression. */
  readonly length: number;
  readonly compressionCodec?: string;
  readonly properties?: Readonly<Record<string, string>>;
}

export interface FileMetadata {
  readonly blobs: readonly BlobMetadata[];
  readonly properties?: Readonly<Record<string, string>>;
}

export function encodeFooterPayload({ blobs, properties }: FileMetadata): Uint8Array {
  const entries = blobs.map((blob) => ({
    type: blob.type,
    fields: blob.fields,
    'snapshot-id': blob.snapshotId,
    'sequence-number': blob.sequenceNumber,
    offset: blob.offset,
    length: blob.length,
    'compression-codec': blob.compressionCodec,
    properties: blob.properties,
  }));
  return encodeUtf8(stringifyJson({ blobs: entries, properties }));
}

export function decodeFooterPayload(payload: Uint8Array): FileMetadata {
  let json: Json;
  try {
    json = parseJson(decodeUtf8(payload));
  } catch (cause) {
    throw new CorruptFileError('its footer is not valid JSON', { cause });
  }
  if (!isObject(json)) throw new CorruptFileError('its footer is not a JSON object');
  return {
    blobs: required(json, 'blobs', listOf(isObject)).map((blob) => ({
      type: required(blob, 'type', isString),
      fields: required(blob, 'fields', listOf(isInteger)),
      snapshotId: BigInt(required(blob, 'snapshot-id', isLong)),
      sequenceNumber: BigInt(required(blob, 'sequence-number', isLong)),
      offset: required(blob, 'offset', isInteger),
      length: required(blob, 'length', isInteger),
      compressionCodec: optional(blob, 'compression-codec', isString),
      properties: optional(blob, 'properties', isProperties),
    })),
    properties: optional(json, 'properties', isProperties),
  };
}

type Guard<T> = (value: unknown) => value is T;

function required<T>(object: JsonObject, key: string, test: Guard<T>): T {
  const value = object[key];
  if (!test(value)) throw new CorruptFileError(`its footer has no valid "${key}"`);
  return value;
}

function optional<T>(object: JsonObject, key: string, test: Guard<T>): T | undefined {
  return object[key] == null ? undefined : required(object, key, test);
}

function listOf<T>(test: Guard<T>): Guard<T[]> {
  return (value): value is T[] => Array.isArray(value) && value.every(test);
}

const isObject = (value: unknown): value is JsonObject => isPlainObject(value);
const isString = (value: unknown): value is string => typeof value === 'string';
const isInteger = (value: unknown): value is number => Number.isSafeInteger(value);
const isLong = (value: unknown): value is number | bigint => isInteger(value) || typeof value === 'bigint';
const isProperties = (value: unknown): value is Record<string, string> =>
  isObject(value) && Object.values(value).every(isString);
