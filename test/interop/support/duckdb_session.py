"""DuckDB with its Iceberg extension, and no way to download another.

Neither Debian nor conda-forge builds the extension, so it comes from a third party's wheels, which hold DuckDB's own
binaries. DuckDB loads them only if they bear its signature, and none of the wheels' code is imported.
"""

import tempfile
from importlib.metadata import files

import duckdb

EXTENSIONS = ["avro", "httpfs", "iceberg"]

folder = tempfile.TemporaryDirectory(prefix="icecore-duckdb-")


def connect():
    connection = duckdb.connect(
        config={
            "allow_community_extensions": False,
            "allow_unsigned_extensions": False,
            "autoinstall_known_extensions": False,
            "custom_extension_repository": folder.name,
            "extension_directory": folder.name,
        }
    )
    for name in EXTENSIONS:
        (binary,) = (file for file in files(f"duckdb-extension-{name}") if file.suffix == ".duckdb_extension")
        connection.install_extension(str(binary.locate()))
        connection.load_extension(name)
    connection.execute("SET TimeZone = 'UTC'")
    return connection
