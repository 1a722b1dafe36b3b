"""Local Spark with Iceberg's extensions, on loopback."""

import atexit
import logging
import pathlib
import shutil
import tempfile

from pyspark.sql import SparkSession

# For tables of a few rows, compiling and spreading the work cost more than the work.
FOR_TINY_QUERIES = {
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData",
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false",
}

# Without an appender, Spark takes the configuration for missing and uses its own.
NO_LOGS = """
appender.none.type = Null
appender.none.name = none
rootLogger.level = off
rootLogger.appenderRef.none.ref = none
"""

attached = {}


def start(jars, tiny_queries):
    scratch = tempfile.mkdtemp(prefix="spark-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    logs = pathlib.Path(scratch, "log4j2.properties")
    logs.write_text(NO_LOGS)
    # A failed query reaches the caller as an error; it need not be printed too.
    logging.disable(logging.ERROR)
    settings = {
        "spark.master": "local[*]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": "2g",
        "spark.driver.extraClassPath": ":".join(jars),
        "spark.driver.defaultJavaOptions": f"-Duser.timezone=UTC -Dlog4j2.configurationFile={logs.as_uri()}",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalogImplementation": "in-memory",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": f"{scratch}/warehouse",
        **(FOR_TINY_QUERIES if tiny_queries else {}),
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def attach(spark, name, properties):
    prefix = f"spark.sql.catalog.{name}"
    if name in attached:
        for key in attached[name]:
            spark.conf.unset(key)
        # Spark keeps a catalog, once used, whatever its settings say later.
        spark._jsparkSession.sessionState().catalogManager().reset()
    attached[name] = {prefix: "org.apache.iceberg.spark.SparkCatalog"}
    attached[name].update({f"{prefix}.{key}": value for key, value in properties.items()})
    for key, value in attached[name].items():
        spark.conf.set(key, value)
