import { VARIANT_PARTS } from '../../../columns/vector/layout.js';
import type { NestedField } from '../../../spec/types.js';
import { elementOfType } from '../leaf-types.js';
import { CONVERTED, REPETITION, type SchemaElement } from '../metadata.js';

/** A column of type `unknown` is not stored, unless its parent would otherwise be empty. */
export function storedFields(fields: readonly NestedField[]): readonly NestedField[] {
  const known = fields.filter((field) => field.type.kind !== 'unknown');
  return known.length > 0 ? known : fields;
}

export function schemaElementsOf(fields: readonly NestedField[]): SchemaElement[] {
  return group({ name: 'table' }, storedFields(fields));
}

function group(element: SchemaElement, fields: readonly NestedField[]): SchemaElement[] {
  return [{ ...element, numChildren: fields.length }, ...fields.flatMap(elementsOf)];
}

function elementsOf({ id, name, required, type }: NestedField): SchemaElement[] {
  const base = {
    name,
    repetition: required ? REPETITION.required : REPETITION.optional,
    fieldId: id < 0 ? undefined : id,
  };
  switch (type.kind) {
    case 'struct':
      return group(base, storedFields(type.fields));
    case 'variant':
      return group({ ...base, logicalType: { variant: { specificationVersion: 1 } } }, VARIANT_PARTS.fields);
    case 'list':
      return [
        { ...base, numChildren: 1, convertedType: CONVERTED.list, logicalType: { list: {} } },
        ...group({ name: 'list', repetition: REPETITION.repeated }, [type.element]),
      ];
    case 'map':
      return [
        { ...base, numChildren: 1, convertedType: CONVERTED.map, logicalType: { map: {} } },
        ...group({ name: 'key_value', repetition: REPETITION.repeated }, [type.key, type.value]),
      ];
    default:
      return [{ ...base, ...elementOfType(type) }];
  }
}

/** The names from the root down to each leaf. */
export function leafPathsOf(elements: readonly SchemaElement[]): string[][] {
  const paths: string[][] = [];
  let next = 1;
  const visit = (parents: string[]) => {
    const { name, numChildren = 0 } = elements[next++];
    if (numChildren === 0) paths.push([...parents, name]);
    for (let i = 0; i < numChildren; i++) visit([...parents, name]);
  };
  while (next < elements.length) visit([]);
  return paths;
}
