import type { Command } from 'commander';
import type { TableState } from '../../../engine/metadata/model.js';
import type { Snapshot } from '../../../spec/snapshot.js';
import type { Context } from '../context.js';
import { examples, type ReadFlags, readsTable } from '../options.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description('list the manifests and files of the current snapshot')
    .option('--history', 'of every snapshot')
    .addHelpText('after', examples('files shop.orders', 'files shop.orders --history --output csv'))
    .action(async (name: string, flags: ReadFlags & { history?: boolean }) => {
      const table = await context.readTable(name, flags);
      const { state } = (await import('../../../api/internals.js')).handleOf(table);
      const snapshots = table
        .snapshots()
        .filter((each) => flags.history || each.snapshotId === table.currentSnapshot()?.snapshotId);
      const isText = context.options.output === 'text';
      const records: object[] = [];
      if (isText) await context.print(`Snapshots: ${table.name}`);
      for (const snapshot of snapshots) {
        const { snapshotId, schemaId, manifestList } = snapshot;
        if (isText)
          await context.print(`  Snapshot ${snapshotId}, schema ${schemaId ?? 'unknown'}: ${manifestList ?? ''}`);
        for await (const { manifest, files } of manifestsOf(state, snapshot)) {
          const lines = files.map(
            ({ content, filePath }) => `      ${content === 'data' ? 'Datafile' : 'Delete file'}: ${filePath}`,
          );
          if (isText) await context.print([`    Manifest: ${manifest}`, ...lines].join('\n'));
          else
            for (const file of files)
              records.push({ snapshot_id: snapshotId, manifest, content: file.content, file_path: file.filePath });
        }
      }
      if (!isText) await context.printRecords(records, ['snapshot_id', 'manifest', 'content', 'file_path']);
    });
}

async function* manifestsOf(table: TableState, snapshot: Snapshot) {
  const { readManifestList } = await import('../../../engine/metadata/read-manifest-list.js');
  const { readManifest } = await import('../../../engine/metadata/read-manifest.js');
  for (const manifest of await readManifestList(table, snapshot)) {
    const entries = await readManifest(table, manifest);
    yield {
      manifest: manifest.manifestPath,
      files: entries.filter(({ status }) => status !== 'deleted').map(({ file }) => file),
    };
  }
}
