import type { AwsEnvironment } from '../shared/aws-environment.js';

/** There are no variables, and no configuration file. */
export async function awsEnvironment(_service: string, _profileName: string | undefined): Promise<AwsEnvironment> {
  return {};
}
