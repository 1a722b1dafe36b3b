import { lacking } from './lacking.js';

export function importOptional<Module>(name: string, neededBy: string): Promise<Module> {
  const advice = 'Give keys or a token in the properties, use a REST catalog, or run on Node, Bun or Deno.';
  return Promise.reject(lacking(`${neededBy} needs Node's package ${name}`, advice));
}
