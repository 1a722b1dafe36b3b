// A tool's settings in PyIceberg's form: `.TOOL.yaml`, and then `TOOL_*` variables.
import { messageOf, ValidationError } from '../../support/errors.js';
import type { Setting } from '../shared/setting.js';

const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const { homedir } = process.getBuiltinModule('node:os');
const { join } = process.getBuiltinModule('node:path');

/** Later ones win. */
export async function settingsOf(tool: string): Promise<Setting[]> {
  return [...(await fileSettings(tool)), ...variableSettings(tool)];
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
