import { t } from 'icecore';
import { expect, test, vi } from 'vitest';
import { buildProgram } from '../../src/apps/cli/program.js';
import { describeProgress } from '../../src/apps/cli/progress.js';
import { parseDuration, parseTime } from '../../src/apps/cli/times.js';
import { cliFor, icecore } from '../support/cli.js';
import { newTable } from '../support/warehouse.js';

test('every command has a summary and an example', async () => {
  const { program } = await buildProgram([]);
  for (const command of program.commands) {
    const pieces = [];
    command.configureOutput({ writeOut: (text) => pieces.push(text) }).outputHelp();
    expect(command.description(), command.name()).not.toBe('');
    expect(pieces.join('').split('Examples:')[1], command.name()).toContain(`icecore ${command.name()}`);
  }
  expect(await icecore([])).toMatchObject({ status: 0, stdout: expect.stringContaining('scan') });
});

test('completion offers commands, flags, choices and table names', async () => {
  const { warehouse } = await newTable({ id: t.int() });
  const complete = async (...words) => (await icecore(['completion', 'bash', '--', 'icecore', ...words])).stdout;
  expect(await complete('sca')).toBe('scan\n');
  expect(await complete('scan', 'db.t', '--as')).toBe('--as-of\n');
  expect(await complete('scan', '--output', 'js')).toBe('json\njsonl\n');
  expect(await complete('--warehouse', warehouse, 'drop', 'table', '')).toBe('db.t\n');
  expect(await complete('list', `--warehouse=${warehouse}`, 'd')).toBe('db\n');
  expect(await cliFor(warehouse).ok('completion', 'fish')).toContain('complete -c icecore');
});

test('times are UTC unless they say otherwise, and may be relative', () => {
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.parse('2026-08-10T12:00Z'));
  const cases = {
    '2026-08-03': '2026-08-03T00:00Z',
    '2026-08-03 14:30': '2026-08-03T14:30Z',
    '2026-08-03T14:30:00.123456-05:00': '2026-08-03T19:30:00.123Z',
    1785715200000: '2026-08-03T00:00Z',
    '1h30m ago': '2026-08-10T10:30Z',
    'a week ago': '2026-08-03T12:00Z',
    yesterday: '2026-08-09T12:00Z',
  };
  for (const [text, time] of Object.entries(cases)) expect(parseTime(text), text).toEqual(new Date(time));
  clock.mockRestore();
  for (const text of ['', '2026', '1785715200', '2026-02-30', '03/04/2026', '2 months ago', '2h']) {
    expect(() => parseTime(text), text).toThrow('Write a time');
  }
  expect(parseDuration('7d')).toBe(604_800_000);
  expect(() => parseDuration('7')).toThrow('Write a duration');
});

test('progress has a bar where the whole is known', () => {
  expect(describeProgress('Writing', { rows: 12_345, bytes: 1536 }, 3200)).toBe('Writing  12,345 rows  1.5 KiB  3s');
  expect(describeProgress('Exporting', { fraction: 0.5 }, 1000)).toBe(
    `Exporting  ${'█'.repeat(12)}${'░'.repeat(12)} 50%  1s`,
  );
});
