// Runs the driver script under spark-submit, and reads its events.

import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { IcebergError, throwIfAborted } from '../../support/errors.js';
import { packageFile } from '../package-file.js';
import { findSparkSubmit, missingRuntime } from './find-spark.js';
import { type JavaClass, missingJar } from './jars.js';
import { SECRET_KEY } from './java-catalog.js';

/** Spark refused the job, or failed in it. */
export class SparkError extends IcebergError {
  override readonly name: string = 'SparkError';
  override readonly code: string = 'SPARK';
}

export interface SparkProgress {
  readonly completedTasks: number;
  readonly totalTasks: number;
  readonly executors: number;
}

export interface SparkOptions {
  /** The default is Spark's own. */
  readonly master?: string;
  readonly jars?: readonly string[];
  readonly conf?: Readonly<Record<string, string>>;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: SparkProgress) => void;
}

export interface SparkStatement {
  readonly sql: string;
  /** Bound to the statement's `:name` markers. */
  readonly parameters?: Readonly<Record<string, string>>;
  /** For table names that have none. */
  readonly namespace?: readonly string[];
}

interface SparkJob extends SparkStatement {
  readonly settings: Readonly<Record<string, string>>;
  readonly classes: readonly JavaClass[];
}

type ResultEvent = { event: 'schema'; schema: unknown } | { event: 'rows'; rows: unknown[][] };
type DriverEvent =
  | ResultEvent
  | ({ event: 'progress' } & SparkProgress)
  | { event: 'missing'; name: string; spark: string; scala: string }
  | { event: 'error'; message: string }
  | { event: 'done' };

const DRIVER = packageFile('assets/spark/driver.py');

function argumentsFor({ master, jars = [], conf }: SparkOptions): string[] {
  // Spark hides the settings that match from its web UI and event logs.
  const settings = { 'spark.redaction.regex': `(?i)${SECRET_KEY.source}`, ...conf };
  return [
    ...(master === undefined ? [] : [`--master=${master}`]),
    ...(jars.length > 0 ? [`--jars=${jars.join(',')}`] : []),
    ...Object.entries(settings).map(([key, value]) => `--conf=${key}=${value}`),
    '--name=icecore',
    '--deploy-mode=client',
  ];
}

export async function* submit(job: SparkJob, options: SparkOptions): AsyncGenerator<ResultEvent> {
  const { signal, onProgress } = options;
  const program = findSparkSubmit(process.env);
  // Only its owner can open this folder, whereas anyone can read a command line.
  const folder = await mkdtemp(join(tmpdir(), 'icecore-spark-'));
  const [jobFile, marker] = [join(folder, 'job.json'), `${randomUUID()} `];
  let running: number | undefined;
  const tidy = () => {
    endGroup(running);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on('exit', tidy);
  signal?.addEventListener('abort', tidy);
  try {
    await writeFile(jobFile, JSON.stringify({ ...job, marker }), { mode: 0o600 });
    throwIfAborted(signal);
    // Python hands out timestamps in its local zone. A group of its own lets the JVM and Python be ended together.
    const env = { ...process.env, TZ: 'UTC' };
    const args = [...argumentsFor(options), DRIVER, jobFile];
    const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'], detached: true });
    running = child.pid;
    let log = '';
    const record = (text: unknown) => {
      log = `${log}${text}`.slice(-16_000);
    };
    child.on('error', record).stderr.setEncoding('utf8').on('data', record);
    const ended = new Promise((resolve) => child.on('close', (status, cause) => resolve(cause ?? `status ${status}`)));

    let outcome: Error | 'done' | undefined;
    for await (const line of linesOf(child.stdout.setEncoding('utf8'))) {
      if (!line.startsWith(marker)) {
        if (line) record(`${line}\n`);
        continue;
      }
      const event: DriverEvent = JSON.parse(line.slice(marker.length));
      if (event.event === 'progress') onProgress?.(event);
      else if (event.event === 'missing') outcome = missingJar(event.name, job.classes, event.spark, event.scala);
      else if (event.event === 'error') outcome ??= new SparkError(`Spark failed: ${blanked(event.message, job)}`);
      else if (event.event === 'done') outcome = 'done';
      else yield event;
    }
    const cause = await ended;
    running = undefined;
    if (outcome === 'done') return;
    // Not an `AbortError`, which promises that nothing was committed.
    if (signal?.aborted)
      throw new SparkError('Spark was stopped. If it was writing, "icecore log" shows whether it committed.');
    const lines = blanked(log, job).split('\n');
    const ending = lines.filter((line) => line.trim() && !/^\s+at |\bINFO\b/.test(line)).slice(-8);
    throw (
      outcome ??
      missingRuntime(env, log) ??
      new SparkError(`Spark ended (${cause}) before the job did:\n${ending.join('\n')}`)
    );
  } finally {
    process.off('exit', tidy);
    signal?.removeEventListener('abort', tidy);
    tidy();
  }
}

function blanked(text: string, { settings }: SparkJob): string {
  const secrets = Object.entries(settings).filter(([key, value]) => value !== '' && SECRET_KEY.test(key));
  return secrets.reduce((rest, [, secret]) => rest.replaceAll(secret, '***'), text);
}

function endGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGTERM');
  } catch {
    // It has ended already.
  }
}

/** Unlike `readline`, reads no further ahead than its consumer, and drops a last line that was cut short. */
async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = chunk.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() as string;
    yield* lines;
  }
}
