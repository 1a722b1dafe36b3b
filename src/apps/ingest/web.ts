// `icecore/ingest` in Workers and browsers.
import { lacking } from '../../platform/web/lacking.js';

export function importFiles(): Promise<never> {
  return Promise.reject(
    lacking('Importing files needs a local disk', 'Append the rows, or import on Node, Bun or Deno.'),
  );
}
