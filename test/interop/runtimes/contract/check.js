// Assertions for runtimes that have no `node:assert`.
import { IcebergError } from 'icecore';

const spell = (value) => JSON.stringify(value, (_name, item) => (typeof item === 'bigint' ? `${item}n` : item));

export function same(actual, expected) {
  if (spell(actual) === spell(expected)) return;
  throw new Error(`Expected ${spell(expected)?.slice(0, 600)}\nbut got ${spell(actual)?.slice(0, 600)}`);
}

/** In any order. */
export async function holds(table, expected, scanOptions) {
  const rows = await table.scan(scanOptions).toArray();
  same(rows.map(spell).sort(), expected.map(spell).sort());
}

export async function refuses(action, name, pattern) {
  const error = await action().then(
    () => new Error('It succeeded'),
    (failure) => failure,
  );
  if (error instanceof IcebergError && error.name === name && pattern.test(error.message)) return;
  throw new Error(`Expected a ${name} that matches ${pattern}\nbut got ${error.stack}`);
}
