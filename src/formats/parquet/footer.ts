// A footer that is parsed only as far as it is asked: a read needs little of a few chunks, and files share their schema.
import { ByteReader } from '../../support/byte-reader.js';
import { compareRanges, copyOf } from '../../support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import { fieldsOfSchema, type LeafField, leavesOf, type ParquetField } from './file-schema.js';
import {
  CHUNK_PLACE,
  type ChunkPlace,
  COLUMN_CHUNK,
  COLUMN_ORDER,
  type ColumnChunk,
  FILE_METADATA,
  type FileMetadata,
  FOOTER_OUTLINE,
  type FooterOutline,
  SCHEMA_ELEMENT,
  type SchemaElement,
} from './metadata.js';
import { readList, readStruct, type ThriftStruct } from './thrift.js';

export class Footer {
  /** The same array as the last file's, if the two have one schema. */
  readonly fields: readonly ParquetField[];
  readonly rowGroupCount: number;
  readonly #bytes: Uint8Array;
  readonly #outline: FooterOutline;
  /** By their position in the footer. */
  readonly #places = new Map<number, ChunkPlace>();
  #columnOrders: FileMetadata['columnOrders'];
  #whole: FileMetadata | undefined;

  constructor(bytes: Uint8Array) {
    const outline = readStruct<FooterOutline>(new ByteReader(bytes), FOOTER_OUTLINE);
    if (outline.encryptionAlgorithm)
      throw new UnsupportedFeatureError('it is encrypted, and encryption is not supported');
    const { fields, leafCount } = schemaAt(bytes, outline.schema);
    if (outline.rowGroups.some(({ numRows, columns }) => numRows < 0 || columns.length !== leafCount)) misfit();
    this.fields = fields;
    this.rowGroupCount = outline.rowGroups.length;
    this.#bytes = bytes;
    this.#outline = outline;
  }

  get whole(): FileMetadata {
    if (this.#whole) return this.#whole;
    const whole = readStruct<FileMetadata>(new ByteReader(this.#bytes), FILE_METADATA);
    const leaves = this.fields.flatMap(leavesOf);
    for (const { columns } of whole.rowGroups)
      if (leaves.some(({ leaf }) => columns[leaf.index].metadata.type !== leaf.physical)) misfit();
    this.#whole = whole;
    return whole;
  }

  rowsIn(rowGroup: number): number {
    return this.#outline.rowGroups[rowGroup].numRows;
  }

  placeOf(rowGroup: number, field: LeafField): ChunkPlace {
    const position = this.#outline.rowGroups[rowGroup].columns[field.leaf.index];
    let place = this.#places.get(position);
    if (!place) {
      place = this.#read<ChunkPlace>(rowGroup, field, CHUNK_PLACE);
      this.#places.set(position, place);
    }
    return place;
  }

  /** With its statistics. */
  chunk(rowGroup: number, field: LeafField): ColumnChunk {
    return this.#whole?.rowGroups[rowGroup].columns[field.leaf.index] ?? this.#read(rowGroup, field, COLUMN_CHUNK);
  }

  /** Whether the file defines the order of the leaf's `minValue` and `maxValue`. */
  hasTypeOrder({ leaf }: LeafField): boolean {
    const position = this.#outline.columnOrders;
    this.#columnOrders ??= position === undefined ? [] : readList(new ByteReader(this.#bytes, position), COLUMN_ORDER);
    return this.#columnOrders[leaf.index]?.typeOrder !== undefined;
  }

  #read<Chunk extends ChunkPlace>(rowGroup: number, { leaf }: LeafField, struct: ThriftStruct): Chunk {
    const reader = new ByteReader(this.#bytes, this.#outline.rowGroups[rowGroup].columns[leaf.index]);
    const chunk = readStruct<Chunk>(reader, struct);
    return chunk.metadata.type === leaf.physical ? chunk : misfit();
  }
}

function misfit(): never {
  throw new CorruptFileError('a row group does not fit its schema');
}

let last: { bytes: Uint8Array; fields: readonly ParquetField[]; leafCount: number } | undefined;

function schemaAt(footer: Uint8Array, start: number): NonNullable<typeof last> {
  const end = Math.min(footer.length, start + (last?.bytes.length ?? 0));
  // A list's own bytes say where it ends, so the same start is the same list.
  if (last && compareRanges(footer, start, end, last.bytes, 0, last.bytes.length) === 0) return last;
  const reader = new ByteReader(footer, start);
  const fields = fieldsOfSchema(readList<SchemaElement>(reader, SCHEMA_ELEMENT));
  last = { bytes: copyOf(footer.subarray(start, reader.position)), fields, leafCount: fields.flatMap(leavesOf).length };
  return last;
}
