import { NamedBatch } from '../../../columns/convert/conform.js';
import { convertEach, fromValues } from '../../../columns/convert/from-values.js';
import { omissionsOfRows } from '../../../columns/convert/omissions.js';
import { locatorOfChild } from '../../../columns/convert/row-locator.js';
import { defaultFromJson } from '../../../spec/default-values.js';
import type { NestedField } from '../../../spec/types.js';
import { InvalidDataError } from '../../../support/errors.js';
import type { ExactJson } from '../../../support/json.js';
import { oncePer } from '../../../support/once-per.js';
import { ownValue } from '../../../support/options.js';
import { openText, type Utf8Chunks } from '../encoding.js';
import { atRows, type FileReader, type PlacedBatch, type ReadContext } from '../file-reader.js';
import { Conclusions } from '../quick/conclusions.js';
import { layoutOf, type RecordColumn } from '../quick/record-layout.js';
import type { Source } from '../source.js';
import { Conventions } from '../text/conventions.js';
import type { Spelling } from '../text/text-to-value.js';
import { findRows, OUTER } from './find-rows.js';
import { converterOf } from './json-to-value.js';
import { onlyAtPath } from './only-at-path.js';
import { type RecordBlock, type Records, recordsOf } from './records.js';
import { MAX_KEYS, Shape } from './shape.js';

export async function openJson(source: Source, isLines: boolean, context: ReadContext): Promise<FileReader> {
  const file = source.name;
  const text = await openText(source, context);
  const nulls = new Set<ExactJson | undefined>(context.options.nullValues);
  const records = (path: string, layout: () => RecordColumn | undefined, plainChunks?: number) => {
    const chunks = path === OUTER ? text() : onlyAtPath(file, text(), path);
    return recordsOf(file, chunks, context, nulls.size > 0 ? undefined : layout, plainChunks);
  };
  function parse(block: RecordBlock): Records {
    const some = block.parse();
    for (const object of nulls.size > 0 ? some.objects : []) {
      for (const key of Object.keys(object)) if (nulls.has(object[key])) object[key] = null;
    }
    return some;
  }
  async function survey(path: string, conclusions: Conclusions) {
    const shape = new Shape();
    let count = 0;
    for await (const block of conclusions.sample(records(path, () => layoutOf(shape)))) {
      if (block.quick) block.quick.addToShapes();
      else addRecords(shape, parse(block));
      count += block.count;
    }
    return { shape, count };
  }

  const given = context.options.jsonPath;
  const conclusions = new Conclusions(context);
  const first = await survey(given ?? OUTER, conclusions);
  const isLoneObject = !isLines && first.count === 1 && (await startsWithObject(text));
  const path = given ?? conclusions.ask((asked) => findRows(file, first.shape, isLoneObject, asked));
  const isWrapped = path !== (given ?? OUTER);
  if (isWrapped && conclusions.isGuess) throw new Error('The outer objects are not read again, to check the guess.');
  const root = isWrapped
    ? (await survey(path, new Conclusions({ ...context, guesses: undefined }))).shape
    : first.shape;
  const keys = conclusions.ask(() => keysOf(file, root));
  const shapes = [...root.members.values()];
  const conventionsFor = (asked: ReadContext, targets?: readonly NestedField[]) => {
    const typed = shapes.flatMap(({ strings }, i) => (strings ? [{ profile: strings, type: targets?.[i].type }] : []));
    return new Conventions(file, typed, asked, true);
  };
  // A context is used only while the profiles do not change.
  const untyped = oncePer(conventionsFor);

  /** The spellings are listed apart, as a guess can be checked by them but not by the converters. */
  function convertersFor(targets: readonly NestedField[], asked: ReadContext) {
    const conventions = conventionsFor(asked, targets);
    const spellings: Record<string, Spelling> = {};
    const converters = targets.map((target, i) =>
      converterOf(target.type, (path, type) => {
        const shape = path.reduce<Shape | undefined>(
          (outer, name) => outer?.element ?? outer?.members.get(name),
          shapes[i],
        );
        const spelling = conventions.spellingOf(shape?.strings, type, [keys[i], ...path].join('.'));
        spellings[JSON.stringify([keys[i], ...path])] = spelling;
        return spelling;
      }),
    );
    return { converters, spellings };
  }

  async function* read(targets: readonly NestedField[]): AsyncGenerator<PlacedBatch> {
    const { converters, spellings } = conclusions.ask((asked) => convertersFor(targets, asked));
    const layout = layoutOf(root, targets, context.tracksOmissions);
    // A file that is long enough for a guess is worth the kernel from its start.
    const blocks = records(path, () => layout, conclusions.isGuess ? 0 : undefined);
    for await (const { chunk: block, isNew } of conclusions.all(blocks)) {
      const { quick, count: length } = block;
      const vectors = quick?.vectors((path) => spellings[JSON.stringify(path)]);
      const recycle = quick?.memory.finish();
      if (quick && vectors) {
        if (isNew) quick.addToShapes();
        const origin = { file, lineOf: (row: number) => quick.lines[row] };
        yield { rows: new NamedBatch(targets, { length, columns: vectors }), origin, recycle };
        continue;
      }
      const { objects, lines } = parse(block);
      if (isNew) addRecords(root, { objects, lines });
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
      yield { rows: new NamedBatch(targets, { length, columns }, omitted), origin };
    }
  }

  return {
    file,
    names: keys,
    hasExactNames: true,
    inferType: (i, narrow) => conclusions.ask((asked) => shapes[i].type(untyped(asked), keys[i], narrow)),
    read,
  };
}

function addRecords(shape: Shape, { objects, lines }: Records): void {
  for (const [index, object] of objects.entries()) shape.add(object, lines[index]);
}

function keysOf(file: string, { members }: Shape): string[] {
  if (members.size <= MAX_KEYS) return [...members.keys()];
  throw new InvalidDataError(
    `The objects of ${file} have over ${MAX_KEYS} different keys, which is too many for columns.`,
  );
}

async function startsWithObject(text: Utf8Chunks): Promise<boolean> {
  for await (const chunk of text()) return chunk.toString().trimStart().startsWith('{');
  return false;
}
