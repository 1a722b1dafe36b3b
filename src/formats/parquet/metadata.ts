// The parts of parquet.thrift that icecore reads or writes.
import type { CodecName } from '../codecs.js';
import type { ThriftStruct } from './thrift.js';

export const MAGIC: Uint8Array = Uint8Array.of(0x50, 0x41, 0x52, 0x31);

// biome-ignore format: enumerations
export const PHYSICAL = {
  boolean: 0, int32: 1, int64: 2, int96: 3, float: 4, double: 5, byteArray: 6, fixedLenByteArray: 7,
} as const;
// biome-ignore format: enumerations
export const ENCODING = {
  plain: 0, plainDictionary: 2, rle: 3, bitPacked: 4, deltaBinaryPacked: 5, deltaLengthByteArray: 6, deltaByteArray: 7,
  rleDictionary: 8, byteStreamSplit: 9,
} as const;
// biome-ignore format: enumerations
export const CONVERTED = {
  utf8: 0, map: 1, mapKeyValue: 2, list: 3, enum: 4, decimal: 5, date: 6, timeMillis: 7, timeMicros: 8,
  timestampMillis: 9, timestampMicros: 10, uint32: 13, uint64: 14, json: 19,
} as const;
export const REPETITION = { required: 0, optional: 1, repeated: 2 } as const;
export const PAGE = { data: 0, dictionary: 2, dataV2: 3 } as const;
export const BOUNDARY_ORDER = { unordered: 0, ascending: 1, descending: 2 } as const;
export const EDGE_ALGORITHMS: readonly string[] = ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney'];
/** By their number; 3 is LZO. */
// biome-ignore format: enumerations
export const CODECS: readonly (CodecName | undefined)[] = [
  'uncompressed', 'snappy', 'gzip', undefined, 'brotli', 'lz4', 'zstd', 'lz4_raw',
];

type Marker = Record<string, never>;
type Temporal = { isAdjustedToUtc: boolean; unit: { millis?: Marker; micros?: Marker; nanos?: Marker } };

export type LogicalType = Partial<
  Record<'string' | 'map' | 'list' | 'enum' | 'date' | 'unknown' | 'json' | 'uuid' | 'float16', Marker> & {
    decimal: { scale: number; precision: number };
    time: Temporal;
    timestamp: Temporal;
    integer: { bitWidth: number; isSigned: boolean };
    variant: { specificationVersion?: number };
    geometry: { crs?: string };
    geography: { crs?: string; algorithm?: number };
  }
>;

export interface SchemaElement {
  type?: number;
  typeLength?: number;
  repetition?: number;
  name: string;
  numChildren?: number;
  convertedType?: number;
  scale?: number;
  precision?: number;
  fieldId?: number;
  logicalType?: LogicalType;
}

export interface Statistics {
  /** Deprecated, and in signed order. */
  max?: Uint8Array;
  min?: Uint8Array;
  nullCount?: number;
  maxValue?: Uint8Array;
  minValue?: Uint8Array;
  isMaxValueExact?: boolean;
  isMinValueExact?: boolean;
  nanCount?: number;
}

export interface ColumnMetadata {
  type: number;
  encodings?: number[];
  pathInSchema?: string[];
  codec: number;
  numValues: number;
  totalUncompressedSize: number;
  totalCompressedSize: number;
  dataPageOffset: number;
  dictionaryPageOffset?: number;
  statistics?: Statistics;
  encodingStats?: { pageType: number; encoding: number; count: number }[];
  bloomFilterOffset?: number;
  bloomFilterLength?: number;
}

export interface ColumnChunk {
  fileOffset?: number;
  metadata: ColumnMetadata;
  offsetIndexOffset?: number;
  offsetIndexLength?: number;
  columnIndexOffset?: number;
  columnIndexLength?: number;
}

/** What reading a chunk's pages needs of the footer. */
export interface ChunkPlace extends Omit<ColumnChunk, 'metadata'> {
  metadata: Omit<ColumnMetadata, 'encodings' | 'pathInSchema' | 'statistics'> & {
    sizeStatistics?: { unencodedByteArrayDataBytes?: number };
  };
}

/** A footer with its largest parts unread: the schema and the column chunks are their positions in it. */
export interface FooterOutline extends Pick<FileMetadata, 'numRows' | 'encryptionAlgorithm'> {
  schema: number;
  rowGroups: { columns: number[]; numRows: number }[];
  columnOrders?: number;
}

