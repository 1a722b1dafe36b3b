// Namespaces as a SQL catalog stores them: their levels joined with dots.
import { ValidationError } from '../../support/errors.js';
import { noSuchNamespace } from '../catalog-errors.js';
import type { Namespace } from '../identifiers.js';

export function joined(namespace: Namespace): string {
  const odd = namespace.find((level) => level.includes('.'));
  if (odd)
    throw new ValidationError(`A SQL catalog joins the levels of a namespace with dots, so "${odd}" cannot be one.`);
  return namespace.join('.');
}

/** Those one level below `parent`, which exists if it or any below it is among `all`. */
export function childNamespaces(all: readonly string[], parent: Namespace): Namespace[] {
  const below = all.map((name) => name.split('.')).filter((parts) => parent.every((part, i) => parts[i] === part));
  if (below.length === 0 && parent.length > 0) throw noSuchNamespace(parent);
  const children = below
    .filter((parts) => parts.length > parent.length)
    .map((parts) => parts.slice(0, parent.length + 1).join('.'));
  return [...new Set(children)].sort().map((name) => name.split('.'));
}
