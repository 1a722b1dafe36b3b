// Errors about names, in the words of the spec's examples: engines show them to people, and some match on them.
import { dotted, type Namespace, type TableName } from '../../../catalog/identifiers.js';
import { errorToModel } from '../../../catalog/rest/wire-errors.js';
import { IcebergError, messageOf } from '../../../support/errors.js';
import { HttpError } from '../http-errors.js';
import type { ServedCatalog } from '../served-catalog.js';

export type Kind = 'Table' | 'View';

function codeOf(error: unknown): string | undefined {
  return error instanceof IcebergError ? error.code : undefined;
}

function reworded(error: unknown, message: string | undefined): unknown {
  const model = errorToModel(error);
  return model && message ? new HttpError(model.code, model.type, message) : error;
}

export async function aboutNamespace<T>(namespace: Namespace, work: Promise<T>): Promise<T> {
  return work.catch((error) => {
    const messages = new Map([
      ['NO_SUCH_NAMESPACE', `Namespace does not exist: ${namespace.join('.')}`],
      ['NAMESPACE_ALREADY_EXISTS', `Namespace already exists: ${namespace.join('.')}`],
    ]);
    throw reworded(error, messages.get(codeOf(error) ?? ''));
  });
}

export function missing(kind: Kind, name: TableName): HttpError {
  return new HttpError(404, `NoSuch${kind}Exception`, `${kind} does not exist: ${dotted(name)}`);
}

/** For work on the table or view `name`, which a rename moves `to` another. */
export async function about<T>(
  { backend }: ServedCatalog,
  { kind, name, to }: { readonly kind: Kind; readonly name: TableName; readonly to?: TableName },
  work: Promise<T>,
): Promise<T> {
  try {
    return await aboutNamespace((to ?? name).namespace, work);
  } catch (error) {
    const code = codeOf(error);
    if (code === 'VALIDATION' && messageOf(error).startsWith('Invalid view version')) {
      throw new HttpError(400, 'IllegalArgumentException', messageOf(error));
    }
    if (code === 'NO_SUCH_TABLE' || code === 'NO_SUCH_VIEW') throw missing(kind, name);
    if (code !== 'TABLE_ALREADY_EXISTS' && code !== 'VIEW_ALREADY_EXISTS') throw error;
    const holder = (await backend.views.viewExists(to ?? name)) ? 'View' : 'Table';
    throw reworded(
      error,
      to
        ? `Cannot rename ${dotted(name)} to ${dotted(to)}. ${holder} already exists`
        : `${holder}${holder === kind ? '' : ' with same name'} already exists: ${dotted(name)}`,
    );
  }
}
