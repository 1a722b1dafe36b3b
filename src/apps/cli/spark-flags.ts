// The options of the commands that can hand their work to Spark.
import { type Command, Option } from 'commander';
import type { SparkOptions, SparkProgress } from '../spark/submit.js';
import type { Context } from './context.js';
import { given, parseList, parsePairs, UsageError } from './options.js';
import { counted } from './output/readable.js';

export interface SparkFlags {
  readonly engine?: string;
  readonly master?: string;
  readonly jars?: string[];
  readonly sparkConf?: Record<string, string>;
}

/** `ownEngine` names the default, which works in this process. */
export function runsOnSpark(command: Command, ownEngine: string): Command {
  return command
    .addOption(new Option('--engine <name>', 'what does the work').choices([ownEngine, 'spark']).default(ownEngine))
    .option('--master <url>', "Spark's master, such as spark://host:7077 (default: Spark's own)")
    .option('--jars <files>', "jars to give Spark, such as Iceberg's runtime", parseList)
    .option('--spark-conf <key=value>', 'a setting of Spark (repeatable)', parsePairs);
}

/** `undefined` unless the engine is Spark. */
export function sparkOptions(
  context: Context,
  { engine, master, jars, sparkConf: conf }: SparkFlags,
): SparkOptions | undefined {
  if (engine !== 'spark') {
    if (master ?? jars ?? conf) throw new UsageError('--master, --jars and --spark-conf need --engine spark.');
    return undefined;
  }
  const draw = context.progress('Spark');
  const onProgress = ({ completedTasks, totalTasks, executors }: SparkProgress) => {
    if (context.isVerbose)
      context.notice(`Spark: ${completedTasks} of ${counted(totalTasks, 'task')}, ${counted(executors, 'executor')}`);
    else draw({ fraction: completedTasks / totalTasks });
  };
  return given({ master, jars, conf, signal: context.signal, onProgress });
}
