// A table as a plain array of rows, and the steps that change both it and the real one.
import { DOMAINS, randomFilter, randomValue } from './domains.js';

const WIDER = { int: ['long', BigInt], float: ['double', Number] };

export class TableModel {
  /** `id` is the key, and stays out of evolution and filters. */
  columns = [];
  rows = [];
  /** The rows, in the columns of their time, that each commit left. */
  commits = new Map();
  /** Columns that a partition spec or sort order has used. */
  pinned = new Set();
  #nextId = 0;
  #nextName = 0;

  constructor(random) {
    this.random = random;
    for (let i = 0; i < 3; i++) this.columns.push(this.newColumn(i === 0));
  }

  newColumn(required = false) {
    return { name: `c${this.#nextName++}`, kind: this.random.pick(Object.keys(DOMAINS)), required };
  }

  newRow(id = this.#nextId++) {
    return { id, ...Object.fromEntries(this.columns.map((column) => [column.name, randomValue(this.random, column)])) };
  }

  newRows() {
    return this.random.array(this.random.int(8), () => this.newRow());
  }

  /** Some rows as they are, some changed, and some new. */
  sourceRows() {
    const known = this.rows.filter(() => this.random.chance(0.3));
    return [...known.map((row) => (this.random.chance(0.3) ? row : this.newRow(row.id))), ...this.newRows()];
  }

  randomFilter() {
    const { filter, test } = randomFilter(this.random, this.columns, this.random.int(3));
    return { filter, matches: (row) => test(row) === true };
  }

  mapRows(change) {
    this.rows = this.rows.map(change);
  }
}

export function typeOf({ kind, required }) {
  return required ? DOMAINS[kind].type : DOMAINS[kind].type.optional();
}

const differs = (a, b) => Object.keys(a).some((name) => !Object.is(a[name], b[name]));

/** Each takes a table or a transaction, and returns the counts that the call must report, if it reports any. */
export const WRITES = {
  async append(target, model) {
    const rows = model.newRows();
    await target.append(rows);
    model.rows = [...model.rows, ...rows];
  },
  async overwrite(target, model) {
    const [rows, { filter, matches }] = [model.newRows(), model.randomFilter()];
    const isWhole = model.random.chance(0.15);
    await target.overwrite(rows, isWhole ? {} : { rowFilter: filter });
    model.rows = [...model.rows.filter((row) => !isWhole && !matches(row)), ...rows];
  },
  async delete(target, model) {
    const { filter, matches } = model.randomFilter();
    const expected = { rowsDeleted: model.rows.filter(matches).length };
    model.rows = model.rows.filter((row) => !matches(row));
    return [await target.delete(filter), expected];
  },
  async update(target, model) {
    const [{ filter, matches }, column] = [model.randomFilter(), model.random.pick(model.columns)];
    const changes = { [column.name]: randomValue(model.random, column) };
    const expected = { rowsUpdated: model.rows.filter((row) => matches(row) && differs(changes, row)).length };
    model.mapRows((row) => (matches(row) ? { ...row, ...changes } : row));
    return [await target.update(filter, model.random.chance(0.5) ? changes : () => changes), expected];
  },
  async upsert(target, model) {
    const source = model.sourceRows();
    const before = new Map(model.rows.map((row) => [row.id, row]));
    const rowsUpdated = source.filter((row) => before.has(row.id) && differs(row, before.get(row.id))).length;
    const expected = { rowsUpdated, rowsInserted: source.filter((row) => !before.has(row.id)).length, rowsDeleted: 0 };
    model.rows = [...new Map([...before, ...source.map((row) => [row.id, row])]).values()];
    return [await target.upsert(source, { key: 'id' }), expected];
  },
  async partialUpsert(target, model) {
    const before = new Map(model.rows.map((row) => [row.id, row]));
    const isGiven = ([name]) => name === 'id' || model.random.chance(0.5);
    const source = model
      .sourceRows()
      .map((row) => (before.has(row.id) ? Object.fromEntries(Object.entries(row).filter(isGiven)) : row));
    const rowsUpdated = source.filter((row) => before.has(row.id) && differs(row, before.get(row.id))).length;
    model.rows = [
      ...new Map([...before, ...source.map((row) => [row.id, { ...before.get(row.id), ...row }])]).values(),
    ];
    return [await target.upsert(source, { key: 'id' }), { rowsUpdated }];
  },
  async merge(target, model) {
    const source = model.sourceRows();
    const byId = new Map(source.map((row) => [row.id, row]));
    const inserted = source.filter((row) => row.id % 2 && !model.rows.some(({ id }) => id === row.id));
    const staying = model.rows.filter(({ id }) => (byId.has(id) ? id % 3 !== 0 : id % 5 !== 0));
    const expected = { rowsInserted: inserted.length, rowsDeleted: model.rows.length - staying.length };
    model.rows = [...staying.map((row) => byId.get(row.id) ?? row), ...inserted];
    const result = await target.merge(source, {
      key: 'id',
      whenMatched: ({ id }, incoming) => (id % 3 === 0 ? 'delete' : id % 3 === 1 ? 'update' : incoming),
      whenNotMatched: ({ id }) => (id % 2 ? 'insert' : 'ignore'),
      whenNotMatchedBySource: ({ id }) => (id % 5 === 0 ? 'delete' : 'ignore'),
    });
    return [result, expected];
  },
};

