// A writer's next snapshot mostly follows its last, whose manifest list it need not read again.

import type { Snapshot } from '../../../spec/snapshot.js';
import type { FileIO } from '../../../storage/file-io.js';
import { Lru } from '../../../support/lru.js';
import { oncePer } from '../../../support/once-per.js';
import type { ManifestFile } from '../../metadata/model.js';
import { readManifestList } from '../../metadata/read-manifest-list.js';
import type { Draft } from './draft.js';

/** For each store. A catalog may write to any number of tables, and a stream to a few at a time. */
const MOST_LISTS = 8;
/** By their locations, which are never used twice. */
const listsOf = oncePer((_: FileIO) => new Lru<readonly ManifestFile[]>(MOST_LISTS));

export function keepList({ base }: Draft, location: string, manifests: readonly ManifestFile[]): void {
  listsOf(base.io).set(location, manifests);
}

/** The manifests of the snapshot that a new one is to follow. */
export async function takeList(draft: Draft, parent: Snapshot | undefined): Promise<readonly ManifestFile[]> {
  const [lists, location = ''] = [listsOf(draft.base.io), parent?.manifestList];
  const kept = draft.base.planner ? undefined : lists.get(location);
  lists.delete(location);
  return kept ?? readManifestList(draft, parent);
}
