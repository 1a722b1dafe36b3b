// `icecore/server` in Workers and browsers.
import { lacking } from '../../platform/web/lacking.js';

export { createHandler } from './app.js';

export function serve(): Promise<never> {
  return Promise.reject(lacking('serve needs a socket to listen on', 'Give requests to createHandler instead.'));
}
