import { appending, growth } from '../../support/streams.js';

export default growth('Streamed append into 50 partitions', appending({ partitionBy: ['store_id'] }));
