import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3';
import type { Properties } from '../file-io.js';
import type { RequestSigner } from '../store-options.js';
import { booleanProperty, endpointProperty } from '../store-properties.js';
import { awsCredentials, awsSetting } from './aws-credentials.js';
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
  const profile = awsSetting(properties, 's3', 'profile-name');
  const region =
    awsSetting(properties, 's3', 'region') ??
    (await new sdk.S3Client({ profile }).config.region().catch(() => 'us-east-1'));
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
    ...(unsigned ? UNSIGNED : { credentials: await awsCredentials(properties, 's3', region) }),
    requestHandler,
    maxAttempts: 1,
    expectContinueHeader: false,
    // Many compatible stores refuse the newer checksums. A signed payload is checked by its SHA-256 anyway.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
}
