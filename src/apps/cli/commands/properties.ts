import type { Command } from 'commander';
import { ValidationError } from '../../../support/errors.js';
import { ownValue, suggest } from '../../../support/options.js';
import type { Context } from '../context.js';
import { examples } from '../options.js';

interface Owner {
  get(name: string): Promise<Record<string, string>>;
  set(name: string, key: string, value: string): Promise<unknown>;
  remove(name: string, key: string): Promise<unknown>;
}

function ownersIn(context: Context): Record<string, Owner> {
  return {
    table: {
      get: async (name) => (await context.readTable(name)).properties(),
      set: async (name, key, value) => (await context.loadTable(name)).setProperties({ [key]: value }),
      remove: async (name, key) => (await context.loadTable(name)).removeProperties(key),
    },
    namespace: {
      get: async (name) => (await context.catalog()).loadNamespaceProperties(name),
      set: async (name, key, value) =>
        (await context.catalog()).updateNamespaceProperties(name, { updates: { [key]: value } }),
      remove: async (name, key) => (await context.catalog()).updateNamespaceProperties(name, { removals: [key] }),
    },
  };
}

export function define(command: Command, context: Context): void {
  command
    .description('get, set or remove the properties of a table or a namespace')
    .addHelpText(
      'after',
      examples(
        'properties get table shop.orders',
        'properties set table shop.orders write.delete.mode merge-on-read',
        'properties remove namespace shop owner',
      ),
    );
  const get = command.command('get').description('print all properties, or one');
  const set = command.command('set').description('set a property');
  const remove = command.command('remove').description('remove a property');
  for (const [kind, owner] of Object.entries(ownersIn(context))) {
    const on = (verb: Command) => verb.command(kind).description(`of a ${kind}`).argument(`<${kind}>`);
    const existing = async (name: string, key: string) => {
      const all = await owner.get(name);
      const value = ownValue(all, key);
      if (value !== undefined) return value;
      throw new ValidationError(
        `The ${kind} ${name} has no property "${key}". ${suggest(key, Object.keys(all), 'It has')}`,
      );
    };
    on(get)
      .argument('[key]')
      .action(async (name: string, key?: string) => {
        if (key !== undefined) return context.printValue(await existing(name, key));
        await (await import('../describe-table.js')).printProperties(context, await owner.get(name));
      });
    on(set)
      .argument('<key>')
      .argument('<value>')
      .action(async (name: string, key: string, value: string) => {
        await owner.set(name, key, value);
        await context.printValue(`Set ${key}=${value} on ${name}`);
      });
    on(remove)
      .argument('<key>')
      .action(async (name: string, key: string) => {
        await existing(name, key);
        await owner.remove(name, key);
        await context.printValue(`Property ${key} removed from ${name}`);
      });
  }
}
