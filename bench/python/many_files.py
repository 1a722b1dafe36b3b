"""A table of very many files, of which only the metadata exists: a manifest for each day of orders."""

from pyiceberg.conversions import to_bytes
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestEntry,
    ManifestEntryStatus,
    write_manifest,
    write_manifest_list,
)
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyiceberg.transforms import DayTransform
from pyiceberg.typedef import Record
from shapes import FIRST_ORDER, orders
from side import local_path, new_table

SNAPSHOT_ID = 1
ROWS_PER_FILE = 1000
DAY = 86400 * 10**6


def order_id(file_number, row=0):
    return f"ORD-{file_number * ROWS_PER_FILE + row:09}"


def data_file(table, number, files_each):
    span = DAY // files_each
    start = FIRST_ORDER + number * span
    lower = [order_id(number), "S00", "P0000", 1, 0.5, 0.5 + number % 7, start]
    upper = [order_id(number, ROWS_PER_FILE - 1), "S49", "P1999", 9, 50.0, 450.0 - number % 11, start + span - 1]
    fields = table.schema().fields
    bounds = lambda values: {field.field_id: to_bytes(field.field_type, value) for field, value in zip(fields, values)}
    return DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=f"{table.location()}/data/{number}.parquet",
        file_format=FileFormat.PARQUET,
        partition=Record(start // DAY),
        record_count=ROWS_PER_FILE,
        file_size_in_bytes=20_000 + number % 997,
        column_sizes={field.field_id: 2000 + number * field.field_id % 991 for field in fields},
        value_counts={field.field_id: ROWS_PER_FILE for field in fields},
        null_value_counts={field.field_id: 0 for field in fields},
        nan_value_counts={},
        lower_bounds=bounds(lower),
        upper_bounds=bounds(upper),
        split_offsets=[4],
    )


def manifest(table, day, files_each):
    output = table.io.new_output(f"{table.location()}/metadata/m{day}.avro")
    with write_manifest(2, table.spec(), table.schema(), output, SNAPSHOT_ID, "deflate") as writer:
        for number in range(day * files_each, (day + 1) * files_each):
            file = data_file(table, number, files_each)
            writer.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, snapshot_id=SNAPSHOT_ID, data_file=file))
    return writer.to_manifest_file()


def fabricate(folder, days, files_each):
    table = new_table(folder, orders(1).schema)
    table.update_spec().add_field("order_ts", DayTransform()).commit()
    manifests = [manifest(table, day, files_each) for day in range(days)]
    manifest_list = f"{table.location()}/metadata/snap-{SNAPSHOT_ID}.avro"
    with write_manifest_list(2, table.io.new_output(manifest_list), SNAPSHOT_ID, None, 1, "deflate") as writer:
        writer.add_manifests(manifests)
    snapshot = Snapshot(
        snapshot_id=SNAPSHOT_ID,
        sequence_number=1,
        manifest_list=manifest_list,
        summary=Summary(Operation.APPEND),
        schema_id=table.schema().schema_id,
    )
    updates = (
        AddSnapshotUpdate(snapshot=snapshot),
        SetSnapshotRefUpdate(ref_name="main", type="branch", snapshot_id=SNAPSHOT_ID),
    )
    committed = table.catalog.commit_table(table, (), updates)

    # The filter says nothing of the day, so every manifest must be read.
    first = days * files_each // 2
    matches = days * files_each // 100
    return {
        "metadata": committed.metadata_location,
        "manifests": [local_path(file.manifest_path) for file in manifests],
        "filter": f"order_id >= '{order_id(first)}' AND order_id < '{order_id(first + matches)}'",
        "matches": [f"{number}.parquet" for number in range(first, first + matches)],
    }
