"""Runs one statement for icecore under spark-submit. It needs nothing but what Spark ships.

The job comes in a JSON file. Events go to stdout, one a line, after the job's marker.
"""

import datetime
import json
import math
import os
import sys
import threading

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

EXTENSIONS = "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions"
ROWS_PER_EVENT = 2048

with open(sys.argv[1], encoding="utf-8") as file:
    job = json.load(file)
# It holds the catalog's secrets.
os.remove(sys.argv[1])
output = threading.Lock()


def emit(event, **fields):
    line = json.dumps({"event": event, **fields})
    with output:
        print(f"\n{job['marker']}{line}", flush=True)


def encode_float(value):
    if math.isnan(value):
        return "NaN"
    return repr(value).replace("inf", "Infinity")


def encode_instant(value):
    return value.astimezone(datetime.timezone.utc).isoformat()


PRIMITIVES = {
    "boolean": ("boolean", bool),
    "byte": ("int", int),
    "short": ("int", int),
    "integer": ("int", int),
    "long": ("long", str),
    "float": ("float", encode_float),
    "double": ("double", encode_float),
    "binary": ("binary", lambda value: value.hex()),
    "date": ("date", datetime.date.isoformat),
    "timestamp": ("timestamptz", encode_instant),
    "timestamp_ntz": ("timestamp", datetime.datetime.isoformat),
}


def translate(spark_type, ids):
    """The Iceberg type as JSON, and a function that makes a value JSON without loss. Other types become text."""
    kind = spark_type.typeName()
    if kind == "struct":
        fields = [(field.name, *translate(field.dataType, ids)) for field in spark_type.fields]
        members = [{"id": next(ids), "name": name, "required": False, "type": type_} for name, type_, _ in fields]
        result = {"type": "struct", "fields": members}
        encode = lambda row: [field[2](value) for field, value in zip(fields, row)]
    elif kind == "array":
        element, encode_element = translate(spark_type.elementType, ids)
        result = {"type": "list", "element-id": next(ids), "element": element, "element-required": False}
        encode = lambda items: [encode_element(item) for item in items]
    elif kind == "map":
        key, encode_key = translate(spark_type.keyType, ids)
        value, encode_value = translate(spark_type.valueType, ids)
        result = {"type": "map", "key-id": next(ids), "key": key}
        result.update({"value-id": next(ids), "value": value, "value-required": False})
        encode = lambda entries: [[encode_key(k), encode_value(v)] for k, v in entries.items()]
    elif kind == "decimal":
        result, encode = spark_type.simpleString(), lambda value: format(value, "f")
    else:
        result, encode = PRIMITIVES.get(kind, ("string", str))
    return result, lambda value: None if value is None else encode(value)


def unique(names):
    taken = []
    for name in names:
        candidate, count = name, 0
        while candidate in taken:
            count += 1
            candidate = f"{name}_{count}"
        taken.append(candidate)
    return taken


def report_progress(context, finished):
    tracker, stages, last = context.statusTracker(), {}, None
    while True:
        is_last = finished.wait(0.25)
        for stage in {*tracker.getActiveStageIds(), *stages}:
            stages[stage] = tracker.getStageInfo(stage) or stages.get(stage)
        known = [info for info in stages.values() if info]
        state = {
            "completedTasks": sum(info.numCompletedTasks for info in known),
            "totalTasks": sum(info.numTasks for info in known),
            # The list includes the driver, which does the work itself on a local master.
            "executors": max(1, len(context._jsc.sc().statusTracker().getExecutorInfos()) - 1),
        }
        if state != last:
            emit("progress", **state)
        if is_last:
            return
        last = state


def start():
    """The session, or None if a class is missing."""
    from pyspark import SparkContext

    context = SparkContext.getOrCreate()
    for name in [EXTENSIONS, *job["classes"]]:
        try:
            # Loading a JDBC driver also registers it.
            context._jvm.org.apache.spark.util.Utils.classForName(name, True, False)
        except Py4JJavaError as error:
            if "ClassNotFound" not in error.java_exception.toString():
                raise
            scala = context._jvm.scala.util.Properties.versionNumberString()
            return emit("missing", name=name, spark=context.version, scala=scala)
    extensions = [name for name in context.getConf().get("spark.sql.extensions", "").split(",") if name]
    context._jsc.sc().conf().set("spark.sql.extensions", ",".join(dict.fromkeys([*extensions, EXTENSIONS])))
    spark = SparkSession(context)
    for key, value in job["settings"].items():
        spark.conf.set(key, value)
    return spark


def run(spark):
    if "namespace" in job:
        spark.catalog.setCurrentDatabase(".".join("`" + part.replace("`", "``") + "`" for part in job["namespace"]))
    frame = spark.sql(job["sql"], args=job.get("parameters"))
    frame = frame.toDF(*unique(frame.columns)) if frame.columns else frame
    schema, encode = translate(frame.schema, iter(range(1, 2**31)))
    emit("schema", schema=schema)
    rows = []
    for row in frame.toLocalIterator(prefetchPartitions=True):
        rows.append(encode(row))
        if len(rows) == ROWS_PER_EVENT:
            emit("rows", rows=rows)
            rows = []
    if rows:
        emit("rows", rows=rows)


def describe(error):
    java = getattr(error, "java_exception", None)
    text = java.toString() if java is not None else getattr(error, "desc", None) or str(error)
    return text.split("\n\tat ")[0].split("\n\nJVM stacktrace")[0].strip()


def main():
    try:
        spark = start()
        if spark is None:
            return
        finished = threading.Event()
        reporter = threading.Thread(target=report_progress, args=(spark.sparkContext, finished), daemon=True)
        reporter.start()
        try:
            run(spark)
        finally:
            finished.set()
            reporter.join()
        emit("done")
        spark.stop()
    except Exception as error:
        emit("error", message=describe(error))


main()
