// The in-memory catalog's names, with the ways of a SQL catalog, which it stands in for in tests.
import type { Properties } from '../../storage/file-io.js';
import { namespaceExists, namespaceNotEmpty, noSuchNamespace } from '../catalog-errors.js';
import type { Namespace, TableName } from '../identifiers.js';
import { childNamespaces, joined } from './dotted-namespaces.js';
import { OWN_TABLE_DEFAULTS, type PointerStore, type Pointers } from './pointer-store.js';

type Located = { readonly metadataLocation: string };

interface Entry {
  readonly kind: 'table' | 'view';
  readonly namespace: string;
  readonly name: string;
  readonly location: string;
}

const keyOf = ({ namespace, name }: TableName) => JSON.stringify([joined(namespace), name]);

export class MemoryPointerStore implements PointerStore {
  readonly tableDefaults = OWN_TABLE_DEFAULTS;
  readonly tables = this.#pointers('table');
  readonly views = this.#pointers('view');
  readonly #namespaces = new Map<string, Properties>();
  readonly #entries = new Map<string, Entry>();

  async createNamespace(namespace: Namespace, properties: Properties): Promise<void> {
    if (this.#allNamespaces().includes(joined(namespace))) throw namespaceExists(namespace);
    this.#namespaces.set(joined(namespace), properties);
  }

  async listNamespaces(parent: Namespace): Promise<Namespace[]> {
    return childNamespaces(this.#allNamespaces(), parent);
  }

  async loadNamespaceProperties(namespace: Namespace): Promise<Record<string, string>> {
    return this.#propertiesOf(namespace);
  }

  async updateNamespaceProperties(
    namespace: Namespace,
    updates: Properties,
    removals: readonly string[],
  ): Promise<void> {
    const kept = Object.entries(this.#propertiesOf(namespace)).filter(([key]) => !removals.includes(key));
    this.#namespaces.set(joined(namespace), { ...Object.fromEntries(kept), ...updates });
  }

  async dropNamespace(namespace: Namespace): Promise<void> {
    const hasEntries = [...this.#entries.values()].some((entry) => entry.namespace === joined(namespace));
    if (hasEntries || childNamespaces(this.#allNamespaces(), namespace).length > 0) throw namespaceNotEmpty(namespace);
    this.#namespaces.delete(joined(namespace));
  }

  async close(): Promise<void> {}

  /** A namespace also exists by having tables, or namespaces below it. */
  #propertiesOf(namespace: Namespace): Record<string, string> {
    const name = joined(namespace);
    if (!this.#allNamespaces().some((each) => `${each}.`.startsWith(`${name}.`))) throw noSuchNamespace(namespace);
    return { ...this.#namespaces.get(name) };
  }

  #allNamespaces(): string[] {
    return [...this.#namespaces.keys(), ...Array.from(this.#entries.values(), (entry) => entry.namespace)];
  }

  #pointers(kind: Entry['kind']): Pointers<Located> {
    const find = (name: TableName) => {
      const entry = this.#entries.get(keyOf(name));
      return entry?.kind === kind ? entry.location : undefined;
    };
    const set = (name: TableName, location: string) =>
      this.#entries.set(keyOf(name), { kind, namespace: joined(name.namespace), name: name.name, location });
    const add = (name: TableName, location: string | undefined) => {
      if (location === undefined || this.#entries.has(keyOf(name))) return false;
      set(name, location);
      return true;
    };
    return {
      list: async (namespace) => {
        this.#propertiesOf(namespace);
        const inside = [...this.#entries.values()].filter(
          (each) => each.kind === kind && each.namespace === joined(namespace),
        );
        return inside.map(({ name }) => name).sort();
      },
      get: async (name) => find(name),
      add: async (name, state) => add(name, state.metadataLocation),
      async swap(swaps) {
        if (swaps.some(({ name, base }) => find(name) !== base.metadataLocation)) return false;
        for (const { name, next } of swaps) set(name, next.metadataLocation);
        return true;
      },
      rename: async (from, to) => add(to, find(from)) && this.#entries.delete(keyOf(from)),
      remove: async (name) => find(name) !== undefined && this.#entries.delete(keyOf(name)),
    };
  }
}
