// What the properties ask of each object in S3: its encryption, access, tags, class and checksum.
import { UnsupportedFeatureError, ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import { booleanProperty, propertiesUnder } from '../store-properties.js';
import { base64Md5, decodeKey } from './digests.js';
import { type HttpHeaders, presentOnly, queryString } from './http.js';
import { refuseOtherEncryption, unsupportedProperty } from './refused-properties.js';

/** Java's `s3.sse.type`, in S3's words. */
const ENCRYPTION_TYPES = new Map([
  ['none', undefined],
  ['s3', 'AES256'],
  ['kms', 'aws:kms'],
  ['dsse-kms', 'aws:kms:dsse'],
  ['custom', undefined],
]);
const ENCRYPTION_KEYS = ['s3.sse.type', 's3.sse.key', 's3.sse.md5', 's3.server-side-encryption', 's3.sse-kms-key-id'];
const NAME_TAG_KEYS = ['s3.write.table-tag-enabled', 's3.write.namespace-tag-enabled'];

/** For the request that makes an object, or starts its upload. */
export function newObjectHeaders(properties: Properties): HttpHeaders {
  const nameTag = NAME_TAG_KEYS.find((key) => booleanProperty(properties, key));
  if (nameTag) throw unsupportedProperty(nameTag, 'Give the tag as s3.write.tags.NAME.');
  const tags = Object.fromEntries(propertiesUnder(properties, 's3.write.tags.'));
  return presentOnly({
    'content-type': 'application/octet-stream',
    'x-amz-acl': properties['s3.acl'] || undefined,
    'x-amz-storage-class': properties['s3.write.storage-class'] || undefined,
    'x-amz-tagging': queryString(tags).slice(1) || undefined,
    ...encryptionHeaders(properties),
    ...customerKeyHeaders(properties),
  });
}

/** S3 does not keep a customer's key, so every request for the object's bytes or size brings it. */
export function customerKeyHeaders(properties: Properties): HttpHeaders {
  if (encryptionType(properties) !== 'custom') return {};
  const key = properties['s3.sse.key'] ?? '';
  const digest = base64Md5(decodeKey('With s3.sse.type=custom, s3.sse.key', key, 32));
  if ((properties['s3.sse.md5'] || digest) !== digest) {
    throw new ValidationError('s3.sse.md5 is not the MD5 of s3.sse.key. Check the key, or leave the digest out.');
  }
  return {
    'x-amz-server-side-encryption-customer-algorithm': 'AES256',
    'x-amz-server-side-encryption-customer-key': key,
    'x-amz-server-side-encryption-customer-key-md5': digest,
  };
}

export function checksumHeaders(properties: Properties, bytes: Uint8Array): HttpHeaders {
  return booleanProperty(properties, 's3.checksum-enabled') ? { 'content-md5': base64Md5(bytes) } : {};
}

function encryptionType(properties: Properties): string {
  return properties['s3.sse.type']?.toLowerCase() || 'none';
}

function encryptionHeaders(properties: Properties): Record<string, string | undefined> {
  refuseOtherEncryption(properties, 's3', ENCRYPTION_KEYS);
  const type = encryptionType(properties);
  if (!ENCRYPTION_TYPES.has(type)) {
    throw new UnsupportedFeatureError(
      `s3.sse.type is "${type}". Use one of: ${[...ENCRYPTION_TYPES.keys()].join(', ')}.`,
    );
  }
  const isKms = type.endsWith('kms');
  if (properties['s3.sse.key'] && !isKms && type !== 'custom') {
    throw new ValidationError('s3.sse.key would go unused. Set s3.sse.type to kms, dsse-kms or custom.');
  }
  const key = agreed(properties, 's3.sse-kms-key-id', isKms ? properties['s3.sse.key'] : undefined);
  const algorithm = agreed(properties, 's3.server-side-encryption', ENCRYPTION_TYPES.get(type)) ?? (key && 'aws:kms');
  return { 'x-amz-server-side-encryption': algorithm, 'x-amz-server-side-encryption-aws-kms-key-id': key };
}

/** A setting that has both PyIceberg's spelling and Java's. */
function agreed(properties: Properties, key: string, fromJava: string | undefined): string | undefined {
  if (properties[key] && fromJava && properties[key] !== fromJava) {
    throw new ValidationError(`${key} contradicts s3.sse.type or s3.sse.key. Set only one kind.`);
  }
  return properties[key] || fromJava || undefined;
}
