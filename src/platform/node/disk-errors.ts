import { IcebergError, messageOf, NoSuchFileError, StorageError, StorageOutageError } from '../../support/errors.js';

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

export function isMissing(error: unknown): boolean {
  return codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
}

/** A system call's failure as a `FileIO` reports it. */
export function diskError(verb: string, location: string, error: unknown): IcebergError {
  if (error instanceof IcebergError) return error;
  if (verb === 'read' && isMissing(error))
    return new NoSuchFileError(`There is no file ${location}.`, { cause: error });
  const mayPass = /^(ENOSPC|EDQUOT|EIO|ESTALE|EMFILE|ENFILE)$/.test(codeOf(error) ?? '');
  return new (mayPass ? StorageOutageError : StorageError)(`Cannot ${verb} ${location}: ${messageOf(error)}`, {
    cause: error,
  });
}
