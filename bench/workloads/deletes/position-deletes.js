import { isIn } from 'icecore';
import { scanWithDeletes } from '../../support/deletes.js';

export default scanWithDeletes('position deletes', 2, (table, ids) => table.delete({ order_id: isIn(ids) }));
