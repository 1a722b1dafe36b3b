// What S3, Glue and a SigV4 catalog share. A service's own keys (`s3.region`) win over the common ones (`client.region`).
import { ValidationError } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import type { Properties } from '../file-io.js';

interface AwsKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

export type AwsCredentials = AwsKeys | (() => Promise<AwsKeys>);

export function awsSetting(properties: Properties, family: string, name: string): string | undefined {
  return properties[`${family}.${name}`] || properties[`client.${name}`] || undefined;
}

/** `undefined` leaves it to the SDK's chain. */
export async function awsCredentials(
  properties: Properties,
  family: string,
  region: string | undefined,
): Promise<AwsCredentials | undefined> {
  const keys = keysOf(properties, family) ?? keysOf(properties, 'client');
  const RoleArn = awsSetting(properties, family, 'role-arn');
  if (!RoleArn) return keys;
  return (await providers('Assuming a role')).fromTemporaryCredentials({
    masterCredentials: keys ?? (await awsCredentialChain(properties, family)),
    params: { RoleArn, RoleSessionName: awsSetting(properties, family, 'role-session-name') ?? 'icecore' },
    clientConfig: { region },
  });
}

export async function awsCredentialChain(properties: Properties, family: string): Promise<AwsCredentials> {
  const { fromNodeProviderChain } = await providers("Finding AWS's credentials");
  return fromNodeProviderChain({ profile: awsSetting(properties, family, 'profile-name') });
}

function providers(neededBy: string) {
  return importOptional('@aws-sdk/credential-providers', neededBy, () => import('@aws-sdk/credential-providers'));
}

function keysOf(properties: Properties, family: string): AwsKeys | undefined {
  const accessKeyId = properties[`${family}.access-key-id`];
  const secretAccessKey = properties[`${family}.secret-access-key`];
  if (!accessKeyId && !secretAccessKey) return undefined;
  if (!accessKeyId || !secretAccessKey) {
    throw new ValidationError(`Set both ${family}.access-key-id and ${family}.secret-access-key, or neither.`);
  }
  return { accessKeyId, secretAccessKey, sessionToken: properties[`${family}.session-token`] || undefined };
}
