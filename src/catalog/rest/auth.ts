// Who the client says it is. Only the user's own properties decide this, never a server's.
import type { Properties } from '../../storage/file-io.js';
import { endpointProperty } from '../../storage/store-properties.js';
import { encodeUtf8 } from '../../support/bytes.js';
import { UnsupportedFeatureError, ValidationError } from '../../support/errors.js';
import { OAuth2, type PostForm } from './oauth2.js';

export interface Authorizer {
  /** The value of the Authorization header. */
  header(): Promise<string | undefined>;
  /** Says that the catalog refused this value. `true` if there may be a better one. */
  refused(header: string | undefined): boolean;
}

export function authorizerFor(properties: Properties, uri: string, post: PostForm): Authorizer {
  const required = (key: string) => properties[key] || missing(key);
  const { token, credential, scope = 'catalog', audience, resource } = properties;
  const type = properties['auth.type']?.toLowerCase() ?? 'legacyoauth2';
  if (type === 'noop') return fixed(undefined);
  if (type === 'basic') return fixed(basic(required('auth.basic.username'), required('auth.basic.password')));
  if (type === 'oauth2') {
    const url = endpointProperty(properties, 'auth.oauth2.token_url') ?? missing('auth.oauth2.token_url');
    const authorization = basic(required('auth.oauth2.client_id'), required('auth.oauth2.client_secret'));
    return new OAuth2(() => post(url, { scope: properties['auth.oauth2.scope'] }, authorization));
  }
  if (type !== 'legacyoauth2') {
    throw new UnsupportedFeatureError(
      `The auth.type "${type}" is not supported. Use basic, oauth2 or noop, or set token or credential.`,
    );
  }
  if (!credential) return fixed(token ? `Bearer ${token}` : undefined);
  const url = endpointProperty(properties, 'oauth2-server-uri') ?? `${uri}/v1/oauth/tokens`;
  const colon = credential.indexOf(':');
  const client = { client_id: credential.slice(0, Math.max(colon, 0)), client_secret: credential.slice(colon + 1) };
  return new OAuth2(() => post(url, { ...client, scope, audience, resource }), token);
}

function fixed(value: string | undefined): Authorizer {
  return { header: async () => value, refused: () => false };
}

function basic(user: string, password: string): string {
  return `Basic ${btoa(String.fromCharCode(...encodeUtf8(`${user}:${password}`)))}`;
}

function missing(key: string): never {
  throw new ValidationError(`This auth.type needs the property ${key}.`);
}
