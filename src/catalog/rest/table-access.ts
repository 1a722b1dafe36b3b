// How one table's files are found and reached. Only the catalog's answers decide that.

import type { ScanPlanner } from '../../engine/metadata/model.js';
import { type FileIO, type Properties, withRead } from '../../storage/file-io.js';
import { openFileIO } from '../../storage/open-file-io.js';
import type { Buckets } from '../../storage/r2-binding.js';
import { SharedCall } from '../../storage/shared-call.js';
import type { RemoteSignRequest, RemoteSignResult, StorageCredential } from '../../storage/store-options.js';
import { booleanProperty } from '../../storage/store-properties.js';
import { CatalogError, UnsupportedFeatureError } from '../../support/errors.js';
import { dotted, type TableName } from '../identifiers.js';
import { credentialsFromJson, type Delegation, delegationFromJson, isEmpty, multiValued } from './delegation.js';
import { PlannedStores } from './planned-stores.js';
import { type RestSession, readAnswer, TABLE } from './rest-session.js';
import type { ServerPlan } from './scan-planning.js';

/** What the catalog says of the table wins over the catalog's properties. */
export function isPlannedByServer(session: RestSession, { config }: Delegation): boolean {
  const mode = (config['scan-planning-mode'] ?? session.properties['scan-planning-mode'] ?? 'client').toLowerCase();
  if (mode === 'client' || mode === 'server') return mode === 'server';
  throw new UnsupportedFeatureError(`The scan-planning-mode "${mode}" is not supported. It must be client or server.`);
}

export function needsOwnAccess(session: RestSession, delegation: Delegation): boolean {
  return !isEmpty(delegation) || isSigned(session.properties, delegation) || isPlannedByServer(session, delegation);
}

function isSigned(properties: Properties, { signing }: Delegation): boolean {
  return (
    booleanProperty(properties, 's3.remote-signing-enabled') ??
    (signing !== undefined || properties['s3.signer'] === 'S3V4RestSigner')
  );
}

/** The signer turned a request down, as opposed to failing. */
class SigningRefusal extends CatalogError {}

export class TableAccess {
  readonly io: FileIO;
  /** The latest that the catalog sent. */
  delegation: Delegation;
  readonly #session: RestSession;
  readonly #table: TableName;
  readonly #stores: PlannedStores;
  readonly #buckets: Buckets | undefined;
  readonly #reloading = new SharedCall<void>();

  constructor(session: RestSession, table: TableName, delegation: Delegation, buckets: Buckets | undefined) {
    this.#buckets = buckets;
    this.#session = session;
    this.#table = table;
    this.delegation = delegation;
    const own = openFileIO(this.#properties, {
      buckets: this.#buckets,
      credentials: ({ refresh }) => this.#credentials(refresh),
      signRequest: isSigned(this.#properties, delegation) ? (request) => this.#sign(request) : undefined,
    });
    this.#stores = new PlannedStores(own);
    this.io = {
      ...withRead(own, (location, range) => this.#stores.use(location, (store) => store.read(location, range))),
      size: (location) => this.#stores.use(location, (store) => store.size(location)),
      close: () => this.#stores.close(),
    };
  }

  readonly planner: ScanPlanner = async (metadata, snapshot, filter, signal) => {
    const { planOnServer } = await import('./scan-planning.js');
    const target = { session: this.#session, table: this.#table, token: this.delegation.config.token };
    const plan = await planOnServer(target, metadata, snapshot, filter, signal);
    const locations = plan.tasks.flatMap(({ file, deleteFiles }) =>
      [file, ...deleteFiles].map((each) => each.filePath),
    );
    this.#stores.assign(new Set(locations), plan.credentials.length > 0 ? this.#storeOf(plan) : undefined);
    return plan.tasks;
  };

  get #properties(): Properties {
    return { ...this.#session.properties, ...this.delegation.config };
  }

  #storeOf(plan: ServerPlan): FileIO {
    return openFileIO(this.#properties, {
      buckets: this.#buckets,
      credentials: async ({ refresh }) => [
        // Of two with one prefix, the first is used.
        ...(refresh ? await plan.renewCredentials() : plan.credentials),
        ...(await this.#credentials(false)),
      ],
    });
  }

  async #credentials(refresh: boolean): Promise<StorageCredential[]> {
    if (refresh) await this.#renewCredentials();
    const { config, credentials } = this.delegation;
    return [...credentials, { prefix: '', config }];
  }

  /** Where there is no endpoint for credentials, or it gives none, loading the table vends new ones. */
  async #renewCredentials(): Promise<void> {
    const route = `GET ${TABLE}/credentials`;
    const credentials = await this.#session.call(route, this.#renewal, credentialsFromJson).catch(() => []);
    if (credentials.length > 0) this.delegation = { ...this.delegation, credentials };
    else await this.#reload();
  }

  get #renewal() {
    return { what: `renew the credentials of ${dotted(this.#table)}`, at: this.#table };
  }

  /** Requests that are refused together share one load. */
  #reload(): Promise<void> {
    const call = { ...this.#renewal, query: { snapshots: 'refs' } };
    return this.#reloading.run(async () => {
      this.delegation = await this.#session.call(`GET ${TABLE}`, call, delegationFromJson);
    });
  }

  /** A signer's address or token may expire, as Nessie's do, and loading the table gives new ones. */
  async #sign(request: RemoteSignRequest): Promise<RemoteSignResult> {
    const used = this.delegation;
    try {
      return await this.#askSigner(request);
    } catch (error) {
      if (!(error instanceof SigningRefusal)) throw error;
      if (this.delegation === used) await this.#reload().catch(() => Promise.reject(error));
      return this.#askSigner(request);
    }
  }

  async #askSigner(request: RemoteSignRequest): Promise<RemoteSignResult> {
    const { signing, config } = this.delegation;
    const what = `sign a request for ${dotted(this.#table)}`;
    const headers = Object.entries(signing?.headers ?? {}).map(([name, all]) => [name.toLowerCase(), all.join(', ')]);
    const answer = await this.#session.http.send({
      what,
      method: 'POST',
      url: this.#signerUrl(),
      headers: Object.fromEntries(headers),
      body: { ...request, properties: signing?.properties },
      token: config.token,
      isRepeatable: true,
      refusal: ({ code, message }) =>
        [400, 401, 403, 404, 410, 419].includes(code)
          ? new SigningRefusal(
              `Cannot ${what}: HTTP ${code} (${message}). Check that you may reach its files. To use your own keys, set header.X-Iceberg-Access-Delegation to vended-credentials.`,
            )
          : undefined,
    });
    return readAnswer(what, answer, (wire) => ({ uri: wire.string('uri'), headers: multiValued(wire.raw('headers')) }));
  }

  #signerUrl(): string {
    const properties = this.#properties;
    const [uri, endpoint] = ['uri', 'endpoint'].map(
      (key) => properties[`signer.${key}`] || properties[`s3.signer.${key}`],
    );
    const isLegacy = !this.delegation.signing && !this.#session.supports(`POST ${TABLE}/sign`);
    if (!uri && !endpoint && !isLegacy) return this.#session.urlOf(`${TABLE}/sign`, this.#table);
    if (/^https?:\/\//.test(endpoint ?? '')) return endpoint;
    return `${(uri || this.#session.uri).replace(/\/$/, '')}/${(endpoint || 'v1/aws/s3/sign').replace(/^\//, '')}`;
  }
}
