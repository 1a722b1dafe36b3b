import { type Bindings, openBackend } from '../catalog/open-backend.js';
import type { Properties } from '../storage/file-io.js';
import { Catalog } from './catalog.js';

/** Apart from `loadCatalog`, so that a page which only opens tables loads no catalog. */
export async function openCatalog(name: string, properties: Properties, bindings: Bindings): Promise<Catalog> {
  return new Catalog(name, await openBackend(name, properties, bindings), properties);
}
