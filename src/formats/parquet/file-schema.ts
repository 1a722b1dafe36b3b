// A file's flat list of schema elements, as a tree of Iceberg fields that know their levels and leaf columns.
import { findMappedField, type NameMapping } from '../../spec/name-mapping.js';
import {
  childFields,
  fractionDigits,
  type IcebergType,
  MAX_TYPE_DEPTH,
  type NestedField,
  withChildFields,
} from '../../spec/types.js';
import { CorruptFileError } from '../../support/errors.js';
import { type Conversion, leafTypeOf, physicalWidth, type ShapeType, shapeTypeOf } from './leaf-types.js';
import { CONVERTED, REPETITION, type SchemaElement } from './metadata.js';

export const NO_ID = -1;

export interface Levels {
  /** The definition level from which the field is not null. */
  readonly definitionLevel: number;
  /** The definition level from which the field has a slot at all: the nearest list above it is not empty. */
  readonly slotLevel: number;
  readonly repetitionLevel: number;
}

export interface ParquetField extends NestedField, Levels {
  /** A struct's fields, a list's element, a map's key and value, or the group that stores a variant. */
  readonly children: readonly ParquetField[];
  readonly leaf?: Leaf;
}

export interface Leaf {
  /** Its place among a row group's column chunks. */
  readonly index: number;
  readonly physical: number;
  readonly width: number | undefined;
  readonly conversion?: Conversion;
  readonly shape?: ShapeType;
}

export type LeafField = ParquetField & { readonly leaf: Leaf };

interface Node {
  readonly element: SchemaElement;
  readonly children: readonly Node[];
  readonly leafIndex: number;
}

export function fieldsOfSchema(elements: readonly SchemaElement[]): ParquetField[] {
  let [next, leaves] = [0, 0];
  const readNode = (depth: number): Node => {
    const element = elements[next++];
    if (!element) throw new CorruptFileError('its schema ends too early');
    if (depth > MAX_TYPE_DEPTH * 2 + 2) throw new CorruptFileError('its schema nests too deep');
    const children: Node[] = [];
    for (let i = 0; i < (element.numChildren ?? 0); i++) children.push(readNode(depth + 1));
    return { element, children, leafIndex: children.length === 0 && depth > 0 ? leaves++ : -1 };
  };
  const root = readNode(0);
  if (next !== elements.length) throw new CorruptFileError('its schema has elements that belong to no column');
  return root.children.map((node) => fieldOf(node, { definitionLevel: 0, slotLevel: 0, repetitionLevel: 0 }));
}

function insideRepeated({ definitionLevel, repetitionLevel }: Levels): Levels {
  return { definitionLevel: definitionLevel + 1, slotLevel: definitionLevel + 1, repetitionLevel: repetitionLevel + 1 };
}

function nested(
  kind: 'struct' | 'list' | 'map',
  base: Omit<ParquetField, 'type' | 'children'>,
  children: ParquetField[],
): ParquetField {
  return { ...base, children, type: withChildFields({ kind } as IcebergType, children) };
}

function fieldOf(node: Node, parent: Levels): ParquetField {
  const { name, repetition, fieldId: id = NO_ID } = node.element;
  if (repetition === REPETITION.repeated) {
    // Outside an annotated list, a repeated field is a required list of required elements.
    const element = { ...typedField(node, insideRepeated(parent), true), name: 'element', id: NO_ID };
    return nested('list', { ...parent, id, name, required: true }, [element]);
  }
  const required = repetition !== REPETITION.optional;
  return typedField(node, required ? parent : { ...parent, definitionLevel: parent.definitionLevel + 1 }, required);
}

