// Where an AWS service is. A service's own keys (`s3.region`) win over the common ones (`client.region`), and those
// over AWS's variables and configuration file.
import { awsEnvironment } from '#platform/aws-environment';
import type { AwsEnvironment } from '../../platform/shared/aws-environment.js';
import { ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import { endpointProperty } from '../store-properties.js';

/** The domains of the partitions, by how their regions begin. */
const DOMAINS = [
  ['cn-', 'amazonaws.com.cn'],
  ['eusc-', 'amazonaws.eu'],
  ['us-iso-', 'c2s.ic.gov'],
  ['us-isob-', 'sc2s.sgov.gov'],
  ['us-isof-', 'csp.hci.ic.gov'],
  ['eu-isoe-', 'cloud.adc-e.uk'],
];

export function awsSetting(properties: Properties, family: string, name: string): string | undefined {
  return properties[`${family}.${name}`] || properties[`client.${name}`] || undefined;
}

/** `service` differs from `family` where one service is called on behalf of another. */
export async function awsSettings(properties: Properties, family: string, service = family): Promise<AwsEnvironment> {
  const environment = await awsEnvironment(service, awsSetting(properties, family, 'profile-name'));
  const region =
    awsSetting(properties, family, 'region') || properties['client.assume-role.region'] || environment.region;
  const key = `${service}.endpoint`;
  const named = service === family ? endpointProperty(properties, key) : undefined;
  return {
    ...environment,
    region: region === 'aws-global' ? 'us-east-1' : region,
    endpoint: named ?? endpointProperty({ [key]: environment.endpoint ?? '' }, key),
  };
}

/** The end of a regional host name: `eu-west-1.amazonaws.com`. */
export function regionalDomain(region: string): string {
  if (!/^[a-z\d-]+$/.test(region)) throw new ValidationError(`"${region}" is not an AWS region, such as eu-west-1.`);
  return `${region}.${DOMAINS.find(([start]) => region.startsWith(start))?.[1] ?? 'amazonaws.com'}`;
}

export function serviceEndpoint(service: string, region: string, { endpoint, usesFips }: AwsEnvironment): string {
  // GovCloud's STS has only one endpoint, which is validated already.
  const isFips = usesFips && !(service === 'sts' && region.startsWith('us-gov-'));
  return endpoint ?? `https://${service}${isFips ? '-fips' : ''}.${regionalDomain(region)}`;
}
