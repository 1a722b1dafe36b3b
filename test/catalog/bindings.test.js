import { loadCatalog } from 'icecore';
import { expect, test } from 'vitest';

class Binding {
  createMultipartUpload() {}
  batch() {}
}

test.each([
  [{ type: 'd1', database: undefined }, 'database: env.DB'],
  [{ database: new Binding() }, "needs the type 'd1'"],
  [{ type: 'in-memory', buckets: new Binding() }, 'must name each R2 binding'],
  [{ type: 'in-memory', buckets: { lake: undefined } }, 'buckets.lake is no R2 binding'],
])('a mistake with a binding is named: %j', async (properties, advice) => {
  await expect(loadCatalog('lake', properties)).rejects.toThrow(advice);
});
