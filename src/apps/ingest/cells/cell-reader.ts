import { NamedBatch } from '../../../columns/convert/conform.js';
import { locatorOfChild } from '../../../columns/convert/row-locator.js';
import { isValid } from '../../../columns/vector/vector.js';
import type { NestedField } from '../../../spec/types.js';
import { oncePer } from '../../../support/once-per.js';
import { describeValue } from '../../../support/options.js';
import {
  atRows,
  counted,
  describePosition,
  type FileReader,
  type PlacedBatch,
  type ReadContext,
} from '../file-reader.js';
import { omissionsOfCells } from '../json/json-to-value.js';
import { Conclusions } from '../quick/conclusions.js';
import { Conventions } from '../text/conventions.js';
import { inferType } from '../text/infer-type.js';
import { Tally, TextProfile } from '../text/profile.js';
import { bodyOf } from './body.js';
import { type CellFile, cellText, type SampleRow, sampleRow } from './cell-block.js';
import { stringVector, typedVector } from './cell-vectors.js';
import { findHeader, type Header } from './header.js';
import { profileCells } from './profile-cells.js';

const TOTALS = /^((grand |sub)?totals?|sum|summe|gesamt|totaal|totale)\b:?$/i;

/** Reads delimited text or a sheet: once here to profile its cells, or a sample of them, and again for each `read`. */
export async function openCells(file: CellFile, context: ReadContext): Promise<FileReader> {
  const header = await findHeader(file, context);
  const profiles = header.names.map(() => new TextProfile());
  const conclusions = new Conclusions(file.isSheet ? { ...context, guesses: undefined } : context);
  let last: SampleRow | undefined;
  for await (const block of conclusions.sample(bodyOf(file, header, context))) {
    // A sheet may have a cell beside the table, however far down.
    while (file.isSheet && profiles.length < block.widths[0]) profiles.push(new TextProfile());
    for (const [column, profile] of profiles.entries()) profileCells(block, column, profile);
    last = sampleRow(block, block.rowCount - 1);
  }
  conclusions.ask((asked) => tellOfTotals(file, last, asked));
  const columns = conclusions.ask((asked) => nameColumns(file, header, profiles, asked));
  const conventionsFor = (asked: ReadContext, targets?: readonly NestedField[]) => {
    const typed = columns.map(({ index }, i) => ({ profile: profiles[index], type: targets?.[i].type }));
    return new Conventions(file.name, typed, asked, file.delimiter === ',');
  };
  // A context is used only while the profiles do not change.
  const untyped = oncePer(conventionsFor);

  async function* read(targets: readonly NestedField[]): AsyncGenerator<PlacedBatch> {
    const spellings = conclusions.ask((asked) => {
      const conventions = conventionsFor(asked, targets);
      return columns.map(({ name, index }, i) => conventions.spellingOf(profiles[index], targets[i].type, name));
    });
    const changes = {
      trimmed: new Tally(),
      defused: context.options.keepFormulas || file.isSheet ? undefined : new Tally(),
    };
    const unread = [...profiles.keys()].filter((index) => !columns.some((column) => column.index === index));
    for await (const { chunk: block, isNew } of conclusions.all(bodyOf(file, header, context))) {
      const readings = columns.map(({ index }, i) => block.quick?.values(index, targets[i].type, spellings[i].mark));
      if (isNew) {
        for (const [i, { index }] of columns.entries()) profileCells(block, index, profiles[index], readings[i]);
        for (const index of unread) profileCells(block, index, profiles[index]);
        last = sampleRow(block, block.rowCount - 1);
      }
      const origin = { file: file.name, lineOf: (row: number) => block.lines[row] };
      const vectors = atRows(origin, (locator) =>
        columns.map(({ index, name }, i) =>
          targets[i].type.kind === 'string'
            ? stringVector(block, index, changes)
            : typedVector(block, index, targets[i], spellings[i], locatorOfChild(locator, name), readings[i]),
        ),
      );
      const omitted = columns.flatMap(({ index }, i) => {
        if (!context.tracksOmissions || targets[i].type.kind !== 'struct') return [];
        const textOf = (row: number) =>
          isValid(vectors[i].validity, row) ? cellText(block, block.firstCells[row] + index) : null;
        return omissionsOfCells(
          Array.from({ length: block.rowCount }, (_, row) => textOf(row)),
          targets[i],
        );
      });
      const rows = new NamedBatch(targets, { length: block.rowCount, columns: vectors }, omitted);
      yield { rows, origin, recycle: block.quick?.memory.finish() };
    }
    const tell = (tally: Tally | undefined, what: string, keep: 'keepSpaces' | 'keepFormulas') => {
      if (!tally?.count) return;
      const cells = `${counted(tally.count, 'cell')}, first ${describeValue(tally.text)} on line ${tally.line}`;
      context.notice(
        `${file.name}: removed ${what} in ${cells}. Give ${context.option(keep, true)} to leave such cells as they are.`,
      );
    };
    tell(changes.trimmed, 'the spaces around the text', 'keepSpaces');
    tell(changes.defused, 'the apostrophe that defuses a formula', 'keepFormulas');
  }

  return {
    file: file.name,
    names: columns.map(({ name }) => name),
    inferType: (i, narrow) =>
      conclusions.ask((asked) => inferType(profiles[columns[i].index], untyped(asked), columns[i].name, narrow)),
    read,
  };
}

function tellOfTotals(file: CellFile, last: SampleRow | undefined, { notice, option }: ReadContext): void {
  if (!last || !TOTALS.test(last.cells.find(Boolean) ?? '')) return;
  notice(
    `${describePosition(file.name, last.line)}: the last row seems to hold totals, and was read like any other. Give ${option('skipLines', [last.line])} to leave it out.`,
  );
}

/** Leaves out columns with neither name nor values, and gives each of the others a name of its own. */
function nameColumns(file: CellFile, { names, line }: Header, profiles: readonly TextProfile[], context: ReadContext) {
  const taken = new Set<string>();
  return profiles.flatMap((profile, index) => {
    const given = names[index] ?? '';
    if (!given && profile.total === 0 && !profile.hasSpaces) return [];
    const base = given || `column_${index + 1}`;
    let name = base;
    for (let suffix = 2; taken.has(name) || (name !== given && names.includes(name)); suffix++)
      name = `${base}_${suffix}`;
    taken.add(name);
    if (name !== given && line > 0) {
      const why = given ? `repeats the name ${describeValue(given)}` : 'has no name';
      context.notice(`${file.name}: column ${index + 1} ${why}, so it is called ${describeValue(name)}.`);
    }
    return [{ index, name }];
  });
}
