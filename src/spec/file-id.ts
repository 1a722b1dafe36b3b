// The UUID in the name of each file that icecore writes. It is a version 7 UUID, so it tells when the write began, and
// its last four bytes are a hash of the others and of the table's UUID, so it tells whose file it is.

import { randomUUID } from '#platform';
import { encodeUtf8 } from '../support/bytes.js';
import { murmur3 } from './murmur3.js';

const FILE_ID = /([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}(?=[^/]*$)/;
const DATA_FILE_NAME = /[/-]00000-\d+-[0-9a-f-]{14}7[0-9a-f-]{21}(-deletes)?\.(parquet|puffin)$/;
const ANY_UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/i;
/** As Java, PyIceberg and icecore name a data file: two counters, then the UUID of the write. */
const WRITERS_NAME = new RegExp(`(^|/|/[01]{8}-)\\d{5}-\\d+-${ANY_UUID.source}(-\\d+)*\\.parquet$`);
const MARK_DIGITS = 8;

function marked(stem: string, tableUuid: string): string {
  const hash = murmur3(encodeUtf8(stem + tableUuid.toLowerCase())) >>> 0;
  return stem + hash.toString(16).padStart(MARK_DIGITS, '0');
}

export function newFileId(tableUuid: string): string {
  const time = Date.now().toString(16).padStart(12, '0');
  return marked(`${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15, -MARK_DIGITS)}`, tableUuid);
}

/** When the write for this table began whose id is in the file's name, as it is in a copy's too; else `undefined`. */
export function writeStartOf(location: string, tableUuid: string): number | undefined {
  const [id, high, low] = FILE_ID.exec(location) ?? [];
  return id && id === marked(id.slice(0, -MARK_DIGITS), tableUuid) ? Number.parseInt(high + low, 16) : undefined;
}

/** The table property in which orphan removal announces its cut-off, in epoch milliseconds, before it deletes. */
export const ORPHANS_REMOVED_BEFORE = 'icecore.orphans-removed-before-ms';

/** Whether icecore wrote this data or delete file for some other table. */
export function isForAnotherTable(location: string, tableUuid: string): boolean {
  // A v1 table may have had no UUID when the file was written.
  const isOwn = [tableUuid, ''].some((uuid) => writeStartOf(location, uuid) !== undefined);
  return DATA_FILE_NAME.test(location) && !isOwn;
}

/** Whether the name is one that Iceberg's writers give to a table's data file. */
export function hasTableFileName(location: string): boolean {
  return WRITERS_NAME.test(location);
}

/** Table writers put a UUID in a data file's name. So does Spark outside any table, but after `part-`. */
export function hasPlainFileName(location: string): boolean {
  const name = location.slice(location.lastIndexOf('/') + 1);
  return !ANY_UUID.test(name) || name.startsWith('part-');
}

/** A version 7 UUID too, so that a table tells its age when its first metadata files and snapshots are long gone. */
export function newTableUuid(): string {
  return newFileId(randomUUID());
}

export function creationTimeOf(tableUuid: string): number | undefined {
  const [id, high, low] = FILE_ID.exec(tableUuid.toLowerCase()) ?? [];
  return id ? Number.parseInt(high + low, 16) : undefined;
}
