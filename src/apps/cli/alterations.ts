// The changes of `alter`, applied in the order typed, as one commit.

import type { Transaction } from '../../api/transaction.js';
import { requirePath } from '../../spec/schema.js';
import { ColumnType } from '../../spec/schema-builder.js';
import type { FormatVersion } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import { parseColumns, parseType, parseValue } from './column-syntax.js';
import { parseList } from './options.js';

/** One flag as it was typed. `name` is the whole value, or what stands before its `=`. */
export interface Alteration {
  readonly flag: string;
  readonly name: string;
  readonly value: string;
}

type Update = ReturnType<Transaction['updateSchema']>;
type SchemaChange = (update: Update, alteration: Alteration, transaction: Transaction) => unknown;

const SCHEMA_CHANGES: Record<string, SchemaChange> = {
  'add-column': (update, { name }) => {
    for (const { id: _, name: column, ...definition } of parseColumns(name)) {
      update.addColumn(column, new ColumnType(definition));
    }
  },
  'drop-column': (update, { name }) => update.deleteColumn(name),
  'rename-column': (update, { name, value }) => update.renameColumn(name, value),
  'widen-column': (update, { name, value }) =>
    update.widenColumn(name, new ColumnType<unknown, unknown, false>({ type: parseType(value), required: true })),
  'make-optional': (update, { name }) => update.makeColumnOptional(name),
  'move-first': (update, { name }) => update.moveFirst(name),
  'move-after': (update, { name, value }) => update.moveAfter(name, value),
  doc: (update, { name, value }) => update.setDoc(name, value || null),
  'set-default': (update, { name, value }, transaction) => {
    const { type } = requirePath(transaction.schema(), name).at(-1) as NestedField;
    update.setDefaultValue(name, parseValue(value, type));
  },
  'drop-default': (update, { name }) => update.setDefaultValue(name, null),
  key: (update, { name }) => update.setIdentifierFields(...listOf(name)),
};

const SPEC_FLAGS = ['add-partition', 'drop-partition', 'rename-partition'];

const listOf = (text: string) => (text === '' ? [] : parseList(text));
const familyOf = ({ flag }: Alteration) =>
  Object.hasOwn(SCHEMA_CHANGES, flag) ? 'schema' : SPEC_FLAGS.includes(flag) ? 'spec' : undefined;

export async function applyAlterations(transaction: Transaction, alterations: readonly Alteration[]): Promise<void> {
  for (const run of runsOf(alterations)) {
    const [{ flag, name, value }] = run;
    if (familyOf(run[0]) === 'schema') {
      const update = transaction.updateSchema();
      for (const each of run) SCHEMA_CHANGES[each.flag](update, each, transaction);
      await update.commit();
    } else if (familyOf(run[0]) === 'spec') await alterSpec(transaction, run);
    else if (flag === 'sort-by')
      await transaction
        .updateSortOrder()
        .by(...listOf(name))
        .commit();
    else if (flag === 'set-property') await transaction.setProperties({ [name]: value });
    else if (flag === 'remove-property') await transaction.removeProperties(name);
    else await transaction.upgradeFormatVersion(Number(name) as FormatVersion);
  }
}

/** Neighbouring changes of the schema make one new schema, and likewise for the partitioning. */
function runsOf(alterations: readonly Alteration[]): Alteration[][] {
  const runs: Alteration[][] = [];
  for (const [i, alteration] of alterations.entries()) {
    const family = familyOf(alteration);
    // A default is read by its column's type, which the changes before it may have set.
    const continues = i > 0 && family && family === familyOf(alterations[i - 1]) && alteration.flag !== 'set-default';
    if (continues) runs[runs.length - 1].push(alteration);
    else runs.push([alteration]);
  }
  return runs;
}

async function alterSpec(transaction: Transaction, run: readonly Alteration[]): Promise<void> {
  const update = transaction.updateSpec();
  for (const { flag, name, value } of run) {
    if (flag === 'rename-partition') update.renameField(name, value);
    else for (const term of listOf(name)) update[flag === 'add-partition' ? 'addField' : 'removeField'](term);
  }
  await update.commit();
}
