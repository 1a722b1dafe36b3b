"""Renders values in the lossless notation of `icecore scan --output jsonl`.

That is the spec's JSON single-value serialization with structs keyed by name. Times are rendered from Arrow's
integers, because Python's own types hold neither nanoseconds nor every year.
"""

import datetime
import decimal
import json
import math
import uuid

import pyarrow as pa

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
DAYS_IN_400_YEARS = 146097


def rows(table):
    """The rows of an Arrow table or record batch."""
    names = table.schema.names
    columns = [[cell(scalar) for scalar in column] for column in table.columns]
    return [dict(zip(names, values)) for values in zip(*columns)]


def cell(scalar):
    if not scalar.is_valid:
        return None
    kind = scalar.type
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return cell(scalar.value)
    if pa.types.is_map(kind):
        keys, values = scalar.values.flatten()
        return {"keys": [cell(key) for key in keys], "values": [cell(value) for value in values]}
    if pa.types.is_struct(kind):
        if any((field.metadata or {}).get(b"variant") == b"true" for field in kind):
            return spark_variant(scalar)
        return {field.name: cell(scalar[index]) for index, field in enumerate(kind)}
    if isinstance(scalar, pa.ListScalar):
        return [cell(item) for item in scalar.values]
    if pa.types.is_date32(kind):
        return date_text(scalar.value)
    if pa.types.is_time(kind):
        return time_text(scalar.value, kind.unit)
    if pa.types.is_timestamp(kind):
        days, ticks = divmod(scalar.value, 86400 * TICKS_PER_SECOND[kind.unit])
        return f"{date_text(days)}T{time_text(ticks, kind.unit)}{'+00:00' if kind.tz else ''}"
    return plain(scalar.as_py())


def spark_variant(scalar):
    from pyspark.sql.types import VariantVal

    return json.loads(VariantVal(scalar["value"].as_py(), scalar["metadata"].as_py()).toJson())


def date_text(days):
    cycles, rest = divmod(days, DAYS_IN_400_YEARS)
    date = datetime.date(1970, 1, 1) + datetime.timedelta(days=rest)
    year = date.year + 400 * cycles
    return (f"{year:04}" if 0 <= year <= 9999 else f"{year:+05}") + f"-{date:%m-%d}"


def time_text(ticks, unit):
    seconds, fraction = divmod(ticks, TICKS_PER_SECOND[unit])
    digits = f"{fraction:09}" if unit == "ns" else f"{fraction * 10**6 // TICKS_PER_SECOND[unit]:06}"
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{digits}"


def plain(value):
    """Any result as JSON data. What has no exact form is an error."""
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, (bytes, bytearray)):
        return value.hex()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return cell(pa.scalar(value))
    if isinstance(value, (pa.Table, pa.RecordBatch)):
        return rows(value)
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset)):
        return [plain(item) for item in value]
    raise TypeError(f"a {type(value).__name__} cannot be sent to JavaScript: end the code with plain data, or with None")
