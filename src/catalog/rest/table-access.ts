// How one table's files are reached. Only the catalog's answers decide that: any writer can set a table's own properties.
import { WireObject } from '../../spec/wire.js';
import type { FileIO, Properties } from '../../storage/file-io.js';
import { openFileIO } from '../../storage/open-file-io.js';
import type { RemoteSignRequest, RemoteSignResult, StorageCredential } from '../../storage/store-options.js';
import { booleanProperty } from '../../storage/store-properties.js';
import type { Json } from '../../support/json.js';
import { dotted, type TableName } from '../identifiers.js';
import { type RestSession, readAnswer, TABLE } from './rest-session.js';

/** What a `LoadTableResult` says besides the metadata. */
export interface Delegation {
  readonly config: Properties;
  readonly credentials: readonly StorageCredential[];
  readonly signing: { readonly properties?: Properties; readonly headers: Record<string, string[]> } | undefined;
}

export function delegationFromJson(wire: WireObject): Delegation {
  const signing = wire.has('remote-signing-config')
    ? new WireObject(wire.raw('remote-signing-config'), 'the remote signing config')
    : undefined;
  return {
    config: wire.optional('config', 'stringMap') ?? {},
    credentials: (wire.optional('storage-credentials', 'array') ?? []).map((item) => {
      const credential = new WireObject(item, 'a storage credential');
      return { prefix: credential.string('prefix'), config: credential.stringMap('config') };
    }),
    signing: signing && {
      properties: signing.optional('properties', 'stringMap'),
      headers: multiValued(signing.raw('headers')),
    },
  };
}

export function isEmpty({ config, credentials, signing }: Delegation): boolean {
  return Object.keys(config).length === 0 && credentials.length === 0 && !signing;
}

export class TableAccess {
  readonly io: FileIO;
  /** The latest that the catalog sent. */
  delegation: Delegation;
  readonly #session: RestSession;
  readonly #table: TableName;

  constructor(session: RestSession, table: TableName, delegation: Delegation) {
    this.#session = session;
    this.#table = table;
    this.delegation = delegation;
    const properties = this.#properties;
    const isSigned =
      booleanProperty(properties, 's3.remote-signing-enabled') ??
      (delegation.signing !== undefined || properties['s3.signer'] === 'S3V4RestSigner');
    this.io = openFileIO(properties, {
      credentials: ({ refresh }) => this.#credentials(refresh),
      signRequest: isSigned ? (request) => this.#sign(request) : undefined,
    });
  }

  get #properties(): Properties {
    return { ...this.#session.properties, ...this.delegation.config };
  }

  async #credentials(refresh: boolean): Promise<StorageCredential[]> {
    if (refresh) this.delegation = await this.#renewed();
    const { config, credentials } = this.delegation;
    return [...credentials, { prefix: '', config }];
  }

  /** Where there is no endpoint for credentials, or it gives none, loading the table vends new ones. */
  async #renewed(): Promise<Delegation> {
    const call = { what: `renew the credentials of ${dotted(this.#table)}`, at: this.#table };
    const route = `GET ${TABLE}/credentials`;
    if (this.#session.supports(route)) {
      const answer = await this.#session.call(route, call, delegationFromJson).catch(() => undefined);
      if (answer?.credentials.length) return { ...this.delegation, credentials: answer.credentials };
    }
    return this.#session.call(`GET ${TABLE}`, { ...call, query: { snapshots: 'refs' } }, delegationFromJson);
  }

  async #sign(request: RemoteSignRequest): Promise<RemoteSignResult> {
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

function multiValued(json: Json | undefined): Record<string, string[]> {
  const wire = new WireObject(json ?? {}, 'the headers');
  return Object.fromEntries(Object.keys(wire.json).map((name) => [name, wire.strings(name)]));
}