export interface RowGroup {
  columns: ColumnChunk[];
  totalByteSize?: number;
  numRows: number;
  fileOffset?: number;
  totalCompressedSize?: number;
}

export interface FileMetadata {
  version?: number;
  schema: SchemaElement[];
  numRows: number;
  rowGroups: RowGroup[];
  keyValueMetadata?: { key: string; value?: string }[];
  createdBy?: string;
  columnOrders?: { typeOrder?: Marker }[];
  encryptionAlgorithm?: Marker;
}

export interface PageHeader {
  type: number;
  uncompressedSize: number;
  compressedSize: number;
  crc?: number;
  dataPage?: { numValues: number; encoding: number; definitionEncoding: number; repetitionEncoding: number };
  dictionaryPage?: { numValues: number; encoding: number };
  dataPageV2?: {
    numValues: number;
    numNulls?: number;
    numRows?: number;
    encoding: number;
    definitionLength: number;
    repetitionLength: number;
    isCompressed?: boolean;
  };
}

export interface PageLocation {
  offset: number;
  compressedSize: number;
  firstRowIndex: number;
}

export interface ColumnIndex {
  nullPages: boolean[];
  minValues: Uint8Array[];
  maxValues: Uint8Array[];
  boundaryOrder: number;
  nullCounts?: number[];
  nanCounts?: number[];
}

// biome-ignore-start format: tables of Thrift fields
const TEMPORAL: ThriftStruct = {
  1: ['isAdjustedToUtc!', 'bool'],
  2: ['unit!', { 1: ['millis', {}], 2: ['micros', {}], 3: ['nanos', {}] }],
};

const LOGICAL_TYPE: ThriftStruct = {
  1: ['string', {}],
  2: ['map', {}],
  3: ['list', {}],
  4: ['enum', {}],
  5: ['decimal', { 1: ['scale!', 'i32'], 2: ['precision!', 'i32'] }],
  6: ['date', {}],
  7: ['time', TEMPORAL],
  8: ['timestamp', TEMPORAL],
  10: ['integer', { 1: ['bitWidth!', 'i8'], 2: ['isSigned!', 'bool'] }],
  11: ['unknown', {}],
  12: ['json', {}],
  14: ['uuid', {}],
  15: ['float16', {}],
  16: ['variant', { 1: ['specificationVersion', 'i8'] }],
  17: ['geometry', { 1: ['crs', 'string'] }],
  18: ['geography', { 1: ['crs', 'string'], 2: ['algorithm', 'i32'] }],
};

export const SCHEMA_ELEMENT: ThriftStruct = {
  1: ['type', 'i32'],
  2: ['typeLength', 'i32'],
  3: ['repetition', 'i32'],
  4: ['name!', 'string'],
  5: ['numChildren', 'i32'],
  6: ['convertedType', 'i32'],
  7: ['scale', 'i32'],
  8: ['precision', 'i32'],
  9: ['fieldId', 'i32'],
  10: ['logicalType', LOGICAL_TYPE],
};

const STATISTICS: ThriftStruct = {
  1: ['max', 'binary'],
  2: ['min', 'binary'],
  3: ['nullCount', 'i64'],
  5: ['maxValue', 'binary'],
  6: ['minValue', 'binary'],
  7: ['isMaxValueExact', 'bool'],
  8: ['isMinValueExact', 'bool'],
  9: ['nanCount', 'i64'],
};

const COLUMN_METADATA: ThriftStruct = {
  1: ['type!', 'i32'],
  2: ['encodings', ['i32']],
  3: ['pathInSchema', ['string']],
  4: ['codec!', 'i32'],
  5: ['numValues!', 'i64'],
  6: ['totalUncompressedSize!', 'i64'],
  7: ['totalCompressedSize!', 'i64'],
  9: ['dataPageOffset!', 'i64'],
  11: ['dictionaryPageOffset', 'i64'],
  12: ['statistics', STATISTICS],
  13: ['encodingStats', [{ 1: ['pageType', 'i32'], 2: ['encoding', 'i32'], 3: ['count', 'i32'] }]],
  14: ['bloomFilterOffset', 'i64'],
  15: ['bloomFilterLength', 'i32'],
};

