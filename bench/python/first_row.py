"""The program whose start-up is timed: prints the first order's id from the catalog in the given folder."""

import sys

from pyiceberg.catalog import load_catalog

folder, reader = sys.argv[1:]
catalog = load_catalog("bench", uri=f"sqlite:///{folder}/catalog.db", warehouse=f"file://{folder}")
table = catalog.load_table("bench.orders")
if reader == "polars":
    import polars

    [row] = polars.scan_iceberg(table).head(1).collect().to_dicts()
else:
    [row] = table.scan(limit=1).to_arrow().to_pylist()
print(row["order_id"], flush=True)
