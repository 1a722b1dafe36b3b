import { WireObject } from '../../spec/wire.js';
import type { Properties } from '../../storage/file-io.js';
import { NoSuchNamespaceError } from '../../support/errors.js';
import { isPlainObject } from '../../support/options.js';
import type { Namespaces } from '../backend.js';
import { namespaceExists, namespaceNotEmpty, noSuchNamespace } from '../catalog-errors.js';
import type { Namespace } from '../identifiers.js';
import { isLimit, refusals, succeeds, withLimits } from './refusals.js';
import { type Call, NAMESPACE, type RestSession } from './rest-session.js';
import type { ErrorModel } from './wire-errors.js';

const ONE_LEVEL = { 'one-level': 'Use a namespace of one level.' };

export class RestNamespaces implements Namespaces {
  readonly #session: RestSession;

  constructor(session: RestSession) {
    this.#session = session;
  }

  createNamespace(namespace: Namespace, properties: Properties): Promise<void> {
    const call = {
      what: `create the namespace ${namespace.join('.')}`,
      body: { namespace, properties },
      refusal: refusals(namespace.length > 1 ? () => noSuchNamespace(namespace.slice(0, -1)) : undefined, () =>
        namespaceExists(namespace),
      ),
    };
    return this.#session.change('POST namespaces', withLimits(call, ONE_LEVEL), {
      isReported: ({ json }) => isPlainObject(json) && Array.isArray(json.namespace),
      isDone: () => this.#exists(namespace),
    });
  }

  async listNamespaces(parent: Namespace): Promise<Namespace[]> {
    if (parent.length === 0) return this.#list({ what: 'list the namespaces' });
    const call = { ...about('list', parent), query: { parent: parent.join(this.#session.separator) } };
    try {
      const children = await this.#list(withLimits(call, ONE_LEVEL));
      // A server that ignores `parent` lists the top level again.
      if (children.every((child) => child.length > parent.length)) return children;
    } catch (error) {
      if (!isLimit(error, 'one-level')) throw error;
    }
    // Nothing is nested in this catalog, but the parent must exist.
    await this.loadNamespaceProperties(parent);
    return [];
  }

  loadNamespaceProperties(namespace: Namespace): Promise<Record<string, string>> {
    const read = (wire: WireObject) => wire.optional('properties', 'stringMap') ?? {};
    return this.#session.call(`GET ${NAMESPACE}`, about('load', namespace), read);
  }

  async updateNamespaceProperties(
    namespace: Namespace,
    updates: Properties,
    removals: readonly string[],
  ): Promise<void> {
    const call = { ...about('update', namespace), body: { updates, removals }, isRepeatable: true };
    await this.#session.change(`POST ${NAMESPACE}/properties`, call, {
      isReported: ({ json }) => {
        const { updated, removed } = isPlainObject(json) ? json : { updated: undefined, removed: undefined };
        return (
          Array.isArray(updated) && Array.isArray(removed) && Object.keys(updates).every((key) => updated.includes(key))
        );
      },
      isDone: async () => {
        const now = await this.loadNamespaceProperties(namespace);
        const isUpdated = Object.entries(updates).every(([key, value]) => now[key] === value);
        return isUpdated && !removals.some((key) => Object.hasOwn(now, key));
      },
    });
  }

  dropNamespace(namespace: Namespace): Promise<void> {
    const call = about('drop', namespace);
    const refusal = (error: ErrorModel) =>
      error.code === 409 || /NotEmpty/.test(error.type) || (error.code === 400 && /not empty/i.test(error.message))
        ? namespaceNotEmpty(namespace)
        : call.refusal?.(error);
    const isDone = async () => !(await this.#exists(namespace));
    return this.#session.change(`DELETE ${NAMESPACE}`, { ...call, refusal }, { isDone });
  }

  #list(call: Call): Promise<Namespace[]> {
    return this.#session.list('GET namespaces', call, 'namespaces', (namespace) =>
      new WireObject({ namespace }, 'the answer').strings('namespace'),
    );
  }

  #exists(namespace: Namespace): Promise<boolean> {
    const loading = this.#session.call(`GET ${NAMESPACE}`, about('look for', namespace), (wire) =>
      wire.array('namespace'),
    );
    return succeeds(loading, NoSuchNamespaceError);
  }
}

export function about(verb: string, namespace: Namespace): Call {
  const refusal = refusals(() => noSuchNamespace(namespace));
  return { what: `${verb} the namespace ${namespace.join('.')}`, at: { namespace }, refusal };
}
