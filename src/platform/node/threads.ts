// Workers start only for work that repays them, never keep the process alive, and give way to the calling thread
// where they cannot start.
import type { MessagePort, Worker } from 'node:worker_threads';
import { Queue } from '../../support/concurrency.js';
import * as errors from '../../support/errors.js';
import type { ThreadTask, Workload } from '../shared/thread-task.js';
import { transferable } from '../shared/transferable.js';
import { reuseFreedMemory } from './reuse-memory.js';
import type { Reply } from './serve-tasks.js';
import { clockMs } from './time.js';
import { pace } from './turns.js';

const { availableParallelism } = process.getBuiltinModule('node:os');

/** In values. A column this large starts the pool, as does this much work in smaller ones. */
const [LARGE_PART, MUCH_WORK] = [100_000, 2_000_000];
/** A task below both of these never leaves. */
const TINY: Workload = { work: 50_000, largestPart: 8000 };
/** A second task is sent ahead, so that a worker never waits for the calling thread. */
const TASKS_PER_WORKER = 2;
const IDLE_MS = 30_000;
/** A result that has waited this long is taken in when the next task ends, however busy the workers are. */
const LONGEST_WAIT_MS = 250;

interface Job extends ThreadTask {
  readonly resolve: (result: never) => void;
  readonly reject: (error: unknown) => void;
}

interface Member {
  readonly worker: Worker;
  readonly jobs: Map<number, Job>;
  /** Finished jobs, whose results wait unread in `results`. */
  readonly finished: Job[];
  readonly results: MessagePort;
  isReady: boolean;
}

const waiting: Job[] = [];
const members = new Set<Member>();
const inline = new Queue();
let limit: number | undefined;
let [inlineJobs, inlineValues] = [0, 0];
let nextId = 0;
let waitingSince: number | undefined;
let idleTimer: NodeJS.Timeout | undefined;

/** How many workers there may be. `ICECORE_WORKERS=0` keeps all work on the calling thread. */
function workerLimit(): number {
  // Deno passes typed arrays between threads at about 10 MB a second, which is slower than decoding them.
  if ('deno' in process.versions) return 0;
  const configured = process.env.ICECORE_WORKERS ?? '';
  limit ??= /^\d+$/.test(configured) ? Number(configured) : Math.min(availableParallelism(), 8);
  return limit;
}

function isTiny({ work, largestPart }: Workload): boolean {
  return work < TINY.work && largestPart < TINY.largestPart;
}

/** With nothing to do beside it, a look-up would only wait for a worker to wake. */
function isLoneSearch({ intake, work }: ThreadTask): boolean {
  return intake === 'at once' && work < TINY.work && inlineJobs + waiting.length + busyCount() === 0;
}

/** Whether such a task would be given to a worker now. It runs here after all if none can start. */
export function goesToWorker(workload: Workload): boolean {
  const isWarm = members.size > 0 || inlineValues > MUCH_WORK;
  return (workload.largestPart >= LARGE_PART || (isWarm && !isTiny(workload))) && workerLimit() > 0;
}

export function runOnAnyThread<Result>(task: ThreadTask<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const job: Job = { ...task, resolve, reject };
    if (isLoneSearch(task)) runInline(job);
    else if (goesToWorker(task)) {
      if (task.intake === 'last') reuseFreedMemory();
      // A much larger task goes ahead of the last few, or it would end alone while the other workers are idle.
      let place = waiting.length;
      while (place > Math.max(0, waiting.length - 16) && waiting[place - 1].work * 1.5 < task.work) place--;
      waiting.splice(place, 0, job);
      queueMicrotask(dispatch);
    } else {
      if (!isTiny(task)) inlineValues += task.work;
      runInline(job);
    }
  });
}

function runInline(job: Job): void {
  const run = async () => {
    await pace();
    return (await job.run(job.prepare(false).input as never)).result as never;
  };
  inlineJobs++;
  inline
    .run(run)
    .finally(() => inlineJobs--)
    .then(job.resolve, job.reject);
}

