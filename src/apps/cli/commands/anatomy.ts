import type { Command } from 'commander';
import type { SnapshotChoice } from '../../../engine/read/choose-snapshot.js';
import type { Anatomy, AnatomyFile, AnatomyManifest } from '../../../features/inspect/anatomy.js';
import type { Context } from '../context.js';
import { choosesSnapshot, examples, type ReadFlags, readsTable, snapshotChoice } from '../options.js';
import { counted, formatBytes, formatCount, formatTime } from '../output/readable.js';
import { printable } from '../terminal.js';

interface Flags extends ReadFlags, SnapshotChoice {
  readonly all?: boolean;
}

interface Branch {
  readonly label: string;
  readonly note?: string;
  readonly children?: readonly Branch[];
}

const SHOWN = 10;

export function define(command: Command, context: Context): void {
  choosesSnapshot(readsTable(command))
    .description("show the chain from a table's catalog row down to its data files")
    .option('--all', `list every manifest and file, not the first ${SHOWN} of each`)
    .addHelpText('after', examples('anatomy shop.orders', 'anatomy shop.orders --ref v1 --output json'))
    .action(async (name: string, flags: Flags) => {
      const table = await context.readTable(name, flags);
      const anatomy = await table.anatomy(snapshotChoice(flags));
      await context.printResult(anatomy, describeAnatomy(anatomy, table.location(), flags.all ? Infinity : SHOWN));
    });
}

/** Files below the table's `location` are shown relative to it. */
export function describeAnatomy(anatomy: Anatomy, location: string, limit: number = SHOWN): string {
  const { catalog, metadata, snapshot, manifestList, manifests, counts, changes } = anatomy;
  const short = (path: string) => (path.startsWith(`${location}/`) ? path.slice(location.length + 1) : path);
  const some = <T>(items: readonly T[], noun: string, branch: (item: T) => Branch): Branch[] => [
    ...items.slice(0, limit).map(branch),
    ...(items.length > limit
      ? [{ label: `... ${counted(items.length - limit, `more ${noun}`)} (--all lists them)` }]
      : []),
  ];
  const ofFile = (file: AnatomyFile): Branch => ({
    label: `${file.content.replace(/-deletes$/, ' delete')} file ${short(file.location)}`,
    note: [file.change, counted(file.recordCount, 'row'), formatBytes(file.sizeInBytes), file.partition]
      .filter(Boolean)
      .join(', '),
  });
  const ofManifest = (manifest: AnatomyManifest): Branch => ({
    label: `manifest ${short(manifest.location)}`,
    note: `${manifest.change}, ${formatBytes(manifest.sizeInBytes)}`,
    children: some(manifest.files, 'file', ofFile),
  });
  const list: Branch = snapshot
    ? {
        label: `manifest list ${manifestList ? short(manifestList.location) : 'inside the metadata file'}`,
        note: `snapshot ${snapshot.snapshotId}, ${snapshot.operation}, ${formatTime(snapshot.timestampMs)}`,
        children: some(manifests, 'manifest', ofManifest),
      }
    : { label: 'no snapshot yet' };
  const metadataFile = {
    label: `metadata file ${short(metadata.location)}`,
    note: `format version ${metadata.formatVersion}, ${counted(counts.snapshots, 'snapshot')}`,
    children: [list],
  };
  const totals = [
    counted(counts.snapshots, 'snapshot'),
    counted(counts.manifestLists, 'manifest list'),
    counted(counts.manifests, 'manifest'),
    `${counted(counts.dataFiles, 'data file')} with ${counted(counts.records, 'row')}`,
    ...(counts.deleteFiles > 0 ? [counted(counts.deleteFiles, 'delete file')] : []),
  ];
  const [added, shared, removed] = [changes.added, changes.shared, changes.removed].map(formatCount);
  return [
    ...linesOf({ label: `catalog row ${catalog.identifier}`, note: location, children: [metadataFile] }),
    '',
    `${totals.join(', ')}.`,
    ...(snapshot
      ? [`Files of this snapshot: ${added} added, ${shared} shared with earlier ones, ${removed} removed.`]
      : []),
  ].join('\n');
}

function* linesOf({ label, note, children = [] }: Branch, first = '', rest = ''): Generator<string> {
  yield first + printable(label);
  if (note) yield `${rest}${children.length > 0 ? '│' : ' '} ${printable(note)}`;
  for (const [index, child] of children.entries()) {
    const isLast = index === children.length - 1;
    yield* linesOf(child, rest + (isLast ? '└─ ' : '├─ '), rest + (isLast ? '   ' : '│  '));
  }
}
