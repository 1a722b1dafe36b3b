// Sides that do only the part of a workload that no implementation can leave out.
import { randomBytes } from 'node:crypto';
import {
  closeSync,
  fstatSync,
  fsync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setImmediate as pause } from 'node:timers/promises';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { buildOwnTable } from './tables.js';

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
  const rowsBefore = new Map();
  for (const { meta_data: chunk } of parquetMetadata(file.buffer).row_groups.flatMap((group) => group.columns)) {
    const column = chunk.path_in_schema.join('.');
    const chunkRow = rowsBefore.get(column) ?? 0;
    const reader = {
      view: new DataView(file.buffer),
      offset: Number(chunk.dictionary_page_offset || chunk.data_page_offset),
    };
    const end = reader.offset + Number(chunk.total_compressed_size);
    while (reader.offset < end) {
      const header = deserializeTCompactProtocol(reader);
      const { field_2: size, field_3: compressedSize, field_5: version1, field_8: version2 } = header;
      // Of a flat column. A dictionary serves all the rows of its chunk.
      const [first, count] = [rowsBefore.get(column) ?? 0, (version1 ?? version2)?.field_1];
      const rows = count === undefined ? [chunkRow, chunkRow + Number(chunk.num_values)] : [first, first + count];
      rowsBefore.set(column, first + (count ?? 0));
      // A version 2 page keeps its levels, and may keep its values, uncompressed.
      const {
        field_5: definitionBytes = 0,
        field_6: repetitionBytes = 0,
        field_7: isCompressed = true,
      } = version2 ?? {};
      const levelBytes = definitionBytes + repetitionBytes;
      const bytes = file.subarray(reader.offset + levelBytes, reader.offset + compressedSize);
      if (isCompressed) pages.push({ codec: chunk.codec, size: size - levelBytes, bytes, column, rows });
      reader.offset += compressedSize;
    }
  }
  return pages;
}

/** The end of a file that a reader fetches for its footer and page indexes. */
const TAIL_BYTES = 2 ** 16;

/** Knowing where it lies, reads, checks and unpacks all that leads to the row `input.index`, and searches one page for `input.id`. */
export const unpackOneRow = {
  build: buildOwnTable,
  async repeat({ input: { index, id }, folder, time, note }) {
    const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
    const [data] = paths.filter((path) => path.endsWith('.parquet'));
    const manifests = paths.filter((path) => path.endsWith('.avro'));
    const pages = (await pagesOf(data))
      .filter(({ rows: [first, end] }) => first <= index && index < end)
      .map(({ bytes, ...page }) => ({ ...page, offset: bytes.byteOffset, length: bytes.length }));
    const isFound = await time(() => {
      for (const block of manifests.flatMap(blocksOf)) zlib.inflateRawSync(block);
      const descriptor = openSync(data, 'r');
      const read = (offset, length) => {
        const bytes = Buffer.allocUnsafe(length);
        readSync(descriptor, bytes, 0, length, offset);
        return bytes;
      };
      read(Math.max(0, fstatSync(descriptor).size - TAIL_BYTES), TAIL_BYTES);
      const holding = pages.filter(({ offset, length, size, column }) => {
        const stored = read(offset, length);
        zlib.crc32(stored);
        const page = zlib.zstdDecompressSync(stored, { chunkSize: Math.max(size + 1, 64) });
        return column === 'order_id' && page.includes(id);
      });
      closeSync(descriptor);
      return holding.length === 1;
    });
    if (!isFound) throw new Error(`No page holds ${id}`);
    note(`reading and unpacking ${manifests.length} Avro files and ${pages.length} pages, with nothing parsed`);
  },
};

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

/** Writes and syncs the files of one commit, whose data is as large as `input.files`. */
export function syncFiles({ dataFilesPerCommit = 1 } = {}) {
  return {
    async repeat({ input: { files }, folder, time, note }) {
      const dataBytes = files.reduce((sum, file) => sum + statSync(file).size, 0);
      const data = randomBytes(Math.ceil(dataBytes / dataFilesPerCommit));
      const small = randomBytes(SMALL_FILE_BYTES);
      const contents = [...Array(dataFilesPerCommit).fill(data), ...Array(SMALL_FILES_PER_COMMIT).fill(small)];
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

/** A metadata file grows by about this much with each snapshot, and a table keeps so many earlier ones. */
const [SNAPSHOT_BYTES, KEPT_METADATA_FILES] = [720, 100];

/** For each of `input.commits`: writes ready bytes as its four files, syncs them side by side, and moves SQLite's pointer. */
export const commitReadyFiles = {
  async repeat({ input: { commits }, folder, time, note }) {
    const { DatabaseSync } = await import('node:sqlite');
    const database = new DatabaseSync(join(folder, 'catalog.db'));
    database.exec('PRAGMA synchronous = EXTRA; PRAGMA journal_mode = PERSIST');
    database.exec('CREATE TABLE tables (location); INSERT INTO tables VALUES (0)');
    const [read, swap] = ['SELECT * FROM tables', 'UPDATE tables SET location = ?'].map((sql) => database.prepare(sql));
    const [data, metadata] = ['data', 'metadata'].map((name) => join(folder, name));
    for (const each of [data, metadata]) mkdirSync(each);
    const bytes = randomBytes(SMALL_FILE_BYTES + commits * SNAPSHOT_BYTES);
    const written = (path, snapshots = 0) => {
      const descriptor = openSync(path, 'wx');
      writeFileSync(descriptor, bytes.subarray(0, SMALL_FILE_BYTES + snapshots * SNAPSHOT_BYTES));
      return descriptor;
    };
    const synced = (descriptor) => promisify(fsync)(descriptor).then(() => closeSync(descriptor));
    await time(async () => {
      for (let commit = 1; commit <= commits; commit++) {
        read.get();
        const files = [join(data, `${commit}`), join(metadata, `m${commit}`), join(metadata, `l${commit}`)];
        const open = [...files.map((path) => written(path)), written(join(metadata, `${commit}`), commit)];
        await Promise.all([...open, openSync(data, 'r'), openSync(metadata, 'r')].map(synced));
        swap.run(commit);
        if (commit > KEPT_METADATA_FILES) unlinkSync(join(metadata, `${commit - KEPT_METADATA_FILES}`));
      }
    });
    database.close();
    note('writing and syncing ready bytes, and swapping the pointer');
  },
};

/** Makes `input.rows` objects like the orders out of nothing. Like a scan, it lets the event loop run every 10 ms. */
export const makeOrders = {
  async repeat({ input, time, note }) {
    const { PreciseDate } = await import('icecore');
    const ids = 'ORD-000000000'.repeat(256);
    const order = (row) => ({
      order_id: ids.slice((row % 256) * 13, (row % 256) * 13 + 13),
      store_id: 'S01',
      product_id: 'P0001',
      quantity: 1,
      unit_price: 2,
      revenue: 2,
      order_ts: new PreciseDate(1.7e12 + row, 1000),
    });
    const fill = (rows, start) => {
      for (let row = start; row < Math.min(start + 8192, rows.length); row++) rows[row] = order(row);
    };
    await time(async () => {
      const rows = new Array(input.rows);
      for (let start = 0, paused = performance.now(); start < rows.length; start += 8192) {
        fill(rows, start);
        if (performance.now() - paused >= 10) paused = await pause().then(() => performance.now());
      }
    });
    note('making the objects, with nothing read');
  },
};
