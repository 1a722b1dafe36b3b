import { inWorkerd } from '../../support/runtimes.js';
import { webScan } from '../../support/web-scan.js';

export default webScan('workerd', (reader, context) => inWorkerd('scan-worker.js', reader, context));