export const EVOLUTIONS = {
  async addColumn(table, model) {
    const column = model.newColumn();
    const hasDefault = table.metadata.formatVersion >= 3 && model.random.chance(0.5);
    const value = hasDefault
      ? model.random.pick(
          DOMAINS[column.kind].values.filter(
            (each) => each !== 0 && (typeof each !== 'number' || Number.isFinite(each)),
          ),
        )
      : null;
    await table.updateSchema().addColumn(column.name, typeOf(column).default(value)).commit();
    model.columns.push(column);
    model.mapRows((row) => ({ ...row, [column.name]: value }));
  },
  async renameColumn(table, model) {
    const [column, { name }] = [model.random.pick(model.columns), model.newColumn()];
    await table.updateSchema().renameColumn(column.name, name).moveFirst(name).commit();
    model.mapRows(({ [column.name]: value, ...rest }) => ({ ...rest, [name]: value }));
    column.name = name;
  },
  async dropAndAddAgain(table, model) {
    const column = model.random.pick(model.columns);
    if (model.pinned.has(column)) return;
    Object.assign(column, model.newColumn(), { name: column.name });
    await table.updateSchema().deleteColumn(column.name).addColumn(column.name, typeOf(column)).commit();
    model.mapRows((row) => ({ ...row, [column.name]: null }));
  },
  async widenColumn(table, model) {
    const column = model.columns.find(({ kind }) => WIDER[kind]);
    if (!column) return;
    const [kind, convert] = WIDER[column.kind];
    await table.updateSchema().widenColumn(column.name, DOMAINS[kind].type).commit();
    column.kind = kind;
    model.mapRows((row) => ({ ...row, [column.name]: row[column.name] === null ? null : convert(row[column.name]) }));
  },
  async repartition(table, model) {
    const column = model.random.pick(model.columns);
    const update = table.updateSpec();
    for (const { name, transform } of table.spec().fields) if (transform.kind !== 'void') update.removeField(name);
    await update
      .addField(
        model.random.pick(DOMAINS[column.kind].transforms).replace('_', column.name),
        `p_${model.newColumn().name}`,
      )
      .commit();
    model.pinned.add(column);
  },
  async resort(table, model) {
    const column = model.random.pick(model.columns);
    await table.updateSortOrder().desc(column.name).commit();
    model.pinned.add(column);
  },
  async switchMode(table, model) {
    const mode = model.random.pick(['copy-on-write', 'merge-on-read']);
    await table.setProperties({ 'write.delete.mode': mode, 'write.update.mode': mode, 'write.merge.mode': mode });
  },
  async upgrade(table, model) {
    if (model.random.chance(0.3)) await table.upgradeFormatVersion(Math.min(3, table.metadata.formatVersion + 1));
  },
};
