import { handleOf } from '../../src/api/internals.js';

/** The locations that the handle reads from now on, one for each read. */
export function watchReads(table) {
  const [handle, reads] = [handleOf(table), []];
  const { io } = handle.state;
  const read = (location, range) => reads.push(location) && io.read(location, range);
  const get = (_, name) => (name === 'read' ? read : name === 'isLocal' ? undefined : io[name]?.bind(io));
  handle.state = { ...handle.state, io: new Proxy({}, { get }) };
  return reads;
}
