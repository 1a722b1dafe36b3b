import type { ViewState } from '../../../catalog/backend.js';
import { identifierFromJson } from '../../../catalog/rest/wire-names.js';
import { commitViewFromJson, createViewFromJson } from '../../../catalog/rest/wire-requests.js';
import { commitOnLatest } from '../../../engine/change/commit/lost-races.js';
import { readJsonFile } from '../../../engine/metadata/metadata-file.js';
import { viewMetadataFromJson, viewMetadataToJson } from '../../../spec/view-metadata.js';
import { checkViewRequirements } from '../../../spec/view-updates.js';
import { stringifyJson } from '../../../support/json.js';
import { foldersOf, locationsInProperties, locationsInUpdate } from '../warehouse.js';
import { type Endpoints, jsonText } from './endpoints.js';
import { bodyOf, checkIdentifier, nameOf, namespaceOf, pageOf, readNamedFile, wireOf } from './requests.js';
import { about, aboutNamespace, missing } from './wording.js';

const kind = 'View';

export const VIEW_ENDPOINTS: Endpoints = {
  async 'GET /namespaces/{namespace}/views'({ backend }, context) {
    const namespace = namespaceOf(context);
    const { names, next } = pageOf(context, await aboutNamespace(namespace, backend.views.listViews(namespace)));
    return { identifiers: names.map((name) => ({ namespace, name })), 'next-page-token': next };
  },

  async 'POST /namespaces/{namespace}/views'(served, context) {
    const { definition, location, ...request } = createViewFromJson(await bodyOf(context));
    const name = nameOf(context, request.name);
    await served.warehouse.check(locationsInProperties(definition.properties));
    await about(served, { kind, name }, served.checkNewName(kind, name, location));
    return viewResponse(
      await about(served, { kind, name }, served.backend.views.createView(name, definition, location)),
    );
  },

  async 'POST /namespaces/{namespace}/register-view'(served, context) {
    const [{ backend, warehouse }, wire] = [served, await wireOf(context)];
    const [name, location] = [nameOf(context, wire.string('name')), wire.string('metadata-location')];
    await warehouse.check([location]);
    await warehouse.check(
      foldersOf(await readNamedFile(location, readJsonFile(backend.io, location, viewMetadataFromJson))),
    );
    return viewResponse(await about(served, { kind, name }, backend.views.registerView(name, location)));
  },

  async 'GET /namespaces/{namespace}/views/{view}'(served, context) {
    const name = nameOf(context);
    return viewResponse(await about(served, { kind, name }, served.backend.views.loadView(name)));
  },

  async 'HEAD /namespaces/{namespace}/views/{view}'({ backend }, context) {
    if (!(await backend.views.viewExists(nameOf(context)))) throw missing(kind, nameOf(context));
  },

  async 'POST /namespaces/{namespace}/views/{view}'(served, context) {
    const [name, { identifier, requirements, updates }] = [nameOf(context), commitViewFromJson(await bodyOf(context))];
    const { backend, warehouse } = served;
    checkIdentifier(identifier, name);
    await warehouse.check(updates.flatMap(locationsInUpdate));
    const load = async () => [await backend.views.loadView(name)];
    const commit = ([base]: readonly ViewState[]) => {
      checkViewRequirements(base.metadata, requirements);
      return async () => {
        if (updates.length === 0) return [base];
        await warehouse.check(foldersOf(base.metadata));
        return [await backend.views.commitView(name, base, updates)];
      };
    };
    const [state] = await about(
      served,
      { kind, name },
      served.inTurn([name], () => commitOnLatest(load, commit)),
    );
    return viewResponse(state);
  },

  async 'DELETE /namespaces/{namespace}/views/{view}'(served, context) {
    const name = nameOf(context);
    await about(served, { kind, name }, served.backend.views.dropView(name));
  },

  async 'POST /views/rename'(served, context) {
    const wire = await wireOf(context);
    const [name, to] = [identifierFromJson(wire.raw('source')), identifierFromJson(wire.raw('destination'))];
    await about(served, { kind, name, to }, served.backend.views.renameView(name, to));
  },
};

function viewResponse({ metadata, metadataLocation }: ViewState): Response {
  return jsonText(
    stringifyJson({ 'metadata-location': metadataLocation, metadata: viewMetadataToJson(metadata), config: {} }),
  );
}
