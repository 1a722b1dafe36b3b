// Assuming a role through STS, by PyIceberg's keys or Java's.

import { openTransport } from '#platform/transport';
import { messageOf, ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import { SharedCall } from '../shared-call.js';
import { numberProperty, propertiesUnder } from '../store-properties.js';
import { awsSetting, awsSettings, serviceEndpoint } from './aws-settings.js';
import { type AwsCredentials, type AwsKeys, awsSigner } from './aws-signature.js';
import { presentOnly } from './http.js';
import { checkStatus } from './request-failure.js';
import { Retries } from './retries.js';
import { childOf, requiredText, xmlAnswer } from './xml.js';

/** The parameters of `AssumeRole`. */
type Role = Readonly<Record<string, string>>;

interface Caller {
  readonly properties: Properties;
  readonly family: string;
  readonly region: string;
}

const MARGIN_MS = 5 * 60_000;

export function roleOf(properties: Properties, family: string): Role | undefined {
  const java = Object.fromEntries(propertiesUnder(properties, 'client.assume-role.'));
  const arn = awsSetting(properties, family, 'role-arn') ?? java.arn;
  if (!arn && properties['client.factory']?.endsWith('AssumeRoleAwsClientFactory')) {
    throw new ValidationError('This client.factory needs the property client.assume-role.arn.');
  }
  if (!arn) return undefined;
  const tags = propertiesUnder(properties, 'client.assume-role.tags.').flatMap(([key, value], index) => [
    [`Tags.member.${index + 1}.Key`, key],
    [`Tags.member.${index + 1}.Value`, value],
  ]);
  return presentOnly({
    RoleArn: arn,
    RoleSessionName: awsSetting(properties, family, 'role-session-name') || java['session-name'] || 'icecore',
    ExternalId: java['external-id'] || undefined,
    DurationSeconds: String(numberProperty(properties, 'client.assume-role.timeout-sec', 3600, 900)),
    ...Object.fromEntries(tags),
  });
}

/** The role's keys, kept until they are about to expire. */
export function assumedRole(role: Role, own: AwsCredentials, caller: Caller): AwsCredentials {
  const asking = new SharedCall<AwsKeys>();
  let keys: AwsKeys | undefined;
  return async () => {
    if (keys && Number(keys.expiration) - Date.now() > MARGIN_MS) return keys;
    keys = await asking.run(() => assume(role, own, caller));
    return keys;
  };
}

async function assume(role: Role, own: AwsCredentials, { properties, family, region }: Caller): Promise<AwsKeys> {
  const request = {
    method: 'POST',
    url: serviceEndpoint('sts', region, await awsSettings(properties, family, 'sts')),
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: new URLSearchParams({ Action: 'AssumeRole', Version: '2011-06-15', ...role }).toString(),
  };
  const sign = awsSigner('sts', own);
  const transport = await openTransport(properties, family);
  try {
    return await new Retries(properties, family).run(async () => {
      const answer = xmlAnswer(checkStatus(await transport.send(await sign(request, region))), /^AssumeRoleResponse$/);
      const granted = childOf(answer, 'AssumeRoleResult', 'Credentials');
      const field = (name: string) => requiredText(granted, name).trim();
      return {
        accessKeyId: field('AccessKeyId'),
        secretAccessKey: field('SecretAccessKey'),
        sessionToken: field('SessionToken'),
        expiration: new Date(field('Expiration')),
      };
    });
  } catch (error) {
    // Not a `RequestFailure`: the request that needed the role was never sent.
    throw new Error(`the role ${role.RoleArn} could not be assumed: ${messageOf(error)}`);
  } finally {
    transport.close();
  }
}
