// Parquet and Arrow files, which know their types.
import { NamedBatch } from '../../../columns/convert/conform.js';
import { mapLongs } from '../../../columns/convert/evolve.js';
import { convertEach, fromValues } from '../../../columns/convert/from-values.js';
import { locatorOfChild, type RowLocator } from '../../../columns/convert/row-locator.js';
import { toValues } from '../../../columns/convert/to-values.js';
import { type Batch, type FixedVector, int64s, isValid, type Vector } from '../../../columns/vector/vector.js';
import {
  fractionDigits,
  hasZone,
  type IcebergType,
  isTimestamp,
  type NestedField,
  typeToString,
} from '../../../spec/types.js';
import { InvalidDataError, located } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';
import { atRows, type FileReader, type PlacedBatch, type ReadContext } from '../file-reader.js';
import { cellToValue, omissionsOfCells } from '../json/json-to-value.js';
import { Conventions } from '../text/conventions.js';
import { TextProfile } from '../text/profile.js';
import type { Spelling } from '../text/text-to-value.js';
import { valueToText } from '../value-text.js';
import { isSameSpace, isShape } from './shapes.js';

export interface TypedFile {
  readonly name: string;
  readonly fields: readonly NestedField[];
  batches(): AsyncIterable<Batch>;
}

export async function openTyped(file: TypedFile, context: ReadContext): Promise<FileReader> {
  const { name, fields } = file;
  const coarse = await wholeMicrosecondColumns(file);

  function cast(
    vector: Vector,
    column: number,
    target: NestedField,
    spelling: Spelling,
    locator: RowLocator,
  ): [Vector, IcebergType] {
    const [from, to] = [fields[column].type, target.type];
    if (isTimestamp(from) && !hasZone(from) && hasZone(to) && spelling.offset) {
      const texts = Array.from(toValues(vector, from, 'string'), (time) => time && `${time}${spelling.offset}`);
      return [fromValues(texts, target, locator), to];
    }
    if (isTimestamp(from) && isTimestamp(to) && hasZone(from) !== hasZone(to)) {
      const which = hasZone(to) ? 'no zone, but the table has' : 'a zone, but the table has none';
      context.notice(`${name}: column ${describeValue(target.name)} has ${which}. Its times were taken as UTC.`);
    }
    if (isShape(from) && isShape(to) && !isSameSpace(from, to)) {
      const types = `is ${typeToString(from)}, but the table has ${typeToString(to)}`;
      const message = `${name}: column ${describeValue(fields[column].name)} ${types}. Transform the shapes first.`;
      throw located(new InvalidDataError(message), { file: name, column: fields[column].name });
    }
    if (coarse.has(column) && isTimestamp(to) && fractionDigits(to) === 6) {
      return [mapLongs(vector as FixedVector, (nanos) => nanos / 1000n), to];
    }
    if ((from.kind === 'string') === (to.kind === 'string') || to.kind === 'variant') return [vector, from];
    const values = convertEach(Array.from(toValues(vector, from, 'string')), locator, (value) => {
      if (to.kind === 'string') return valueToText(value, from);
      return context.options.nullValues?.includes(value as string) ? null : cellToValue(value as string, to, spelling);
    });
    return [fromValues(values, target, locator), to];
  }

  async function* read(targets: readonly NestedField[]): AsyncGenerator<PlacedBatch> {
    const profiles = await profileText(file, targets);
    const typed = Array.from(profiles, ([i, profile]) => ({ profile, type: targets[i].type }));
    const conventions = new Conventions(name, typed, context);
    const spellings = targets.map(({ type }, i) => conventions.spellingOf(profiles.get(i), type, fields[i].name));
    let rowsBefore = 0;
    for await (const { length, columns } of file.batches()) {
      const first = rowsBefore + 1;
      const origin = { file: name, unit: 'row', lineOf: (row: number) => first + row } as const;
      const casts = atRows(origin, (locator) =>
        columns.map((vector, i) => cast(vector, i, targets[i], spellings[i], locatorOfChild(locator, fields[i].name))),
      );
      const named = targets.map((target, i) => ({ ...target, type: casts[i][1] }));
      const omitted = targets.flatMap((target, i) => {
        if (!context.tracksOmissions || target.type.kind !== 'struct' || fields[i].type.kind !== 'string') return [];
        const texts = toValues({ ...columns[i], validity: casts[i][0].validity }, fields[i].type);
        return omissionsOfCells(Array.from(texts) as (string | null)[], target);
      });
      yield { rows: new NamedBatch(named, { length, columns: casts.map(([vector]) => vector) }, omitted), origin };
      rowsBefore += length;
    }
  }

  return {
    file: name,
    names: fields.map((field) => field.name),
    inferType: (i) =>
      coarse.has(i) ? { kind: hasZone(fields[i].type) ? 'timestamptz' : 'timestamp' } : fields[i].type,
    isRequired: (i) => fields[i].required,
    read,
  };
}

/** By column, how the text is spelled that goes into a column of another type. */
async function profileText({ fields, batches }: TypedFile, targets: readonly NestedField[]) {
  const isRead = (column: number) => fields[column].type.kind === 'string' && targets[column].type.kind !== 'string';
  const profiles = new Map([...fields.keys()].filter(isRead).map((column) => [column, new TextProfile()]));
  let rowsBefore = 0;
  for await (const { length, columns } of profiles.size > 0 ? batches() : []) {
    for (const [column, profile] of profiles) {
      for (const [row, text] of Array.from(toValues(columns[column], fields[column].type)).entries()) {
        if (text && !profile.settled) profile.add((text as string).trim(), rowsBefore + row + 1);
      }
    }
    rowsBefore += length;
  }
  return profiles;
}

/** pandas writes nanoseconds whether it has them or not, and few engines read the format version that holds them. */
async function wholeMicrosecondColumns({ fields, batches }: TypedFile): Promise<Set<number>> {
  const columns = new Set(fields.flatMap(({ type }, index) => (fractionDigits(type) === 9 ? [index] : [])));
  for await (const batch of columns.size > 0 ? batches() : []) {
    for (const column of columns) {
      const vector = batch.columns[column] as FixedVector;
      if (int64s(vector).some((nanos, i) => nanos % 1000n !== 0n && isValid(vector.validity, i)))
        columns.delete(column);
    }
    if (columns.size === 0) break;
  }
  return columns;
}
