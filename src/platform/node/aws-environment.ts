// What AWS's variables and configuration file say, as every AWS tool reads them.

import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { AwsEnvironment } from '../shared/aws-environment.js';

export async function awsEnvironment(service: string, profileName: string | undefined): Promise<AwsEnvironment> {
  const { env } = process;
  const chosen = profileName || env.AWS_PROFILE;
  const config = await readConfig();
  const inProfile = (key: string) =>
    config.get(`profile ${chosen || 'default'}/${key}`) ?? config.get(`${chosen || 'default'}/${key}`);
  const setting = (key: string) => env[`AWS_${key.toUpperCase()}`] || inProfile(key);
  const isOn = (key: string) => setting(key)?.toLowerCase() === 'true';
  const endpoint =
    env[`AWS_ENDPOINT_URL_${service.toUpperCase()}`] ||
    env.AWS_ENDPOINT_URL ||
    config.get(`services ${inProfile('services')}/${service}/endpoint_url`) ||
    inProfile('endpoint_url');
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  const sessionToken = env.AWS_SESSION_TOKEN || undefined;
  return {
    keys: !chosen && accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined,
    region: setting('region'),
    endpoint: isOn('ignore_configured_endpoint_urls') ? undefined : endpoint,
    usesFips: isOn('use_fips_endpoint'),
    usesDualStack: isOn('use_dualstack_endpoint'),
  };
}

/** Values by `section/key`, or by `section/parent/key` for those indented under a key that has no value. */
async function readConfig(): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  let section = '';
  let parent = '';
  for (const line of (await configText()).split(/\r?\n/).map((each) => each.replace(/(^|\s)[#;].*/, ''))) {
    const heading = /^\s*\[(.*)\]\s*$/.exec(line);
    if (heading) {
      section = heading[1].replace(/["']/g, '').trim().replace(/\s+/, ' ');
      parent = '';
    }
    const [, indent, key, value] = /^(\s*)([\w.-]+)\s*=\s*(.*?)\s*$/.exec(line) ?? [];
    if (!key) continue;
    if (!indent) parent = value ? '' : `${key}/`;
    if (value) values.set(`${section}/${parent}${key}`, value);
  }
  return values;
}

async function configText(): Promise<string> {
  try {
    return await readFile(process.env.AWS_CONFIG_FILE || join(homedir(), '.aws', 'config'), 'utf8');
  } catch {
    // Most machines have no such file, and a container's user may have no home.
    return '';
  }
}
