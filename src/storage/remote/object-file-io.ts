import { openTransport } from '#platform/transport';
import { mapConcurrently } from '../../support/concurrency.js';
import { NoSuchFileError, ValidationError } from '../../support/errors.js';
import type { ByteRange, FileInfo, FileIO, OutputFile, Properties } from '../file-io.js';
import { withoutTrailingSlash } from '../locations.js';
import type { CredentialProvider } from '../store-options.js';
import { numberProperty } from '../store-properties.js';
import type { ListPage, StoreDriver } from './bucket-client.js';
import { Connections, parseObjectLocation } from './connections.js';
import { readExactly } from './exact-range.js';
import { MultipartUpload } from './multipart-upload.js';
import { refuseCustomFileIO } from './refused-properties.js';

const MIB = 2 ** 20;
/** Google takes only multiples of this as parts. */
const PART_UNIT = 256 * 1024;

export async function openObjectStore(
  driver: StoreDriver,
  properties: Properties,
  credentials: CredentialProvider | undefined,
): Promise<FileIO> {
  const partSize = numberProperty(properties, `${driver.family}.multipart.part-size-bytes`, 8 * MIB, 5 * MIB);
  const transport = await openTransport(properties, driver.family);
  const connections = new Connections(driver, properties, transport, credentials);
  return new ObjectFileIO(driver, properties, connections, Math.ceil(partSize / PART_UNIT) * PART_UNIT);
}

/** Files in S3, GCS or Azure. */
class ObjectFileIO implements FileIO {
  readonly #driver: StoreDriver;
  readonly #properties: Properties;
  readonly #connections: Connections;
  readonly #partSize: number;

  constructor(driver: StoreDriver, properties: Properties, connections: Connections, partSize: number) {
    this.#driver = driver;
    this.#properties = properties;
    this.#connections = connections;
    this.#partSize = partSize;
  }

  async read(location: string, range?: ByteRange): Promise<Uint8Array> {
    fileKey(location, NoSuchFileError);
    return this.#connections.run('read', location, (client, key) =>
      readExactly(location, range, (asked) => client.get(key, asked)),
    );
  }

  async size(location: string): Promise<number> {
    fileKey(location, NoSuchFileError);
    return this.#connections.run('read', location, (client, key) => client.size(key));
  }

  async write(location: string, bytes: Uint8Array): Promise<void> {
    const file = await this.create(location);
    await file.write([bytes]);
    await file.close();
  }

  async create(location: string): Promise<OutputFile> {
    fileKey(location, ValidationError);
    refuseCustomFileIO(this.#properties);
    return new MultipartUpload(this.#connections, location, this.#partSize, this.#driver.partsInFlight);
  }

  async *list(folder: string): AsyncGenerator<FileInfo> {
    const base = `${withoutTrailingSlash(folder)}/`;
    const prefix = parseObjectLocation(base).key;
    let token: string | undefined;
    do {
      const page: ListPage = await this.#connections.run('list', base, (client) => client.list(prefix, token));
      for (const { key, size, modifiedMs } of page.objects) {
        // Other tools mark a folder with an empty object whose key ends in a slash.
        if (key.startsWith(prefix) && !key.endsWith('/'))
          yield { location: base + key.slice(prefix.length), size, modifiedMs };
      }
      token = page.next;
    } while (token);
  }

  async delete(locations: readonly string[]): Promise<void> {
    const batches: { first: string; keys: string[] }[] = [];
    const filling = new Map<string, string[]>();
    for (const location of locations) {
      const scope = await this.#connections.scopeOf(location);
      let keys = filling.get(scope);
      if (!keys || keys.length === this.#driver.keysPerDelete) {
        keys = [];
        filling.set(scope, keys);
        batches.push({ first: location, keys });
      }
      keys.push(fileKey(location, ValidationError));
    }
    await mapConcurrently(batches, this.#driver.keysPerDelete === 1 ? 32 : 4, ({ first, keys }) =>
      this.#connections.run(keys.length === 1 ? 'delete' : `delete ${keys.length} files, from`, first, (client) =>
        client.delete(keys),
      ),
    );
  }

  close(): void {
    this.#connections.close();
  }
}

/** With an empty key, a request would act on the bucket itself. */
function fileKey(location: string, Failure: new (message: string) => Error): string {
  const { key } = parseObjectLocation(location);
  if (key === '') throw new Failure(`${location} is a bucket, not a file.`);
  return key;
}