export const COLUMN_CHUNK: ThriftStruct = {
  2: ['fileOffset', 'i64'],
  3: ['metadata!', COLUMN_METADATA],
  4: ['offsetIndexOffset', 'i64'],
  5: ['offsetIndexLength', 'i32'],
  6: ['columnIndexOffset', 'i64'],
  7: ['columnIndexLength', 'i32'],
};

const { 2: _encodings, 3: _path, 12: _statistics, ...PAGES_METADATA } = COLUMN_METADATA;
export const CHUNK_PLACE: ThriftStruct = {
  ...COLUMN_CHUNK,
  3: ['metadata!', { ...PAGES_METADATA, 16: ['sizeStatistics', { 1: ['unencodedByteArrayDataBytes', 'i64'] }] }],
};
export const COLUMN_ORDER: ThriftStruct = { 1: ['typeOrder', {}] };

export const ROW_GROUP: ThriftStruct = {
  1: ['columns!', [COLUMN_CHUNK]],
  2: ['totalByteSize', 'i64'],
  3: ['numRows!', 'i64'],
  5: ['fileOffset', 'i64'],
  6: ['totalCompressedSize', 'i64'],
};

export const FILE_METADATA: ThriftStruct = {
  1: ['version', 'i32'],
  2: ['schema!', [SCHEMA_ELEMENT]],
  3: ['numRows!', 'i64'],
  4: ['rowGroups!', [ROW_GROUP]],
  5: ['keyValueMetadata', [{ 1: ['key!', 'string'], 2: ['value', 'string'] }]],
  6: ['createdBy', 'string'],
  7: ['columnOrders', [COLUMN_ORDER]],
  8: ['encryptionAlgorithm', {}],
};

export const FOOTER_OUTLINE: ThriftStruct = {
  2: ['schema!', 'unread list'],
  3: FILE_METADATA[3],
  4: ['rowGroups!', [{ 1: ['columns!', ['unread struct']], 3: ROW_GROUP[3] }]],
  7: ['columnOrders', 'unread list'],
  8: FILE_METADATA[8],
};

export const PAGE_HEADER: ThriftStruct = {
  1: ['type!', 'i32'],
  2: ['uncompressedSize!', 'i32'],
  3: ['compressedSize!', 'i32'],
  4: ['crc', 'i32'],
  5: [
    'dataPage',
    {
      1: ['numValues!', 'i32'],
      2: ['encoding!', 'i32'],
      3: ['definitionEncoding!', 'i32'],
      4: ['repetitionEncoding!', 'i32'],
    },
  ],
  7: ['dictionaryPage', { 1: ['numValues!', 'i32'], 2: ['encoding!', 'i32'] }],
  8: [
    'dataPageV2',
    {
      1: ['numValues!', 'i32'],
      2: ['numNulls', 'i32'],
      3: ['numRows', 'i32'],
      4: ['encoding!', 'i32'],
      5: ['definitionLength!', 'i32'],
      6: ['repetitionLength!', 'i32'],
      7: ['isCompressed', 'bool'],
    },
  ],
};

export const OFFSET_INDEX: ThriftStruct = {
  1: ['pageLocations!', [{ 1: ['offset!', 'i64'], 2: ['compressedSize!', 'i32'], 3: ['firstRowIndex!', 'i64'] }]],
};

export const COLUMN_INDEX: ThriftStruct = {
  1: ['nullPages!', ['bool']],
  2: ['minValues!', ['binary']],
  3: ['maxValues!', ['binary']],
  4: ['boundaryOrder!', 'i32'],
  5: ['nullCounts', ['i64']],
  8: ['nanCounts', ['i64']],
};

/** Each union has one member today: split blocks, XXH64, uncompressed. */
export const BLOOM_FILTER_HEADER: ThriftStruct = {
  1: ['numBytes!', 'i32'],
  2: ['algorithm!', { 1: ['block', {}] }],
  3: ['hash!', { 1: ['xxHash', {}] }],
  4: ['compression!', { 1: ['uncompressed', {}] }],
};
// biome-ignore-end format: tables of Thrift fields

/** Where a column chunk begins. Some writers give 0 for "no dictionary". */
export function chunkStart({ dictionaryPageOffset = 0, dataPageOffset }: ChunkPlace['metadata']): number {
  return dictionaryPageOffset > 0 && (dictionaryPageOffset < dataPageOffset || dataPageOffset === 0)
    ? dictionaryPageOffset
    : dataPageOffset;
}
