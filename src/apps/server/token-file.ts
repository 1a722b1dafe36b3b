// The token that the command line keeps for a catalog, so that clients' settings outlive a restart.
import { createHash, randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { link, lstat, mkdir, open, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { backendOf, type Catalog, propertiesOf } from '../../api/catalog.js';
import { sqliteFileOf } from '../../catalog/open-backend.js';
import { PointerCatalog } from '../../catalog/pointer/pointer-catalog.js';
import { messageOf, StorageError } from '../../support/errors.js';
import { newToken, TOKEN_FILE_SUFFIX, TOKEN_FORM } from './tokens.js';

export interface KeptToken {
  readonly token: string;
  readonly file: string;
}

/** Windows has no owners' modes, and only the user's own folder is private there. */
const HAS_MODES = process.getuid !== undefined;

/** The catalog's token, which is made if there is none that only this user can have read or written. */
export async function keptToken(catalog: Catalog, notice: (message: string) => void): Promise<KeptToken> {
  const files = placesFor(catalog);
  for (const file of files) {
    const token = await readPrivate(file);
    if (token) return { token, file };
  }
  const reasons: string[] = [];
  for (const file of files) {
    try {
      return { token: await writePrivate(file, notice), file };
    } catch (error) {
      reasons.push(`${file}: ${messageOf(error)}`);
    }
  }
  const why = reasons.join('; ') || 'this user has no home folder';
  throw new StorageError(`Cannot keep the server's token (${why}). Give one in ICECORE_SERVER_TOKEN.`);
}

/** Beside the catalog's file if it has one, and else in the user's own folder. */
function placesFor(catalog: Catalog): string[] {
  const properties = propertiesOf(catalog);
  const backend = backendOf(catalog);
  const database = backend instanceof PointerCatalog ? sqliteFileOf(properties, backend.warehouse) : undefined;
  // Without the password, so that changing it keeps the token.
  const address = properties.uri?.replace(/\/\/[^/]*@|\?.*/gs, '');
  const identity = database ?? [properties.type, address, properties['glue.id'], properties.warehouse];
  const digest = createHash('sha256').update(JSON.stringify([catalog.name, identity]));
  const folder = process.env.XDG_STATE_HOME || stateFolder();
  return [
    HAS_MODES && database && `${database}.${encodeURIComponent(catalog.name)}`,
    folder && join(folder, 'icecore', digest.digest('hex').slice(0, 32)),
  ].flatMap((stem) => (stem ? [stem + TOKEN_FILE_SUFFIX] : []));
}

function stateFolder(): string | undefined {
  try {
    return join(homedir(), '.local', 'state');
  } catch {
    // A container's user may have no home.
    return undefined;
  }
}

function isOwn({ uid }: Stats): boolean {
  return !HAS_MODES || uid === process.getuid?.();
}

function isPrivate(stats: Stats): boolean {
  return stats.isFile() && isOwn(stats) && (!HAS_MODES || (stats.mode & 0o077) === 0);
}

async function readPrivate(file: string): Promise<string | undefined> {
  // In a shared folder, somebody else may have put a link or a pipe there.
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const handle = await open(file, flags).catch(() => undefined);
  try {
    const text = handle && isPrivate(await handle.stat()) ? (await handle.readFile('utf8')).trim() : '';
    return TOKEN_FORM.test(text) ? text : undefined;
  } finally {
    await handle?.close();
  }
}

async function writePrivate(file: string, notice: (message: string) => void): Promise<string> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  const existing = await lstat(file).catch(() => undefined);
  if (existing && !isOwn(existing)) throw new Error('it belongs to another user');
  if (existing && !(await readPrivate(file))) {
    await rm(file, { force: true });
    notice(`${file} was open to other users, or held no token. It is replaced, so give clients the new token.`);
  }
  const draft = `${file}.${randomUUID()}${TOKEN_FILE_SUFFIX}`;
  try {
    await writeFile(draft, `${newToken()}\n`, { flag: 'wx', mode: 0o600 });
    if (!isPrivate(await lstat(draft))) throw new Error('the disk keeps no file private');
    // A link appears whole and replaces nothing, so commands that start together agree on one token.
    await link(draft, file).catch((error) => (error.code === 'EEXIST' ? undefined : Promise.reject(error)));
  } finally {
    await rm(draft, { force: true });
  }
  const token = await readPrivate(file);
  if (!token) throw new Error('another program changed it');
  return token;
}
