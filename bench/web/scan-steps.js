// `reader` is icecore-scan.js or icebird-scan.js, as the bundler is told.
import { scan } from 'reader';
import { digestsOf } from './digests.js';

let rows;

/** Apart, so that only the scan is timed. */
export const steps = {
  async scan(metadataUrl) {
    rows = await scan(metadataUrl);
    return rows.length;
  },
  digests() {
    const scanned = rows;
    rows = undefined;
    return digestsOf(scanned);
  },
};
