import type { ByteRange, FileInfo, FileIO, OutputFile } from '../../storage/file-io.js';
import { lacking } from './lacking.js';

function refuse(location: string): never {
  const advice = 'Give a whole address, such as https://... or s3://..., or relocate a table that was copied there.';
  throw lacking(`${location} is on a local disk`, advice);
}

export class LocalFileIO implements FileIO {
  async read(location: string, _range?: ByteRange): Promise<Uint8Array> {
    refuse(location);
  }

  async size(location: string): Promise<number> {
    refuse(location);
  }

  async write(location: string, _bytes: Uint8Array): Promise<void> {
    refuse(location);
  }

  async create(location: string): Promise<OutputFile> {
    refuse(location);
  }

  list(folder: string): AsyncIterable<FileInfo> {
    refuse(folder);
  }

  async delete(locations: readonly string[]): Promise<void> {
    refuse(locations[0]);
  }
}
