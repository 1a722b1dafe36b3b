import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LISTING, publicApi } from '../../scripts/public-api.js';

test('the exports, commands and flags are those of docs/api.txt; `npm run api` renews it', async () => {
  expect(await publicApi()).toBe(readFileSync(LISTING, 'utf8'));
});
