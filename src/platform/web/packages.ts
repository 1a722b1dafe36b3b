import { lacking } from './lacking.js';

export function importOptional<Module>(name: string, neededBy: string): Promise<Module> {
  const advice =
    name === 'pg'
      ? "Use a REST catalog, or the type 'd1'."
      : 'Give keys or a token in the properties or, in a Worker, name the bucket in "buckets".';
  return Promise.reject(lacking(`${neededBy} needs Node's package ${name}`, advice));
}
