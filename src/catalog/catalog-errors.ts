import {
  NamespaceAlreadyExistsError,
  NamespaceNotEmptyError,
  NoSuchNamespaceError,
  NoSuchTableError,
  NoSuchViewError,
  TableAlreadyExistsError,
  ViewAlreadyExistsError,
} from '../support/errors.js';
import { namingOptions } from '../support/option-words.js';
import { suggest } from '../support/options.js';
import { dotted, type Namespace, type TableName } from './identifiers.js';

export function noSuchTable(table: TableName, siblings: readonly string[] = []): Error {
  const names = siblings.map((name) => dotted({ ...table, name }));
  const hint =
    names.length > 0
      ? suggest(dotted(table), names, 'Its namespace has')
      : "Check the catalog's name and uri, or create it.";
  return new NoSuchTableError(`There is no table ${dotted(table)}. ${hint}`);
}

export function noSuchView(view: TableName): Error {
  return new NoSuchViewError(`There is no view ${dotted(view)}. Check its name, or create it.`);
}

export function viewExists(view: TableName, isTable = false): Error {
  const advice = isTable ? 'is the name of a table. Choose another' : 'already exists. Replace it or drop it';
  return new ViewAlreadyExistsError(`${isTable ? '' : 'The view '}${dotted(view)} ${advice}.`);
}

export function tableExists(table: TableName, isView = false): Error {
  if (isView) return new TableAlreadyExistsError(`${dotted(table)} is the name of a view. Choose another.`);
  return namingOptions(
    TableAlreadyExistsError,
    (option) =>
      `The table ${dotted(table)} already exists. Load it, drop it, or create it with ${option('ifNotExists', true)}.`,
  );
}

export function noSuchNamespace(namespace: Namespace): Error {
  return new NoSuchNamespaceError(`There is no namespace ${namespace.join('.')}. Create it first.`);
}

export function namespaceExists(namespace: Namespace): Error {
  return namingOptions(
    NamespaceAlreadyExistsError,
    (option) =>
      `The namespace ${namespace.join('.')} already exists. Create it with ${option('ifNotExists', true)} to accept that.`,
  );
}

export function namespaceNotEmpty(namespace: Namespace): Error {
  return new NamespaceNotEmptyError(`The namespace ${namespace.join('.')} is not empty. Drop what is in it first.`);
}
