import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import { ValidationError } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import type { Properties } from '../file-io.js';
import type { RequestSigner } from '../store-options.js';
import { booleanProperty, endpointProperty } from '../store-properties.js';
import type { HttpTransport } from './http-transport.js';
import { S3RequestHandler } from './s3-request-handler.js';

export type S3Sdk = typeof import('@aws-sdk/client-s3');

/** Leaves requests as they are. The SDK wants credentials all the same, and would otherwise go looking. */
const UNSIGNED: S3ClientConfig = {
  credentials: { accessKeyId: '', secretAccessKey: '' },
  signer: { sign: async (request) => request },
};

/** A client for one bucket, as it comes to know that bucket's region. */
export async function openS3Client(
  sdk: S3Sdk,
  properties: Properties,
  transport: HttpTransport,
  signRequest: RequestSigner | undefined,
): Promise<S3Client> {
  const endpoint = endpointProperty(properties, 's3.endpoint');
  const profile = setting(properties, 'profile-name');
  const region =
    setting(properties, 'region') ?? (await new sdk.S3Client({ profile }).config.region().catch(() => 'us-east-1'));
  const requestHandler = new S3RequestHandler(transport, region, signRequest);
  const unsigned = signRequest || booleanProperty(properties, 's3.anonymous');
  const virtual = booleanProperty(properties, 's3.force-virtual-addressing');
  return new sdk.S3Client({
    endpoint,
    profile,
    region: async () => requestHandler.region,
    forcePathStyle:
      booleanProperty(properties, 's3.path-style-access') ??
      (virtual === undefined ? endpoint !== undefined : !virtual),
    ...(unsigned ? UNSIGNED : { credentials: await credentialsOf(properties, region) }),
    requestHandler,
    maxAttempts: 1,
    expectContinueHeader: false,
    // Many compatible stores refuse the newer checksums. A signed payload is checked by its SHA-256 anyway.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
}

function setting(properties: Properties, name: string): string | undefined {
  return properties[`s3.${name}`] || properties[`client.${name}`] || undefined;
}

/** `undefined` leaves it to the SDK's chain. */
async function credentialsOf(properties: Properties, region: string): Promise<S3ClientConfig['credentials']> {
  const keys = keysOf(properties, 's3') ?? keysOf(properties, 'client');
  const RoleArn = setting(properties, 'role-arn');
  if (!RoleArn) return keys;
  const { fromNodeProviderChain, fromTemporaryCredentials } = await importOptional(
    '@aws-sdk/credential-providers',
    'Assuming a role',
    () => import('@aws-sdk/credential-providers'),
  );
  return fromTemporaryCredentials({
    masterCredentials: keys ?? fromNodeProviderChain({ profile: setting(properties, 'profile-name') }),
    params: { RoleArn, RoleSessionName: setting(properties, 'role-session-name') ?? 'icecore' },
    clientConfig: { region },
  });
}

function keysOf(properties: Properties, family: string) {
  const accessKeyId = properties[`${family}.access-key-id`];
  const secretAccessKey = properties[`${family}.secret-access-key`];
  if (!accessKeyId && !secretAccessKey) return undefined;
  if (!accessKeyId || !secretAccessKey) {
    throw new ValidationError(`Set both ${family}.access-key-id and ${family}.secret-access-key, or neither.`);
  }
  return { accessKeyId, secretAccessKey, sessionToken: properties[`${family}.session-token`] || undefined };
}
