import { icebergRead } from 'icebird';

export function scan(metadataUrl) {
  const [tableUrl, metadataFileName] = metadataUrl.split('/metadata/');
  return icebergRead({ tableUrl, metadataFileName });
}
