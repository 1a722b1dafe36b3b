import { readFileSync } from 'node:fs';
import { generated } from './inputs.js';
import { referee } from './referee.js';
import { tpchData } from './tpch.js';

const RECIPE = readFileSync(new URL('../python/lineitem.py', import.meta.url), 'utf8');

/** The path of an Arrow file holding what `shape` of python/lineitem.py makes of the first 2M rows. */
export async function lineitemFile(size, shape = 'rows', ...more) {
  const args = [(await tpchData(size)).tables.lineitem.path, size(2_000_000), ...more];
  const code = 'import lineitem, side; side.save_arrow(folder, getattr(lineitem, shape)(*args))';
  return generated(`lineitem-${shape}`, [args, RECIPE], (folder) => referee.run(code, { folder, shape, args }));
}
