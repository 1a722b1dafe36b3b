// Catalogs by name, from files and variables: icecore's own first, then PyIceberg's, both in PyIceberg's form.
import { settingsOf } from '#platform/settings';

export interface Configuration {
  readonly defaultCatalog: string | undefined;
  /** By name in lower case. */
  readonly catalogs: ReadonlyMap<string, Readonly<Record<string, string>>>;
}

/** Later ones win. */
const TOOLS = ['pyiceberg', 'icecore'];

export async function readConfiguration(): Promise<Configuration> {
  let defaultCatalog: string | undefined;
  const catalogs = new Map<string, Record<string, string>>();
  for (const tool of TOOLS) {
    for (const [[section, name, ...key], value] of await settingsOf(tool)) {
      if (section === 'default-catalog' && name === undefined) defaultCatalog = value || undefined;
      if (section === 'catalog' && key.length > 0)
        catalogs.set(name, { ...catalogs.get(name), [key.join('.')]: value });
    }
  }
  return { defaultCatalog, catalogs };
}

/** The catalog's name, and its configured properties under the given ones. */
export async function configuredCatalog(
  given: string | undefined,
  properties: Readonly<Record<string, string>>,
): Promise<{ name: string; properties: Record<string, string> }> {
  const { defaultCatalog, catalogs } = await readConfiguration();
  const name = given ?? defaultCatalog ?? 'default';
  return { name, properties: { ...catalogs.get(name.toLowerCase()), ...properties } };
}
