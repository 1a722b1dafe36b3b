import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from '../../../test/interop/support/install.js';
import { FROM_SOURCE } from '../../../test/support/source.js';
import { scanWithDeletes } from '../../support/deletes.js';

const PROGRAM = fileURLToPath(new URL('../../support/delete-by-equality.js', import.meta.url));

export default scanWithDeletes('equality deletes', 2, async (_table, ids, folder) => {
  const idsFile = join(folder, 'ids.json');
  writeFileSync(idsFile, JSON.stringify(ids));
  await run(process.execPath, [...FROM_SOURCE, PROGRAM, folder, idsFile]);
});
