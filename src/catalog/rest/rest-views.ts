import { viewMetadataFromJson } from '../../spec/view-metadata.js';
import type { ViewDefinition, ViewUpdate } from '../../spec/view-updates.js';
import { NoSuchViewError } from '../../support/errors.js';
import type { ViewState, Views } from '../backend.js';
import { noSuchView, viewExists } from '../catalog-errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import { commitRefusals, creationRefusals, refusals, renameRefusals, succeeds } from './refusals.js';
import { about } from './rest-namespaces.js';
import { type Call, NAMESPACE, type RestSession, VIEW } from './rest-session.js';
import { identifierFromJson, identifierToJson } from './wire-names.js';
import { commitToJson, createViewToJson } from './wire-requests.js';

export class RestViews implements Views {
  readonly #session: RestSession;

  constructor(session: RestSession) {
    this.#session = session;
  }

  async listViews(namespace: Namespace): Promise<string[]> {
    const route = `GET ${NAMESPACE}/views`;
    if (!this.#session.supports(route)) return [];
    const call = about('list the views of', namespace);
    return (await this.#session.list(route, call, 'identifiers', (item) => identifierFromJson(item).name)).sort();
  }

  viewExists(view: TableName): Promise<boolean> {
    return succeeds(this.loadView(view), NoSuchViewError);
  }

  createView(view: TableName, definition: ViewDefinition, location: string | undefined): Promise<ViewState> {
    const body = createViewToJson({ name: view.name, location, definition });
    return this.#state(`POST ${NAMESPACE}/views`, 'create', view, {
      body,
      refusal: creationRefusals(view, viewExists),
    });
  }

  registerView(view: TableName, metadataLocation: string): Promise<ViewState> {
    const body = { name: view.name, 'metadata-location': metadataLocation };
    const refusal = creationRefusals(view, viewExists);
    return this.#state(`POST ${NAMESPACE}/register-view`, 'register', view, { body, refusal });
  }

  async loadView(view: TableName): Promise<ViewState> {
    if (!this.#session.supports(`GET ${VIEW}`)) throw noSuchView(view);
    return this.#state(`GET ${VIEW}`, 'load', view, { refusal: refusals(() => noSuchView(view)) });
  }

  commitView(view: TableName, base: ViewState, updates: readonly ViewUpdate[]): Promise<ViewState> {
    const requirements = [{ type: 'assert-view-uuid', uuid: base.metadata.viewUuid } as const];
    const body = commitToJson({ identifier: view, requirements, updates });
    return this.#state(`POST ${VIEW}`, 'replace', view, { body, refusal: commitRefusals(() => noSuchView(view)) });
  }

  async renameView(from: TableName, to: TableName): Promise<void> {
    await this.#session.send('POST views/rename', {
      what: `rename the view ${dotted(from)}`,
      body: { source: identifierToJson(from), destination: identifierToJson(to) },
      refusal: renameRefusals(noSuchView(from), to, viewExists),
    });
  }

  async dropView(view: TableName): Promise<void> {
    if (!this.#session.supports(`GET ${VIEW}`)) throw noSuchView(view);
    const refusal = refusals(() => noSuchView(view));
    await this.#session.send(`DELETE ${VIEW}`, { what: `drop the view ${dotted(view)}`, at: view, refusal });
  }

  #state(route: string, verb: string, view: TableName, call: Omit<Call, 'what'>): Promise<ViewState> {
    return this.#session.call(route, { ...call, what: `${verb} the view ${dotted(view)}`, at: view }, (wire) => ({
      name: dotted(view),
      metadata: viewMetadataFromJson(wire.raw('metadata')),
      metadataLocation: wire.string('metadata-location'),
    }));
  }
}
