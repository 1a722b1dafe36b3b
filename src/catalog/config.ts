// Catalogs by name, from files and variables: icecore's own first, then PyIceberg's, both in PyIceberg's form.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { messageOf, ValidationError } from '../support/errors.js';

export interface Configuration {
  readonly defaultCatalog: string | undefined;
  /** By name in lower case. */
  readonly catalogs: ReadonlyMap<string, Readonly<Record<string, string>>>;
}

/** A path of keys, and its value. */
type Setting = readonly [path: readonly string[], value: string];

/** Later ones win. */
const TOOLS = ['pyiceberg', 'icecore'];

export async function readConfiguration(): Promise<Configuration> {
  let defaultCatalog: string | undefined;
  const catalogs = new Map<string, Record<string, string>>();
  for (const tool of TOOLS) {
    for (const [[section, name, ...key], value] of [...(await fileSettings(tool)), ...variableSettings(tool)]) {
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

function variableSettings(tool: string): Setting[] {
  return Object.entries(process.env).flatMap(([variable, value = '']): Setting[] => {
    const name = variable.toLowerCase();
    if (!name.startsWith(`${tool}_`)) return [];
    const path = name.slice(tool.length + 1).split('__');
    return [[path.map((part) => part.replaceAll('_', '-')), value]];
  });
}

/** Of the first file found that is not empty. Files are not merged. */
async function fileSettings(tool: string): Promise<Setting[]> {
  for (const folder of [process.env[`${tool.toUpperCase()}_HOME`], homeFolder(), '.']) {
    const path = folder && join(folder, `.${tool}.yaml`);
    const settings = path && existsSync(path) ? await readSettings(path) : [];
    if (settings.length > 0) return settings;
  }
  return [];
}

function homeFolder(): string | undefined {
  try {
    return homedir();
  } catch {
    // A container's user may have none.
    return undefined;
  }
}

async function readSettings(path: string): Promise<Setting[]> {
  const { parseDocument } = await import('yaml');
  const refusal = (reason: string) => new ValidationError(`Cannot read the configuration ${path}: ${reason}`);
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    throw refusal(messageOf(error));
  }
  // The failsafe schema keeps every value as text. The parser's messages quote the file, which holds secrets.
  const document = parseDocument(text, { schema: 'failsafe', merge: true, logLevel: 'error' });
  const [error] = document.errors;
  if (error) throw refusal(`line ${error.linePos?.[0].line ?? 1} is not valid YAML (${error.code}).`);
  try {
    const root: unknown = document.toJS({ mapAsMap: true });
    if (!root || root instanceof Map) return flattened(root, []);
  } catch {
    throw refusal('an alias (*name) has no anchor, or refers to itself. Put quotes around a value that starts with *.');
  }
  throw refusal('it must hold keys and values, such as "catalog:" with a catalog\'s name below it.');
}

function flattened(node: unknown, path: readonly string[]): Setting[] {
  if (node instanceof Map) {
    return [...node].flatMap(([key, value]) => flattened(value, [...path, String(key).toLowerCase()]));
  }
  return node ? [[path, Array.isArray(node) ? node.join(',') : String(node)]] : [];
}
