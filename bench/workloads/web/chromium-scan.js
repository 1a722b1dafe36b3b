import { bundlePage, inChromium } from '../../support/runtimes.js';
import { webScan } from '../../support/web-scan.js';

export default webScan('Chromium', async (reader, context) => {
  // Beside the side's folder, which is emptied before each repeat.
  const folder = `${context.folder}.page`;
  await bundlePage('scan-page.js', reader, folder);
  return inChromium(folder, context);
});
