import { NamedBatch } from '../../../columns/convert/conform.js';
import { convertEach, fromValues } from '../../../columns/convert/from-values.js';
import { omissionsOfRows } from '../../../columns/convert/omissions.js';
import { locatorOfChild } from '../../../columns/convert/row-locator.js';
import { defaultFromJson } from '../../../spec/default-values.js';
import type { NestedField } from '../../../spec/types.js';
import { InvalidDataError } from '../../../support/errors.js';
import type { ExactJson } from '../../../support/json.js';
import { ownValue } from '../../../support/options.js';
import { openText, type Utf8Chunks } from '../encoding.js';
import { atRows, type FileReader, type PlacedBatch, type ReadContext } from '../file-reader.js';
import type { Source } from '../source.js';
import { Conventions } from '../text/conventions.js';
import { findRows, OUTER } from './find-rows.js';
import { converterOf } from './json-to-value.js';
import { onlyAtPath } from './only-at-path.js';
import { recordsOf } from './records.js';
import { MAX_KEYS, Shape } from './shape.js';

export async function openJson(source: Source, isLines: boolean, context: ReadContext): Promise<FileReader> {
  const file = source.name;
  const text = await openText(source, context);
  const nulls = new Set<ExactJson | undefined>(context.options.nullValues);
  async function* records(path: string) {
    const chunks = path === OUTER ? text() : onlyAtPath(file, text(), path);
    for await (const some of recordsOf(file, chunks, context)) {
      for (const object of nulls.size > 0 ? some.objects : []) {
        for (const key of Object.keys(object)) if (nulls.has(object[key])) object[key] = null;
      }
      yield some;
    }
  }
  async function survey(path: string) {
    const shape = new Shape();
    let count = 0;
    for await (const { objects, lines } of records(path)) {
      for (const [index, object] of objects.entries()) shape.add(object, lines[index]);
      count += objects.length;
    }
    return { shape, count };
  }

  const given = context.options.jsonPath;
  const first = await survey(given ?? OUTER);
  const isLoneObject = !isLines && first.count === 1 && (await startsWithObject(text));
  const path = given ?? findRows(file, first.shape, isLoneObject, context);
  const root = path === (given ?? OUTER) ? first.shape : (await survey(path)).shape;
  if (root.members.size > MAX_KEYS) {
    throw new InvalidDataError(
      `The objects of ${file} have over ${MAX_KEYS} different keys, which is too many for columns.`,
    );
  }
  const [keys, shapes] = [[...root.members.keys()], [...root.members.values()]];
  const conventionsFor = (targets?: readonly NestedField[]) => {
    const typed = shapes.flatMap(({ strings }, i) => (strings ? [{ profile: strings, type: targets?.[i].type }] : []));
    return new Conventions(file, typed, context, true);
  };
  const untyped = conventionsFor();

  async function* read(targets: readonly NestedField[]): AsyncGenerator<PlacedBatch> {
    const conventions = conventionsFor(targets);
    const converters = targets.map((target, i) =>
      converterOf(target.type, (path, type) => {
        const shape = path.reduce<Shape | undefined>(
          (outer, name) => outer?.element ?? outer?.members.get(name),
          shapes[i],
        );
        return conventions.spellingOf(shape?.strings, type, [keys[i], ...path].join('.'));
      }),
    );
    for await (const { objects, lines } of records(path)) {
      const origin = { file, lineOf: (row: number) => lines[row] };
      const columns = targets.map((field, i) =>
        atRows(origin, (locator) => {
          const at = locatorOfChild(locator, keys[i]);
          const fallback =
            field.writeDefault === undefined ? null : defaultFromJson(field.type, field.writeDefault, 'writeDefault');
          const values = convertEach(objects, at, (object) => {
            const value = ownValue(object, keys[i]);
            return value === undefined ? fallback : converters[i](value);
          });
          return fromValues(values, field, at);
        }),
      );
      const omitted = context.tracksOmissions ? omissionsOfRows(objects, targets) : [];
      yield { rows: new NamedBatch(targets, { length: objects.length, columns }, omitted), origin };
    }
  }

  return {
    file,
    names: keys,
    hasExactNames: true,
    inferType: (i, narrow) => shapes[i].type(untyped, keys[i], narrow),
    read,
  };
}

async function startsWithObject(text: Utf8Chunks): Promise<boolean> {
  for await (const chunk of text()) return chunk.toString().trimStart().startsWith('{');
  return false;
}
