// Times one workload: the sides take turns, and every result is checked before its time counts.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder } from '../../test/interop/support/install.js';
import { sidesOf } from './sides.js';

const REPEATS = 5;
const QUICK_DIVISOR = 20;

/** The figures of each side, by name: `{ milliseconds, samples, peakBytes, bytes, note, stored }` or `{ error }`. */
export async function measure(workload, options) {
  const store = join(cacheFolder, 'bench-figures', options.quick ? 'quick' : 'full', workload.name);
  const fileOf = (side) => join(store, `${side.name}.json`);
  const sides = sidesOf(workload, options);
  const live = sides.filter((side) => options.side?.includes(side.key) ?? true);
  const figures = {};

  for (const side of sides.filter((side) => !live.includes(side) && existsSync(fileOf(side)))) {
    figures[side.name] = { ...JSON.parse(readFileSync(fileOf(side), 'utf8')), stored: true };
  }
  if (live.length === 0) return figures;

  mkdirSync(store, { recursive: true });
  for (const { side, error, samples } of await takeTurns(workload, live, options)) {
    figures[side.name] = error ? { error, extra: side.extra } : summarise(samples);
    if (!error) writeFileSync(fileOf(side), JSON.stringify(figures[side.name]));
  }
  return figures;
}

async function takeTurns(workload, sides, { quick, repeats = quick ? 1 : (workload.repeats ?? REPEATS) }) {
  // Beside the cache, not in the system's temporary folder, where a sync may cost nothing.
  const scratch = mkdtempSync(join(cacheFolder, 'bench-scratch-'));
  const deferred = [() => rmSync(scratch, { recursive: true, force: true })];
  const turns = sides.map((side) => ({ side, folder: join(scratch, side.name), samples: [] }));

  async function forEachTurn(action) {
    for (const turn of turns.filter(({ error }) => !error)) {
      await action(turn).catch((error) => {
        turn.error = error.message;
        if (!turn.side.extra) console.error(`${workload.name}, ${turn.side.name}: ${error.message}`);
      });
    }
  }

  try {
    const size = (full) => (quick ? Math.ceil(full / QUICK_DIVISOR) : full);
    const input = await workload.prepare({ size, defer: (action) => deferred.push(action) });
    await forEachTurn(async (turn) => {
      await build(turn, input);
      turn.process = await turn.side.start();
      deferred.push(turn.process.close);
    });
    // Round 0 warms up.
    for (let round = 0; round <= repeats; round++) await forEachTurn((turn) => repeat(workload, turn, input));
  } finally {
    for (const action of deferred.reverse()) await action();
  }
  return turns;
}

/** In a process of its own, so that it leaves no cache and adds nothing to the peak memory. */
async function build({ side, folder }, input) {
  mkdirSync(folder);
  const builder = await side.start();
  await builder.call('build', { input, folder }).finally(builder.close);
  cpSync(folder, `${folder}.built`, { recursive: true });
}

async function repeat(workload, { side, folder, process, samples }, input) {
  if (workload.keepsFolders) renameSync(folder, `${folder}.${samples.length}`);
  else rmSync(folder, { recursive: true });
  cpSync(`${folder}.built`, folder, { recursive: true });
  const { evidence, ...sample } = await process.call('repeat', { input, folder });
  if (sample.milliseconds === undefined) throw new Error('repeat() never called time()');
  const note = side.key === 'floor' ? undefined : await workload.check(evidence, input);
  samples.push({ note, ...sample });
  const label = samples.length === 1 ? 'warm-up' : `repeat ${samples.length - 1}`;
  const weight = sample.bytes ? `, ${sample.bytes.toLocaleString('en-US')} bytes` : '';
  console.error(`${workload.name}, ${side.name}, ${label}: ${sample.milliseconds.toFixed(1)} ms${weight}`);
}

function summarise([warmUp, ...timed]) {
  const samples = timed.map(({ milliseconds }) => milliseconds).sort((a, b) => a - b);
  const milliseconds = (samples[samples.length >> 1] + samples[(samples.length - 1) >> 1]) / 2;
  // A bound on bytes must hold every time, so the worst repeat counts.
  const { bytes, note } = [warmUp, ...timed].reduce((worst, sample) => (worst.bytes > sample.bytes ? worst : sample));
  // The first peak is the only one that no check has added to.
  return { milliseconds, samples, peakBytes: warmUp.peakBytes, bytes, note };
}
