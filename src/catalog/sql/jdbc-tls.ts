import type { Properties } from '../../storage/file-io.js';
import { propertiesUnder } from '../../storage/store-properties.js';
import { UnsupportedFeatureError } from '../../support/errors.js';

const HONOURED = ['ssl', 'sslmode', 'sslrootcert', 'sslcert', 'sslkey'];
const PROTECTIVE = /^(ssl|channelBinding|gssEncMode|requireAuth)/i;

/** Java hands `jdbc.*` properties to its driver. Those for TLS join the URI's own, which win, as they do there. */
export function withJdbcTls(uri: string, properties: Properties): string {
  const own = new URLSearchParams(uri.split('?')[1]);
  const added = propertiesUnder(properties, 'jdbc.').filter(([name]) => PROTECTIVE.test(name) && !own.has(name));
  const other = added.find(([name]) => !HONOURED.includes(name));
  if (other) {
    throw new UnsupportedFeatureError(
      `jdbc.${other[0]} is not supported. The keys for TLS are ${HONOURED.join(', ')}.`,
    );
  }
  return added.length > 0 ? `${uri}${uri.includes('?') ? '&' : '?'}${new URLSearchParams(added)}` : uri;
}
