// Other clients and earlier releases let a table have two names in one catalog, and leave no claim.

import { ValidationError } from '../../support/errors.js';
import type { TableState } from './model.js';

export interface NamedPointer {
  readonly name: string;
  /** The location of its current metadata file. */
  readonly pointer: string;
}

export interface CatalogedState extends TableState {
  /** Searches the whole catalog, so it is not for ordinary commits. Only catalogs of pointers offer it. */
  readonly otherNames?: () => Promise<NamedPointer[]>;
}

/** Why nothing of the table may be deleted, if it has another name. */
export async function otherNameReason(table: CatalogedState): Promise<string | undefined> {
  const [other] = (await table.otherNames?.()) ?? [];
  return (
    other && `${other.name} is another name of the same table, and needs its files. Drop one of the two without purge`
  );
}

export async function checkOnlyName(table: CatalogedState): Promise<void> {
  const reason = await otherNameReason(table);
  if (reason) throw new ValidationError(`${table.name} was left as it is: ${reason}.`);
}