/** The node's type, leaving its own repetition aside. */
function typedField({ element, children, leafIndex }: Node, levels: Levels, required: boolean): ParquetField {
  const base = { ...levels, id: element.fieldId ?? NO_ID, name: element.name, required };
  if (children.length === 0) {
    const { type, conversion } = leafTypeOf(element);
    const leaf = {
      index: leafIndex,
      physical: element.type as number,
      width: physicalWidth(element),
      conversion,
      shape: shapeTypeOf(element),
    };
    return { ...base, type, children: [], leaf };
  }
  const [repeated] = children;
  const isCollection = children.length === 1 && repeated.element.repetition === REPETITION.repeated;
  const { convertedType, logicalType } = element;
  const isMap = logicalType?.map || convertedType === CONVERTED.map || convertedType === CONVERTED.mapKeyValue;
  const inner = insideRepeated(levels);
  if (isCollection && isMap && repeated.children.length === 2) {
    const [key, value] = repeated.children.map((child) => fieldOf(child, inner));
    return nested('map', base, [
      { ...key, name: 'key' },
      { ...value, name: 'value' },
    ]);
  }
  if (isCollection && (isMap || logicalType?.list || convertedType === CONVERTED.list)) {
    // The format's rules for lists from older writers, in which the repeated level is itself the element.
    const isOwnElement =
      repeated.children.length !== 1 ||
      repeated.children[0].element.repetition === REPETITION.repeated ||
      ['array', `${element.name}_tuple`].includes(repeated.element.name);
    const item = isOwnElement ? typedField(repeated, inner, true) : fieldOf(repeated.children[0], inner);
    return nested('list', base, [{ ...item, name: 'element' }]);
  }
  const struct = nested(
    'struct',
    base,
    children.map((child) => fieldOf(child, levels)),
  );
  return logicalType?.variant ? { ...struct, type: { kind: 'variant' } } : struct;
}

export function leavesOf(field: ParquetField): LeafField[] {
  return field.leaf ? [field as LeafField] : field.children.flatMap(leavesOf);
}

function withChildren(field: ParquetField, children: ParquetField[]): ParquetField {
  return { ...field, children, type: withChildFields(field.type, children) };
}

/** Ids from the table's name mapping, for a file that has none. */
export function withMappedIds(fields: readonly ParquetField[], mapping: NameMapping | undefined): ParquetField[] {
  return fields.map((field) => {
    const mapped = findMappedField(mapping, field.name);
    return withChildren({ ...field, id: mapped?.['field-id'] ?? NO_ID }, withMappedIds(field.children, mapped?.fields));
  });
}

/** The parts of the file's fields that `wanted` asks for, by id. They keep the file's order, names and types. */
export function selectFields(fields: readonly ParquetField[], wanted: readonly NestedField[]): ParquetField[] {
  const wantedById = new Map(wanted.map((field) => [field.id, field.type]));
  return fields.flatMap((field) => {
    const type = wantedById.get(field.id);
    return type && type.kind !== 'unknown' ? [select(field, type)] : [];
  });
}

function select(field: ParquetField, wanted: IcebergType): ParquetField {
  if (field.leaf) return leafFor(field as LeafField, wanted);
  if (wanted.kind === 'variant' && field.type.kind === 'struct') return { ...field, type: wanted };
  if (field.type.kind !== wanted.kind || wanted.kind === 'variant') return field;
  if (wanted.kind !== 'struct') {
    return withChildren(
      field,
      field.children.map((child, index) => select(child, childFields(wanted)[index].type)),
    );
  }
  // Even if none of its fields is wanted, one leaf is needed to tell where the struct is null.
  const children = selectFields(field.children, wanted.fields);
  return withChildren(field, children.length > 0 ? children : [field.children[0]]);
}

/** Where a column can be read in two ways, the table's type decides. */
function leafFor(field: LeafField, wanted: IcebergType): ParquetField {
  const { conversion } = field.leaf;
  if (conversion === 'int96' && fractionDigits(wanted) === 9) return { ...field, type: wanted };
  const asSigned =
    (conversion === 'uint32' && wanted.kind === 'int') || (conversion === 'uint64' && wanted.kind === 'long');
  return asSigned ? { ...field, type: wanted } : field;
}
