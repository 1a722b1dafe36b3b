// Who S3, Glue and a SigV4 catalog are called as.

import { importOptional } from '#platform/packages';
import { ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import { assumedRole, roleOf } from './aws-role.js';
import { awsSetting, awsSettings } from './aws-settings.js';
import type { AwsCredentials, AwsKeys } from './aws-signature.js';
import { refuseClass } from './refused-properties.js';

/** Java's classes that do what is done here anyway. */
const KNOWN_CLASSES = {
  'client.factory': /^org\.apache\.iceberg\.aws\.(AssumeRole|AwsClientFactories[.$]Default)AwsClientFactory$/,
  'client.credentials-provider':
    /^(software\.amazon\.awssdk\.auth\.credentials\.Default|org\.apache\.iceberg\.aws\.s3\.Vended)CredentialsProvider$/,
};

/** The given keys, or else the machine's; and with them the role, if one is named. */
export async function awsCredentials(properties: Properties, family: string, region: string): Promise<AwsCredentials> {
  for (const [key, known] of Object.entries(KNOWN_CLASSES)) {
    refuseClass(properties, key, known, 'Give keys, a profile-name or a role-arn in its place.');
  }
  const role = roleOf(properties, family);
  const keys = givenAwsKeys(properties, family) ?? (await awsSettings(properties, family)).keys;
  const own = keys ? async () => keys : await credentialChain(awsSetting(properties, family, 'profile-name'));
  return role ? assumedRole(role, own, { properties, family, region }) : own;
}

export function givenAwsKeys(properties: Properties, family: string): AwsKeys | undefined {
  return keysOf(properties, family) ?? keysOf(properties, 'client');
}

async function credentialChain(profile: string | undefined): Promise<AwsCredentials> {
  const { fromNodeProviderChain } = await importOptional<typeof import('@aws-sdk/credential-providers')>(
    '@aws-sdk/credential-providers',
    "With no access keys given, finding AWS's credentials",
  );
  return fromNodeProviderChain({ profile });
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
