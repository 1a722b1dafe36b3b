import { viewMetadataFromJson } from '../../spec/view-metadata.js';
import { applyViewUpdates, type ViewDefinition, type ViewUpdate } from '../../spec/view-updates.js';
import { NoSuchViewError } from '../../support/errors.js';
import type { ViewState, Views } from '../backend.js';
import { noSuchView, viewExists } from '../catalog-errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import { notShown } from './commit-evidence.js';
import { withNextViewIds } from './next-ids.js';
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

  async commitView(view: TableName, base: ViewState, updates: readonly ViewUpdate[]): Promise<ViewState> {
    const requirements = [{ type: 'assert-view-uuid', uuid: base.metadata.viewUuid } as const];
    const body = commitToJson({ identifier: view, requirements, updates: withNextViewIds(updates, base.metadata) });
    const before = base.metadata.currentVersionId;
    const isNewVersion = applyViewUpdates(base.metadata, updates, Date.now()).currentVersionId !== before;
    const state = await this.#state(`POST ${VIEW}`, 'replace', view, {
      body,
      refusal: commitRefusals(() => noSuchView(view)),
    });
    if (isNewVersion && state.metadata.currentVersionId === before) throw notShown(state.name, 'its new version');
    return state;
  }

  async renameView(from: TableName, to: TableName): Promise<void> {
    const call = {
      what: `rename the view ${dotted(from)}`,
      body: { source: identifierToJson(from), destination: identifierToJson(to) },
      refusal: renameRefusals(noSuchView(from), to, viewExists),
    };
    const isDone = async () => (await this.viewExists(to)) && !(await this.viewExists(from));
    await this.#session.change('POST views/rename', call, { isDone });
  }

  async dropView(view: TableName): Promise<void> {
    if (!this.#session.supports(`GET ${VIEW}`)) throw noSuchView(view);
    const refusal = refusals(() => noSuchView(view));
    const call = { what: `drop the view ${dotted(view)}`, at: view, refusal };
    await this.#session.change(`DELETE ${VIEW}`, call, { isDone: async () => !(await this.viewExists(view)) });
  }

  #state(route: string, verb: string, view: TableName, call: Omit<Call, 'what'>): Promise<ViewState> {
    return this.#session.call(route, { ...call, what: `${verb} the view ${dotted(view)}`, at: view }, (wire) => ({
      name: dotted(view),
      metadata: viewMetadataFromJson(wire.raw('metadata')),
      metadataLocation: wire.string('metadata-location'),
    }));
  }
}
