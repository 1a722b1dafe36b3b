// The main commands, as a user runs them against any catalog.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { icecore } from '../support/cli.js';
import { temporaryFolder } from '../support/warehouse.js';
import { newName } from './catalog-contract.js';

/** `lacks` is as for `catalogContract`. */
export function commandContract(propertiesOf, lacks = []) {
  test('the main commands work', { timeout: 240_000 }, async () => {
    const cwd = temporaryFolder();
    writeFileSync(join(cwd, '.pyiceberg.yaml'), JSON.stringify({ catalog: { default: propertiesOf() } }));
    writeFileSync(join(cwd, 'a.csv'), 'id,name\n1,one\n2,two\n');
    writeFileSync(join(cwd, 'b.csv'), 'id,name\n3,three\n4,four\n');
    const run = (...args) => icecore(args, { cwd, env: { AWS_EC2_METADATA_DISABLED: 'true' } });
    const ok = async (...args) => {
      const { status, stdout, stderr } = await run(...args);
      expect(status, `icecore ${args.join(' ')}: ${stderr}`).toBe(0);
      return stdout;
    };
    const json = async (...args) => JSON.parse(await ok(...args, '--output', 'json'));
    const names = async (table) => (await json('scan', table)).map(({ name }) => name).sort();
    const ns = newName();
    const table = `${ns}.a`;

    await ok('create', 'namespace', ns);
    expect(await json('list', ns)).toEqual([]);
    await ok('import', table, 'a.csv');
    await ok('import', table, 'b.csv', '--mode', 'overwrite');
    await ok('import', table, 'a.csv');
    await ok('update', table, '--set', 'name=ONE', '--filter', 'id = 1');
    await ok('delete', table, '--filter', 'id = 3');
    await ok('sql', `CREATE TABLE ${ns}.b AS SELECT * FROM ${table} WHERE id > 1`);
    expect(await names(`${ns}.b`)).toEqual(['four', 'two']);
    expect(await json('list', '--all')).toEqual(expect.arrayContaining([table, `${ns}.b`]));
    expect(await json('log', table)).toHaveLength(lacks.includes('history') ? 1 : 5);
    await ok('compact', table);
    if (!lacks.includes('history')) await ok('expire', table, '--older-than', '0s', '--retain-last', '1', '--yes');
    await ok('verify', table);
    expect(await names(table)).toEqual(['ONE', 'four', 'two']);
    await ok('drop', 'table', table, '--yes', ...(lacks.includes('plainDrop') ? ['--purge'] : []));
    expect(await json('list', ns)).toEqual([`${ns}.b`]);
  });
}
