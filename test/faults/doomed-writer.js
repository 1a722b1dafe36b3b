// Commits until it is killed, and prints each step once it is acknowledged. After step n it owns the rows of steps 0 to n.
import { writeSync } from 'node:fs';
import { loadCatalog } from 'icecore';

const [warehouse, name, id] = process.argv.slice(2);
const writer = Number(id);
const table = await (await loadCatalog('test', { warehouse })).loadTable(name);
const rowsOf = (step) => ['a', 'b'].map((half) => ({ writer, step, half }));

for (let step = 0; step < 1000; step++) {
  if (step === 0 || writer % 3 === 0) await table.append(rowsOf(step));
  else if (writer % 3 === 1) {
    const all = Array.from({ length: step + 1 }, (_, each) => rowsOf(each)).flat();
    await table.overwrite(all, { rowFilter: { writer } });
  } else await table.transaction((tx) => Promise.all(rowsOf(step).map((row) => tx.append([row]))));
  writeSync(1, '.');
}
