// Reads a table, then follows the five links from its name to its rows.
import { basename } from 'node:path';
import { orders } from './kiosko.js';

let revenue = 0;
for await (const order of orders.scan()) revenue += order.quantity * order.unit_price;
console.log(`${await orders.scan().count()} orders, revenue ${revenue.toFixed(2)}`);

const { catalog, metadata, manifestList, manifests, counts } = await orders.anatomy();
console.log('catalog row  ', catalog.identifier);
console.log('metadata file', basename(metadata.location));
console.log('manifest list', basename(manifestList.location));
console.log('manifest     ', basename(manifests[0].location));
console.log('data file    ', basename(manifests[0].files[0].location));
console.log(
  `snapshots ${counts.snapshots}, manifest lists ${counts.manifestLists}, manifests ${counts.manifests}, data files ${counts.dataFiles}`,
);

const { ok } = await orders.verify({ deep: true });
console.log(`verified: ${ok}`);
