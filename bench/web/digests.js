// Stands in for the orders themselves, which are too many to carry out of a Worker or a page.

const COLUMNS = {
  order_id: (row) => row.order_id,
  store_id: (row) => row.store_id,
  product_id: (row) => row.product_id,
  quantity: (row) => row.quantity,
  unit_price: (row) => row.unit_price,
  revenue: (row) => row.revenue,
  milliseconds: (row) => row.order_ts.getTime(),
  nanoseconds: (row) => row.order_ts.subMillisecondNanoseconds ?? 0,
};

/** The SHA-256 of each column's values, in order. */
export async function digestsOf(rows) {
  const digests = {};
  for (const [name, valueIn] of Object.entries(COLUMNS)) {
    const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(JSON.stringify(rows.map(valueIn))));
    digests[name] = btoa(String.fromCharCode(...new Uint8Array(digest)));
  }
  return digests;
}
