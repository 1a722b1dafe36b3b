// Iceberg's primitive types as Parquet columns, and Parquet's as the nearest Iceberg type.
import { decimalByteWidth } from '../../spec/decimal.js';
import { fractionDigits, hasZone, type PrimitiveType, type SimpleKind } from '../../spec/types.js';
import { CorruptFileError } from '../../support/errors.js';
import { CONVERTED, EDGE_ALGORITHMS, PHYSICAL, type SchemaElement } from './metadata.js';

/** What turns stored values into those of the Iceberg type, where they differ. */
export type Conversion = 'decimal' | 'millis' | 'time-nanos' | 'int96' | 'uint32' | 'uint64' | 'float16';

export interface LeafType {
  readonly type: PrimitiveType;
  readonly conversion?: Conversion;
}

export function leafTypeOf(element: SchemaElement): LeafType {
  const { logicalType: logical = {}, convertedType: converted, type: physical, typeLength = 0 } = element;
  const simple = (kind: string, conversion?: Conversion): LeafType => ({
    type: { kind: kind as SimpleKind },
    conversion,
  });
  const decimal = logical.decimal ?? (converted === CONVERTED.decimal ? element : undefined);
  if (logical.unknown) return simple('unknown');
  if (decimal) {
    return {
      type: { kind: 'decimal', precision: decimal.precision ?? 38, scale: decimal.scale ?? 0 },
      conversion: 'decimal',
    };
  }
  const isUnsigned = (bits: number) => logical.integer?.bitWidth === bits && !logical.integer.isSigned;
  switch (physical) {
    case PHYSICAL.boolean:
      return simple('boolean');
    case PHYSICAL.float:
      return simple('float');
    case PHYSICAL.double:
      return simple('double');
    case PHYSICAL.int96:
      return simple('timestamp', 'int96');
    case PHYSICAL.int32:
      if (logical.date || converted === CONVERTED.date) return simple('date');
      if (logical.time || converted === CONVERTED.timeMillis) return simple('time', 'millis');
      return isUnsigned(32) || converted === CONVERTED.uint32 ? simple('long', 'uint32') : simple('int');
    case PHYSICAL.int64: {
      if (logical.time || converted === CONVERTED.timeMicros)
        return simple('time', logical.time?.unit.nanos && 'time-nanos');
      if (logical.timestamp) {
        const { unit, isAdjustedToUtc } = logical.timestamp;
        return simple(`timestamp${isAdjustedToUtc ? 'tz' : ''}${unit.nanos ? '_ns' : ''}`, unit.millis && 'millis');
      }
      if (converted === CONVERTED.timestampMillis) return simple('timestamptz', 'millis');
      if (converted === CONVERTED.timestampMicros) return simple('timestamptz');
      if (!isUnsigned(64) && converted !== CONVERTED.uint64) return simple('long');
      return { type: { kind: 'decimal', precision: 20, scale: 0 }, conversion: 'uint64' };
    }
    case PHYSICAL.byteArray: {
      const isText = converted === CONVERTED.utf8 || converted === CONVERTED.enum || converted === CONVERTED.json;
      return simple(isText || logical.string || logical.enum || logical.json ? 'string' : 'binary');
    }
    case PHYSICAL.fixedLenByteArray:
      if (logical.float16 && typeLength === 2) return simple('float', 'float16');
      return logical.uuid && typeLength === 16 ? simple('uuid') : { type: { kind: 'fixed', length: typeLength } };
    default:
      throw new CorruptFileError(`column "${element.name}" has the unknown physical type ${physical}`);
  }
}

export type ShapeType = Extract<PrimitiveType, { kind: 'geometry' | 'geography' }>;

/** The type that a column of WKB declares, with its CRS as the file spells it. Its values are read as bytes. */
export function shapeTypeOf({ logicalType: { geometry, geography } = {}, type }: SchemaElement): ShapeType | undefined {
  if (type !== PHYSICAL.byteArray) return undefined;
  if (geometry) return { kind: 'geometry', crs: geometry.crs };
  return geography && { kind: 'geography', crs: geography.crs, algorithm: EDGE_ALGORITHMS[geography.algorithm ?? -1] };
}

/** The bytes per value, with a byte for each boolean; `undefined` for byte arrays. */
export function physicalWidth({ type, typeLength, name }: SchemaElement): number | undefined {
  if (type !== PHYSICAL.fixedLenByteArray) return [1, 4, 8, 12, 4, 8][type as number];
  if (typeLength !== undefined && typeLength > 0) return typeLength;
  throw new CorruptFileError(`column "${name}" has values of ${typeLength} bytes`);
}

export function elementOfType(type: PrimitiveType): Omit<SchemaElement, 'name'> {
  switch (type.kind) {
    case 'boolean':
    case 'float':
    case 'double':
      return { type: PHYSICAL[type.kind] };
    case 'int':
      return { type: PHYSICAL.int32 };
    case 'long':
      return { type: PHYSICAL.int64 };
    case 'unknown':
      return { type: PHYSICAL.int32, logicalType: { unknown: {} } };
    case 'date':
      return { type: PHYSICAL.int32, convertedType: CONVERTED.date, logicalType: { date: {} } };
    case 'time':
      return { type: PHYSICAL.int64, logicalType: { time: { isAdjustedToUtc: false, unit: { micros: {} } } } };
    case 'string':
      return { type: PHYSICAL.byteArray, convertedType: CONVERTED.utf8, logicalType: { string: {} } };
    case 'binary':
      return { type: PHYSICAL.byteArray };
    case 'geometry':
      return { type: PHYSICAL.byteArray, logicalType: { geometry: { crs: type.crs } } };
    case 'geography': {
      const algorithm = EDGE_ALGORITHMS.indexOf(type.algorithm?.toLowerCase() ?? '');
      const geography = { crs: type.crs, algorithm: algorithm < 0 ? undefined : algorithm };
      return { type: PHYSICAL.byteArray, logicalType: { geography } };
    }
    case 'uuid':
      return { type: PHYSICAL.fixedLenByteArray, typeLength: 16, logicalType: { uuid: {} } };
    case 'fixed':
      return { type: PHYSICAL.fixedLenByteArray, typeLength: type.length };
    case 'decimal': {
      const { precision, scale } = type;
      const annotation = {
        convertedType: CONVERTED.decimal,
        precision,
        scale,
        logicalType: { decimal: { precision, scale } },
      };
      if (precision <= 18) return { type: precision <= 9 ? PHYSICAL.int32 : PHYSICAL.int64, ...annotation };
      return { type: PHYSICAL.fixedLenByteArray, typeLength: decimalByteWidth(precision), ...annotation };
    }
    default: {
      const isMicros = fractionDigits(type) === 6;
      return {
        type: PHYSICAL.int64,
        convertedType: isMicros ? CONVERTED.timestampMicros : undefined,
        logicalType: { timestamp: { isAdjustedToUtc: hasZone(type), unit: isMicros ? { micros: {} } : { nanos: {} } } },
      };
    }
  }
}
