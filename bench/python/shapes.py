"""Seeded input data. Every shape has a unique `order_id`, by which results are sorted to be checked."""

import datetime
import random

import pyarrow as pa
import pyarrow.compute as pc

STORES = 50
PRODUCTS = 2000
FIRST_ORDER = int(datetime.datetime(2026, 8, 3, tzinfo=datetime.timezone.utc).timestamp()) * 10**6


def integers(count, below, seed):
    return pc.floor(pc.multiply(pc.random(count, initializer=seed), below)).cast(pa.int64())


def labels(prefix, numbers, digits):
    return pc.binary_join_element_wise(prefix, pc.utf8_lpad(numbers.cast(pa.string()), digits, "0"), "")


def required(columns):
    return pa.table(columns, pa.schema([pa.field(name, column.type, False) for name, column in columns.items()]))


def order_ids(count):
    return labels("ORD-", pa.arange(0, count), 9)


def orders(count):
    product = integers(count, PRODUCTS, 1)
    quantity = pc.add(integers(count, 9, 2), 1)
    cents = pc.add(integers(PRODUCTS, 5000, 3), 50).take(product)
    gaps = pc.add(integers(count, 600_000, 4), 1)
    return required(
        {
            "order_id": order_ids(count),
            "store_id": labels("S", integers(count, STORES, 5), 2),
            "product_id": labels("P", product, 4),
            "quantity": quantity.cast(pa.int32()),
            "unit_price": pc.divide(cents, 100.0),
            "revenue": pc.divide(pc.multiply(cents, quantity), 100.0),
            "order_ts": pc.cumulative_sum(gaps, start=FIRST_ORDER).cast(pa.timestamp("us")),
        }
    )


def one_order(count, index):
    return orders(count).take([index])


def corrected(table):
    quantity = pc.add(table["quantity"], pa.scalar(1, pa.int32()))
    return table.set_column(3, table.field("quantity"), quantity)


def corrections(count, changes):
    """Rows to upsert into `orders(count)`: half change orders spread evenly over it, and half are new."""
    half = changes // 2
    table = orders(count + half)
    return pa.concat_tables([corrected(table.take(pa.arange(0, count, count // half))), table.slice(count)])


def after_corrections(count, changes):
    before, upserted = orders(count), corrections(count, changes)
    kept = before.filter(pc.invert(pc.is_in(before["order_id"], upserted["order_id"])))
    return pa.concat_tables([kept, upserted])


def wide(count):
    kinds = [
        lambda seed: integers(count, 1000, seed).cast(pa.int32()),
        lambda seed: integers(count, 2**40, seed),
        lambda seed: pc.random(count, initializer=seed),
        lambda seed: labels("V", integers(count, 100, seed), 3),
    ]
    return required({"order_id": order_ids(count)} | {f"c{n:03}": kinds[n % len(kinds)](n) for n in range(1, 200)})


def nulls(count):
    table = orders(count)
    shares = dict(zip(table.column_names, [0, 0.01, 0.1, 0.3, 0.5, 0.9, 0.3]))
    missing = lambda seed, name: pc.less(pc.random(count, initializer=100 + seed), shares[name])
    return pa.table({name: pc.if_else(missing(seed, name), None, table[name]) for seed, name in enumerate(shares)})


def nested(count):
    def lists(seed, make_items):
        ends = pc.cumulative_sum(integers(count, 6, seed)).cast(pa.int32())
        return pa.ListArray.from_arrays(pa.concat_arrays([pa.array([0], pa.int32()), ends]), make_items(ends[-1].as_py()))

    def structs(size, names):
        return orders(size).select(names).to_struct_array().combine_chunks()

    return pa.table(
        {
            "order_id": order_ids(count),
            "sale": structs(count, ["store_id", "order_ts"]),
            "tags": lists(11, lambda size: labels("tag-", integers(size, 200, 12), 3)),
            "lines": lists(13, lambda size: structs(size, ["product_id", "quantity", "unit_price"])),
        }
    )


def text(count):
    def sentences(alphabet, length, seed):
        chance = random.Random(seed)
        words = pa.array("".join(chance.choices(alphabet, k=chance.randint(2, 9))) for _ in range(5000))
        picks = [words.take(integers(count, len(words), seed + n)) for n in range(length)]
        return pc.binary_join_element_wise(*picks, " ")

    return required(
        {
            "order_id": order_ids(count),
            "review": sentences("abcdefghijklmnopqrstuvwxyz", 50, 100),
            "address": sentences("aeioulnrstáéíñüßçøабвгдеж", 6, 200),
            "message": sentences("注文商品店舗配送ありがとう🍎🥤📦", 4, 300),
        }
    )


def decimals(count):
    def column(precision, scale, below, seed):
        whole = integers(count, below, seed).cast(pa.decimal128(19, 0)).cast(pa.decimal128(precision, 0))
        return whole.view(pa.decimal128(precision, scale))

    return required(
        {
            "order_id": order_ids(count),
            "unit_price": column(9, 2, 5000, 1),
            "revenue": column(18, 4, 10**10, 2),
            "balance": column(38, 10, 10**15, 3),
        }
    )


def random_keys(count):
    chance = random.Random(1)
    table = orders(count).take(pc.sort_indices(pc.random(count, initializer=6)))
    return table.set_column(0, table.field("order_id"), pa.array(chance.randbytes(16).hex() for _ in range(count)))
