import { handleOf } from '../../src/api/internals.js';
import { withRead } from '../../src/storage/file-io.js';

/** The locations that the handle reads from now on, one for each read. */
export function watchReads(table) {
  const [handle, reads] = [handleOf(table), []];
  const { io } = handle.state;
  const read = (location, range) => reads.push(location) && io.read(location, range);
  handle.state = { ...handle.state, io: { ...withRead(io, read), isLocal: undefined } };
  return reads;
}
