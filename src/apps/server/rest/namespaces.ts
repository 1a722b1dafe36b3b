import { toNamespace } from '../../../catalog/identifiers.js';
import { HttpError } from '../http-errors.js';
import { locationsInProperties } from '../warehouse.js';
import type { Endpoints } from './endpoints.js';
import { namespaceOf, pageOf, splitNamespace, wireOf } from './requests.js';
import { aboutNamespace } from './wording.js';

export const NAMESPACE_ENDPOINTS: Endpoints = {
  async 'GET /namespaces'({ backend }, context) {
    const given = context.req.query('parent');
    const parent = given ? splitNamespace(given) : [];
    const children = await aboutNamespace(parent, backend.namespaces.listNamespaces(parent));
    const { names, next } = pageOf(
      context,
      children.map((child) => child[child.length - 1]),
    );
    return { namespaces: names.map((name) => [...parent, name]), 'next-page-token': next };
  },

  async 'POST /namespaces'({ backend, warehouse }, context) {
    const wire = await wireOf(context);
    const [namespace, properties] = [
      toNamespace(wire.strings('namespace')),
      wire.optional('properties', 'stringMap') ?? {},
    ];
    await warehouse.check(locationsInProperties(properties));
    await aboutNamespace(namespace, backend.namespaces.createNamespace(namespace, properties));
    return { namespace, properties };
  },

  async 'GET /namespaces/{namespace}'({ backend }, context) {
    const namespace = namespaceOf(context);
    return {
      namespace,
      properties: await aboutNamespace(namespace, backend.namespaces.loadNamespaceProperties(namespace)),
    };
  },

  async 'HEAD /namespaces/{namespace}'({ backend }, context) {
    await backend.namespaces.loadNamespaceProperties(namespaceOf(context));
  },

  async 'DELETE /namespaces/{namespace}'({ backend }, context) {
    const namespace = namespaceOf(context);
    await aboutNamespace(namespace, backend.namespaces.dropNamespace(namespace));
  },

  async 'POST /namespaces/{namespace}/properties'({ catalog, warehouse }, context) {
    const [namespace, wire] = [namespaceOf(context), await wireOf(context)];
    const [updates, removals] = [
      wire.optional('updates', 'stringMap') ?? {},
      wire.optional('removals', 'strings') ?? [],
    ];
    const both = removals.find((key) => Object.hasOwn(updates, key));
    if (both !== undefined) {
      throw new HttpError(422, 'UnprocessableEntityException', `"${both}" cannot be both updated and removed.`);
    }
    await warehouse.check(locationsInProperties(updates));
    return aboutNamespace(namespace, catalog.updateNamespaceProperties(namespace, { updates, removals }));
  },
};
