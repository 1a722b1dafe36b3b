import { openTable } from 'icecore';

export async function scan(metadataUrl) {
  const table = await openTable(metadataUrl);
  return table.scan().toArray();
}
