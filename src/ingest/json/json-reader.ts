import { NamedBatch } from '../../columns/conform.js';
import { convertEach, fromValues } from '../../columns/from-values.js';
import { childPlace } from '../../columns/place.js';
import { defaultFromJson } from '../../spec/default-values.js';
import type { NestedField } from '../../spec/types.js';
import { InvalidDataError } from '../../support/errors.js';
import { describeValue, ownValue } from '../../support/options.js';
import { openText } from '../encoding.js';
import { type FileReader, filePlace, type PlacedBatch, type ReadContext } from '../file-reader.js';
import type { Source } from '../source.js';
import { Conventions } from '../text/conventions.js';
import type { ExactJson } from './exact-json.js';
import { converterOf } from './json-to-value.js';
import { recordsOf } from './records.js';
import { MAX_KEYS, Shape } from './shape.js';

export async function openJson(source: Source, context: ReadContext): Promise<FileReader> {
  const file = source.name;
  const text = await openText(source, context);
  const nulls = new Set<ExactJson | undefined>(context.options.nullValues);
  async function* records() {
    for await (const some of recordsOf(file, text(), context.options.skipLines)) {
      for (const object of nulls.size > 0 ? some.objects : []) {
        for (const key of Object.keys(object)) if (nulls.has(object[key])) object[key] = null;
      }
      yield some;
    }
  }

  const root = new Shape();
  let count = 0;
  for await (const { objects, lines } of records()) {
    for (const [index, object] of objects.entries()) root.add(object, lines[index]);
    count += objects.length;
  }
  if (root.members.size > MAX_KEYS) {
    throw new InvalidDataError(
      `The objects of ${file} have over ${MAX_KEYS} different keys, which is too many for columns.`,
    );
  }
  const [keys, shapes] = [[...root.members.keys()], [...root.members.values()]];
  const wrapped = count === 1 && keys.find((_, i) => shapes[i].element?.members.size);
  if (wrapped) {
    context.notice(
      `${file} holds one object, which was read as one row. If the rows are in ${describeValue(wrapped)}, import that array alone.`,
    );
  }
  const profiles = shapes.flatMap(({ strings }) => strings ?? []);
  const conventions = new Conventions(file, profiles, context);

  async function* read(targets: readonly NestedField[]): AsyncGenerator<PlacedBatch> {
    const converters = targets.map((target, i) =>
      converterOf(target.type, (path, type) => {
        const shape = path.reduce<Shape | undefined>(
          (outer, name) => outer?.element ?? outer?.members.get(name),
          shapes[i],
        );
        return conventions.spellingOf(shape?.strings, type, [keys[i], ...path].join('.'));
      }),
    );
    for await (const { objects, lines } of records()) {
      const place = filePlace(file, (row) => lines[row]);
      const columns = targets.map((field, i) => {
        const at = childPlace(place, keys[i]);
        const fallback =
          field.writeDefault === undefined ? null : defaultFromJson(field.type, field.writeDefault, 'writeDefault');
        const values = convertEach(objects, at, (object) => {
          const value = ownValue(object, keys[i]);
          return value === undefined ? fallback : converters[i](value);
        });
        return fromValues(values, field, at);
      });
      yield { rows: new NamedBatch(targets, { length: objects.length, columns }), place };
    }
  }

  return { file, names: keys, inferType: (i, narrow) => shapes[i].type(conventions, keys[i], narrow), read };
}
