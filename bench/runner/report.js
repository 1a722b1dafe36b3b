import { availableParallelism, cpus, totalmem } from 'node:os';
import { standingsOf } from './standings.js';

const NODE20_ALLOWANCE = 1.5;
const AGAINST_ALLOWANCE = 1.05;
const HEADINGS = ['Workload', 'icecore', 'Compared with', 'Ratio', 'Target', 'Peak memory', 'Floor'];

const number = (value) => (value < 100 ? value.toPrecision(3) : Math.round(value).toLocaleString('en-US'));
const megabytes = (bytes) => `${Math.round(bytes / 1e6)} MB`;
const weight = (bytes) => (bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
const verdict = (goal, met) => `${goal}: ${met ? 'met' : '**missed**'}`;
const ratioOf = (a, b) => (a?.milliseconds && b?.milliseconds ? a.milliseconds / b.milliseconds : undefined);

/** Markdown: a table of ratios for each section, then every side's own figures. */
export function report(results, options) {
  const machine = `${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const parts = ['# Benchmark', `${machine}. icecore on Node 24; PyIceberg 0.11.1. Times are medians.`];
  if (options.quick) parts.push('**Quick mode: a twentieth of the data. The targets are not meant for these sizes.**');
  if (options.against) parts.push(`The other checkout is ${options.against}.`);
  if (options.side) parts.push('A time marked † is stored from an earlier run.');

  for (const section of new Set(results.map(({ workload }) => workload.section))) {
    const rows = results
      .filter(({ workload }) => workload.section === section)
      .map((result) => summary(result, options));
    const added = [options.node20 && 'Node 20', options.against && 'The other checkout'].filter(Boolean);
    parts.push(`## ${section}`, table([...HEADINGS, ...added], rows));
  }
  const standings = standingsOf(results).map(({ workload, ours, peer, theirs, ratio }) => [
    workload.title,
    time(ours),
    peakOf(workload, ours),
    peer,
    time(theirs),
    `${number(ratio)}x`,
  ]);
  if (standings.length > 0)
    parts.push(
      '## Against the fastest peer',
      table(['Job', 'icecore', 'Its peak', 'Peer', 'Its time', 'Ratio'], standings),
    );
  const headings = ['Workload', 'Side', 'Median', 'Range', 'Over icecore', 'Peak memory', 'Note'];
  parts.push('## Every side', table(headings, results.flatMap(details)));
  return parts.join('\n\n');
}

function summary({ workload, figures }, { node20, against }) {
  const { title, baseline, target, atMost, atMostMore, maxMegabytes } = workload;
  if (workload.maxBytes) return weighed(workload, figures, [node20 && 'icecore-node20', against && 'icecore-against']);
  const { icecore, floor, 'icecore-node20': onNode20 } = figures;
  // `atMost` bounds a cost, so its ratio is the other way up.
  const isCost = atMost ?? atMostMore;
  const ratio = isCost ? ratioOf(icecore, figures[baseline]) : ratioOf(figures[baseline], icecore);
  const judged = (goal, met) => (ratio ? verdict(goal, met) : goal);
  const reach = (goal) => goal && judged(`${goal}x`, ratio >= goal);
  const extra = icecore?.milliseconds - figures[baseline]?.milliseconds;
  const peak = peakOf(workload, icecore);
  const aboveFloor = ratioOf(icecore, floor);
  const slowdown = ratioOf(onNode20, icecore);
  return [
    title,
    time(icecore),
    figures[baseline] && `${baseline} ${time(figures[baseline])}`,
    ratio && `${number(ratio)}x${isCost ? ' the time' : ''}`,
    atMost
      ? judged(`at most ${atMost}x`, ratio <= atMost)
      : atMostMore
        ? judged(`at most ${atMostMore} ms more`, extra <= atMostMore)
        : reach(target),
    peak && maxMegabytes
      ? `${peak} (${verdict(`under ${maxMegabytes}`, icecore.peakBytes < maxMegabytes * 1e6)})`
      : peak,
    aboveFloor ? `${time(floor)}; icecore takes ${number(aboveFloor)}x` : time(floor),
    ...(node20 ? [slowdown ? `${time(onNode20)} (${withinAllowance(slowdown)})` : time(onNode20)] : []),
    ...(against ? [comparedWith(figures['icecore-against'], icecore)] : []),
  ];
}

/** The row of a workload whose figure is a number of bytes. */
function weighed({ title, maxBytes }, figures, addedSides) {
  const shown = (figure) => (figure?.bytes ? weight(figure.bytes) : time(figure));
  const bytes = figures.icecore?.bytes;
  const goal = `at most ${weight(maxBytes)}`;
  const cells = {
    Workload: title,
    icecore: shown(figures.icecore),
    Target: bytes ? verdict(goal, bytes <= maxBytes) : goal,
  };
  return [
    ...HEADINGS.map((heading) => cells[heading]),
    ...addedSides.filter(Boolean).map((side) => shown(figures[side])),
  ];
}

function comparedWith(other, icecore) {
  const ratio = ratioOf(icecore, other);
  if (!ratio) return time(other);
  const judged = verdict(`at most ${AGAINST_ALLOWANCE}x`, ratio <= AGAINST_ALLOWANCE);
  return `${time(other)}; icecore takes ${number(ratio)}x (${judged})`;
}

function withinAllowance(slowdown) {
  return verdict(`within ${NODE20_ALLOWANCE}x`, slowdown <= NODE20_ALLOWANCE);
}

function details({ workload, figures }) {
  return Object.entries(figures).map(([side, figure]) => {
    const ratio = side !== 'icecore' && ratioOf(figure, figures.icecore);
    return [
      workload.name,
      side,
      time(figure),
      figure.samples && `${number(figure.samples[0])} to ${number(figure.samples.at(-1))}`,
      ratio && `${number(ratio)}x`,
      side !== 'floor' && peakOf(workload, figure),
      figure.error
        ? causeOf(figure.error)
        : [figure.bytes && weight(figure.bytes), figure.note].filter(Boolean).join(': '),
    ];
  });
}

/** The message, without Python's traceback before it or Node's stack after it. */
function causeOf(error) {
  const lines = error.trim().split('\n');
  return lines.find((line) => !/^(Traceback|\s)/.test(line)).slice(0, 160);
}

function peakOf(workload, figure) {
  return workload.memory !== false && figure?.peakBytes && megabytes(figure.peakBytes);
}

function time(figure) {
  if (!figure) return undefined;
  if (figure.error) return figure.extra ? 'not run' : '**failed**';
  return `${number(figure.milliseconds)} ms${figure.stored ? ' †' : ''}`;
}

function table(headings, rows) {
  const line = (cells) => `| ${cells.map((cell) => String(cell || '').replaceAll('|', '\\|')).join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}
