import { ValidationError } from '../../support/errors.js';
import { isSpelled, type Json } from '../../support/json.js';
import { describeValue } from '../../support/options.js';
import { NAME_MAPPING_PROPERTY, nameMappingEntries } from '../name-mapping.js';
import { WireObject } from '../wire.js';
import { MAX_INT } from './limits.js';

/** Java indexes a name mapping by id and by dotted name, and takes no `null` for a list. */
export function checkNameMapping(text: string): void {
  const seen = new Set<string | number>();
  const note = (nameOrId: string | number) => {
    if (seen.has(nameOrId)) refuse(`maps ${describeValue(nameOrId)} twice. Leave one out`);
    seen.add(nameOrId);
  };
  const visit = (json: Json, prefixes: readonly string[]) => {
    const wire = new WireObject(json, `an entry of ${NAME_MAPPING_PROPERTY}`);
    const id = wire.optional('field-id', 'integer');
    if (id !== undefined) note(id);
    if (Math.abs(id ?? 0) > MAX_INT || isSpelled(wire.json, 'field-id')) refuse('needs 32-bit integers as field ids');
    if (wire.json.names === null || wire.json.fields === null) refuse('has null for a list. Give [], or leave it out');
    const names = [...new Set(wire.optional('names', 'strings'))];
    const dotted = prefixes.flatMap((prefix) => names.map((name) => prefix + name));
    dotted.forEach(note);
    const below = dotted.map((name) => `${name}.`);
    for (const child of wire.optional('fields', 'array') ?? []) visit(child, below);
  };
  for (const entry of nameMappingEntries(text)) visit(entry, ['']);
}

function refuse(fault: string): never {
  throw new ValidationError(`The property ${NAME_MAPPING_PROPERTY} ${fault}.`);
}
