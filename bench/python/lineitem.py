"""TPC-H's lineitem in its own types. Its `order_id` is unique, as the checks need."""

import random

import duckdb
import pyarrow as pa
import pyarrow.compute as pc


def rows(path, count):
    query = "SELECT l_orderkey * 8 + l_linenumber AS order_id, * FROM read_parquet(?) LIMIT ?"
    return duckdb.connect().execute(query, [path, count]).to_arrow_table()


def replaced(table, name, values):
    return table.set_column(table.column_names.index(name), table.field(name), values.cast(table.field(name).type))


def corrections(path, count, changes):
    """Rows to upsert: half change random rows, and half are new."""
    chosen = rows(path, count).take(random.Random(1).sample(range(count), changes // 2))
    changed = replaced(chosen, "l_extendedprice", pc.add(chosen["l_extendedprice"], 1))
    changed = replaced(changed, "l_comment", pc.utf8_upper(chosen["l_comment"]))
    return pa.concat_tables([changed, replaced(chosen, "order_id", pc.add(chosen["order_id"], 10**9))])


def after_corrections(path, count, changes):
    before, upserted = rows(path, count), corrections(path, count, changes)
    return pa.concat_tables([before.filter(pc.invert(pc.is_in(before["order_id"], upserted["order_id"]))), upserted])
