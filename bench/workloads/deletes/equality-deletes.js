import { commitEqualityDeletes } from '../../../test/support/equality-deletes.js';
import { scanWithDeletes } from '../../support/deletes.js';

export default scanWithDeletes('equality deletes', 2, (table, ids) =>
  commitEqualityDeletes(
    table,
    ids.map((id) => ({ order_id: id })),
  ),
);
