// A nested column to its leaves: the values that are not null, and the levels that say where they belong.

import { VARIANT_PARTS } from '../../../columns/vector/layout.js';
import { take, validIndices } from '../../../columns/vector/select.js';
import { isValid, type ListVector, type StructVector, type Vector } from '../../../columns/vector/vector.js';
import { childFields, type NestedField } from '../../../spec/types.js';
import { InvalidDataError } from '../../../support/errors.js';
import type { LeafLevels } from '../decode/levels.js';
import { storedFields } from './schema.js';

export interface ShreddedLeaf extends LeafLevels {
  readonly values: Vector;
}

/** Entries on their way down. `slots` gives each one's slot in the current vector, or -1 once it has ended. */
interface Entries {
  readonly count: number;
  /** `null` while entry `i` is slot `i`. */
  readonly slots: Int32Array | null;
  readonly definitions: Uint8Array | null;
  readonly repetitions: Uint8Array | null;
  readonly definitionLevel: number;
  readonly repetitionLevel: number;
}

export function shred(vector: Vector, field: NestedField): ShreddedLeaf[] {
  const rows = {
    count: vector.length,
    slots: null,
    definitions: null,
    repetitions: null,
    definitionLevel: 0,
    repetitionLevel: 0,
  };
  return descend(vector, field, rows);
}

function descend(vector: Vector, field: NestedField, parent: Entries): ShreddedLeaf[] {
  const entries = afterNulls(vector, field, parent);
  const { type } = field;
  if (type.kind === 'struct' || type.kind === 'variant') {
    const { fields } = type.kind === 'struct' ? type : VARIANT_PARTS;
    return storedFields(fields).flatMap((child) =>
      descend((vector as StructVector).children[fields.indexOf(child)], child, entries),
    );
  }
  if (vector.kind === 'list') {
    const inner = intoElements(vector, entries);
    const children = type.kind === 'map' ? (vector.elements as StructVector).children : [vector.elements];
    return childFields(type).flatMap((child, index) => descend(children[index], child, inner));
  }
  const { count, slots, definitions, repetitions } = entries;
  const present = slots && (parent.slots ? presentSlots(slots) : validIndices(vector));
  const values = { ...vector, validity: null };
  return [
    {
      entries: count,
      definitions,
      repetitions,
      values: present && present.length < vector.length ? take(values, present) : values,
    },
  ];
}

function presentSlots(slots: Int32Array): Int32Array {
  const present = new Int32Array(slots.length + 1);
  let count = 0;
  for (let i = 0; i < slots.length; i++) {
    present[count] = slots[i];
    count += ~slots[i] >>> 31;
  }
  return present.subarray(0, count);
}

function afterNulls({ validity }: Vector, field: NestedField, parent: Entries): Entries {
  const definitionLevel = parent.definitionLevel + (field.required ? 0 : 1);
  if (validity === null && (parent.slots === null || field.required)) return { ...parent, definitionLevel };
  const slots = new Int32Array(parent.count);
  const definitions = parent.definitions?.slice() ?? new Uint8Array(parent.count).fill(parent.definitionLevel);
  for (let i = 0; i < parent.count; i++) {
    const slot = parent.slots ? parent.slots[i] : i;
    const hasValue = slot >= 0 && isValid(validity, slot);
    if (hasValue) definitions[i] = definitionLevel;
    else if (slot >= 0 && field.required)
      throw new InvalidDataError(`Column "${field.name}" is required, but holds a null.`);
    slots[i] = hasValue ? slot : -1;
  }
  return { ...parent, slots, definitions, definitionLevel };
}

function intoElements({ offsets, elements }: ListVector, parent: Entries): Entries {
  const capacity = parent.count + elements.length;
  const [slots, definitions, repetitions] = [
    new Int32Array(capacity),
    new Uint8Array(capacity),
    new Uint8Array(capacity),
  ];
  const [definitionLevel, repetitionLevel] = [parent.definitionLevel + 1, parent.repetitionLevel + 1];
  let count = 0;
  for (let i = 0; i < parent.count; i++) {
    const slot = parent.slots ? parent.slots[i] : i;
    let repetition = parent.repetitions ? parent.repetitions[i] : 0;
    if (slot < 0 || offsets[slot] === offsets[slot + 1]) {
      slots[count] = -1;
      definitions[count] = parent.definitions ? parent.definitions[i] : parent.definitionLevel;
      repetitions[count++] = repetition;
      continue;
    }
    for (let element = offsets[slot]; element < offsets[slot + 1]; element++) {
      slots[count] = element;
      definitions[count] = definitionLevel;
      repetitions[count++] = repetition;
      repetition = repetitionLevel;
    }
  }
  return {
    count,
    slots: slots.subarray(0, count),
    definitions: definitions.subarray(0, count),
    repetitions: repetitions.subarray(0, count),
    definitionLevel,
    repetitionLevel,
  };
}
