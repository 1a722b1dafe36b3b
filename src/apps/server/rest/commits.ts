import { dotted, type TableName } from '../../../catalog/identifiers.js';
import { commitOnLatest } from '../../../engine/change/commit/lost-races.js';
import type { TableState } from '../../../engine/metadata/model.js';
import { checkRequirements, type TableRequirement } from '../../../spec/requirements.js';
import type { TableUpdate } from '../../../spec/updates.js';
import { ValidationError } from '../../../support/errors.js';
import type { ServedCatalog } from '../served-catalog.js';
import { foldersOf, locationsInUpdate } from '../warehouse.js';
import { about } from './wording.js';

export interface TableCommit {
  readonly table: TableName;
  readonly requirements: readonly TableRequirement[];
  readonly updates: readonly TableUpdate[];
}

const isCreation = ({ requirements }: TableCommit) => requirements.some(({ type }) => type === 'assert-create');

/** All or none. Resolves to the tables' new states. */
export async function commitTables(served: ServedCatalog, commits: readonly TableCommit[]): Promise<TableState[]> {
  const tables = commits.map(({ table }) => table);
  if (new Set(tables.map(dotted)).size < tables.length) {
    throw new ValidationError('A transaction names one table twice. Put all of its updates in one change.');
  }
  if (commits.length > 1 && commits.some(isCreation)) {
    throw new ValidationError('A transaction on several tables cannot create one. Create it first.');
  }
  await served.warehouse.check(commits.flatMap(({ updates }) => updates.flatMap(locationsInUpdate)));
  const load = () => Promise.all(tables.map((name) => about(served, { kind: 'Table', name }, served.loadTable(name))));
  const states = await served.inTurn(tables, async () =>
    commits.some(isCreation)
      ? [await create(served, commits[0])]
      : // A writer outside this server may swap a pointer first. The requirements are then checked anew.
        commitOnLatest(load, (bases) => {
          for (const [i, { requirements }] of commits.entries()) checkRequirements(bases[i].metadata, requirements);
          return () => change(served, commits, bases);
        }),
  );
  return states.map((state) => served.remember(state));
}

async function change(
  served: ServedCatalog,
  commits: readonly TableCommit[],
  bases: readonly TableState[],
): Promise<readonly TableState[]> {
  if (commits.every(({ updates }) => updates.length === 0)) return bases;
  await served.warehouse.check(bases.flatMap(({ metadata }) => foldersOf(metadata)));
  const filesWritten = Promise.resolve();
  return served.backend.commitTables(
    commits.map(({ table, requirements, updates }, i) => ({
      table,
      change: { base: bases[i], requirements, updates, filesWritten },
    })),
  );
}

async function create(served: ServedCatalog, { table, requirements, updates }: TableCommit): Promise<TableState> {
  checkRequirements((await served.findTable(table))?.metadata, requirements);
  const subject = { kind: 'Table', name: table } as const;
  const location = updates.findLast((update) => update.action === 'set-location')?.location;
  await about(served, subject, served.checkNewName('Table', table, location));
  return about(served, subject, served.backend.commitCreation(table, updates));
}
