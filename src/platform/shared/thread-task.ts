/** Plain data. `moved` names the buffers that the result hands over, and `spent` those of the input that it does not hold. */
export interface TaskOutcome<Result> {
  readonly result: Result;
  readonly moved: readonly ArrayBufferView[];
  readonly spent: readonly ArrayBufferView[];
}

export type TaskRunner<Result = unknown> = (input: never) => Promise<TaskOutcome<Result>>;

/** How much work a task is, and the largest of its columns, in values. */
export interface Workload {
  readonly work: number;
  readonly largestPart: number;
}

/**
 * When a worker's result comes to the calling thread. Large ones that stay set off the garbage collector as they arrive,
 * which slows the workers, so they come together: once a core is free, or last of all.
 */
export type Intake = 'at once' | 'together' | 'last';

/** Work that may run on another thread. */
export interface ThreadTask<Result = unknown> extends Workload {
  /** What a worker knows `run` as. */
  readonly name: string;
  readonly run: TaskRunner<Result>;
  readonly intake?: Intake;
  /** Called just before the task runs. For a worker it makes an input that owns its buffers, which are given away. */
  readonly prepare: (forWorker: boolean) => { input: unknown; moved: readonly ArrayBufferView[] };
}
