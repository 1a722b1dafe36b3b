// The demo's data: a week of orders from three kiosks, and their four products.

import { readFileSync } from 'node:fs';
import type { InputOf, RowOf } from '../../../spec/schema.js';
import { schema, t } from '../../../spec/schema-builder.js';
import { packageFile } from '../../package-file.js';

export const ORDERS = schema({
  order_id: t.string(),
  store_id: t.string(),
  product_id: t.string(),
  quantity: t.int(),
  unit_price: t.double(),
  revenue: t.double(),
  order_ts: t.timestamp(),
});

export const PRODUCTS = schema({
  product_id: t.string(),
  product_name: t.string(),
  category: t.string(),
  unit_cost: t.double(),
});

export type Order = RowOf<typeof ORDERS>;
export type Product = RowOf<typeof PRODUCTS>;

export interface CategoryFigures {
  readonly category: string;
  readonly revenue: number;
  readonly margin: number;
}

const toCents = (amount: number) => Math.round(amount * 100) / 100;

export function readOrders(): InputOf<typeof ORDERS>[] {
  const text = readFileSync(packageFile('assets/orders.csv'), 'utf8');
  const [, ...lines] = text.trim().split(/\r?\n/);
  return lines.map((line) => {
    const [order_id, store_id, product_id, units, price, order_ts] = line.split(',');
    const [quantity, unit_price] = [Number(units), Number(price)];
    return { order_id, store_id, product_id, quantity, unit_price, revenue: toCents(quantity * unit_price), order_ts };
  });
}

/** Only P002 ever changes. */
export function productsWith(category: string, unit_cost: number): Product[] {
  return [
    { product_id: 'P001', product_name: 'Bottled Water 600ml', category: 'beverages', unit_cost: 0.4 },
    { product_id: 'P002', product_name: 'Energy Bar', category, unit_cost },
    { product_id: 'P003', product_name: 'Instant Coffee Sachet', category: 'beverages', unit_cost: 0.35 },
    { product_id: 'P004', product_name: 'Phone Charger Cable', category: 'electronics', unit_cost: 2.1 },
  ];
}

export function revenueOf(orders: readonly Order[]): number {
  return toCents(orders.reduce((sum, { revenue }) => sum + revenue, 0));
}

export function marginOf(orders: readonly Order[], productOf: (order: Order) => Product): number {
  return toCents(orders.reduce((sum, order) => sum + order.revenue - order.quantity * productOf(order).unit_cost, 0));
}

export function byCategory(orders: readonly Order[], products: readonly Product[]): CategoryFigures[] {
  const productOf = (order: Order) => products.find(({ product_id }) => product_id === order.product_id) as Product;
  return [...new Set(products.map(({ category }) => category))].sort().map((category) => {
    const sold = orders.filter((order) => productOf(order).category === category);
    return { category, revenue: revenueOf(sold), margin: marginOf(sold, productOf) };
  });
}