function dispatch(): void {
  while (members.size < Math.min(workerLimit(), waiting.length + busyCount())) start();
  if (members.size === 0) for (const job of waiting.splice(0)) runInline(job);
  for (let depth = 0; depth < TASKS_PER_WORKER; depth++) {
    // Near the end, a task queued behind another would leave a worker idle.
    if (depth > 0 && waiting.length <= members.size) break;
    for (const member of members) if (member.isReady && member.jobs.size === depth && waiting.length > 0) send(member);
  }
  if (waitingSince !== undefined && (isTimeForResults() || clockMs() - waitingSince > LONGEST_WAIT_MS)) {
    waitingSince = undefined;
    for (const member of members) takeResults(member);
  }
  for (const { worker, jobs } of members) worker[jobs.size > 0 || waiting.length > 0 ? 'ref' : 'unref']();
  if (members.size > 0) idleTimer = idleTimer?.refresh() ?? setTimeout(retire, IDLE_MS).unref();
}

function isTimeForResults(): boolean {
  const isPatient = [...members].every(({ finished }) => finished.every((job) => job.intake === 'last'));
  return busyCount() < (isPatient ? 1 : members.size);
}

function takeResults({ finished, results }: Member): void {
  for (const job of finished.splice(0)) {
    const received = threads().receiveMessageOnPort(results);
    if (received) job.resolve(received.message as never);
    else job.reject(new errors.IcebergError('A worker thread stopped.'));
  }
}

function threads(): typeof import('node:worker_threads') {
  return process.getBuiltinModule('node:worker_threads');
}

function busyCount(): number {
  return [...members].filter((member) => member.jobs.size > 0).length;
}

function send({ worker, jobs }: Member): void {
  const job = waiting.shift() as Job;
  try {
    const { input, moved } = job.prepare(true);
    worker.postMessage(
      { id: nextId, name: job.name, input, isDeferred: (job.intake ?? 'at once') !== 'at once' },
      transferable(moved),
    );
    jobs.set(nextId++, job);
  } catch (error) {
    job.reject(error);
    queueMicrotask(dispatch);
  }
}

function start(): void {
  let worker: Worker;
  const { port1: results, port2 } = new (threads().MessageChannel)();
  try {
    // The build puts it beside this code. In a user's bundle the path leads among the application's files, so it is not plain worker.js.
    // The parent's flags, such as --input-type, may not suit a worker. A small young heap frees buffers sooner.
    worker = new (threads().Worker)(new URL('./parquet-worker.js', import.meta.url), {
      workerData: port2,
      transferList: [port2],
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 4 },
    });
  } catch {
    limit = members.size;
    return;
  }
  const member: Member = { worker, jobs: new Map(), finished: [], results, isReady: false };
  members.add(member);
  worker.on('message', (reply: Reply) => {
    if (reply === 'ready') member.isReady = true;
    else {
      const job = member.jobs.get(reply.id) as Job;
      member.jobs.delete(reply.id);
      if (reply.error) job.reject(revive(reply.error));
      else if ('result' in reply) job.resolve(reply.result as never);
      else {
        member.finished.push(job);
        waitingSince ??= clockMs();
      }
    }
    dispatch();
  });
  const lost = (cause: unknown) => {
    if (!members.delete(member)) return;
    takeResults(member);
    if (!member.isReady) limit = members.size;
    for (const job of member.jobs.values()) job.reject(new errors.IcebergError('A worker thread stopped.', { cause }));
    dispatch();
  };
  worker.on('error', lost).on('exit', lost);
}

function retire(): void {
  if (waiting.length > 0 || busyCount() > 0) return;
  for (const { worker } of members) void worker.terminate();
  members.clear();
  inlineValues = 0;
}

function revive({ name, message }: { name: string; message: string }): Error {
  const known = (errors as Record<string, unknown>)[name];
  return name.endsWith('Error') && known ? new (known as ErrorConstructor)(message) : new errors.IcebergError(message);
}
