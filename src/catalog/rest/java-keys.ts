// Java's keys for signing in and for a proxy, as the keys of PyIceberg's that the client reads.
import type { Properties } from '../../storage/file-io.js';
import { UnsupportedFeatureError, ValidationError } from '../../support/errors.js';

/** `rest.auth.type` may name the class of a built-in type. */
const TYPES_BY_CLASS = new Map([
  ['org.apache.iceberg.rest.auth.NoopAuthManager', 'none'],
  ['org.apache.iceberg.rest.auth.BasicAuthManager', 'basic'],
  ['org.apache.iceberg.rest.auth.OAuth2Manager', 'oauth2'],
  ['org.apache.iceberg.aws.RESTSigV4AuthManager', 'sigv4'],
]);

export function translateJavaKeys(properties: Properties): Properties {
  if (properties['rest.client.tls.configurer-impl']) {
    throw new UnsupportedFeatureError(
      'rest.client.tls.configurer-impl names a Java class, which cannot run here. Use ssl.cabundle, ssl.client.cert and ssl.client.key.',
    );
  }
  const translated = { ...authKeys(properties, 'rest.auth.type'), ...proxyKeys(properties) };
  for (const [key, value] of Object.entries(translated)) {
    if (properties[key] && properties[key].toLowerCase() !== value.toLowerCase()) {
      throw new ValidationError(`${key} contradicts Java's rest.auth.* or rest.client.* keys. Set only one kind.`);
    }
  }
  return { ...properties, ...translated };
}

function authKeys(properties: Properties, key: string): Properties {
  const given = properties[key];
  if (!given) return {};
  const type = TYPES_BY_CLASS.get(given) ?? given.toLowerCase();
  if (type === 'oauth2') return {};
  if (type === 'none') return { 'auth.type': 'noop' };
  if (type === 'basic') {
    const { 'rest.auth.basic.username': username, 'rest.auth.basic.password': password } = properties;
    if (username && password) {
      return { 'auth.type': 'basic', 'auth.basic.username': username, 'auth.basic.password': password };
    }
    throw new ValidationError(`${key}=basic needs rest.auth.basic.username and rest.auth.basic.password.`);
  }
  if (type === 'sigv4' && key === 'rest.auth.type') {
    return { 'rest.sigv4-enabled': 'true', ...authKeys(properties, 'rest.auth.sigv4.delegate-auth-type') };
  }
  throw new UnsupportedFeatureError(
    `${key} is "${given}", which is not supported. Use none, basic, oauth2 or sigv4, or set a token.`,
  );
}

function proxyKeys(properties: Properties): Properties {
  const [hostname, port, username, password] = ['hostname', 'port', 'username', 'password'].map(
    (name) => properties[`rest.client.proxy.${name}`],
  );
  if (!hostname) return {};
  if (!port) throw new ValidationError('rest.client.proxy.hostname needs rest.client.proxy.port.');
  const user = username && password ? `${encodeURIComponent(username)}:${encodeURIComponent(password)}@` : '';
  return { 'rest.proxy-uri': `http://${user}${hostname}:${port}` };
}
