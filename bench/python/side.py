"""What a Python side has in scope: the counterpart of runner/worker.js and support/tables.js."""

import gc
import re
import resource
import sys
from pathlib import Path
from time import perf_counter, sleep

import pyarrow as pa
import pyiceberg.manifest
from pyiceberg.catalog import load_catalog

TABLE = "bench.orders"


def peak_bytes():
    # On Linux, ru_maxrss starts at the size of the parent process.
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def call(scope, step, context):
    if step == "build":
        if "build" in scope:
            scope["build"](**context)
        return None

    sample = {}

    def time(action):
        # PyIceberg keeps decoded manifest lists for the life of the process.
        pyiceberg.manifest._manifest_cache.clear()
        gc.collect()
        sleep(0.1)
        began = perf_counter()
        result = action()
        sample["milliseconds"] = (perf_counter() - began) * 1000
        sample["peakBytes"] = peak_bytes()
        return result

    evidence = scope["repeat"](**context, time=time, note=lambda text: sample.update(note=text))
    return sample | {"evidence": evidence}


def open_catalog(folder, properties={}):
    return load_catalog("bench", uri=f"sqlite:///{folder}/catalog.db", **{"warehouse": f"file://{folder}", **properties})


def new_table(folder, schema, partition_by=(), properties={}):
    catalog = open_catalog(folder)
    catalog.create_namespace_if_not_exists("bench")
    table = catalog.create_table(TABLE, schema, properties=properties)
    for column in partition_by:
        table.update_spec().add_identity(column).commit()
    return table


def load_table(folder):
    return open_catalog(folder).load_table(TABLE)


def new_remote_table(input, folder, schema):
    catalog = open_catalog(folder, input["direct"])
    catalog.create_namespace("bench")
    return catalog.create_table("bench.pyiceberg", schema)


def load_remote_table(input, folder):
    return open_catalog(folder, input["delayed"]).load_table("bench.pyiceberg")


def registered(folder, metadata):
    catalog = open_catalog(folder)
    catalog.create_namespace_if_not_exists("bench")
    return catalog.register_table("bench.input", metadata)


def describe(table):
    files = [local_path(task.file.file_path) for task in table.scan().plan_files()]
    return {"metadata": table.metadata_location, "files": files}


def local_path(location):
    return location.removeprefix("file:").removeprefix("//")


def read_arrow(path):
    with pa.OSFile(path) as file:
        return pa.ipc.open_file(file).read_all()


def save_arrow(folder, table):
    path = f"{folder}/rows.arrow"
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)
    return path


def build_own_table(input, folder):
    data = read_arrow(input["source"])
    new_table(folder, data.schema).append(data)


def append_in_commits(table, rows, schema, rows_each):
    for start in range(0, len(rows), rows_each):
        table.append(pa.Table.from_pylist(rows[start : start + rows_each], schema))


def build_in_commits(input, folder):
    data = read_arrow(input["source"])
    append_in_commits(new_table(folder, data.schema), data.to_pylist(), data.schema, input["rowsEach"])


def new_polars_table(input, folder):
    """The input as a frame, and an empty table for it. Polars' columns are always nullable, so the table's are optional."""
    import polars

    frame = polars.from_arrow(read_arrow(input["source"]))
    return frame, new_table(folder, frame.head(0).to_arrow().schema, input.get("partitionBy", ()))


def duckdb_scanner(metadata, condition="true"):
    """A function that scans the table to Arrow with DuckDB's Iceberg extension."""
    import duckdb_session

    connection = duckdb_session.connect()
    query = f"SELECT * FROM iceberg_scan(?) WHERE {condition}"
    return lambda: connection.execute(query, [local_path(metadata)]).to_arrow_table()
