import { ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import type { CredentialProvider } from '../store-options.js';
import type { BucketClient, StoreDriver } from './bucket-client.js';
import type { Transport } from './http.js';
import { RequestFailure } from './request-failure.js';
import { Retries, storageError } from './retries.js';
import { credentialFor, VendedCredentials, withVended } from './vended-credentials.js';

/** `again` says that an earlier attempt may have reached the store. */
export type Attempt<T> = (client: BucketClient, key: string, again: boolean) => Promise<T>;

export function parseObjectLocation(location: string): { authority: string; key: string } {
  // The authority becomes part of a host name or a path, so it may hold nothing that would end either.
  const match = /^[^:]+:\/\/((?:[\w$-]+@)?\w[\w.-]*)(?:\/(.*))?$/s.exec(location);
  if (!match || !location.isWellFormed()) {
    throw new ValidationError(`${location} is not a location in an object store. Write it as scheme://bucket/key.`);
  }
  return { authority: match[1], key: match[2] ?? '' };
}

/** Runs requests on the right client for their location, with retries and with credentials that are current. */
export class Connections {
  readonly #driver: StoreDriver;
  readonly #properties: Properties;
  readonly #transport: Transport;
  readonly #retries: Retries;
  readonly #vended: VendedCredentials;
  readonly #vends: boolean;
  /** By the properties that hold the credentials, then by bucket. Replaced credentials take their clients along. */
  readonly #clients = new WeakMap<Properties, Map<string, Promise<BucketClient>>>();

  constructor(driver: StoreDriver, properties: Properties, transport: Transport, provider?: CredentialProvider) {
    this.#driver = driver;
    this.#properties = properties;
    this.#transport = transport;
    this.#retries = new Retries(properties, driver.family);
    this.#vended = new VendedCredentials(provider ?? (async () => []));
    this.#vends = provider !== undefined;
  }

  async run<T>(verb: string, location: string, attempt: Attempt<T>): Promise<T> {
    const { authority, key } = parseObjectLocation(location);
    let properties = this.#properties;
    let attempts = 0;
    let renewed = false;

    const authorised = async (): Promise<T> => {
      const grant = await this.#vended.grantFor(location);
      const vended = credentialFor(grant, location)?.config;
      properties = vended ? withVended(this.#properties, vended) : this.#properties;
      const clients = this.#clientsOf(vended ?? this.#properties);
      const client = clients.get(authority) ?? this.#driver.connect(authority, properties, this.#transport.send);
      clients.set(authority, client);
      try {
        return await attempt(await client, key, attempts++ > 0);
      } catch (error) {
        const stale = error instanceof RequestFailure && (this.#vends ? error.denied : error.expired);
        // A new client asks its credential chain again.
        if ((stale || attempts === 0) && clients.get(authority) === client) clients.delete(authority);
        if (!stale || renewed) throw error;
        renewed = true;
        await this.#vended.renew(grant);
        return authorised();
      }
    };

    try {
      return await this.#retries.run(authorised);
    } catch (error) {
      throw storageError(error, verb, location, properties);
    }
  }

  /** Locations with the same scope can share a request. */
  async scopeOf(location: string): Promise<string> {
    const { authority } = parseObjectLocation(location);
    try {
      return `${authority} ${credentialFor(await this.#vended.grantFor(location), location)?.prefix}`;
    } catch (error) {
      throw storageError(error, 'get credentials for', location, this.#properties);
    }
  }

  close(): void {
    this.#transport.close();
  }

  #clientsOf(owner: Properties): Map<string, Promise<BucketClient>> {
    const clients = this.#clients.get(owner) ?? new Map();
    this.#clients.set(owner, clients);
    return clients;
  }
}
