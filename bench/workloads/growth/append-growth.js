import { appending, growth } from '../../support/streams.js';

export default growth('Streamed append', appending({}));
