// Appends four ids a round, and deletes the first of the round before.
import { loadCatalog } from 'icecore';

const [warehouse, first, rounds] = process.argv.slice(2);
const table = await (await loadCatalog('test', { warehouse })).loadTable('db.t');
for (let round = 0; round < Number(rounds); round++) {
  const id = Number(first) + round * 4;
  await table.append([0, 1, 2, 3].map((i) => ({ id: id + i, part: `p${i % 2}` })));
  if (round > 0) await table.delete({ id: id - 4 });
}
