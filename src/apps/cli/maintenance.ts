// What the maintenance commands share: their flags, and their reports in words.
import type { Command } from 'commander';
import type { DeletionReport } from '../../features/maintenance/delete-files.js';
import type { ExpireReport } from '../../features/maintenance/expire.js';
import type { MaintenanceOptions } from '../../features/maintenance/options.js';
import type { RewriteReport } from '../../features/maintenance/rewrite-report.js';
import type { Context } from './context.js';
import { counted, formatBytes, formatTime } from './output/readable.js';
import { printable } from './terminal.js';

export interface JobFlags {
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

const LISTED_FILES = 20;

export function runsJob(command: Command): Command {
  return command.option('--dry-run', 'say what would happen, and change nothing');
}

export function jobOptions(context: Context, { dryRun = false }: JobFlags): MaintenanceOptions {
  let shown: { step: string; show: ReturnType<Context['progress']> } | undefined;
  return {
    dryRun,
    signal: context.signal,
    onProgress({ step, done, total }) {
      if (shown?.step !== step) shown = { step, show: context.progress(step[0].toUpperCase() + step.slice(1)) };
      shown.show({ files: done, fraction: done / total });
    },
  };
}

/** Runs a job that cannot be undone: unless `--yes` was given, first as a dry run, to ask with its figures. */
export async function afterAsking<Report>(
  context: Context,
  flags: JobFlags,
  job: (options: MaintenanceOptions) => Promise<Report>,
  question: (planned: Report) => string | undefined,
): Promise<Report> {
  if (!flags.dryRun && !flags.yes) {
    const action = question(await job(jobOptions(context, { dryRun: true })));
    if (action) await context.confirm(action, flags);
  }
  return job(jobOptions(context, flags));
}

export function filesAndBytes(count: number, bytes: number, noun = 'file'): string {
  return `${counted(count, noun)} (${formatBytes(bytes)})`;
}

export function describeRewrite(report: RewriteReport, noun: string): string {
  const { dryRun, filesRewritten, filesWritten, deleteFilesDropped, filesSkipped } = report;
  const read = filesAndBytes(filesRewritten, report.bytesRewritten, noun);
  const lines = [
    filesRewritten === 0 && filesSkipped === 0 && `No ${noun} needs rewriting.`,
    filesRewritten > 0 && dryRun && `Would rewrite ${read} into about ${filesWritten}.`,
    filesRewritten > 0 && !dryRun && `Rewrote ${read} into ${filesWritten} (${formatBytes(report.bytesWritten)}).`,
    deleteFilesDropped > 0 && `${dryRun ? 'Would drop' : 'Dropped'} ${counted(deleteFilesDropped, 'delete file')}.`,
    filesSkipped > 0 && `Skipped ${counted(filesSkipped, noun)} that other writers kept changing.`,
  ];
  return lines.filter(Boolean).join('\n');
}

export function describeDeletion(report: DeletionReport, noun = 'file'): string {
  const { dryRun, files, kept } = report;
  const some = (lines: readonly string[]) => [
    ...lines.slice(0, LISTED_FILES).map(printable),
    ...(lines.length > LISTED_FILES ? [`  and ${lines.length - LISTED_FILES} more; --output json lists all`] : []),
  ];
  return [
    `${dryRun ? 'Would delete' : 'Deleted'} ${filesAndBytes(report.filesDeleted, report.bytesDeleted, noun)}.`,
    ...some(dryRun ? files.map((file) => `  ${file.location}`) : []),
    ...some(kept.map((file) => `Kept ${file.location}: ${file.reason}.`)),
  ].join('\n');
}

export function describeExpiry(report: ExpireReport): string {
  const { dryRun, removedRefs, timeTravelLost: lost } = report;
  const lines = [
    `${dryRun ? 'Would expire' : 'Expired'} ${counted(report.commitsExpired, 'commit')} (${counted(report.expiredSnapshots.length, 'snapshot')}).`,
    removedRefs.length > 0 && `${dryRun ? 'Would remove' : 'Removed'} the refs: ${printable(removedRefs.join(', '))}.`,
    lost &&
      `Time travel from ${formatTime(lost.fromMs)} to ${formatTime(lost.untilMs)} ${dryRun ? 'would be' : 'is'} lost.`,
    describeDeletion(report),
  ];
  return lines.filter(Boolean).join('\n');
}
