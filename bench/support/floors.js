// Sides that do only the part of a workload that no implementation can leave out. They use one thread.
import { randomBytes } from 'node:crypto';
import { closeSync, fsyncSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import zlib from 'node:zlib';

// A manifest, a manifest list, a metadata file and the catalog's page are each about this large.
const SMALL_FILE_BYTES = 4096;
const SMALL_FILES_PER_COMMIT = 4;

/** Decompresses every page of the Parquet files `input.files`, already in memory. */
export const decompressPages = {
  async repeat({ input, time, note }) {
    const { snappyUncompressor } = await import('hysnappy');
    const codecs = {
      ZSTD: (bytes, size) => zlib.zstdDecompressSync(bytes, { chunkSize: Math.max(size + 1, 64) }),
      SNAPPY: snappyUncompressor(),
    };
    const pages = (await Promise.all(input.files.map(pagesOf))).flat();
    await time(() => {
      for (const { codec, bytes, size } of pages) codecs[codec](bytes, size);
    });
    note(`decompressing ${pages.length} pages`);
  },
};

async function pagesOf(path) {
  const { parquetMetadata } = await import('hyparquet');
  const { deserializeTCompactProtocol } = await import('hyparquet/src/thrift.js');
  const file = new Uint8Array(readFileSync(path));
  const pages = [];
  for (const { meta_data: chunk } of parquetMetadata(file.buffer).row_groups.flatMap((group) => group.columns)) {
    const reader = {
      view: new DataView(file.buffer),
      offset: Number(chunk.dictionary_page_offset || chunk.data_page_offset),
    };
    const end = reader.offset + Number(chunk.total_compressed_size);
    while (reader.offset < end) {
      const { field_2: size, field_3: compressedSize, field_8: version2 } = deserializeTCompactProtocol(reader);
      // A version 2 page keeps its levels, and may keep its values, uncompressed.
      const {
        field_5: definitionBytes = 0,
        field_6: repetitionBytes = 0,
        field_7: isCompressed = true,
      } = version2 ?? {};
      const levelBytes = definitionBytes + repetitionBytes;
      const bytes = file.subarray(reader.offset + levelBytes, reader.offset + compressedSize);
      if (isCompressed) pages.push({ codec: chunk.codec, size: size - levelBytes, bytes });
      reader.offset += compressedSize;
    }
  }
  return pages;
}

/** Inflates every block of the Avro files `input.manifests`, already in memory. */
export const inflateManifests = {
  async repeat({ input, time, note }) {
    const blocks = input.manifests.flatMap(blocksOf);
    await time(() => {
      for (const block of blocks) zlib.inflateRawSync(block);
    });
    note(`inflating ${blocks.length} blocks`);
  },
};

/** The file's last 16 bytes also end its header and each block. A block begins with two varints. */
function blocksOf(path) {
  const file = readFileSync(path);
  const marker = file.subarray(-16);
  const blocks = [];
  for (let start = file.indexOf(marker) + marker.length; start < file.length; ) {
    for (let varints = 0; varints < 2; start++) if (file[start] < 0x80) varints++;
    const end = file.indexOf(marker, start);
    blocks.push(file.subarray(start, end));
    start = end + marker.length;
  }
  return blocks;
}

/** Writes and syncs the files of `input.commits` commits (or one), whose data is as large as `input.files`. */
export function syncFiles({ dataFilesPerCommit = 1 } = {}) {
  return {
    async repeat({ input: { files, commits = 1 }, folder, time, note }) {
      const dataBytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
      const data = randomBytes(Math.ceil(dataBytes / commits / dataFilesPerCommit));
      const small = randomBytes(SMALL_FILE_BYTES);
      const commit = [...Array(dataFilesPerCommit).fill(data), ...Array(SMALL_FILES_PER_COMMIT).fill(small)];
      const contents = Array(commits).fill(commit).flat();
      await time(() => {
        for (const [index, bytes] of contents.entries()) {
          const descriptor = openSync(join(folder, String(index)), 'w');
          writeFileSync(descriptor, bytes);
          fsyncSync(descriptor);
          closeSync(descriptor);
        }
      });
      note(`writing and syncing ${contents.length} files`);
    },
  };
}
