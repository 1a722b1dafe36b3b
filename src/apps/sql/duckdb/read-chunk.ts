// DuckDB's vectors, copied into ours with no JavaScript value for each cell.
import type { DuckDBDataChunk } from '@duckdb/node-api';
import type * as Native from '@duckdb/node-bindings';
import { elementOf, nullVector, VARIANT_PARTS, widthOf } from '../../../columns/vector/layout.js';
import { take } from '../../../columns/vector/select.js';
import {
  type Batch,
  bytesVector,
  checkedOffset,
  fixedVector,
  isValid,
  listVector,
  structVector,
  type Vector,
  validityOf,
} from '../../../columns/vector/vector.js';
import type { IcebergType, NestedField } from '../../../spec/types.js';
import { viewOf } from '../../../support/bytes.js';

/** Strings and lists take 16 bytes a slot. A string up to this long lies in the slot, and a longer one behind a pointer. */
const SLOT = 16;
const LONGEST_INLINE = 12;

export function readChunk(
  native: typeof Native,
  { chunk, rowCount }: DuckDBDataChunk,
  fields: readonly NestedField[],
): Batch {
  /** Reads `rows` out of the `size` slots of a vector. No other slot is safe to follow, nor one below a null. */
  function read(
    vector: Native.Vector,
    type: IcebergType,
    size: number,
    rows: Int32Array,
    above: Uint8Array | null,
  ): Vector {
    const { length } = rows;
    if (type.kind === 'unknown' || length === 0) return nullVector(type, length);
    const bits: Uint8Array | null = native.vector_get_validity(vector, Math.ceil(size / 64) * 8);
    const validity = bits ? validityOf(length, (i) => isValid(above, i) && isValid(bits, rows[i])) : above;
    if (type.kind === 'struct' || type.kind === 'variant') {
      const children = (type.kind === 'struct' ? type : VARIANT_PARTS).fields.map((field, index) =>
        read(native.struct_vector_get_child(vector, index), field.type, size, rows, validity),
      );
      return structVector(length, children, validity);
    }
    const width = widthOf(type);
    const data = native.vector_get_data(vector, size * (width ?? SLOT));
    if (width !== undefined) {
      const stored = new Uint8Array(data);
      if (type.kind === 'uuid') toBigEndianUuids(stored);
      return { ...take(fixedVector(width, size, stored), rows), validity };
    }
    const view = viewOf(data);
    const isList = type.kind === 'list' || type.kind === 'map';
    const offsets = new Int32Array(length + 1);
    for (let i = 0; i < length; i++) {
      const count = isValid(validity, i) ? view.getUint32(rows[i] * SLOT + (isList ? 8 : 0), true) : 0;
      offsets[i + 1] = checkedOffset(offsets[i] + count);
    }
    if (!isList) return bytesVector(offsets, gatherBytes(native, data, rows, offsets), validity);
    const items = new Int32Array(offsets[length]);
    for (let i = 0; i < length; i++) {
      for (let at = offsets[i], item = view.getUint32(rows[i] * SLOT, true); at < offsets[i + 1]; )
        items[at++] = item++;
    }
    const [child, childSize] = [native.list_vector_get_child(vector), native.list_vector_get_size(vector)];
    return listVector(offsets, read(child, elementOf(type).type, childSize, items, null), validity);
  }

  const all = new Int32Array(rowCount).map((_, index) => index);
  const columns = fields.map((field, index) =>
    read(native.data_chunk_get_vector(chunk, index), field.type, rowCount, all, null),
  );
  return { length: rowCount, columns };
}

function gatherBytes(native: typeof Native, slots: Uint8Array, rows: Int32Array, offsets: Int32Array): Uint8Array {
  const bytes = new Uint8Array(offsets[rows.length]);
  for (let i = 0; i < rows.length; i++) {
    const slot = rows[i] * SLOT;
    const length = offsets[i + 1] - offsets[i];
    if (length > LONGEST_INLINE)
      bytes.set(
        native.get_data_from_pointer(slots.buffer as ArrayBuffer, slots.byteOffset + slot + 8, length),
        offsets[i],
      );
    else for (let j = 0; j < length; j++) bytes[offsets[i] + j] = slots[slot + 4 + j];
  }
  return bytes;
}

/** DuckDB holds a UUID as a little-endian integer with its top bit flipped. */
function toBigEndianUuids(data: Uint8Array): void {
  for (let at = 0; at < data.length; at += 16) data.subarray(at, at + 16).reverse()[0] ^= 0x80;
}
