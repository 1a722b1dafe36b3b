import type { AwsEnvironment } from '../../platform/shared/aws-environment.js';
import type { Properties } from '../file-io.js';
import { booleanProperty } from '../store-properties.js';
import { regionalDomain } from './aws-settings.js';

export interface BucketAddress {
  /** What requests are signed for. */
  readonly service: string;
  /** With no slash at its end. */
  urlIn(region: string): string;
}

/** A name with a dot would not match the certificate of its host. */
const HOST_LABEL = /^[a-z\d][a-z\d-]{1,61}[a-z\d]$/;

export function bucketAddress(bucket: string, properties: Properties, settings: AwsEnvironment): BucketAddress {
  const { endpoint, usesFips, usesDualStack } = settings;
  const virtual = booleanProperty(properties, 's3.force-virtual-addressing');
  const wantsPath = booleanProperty(properties, 's3.path-style-access') ?? !(virtual ?? endpoint === undefined);
  const zone = /--([a-z\d-]+?)--x-s3$/.exec(bucket)?.[1];
  const labels = [
    `${zone ? 's3express' : 's3'}${usesFips ? '-fips' : ''}${zone ? `-${zone}` : ''}`,
    ...((booleanProperty(properties, 's3.dualstack-enabled') ?? usesDualStack) ? ['dualstack'] : []),
  ];
  return {
    service: zone ? 's3express' : 's3',
    urlIn(region) {
      const base = endpoint ?? `https://${labels.join('.')}.${regionalDomain(region)}`;
      const isAddress = /^([\d.]+|\[.*\])$/.test(new URL(base).hostname);
      const isPath = wantsPath || isAddress || !HOST_LABEL.test(bucket);
      return isPath ? `${base}/${bucket}` : base.replace('://', `://${bucket}.`);
    },
  };
}
