import { WireObject } from '../../spec/wire.js';
import type { Properties } from '../../storage/file-io.js';
import type { Namespaces } from '../backend.js';
import { namespaceExists, namespaceNotEmpty, noSuchNamespace } from '../catalog-errors.js';
import type { Namespace } from '../identifiers.js';
import { refusals } from './refusals.js';
import { type Call, NAMESPACE, type RestSession } from './rest-session.js';

export class RestNamespaces implements Namespaces {
  readonly #session: RestSession;

  constructor(session: RestSession) {
    this.#session = session;
  }

  async createNamespace(namespace: Namespace, properties: Properties): Promise<void> {
    await this.#session.send('POST namespaces', {
      what: `create the namespace ${namespace.join('.')}`,
      body: { namespace, properties },
      refusal: refusals(namespace.length > 1 ? () => noSuchNamespace(namespace.slice(0, -1)) : undefined, () =>
        namespaceExists(namespace),
      ),
    });
  }

  async listNamespaces(parent: Namespace): Promise<Namespace[]> {
    const call =
      parent.length === 0
        ? { what: 'list the namespaces' }
        : { ...about('list', parent), query: { parent: parent.join(this.#session.separator) } };
    return this.#session.list('GET namespaces', call, 'namespaces', (namespace) =>
      new WireObject({ namespace }, 'the answer').strings('namespace'),
    );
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
    await this.#session.send(`POST ${NAMESPACE}/properties`, call);
  }

  async dropNamespace(namespace: Namespace): Promise<void> {
    const call = about('drop', namespace);
    await this.#session.send(`DELETE ${NAMESPACE}`, {
      ...call,
      refusal: (error) =>
        error.code === 409 || /NotEmpty/.test(error.type) ? namespaceNotEmpty(namespace) : call.refusal?.(error),
    });
  }
}

export function about(verb: string, namespace: Namespace): Call {
  const refusal = refusals(() => noSuchNamespace(namespace));
  return { what: `${verb} the namespace ${namespace.join('.')}`, at: { namespace }, refusal };
}
