import { followLinks } from '#platform/links';
import { isLocal, localPath } from '../../storage/locations.js';
import { TOKEN_FILE_SUFFIX } from './tokens.js';
import { Warehouse } from './warehouse.js';

/** Tokens are kept beside catalogs, and so often in a warehouse. No client may have one read, replaced or purged. */
export class GuardedWarehouse extends Warehouse {
  override async contains(location: string): Promise<boolean> {
    if (!(await super.contains(location))) return false;
    if (!isLocal(location)) return true;
    const path = localPath(location);
    const target = (await followLinks(path)) ?? path;
    return !`${target}/`.toLowerCase().includes(`${TOKEN_FILE_SUFFIX}/`);
  }
}
