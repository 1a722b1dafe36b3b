import { isIn } from 'icecore';
import { scanWithDeletes } from '../../support/deletes.js';

export default scanWithDeletes('a deletion vector', 3, (table, ids) => table.delete({ order_id: isIn(ids) }));
