import { formatBytes, formatCount, formatDuration } from './output/readable.js';
import { printable } from './terminal.js';

export interface Progress {
  readonly rows?: number;
  readonly bytes?: number;
  readonly files?: number;
  /** From 0 to 1, where the whole is known. It draws a bar. */
  readonly fraction?: number;
}

/** Short work shows nothing. */
const [QUIET_MS, REDRAW_MS] = [400, 100];
const BAR_WIDTH = 24;

/** One line on stderr that is redrawn in place, and only on a terminal. It has no timer. */
export class ProgressLine {
  #isShown = false;

  start(label: string): (progress: Progress) => void {
    const started = performance.now();
    let next = started + QUIET_MS;
    return (progress) => {
      const now = performance.now();
      if (now < next || !process.stderr.isTTY || process.env.TERM === 'dumb') return;
      next = now + REDRAW_MS;
      const line = describeProgress(printable(label), progress, now - started);
      process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
      this.#isShown = true;
    };
  }

  clear(): void {
    if (this.#isShown) process.stderr.write('\r\x1b[K');
    this.#isShown = false;
  }
}

export function describeProgress(label: string, { rows, bytes, files, fraction }: Progress, elapsedMs: number): string {
  const parts = [label];
  if (fraction !== undefined && Number.isFinite(fraction)) {
    const done = Math.min(1, Math.max(0, fraction));
    parts.push(`${'█'.repeat(Math.floor(done * BAR_WIDTH)).padEnd(BAR_WIDTH, '░')} ${Math.floor(done * 100)}%`);
  }
  if (rows !== undefined) parts.push(`${formatCount(rows)} rows`);
  if (files) parts.push(`${formatCount(files)} files`);
  if (bytes) parts.push(formatBytes(bytes));
  return [...parts, formatDuration(elapsedMs)].join('  ');
}
