"""Lets PyIceberg write a table into a folder, but record the address at which that folder is served."""

from pyiceberg.io.pyarrow import PyArrowFileIO
from side import TABLE, open_catalog, read_arrow


class ServedFileIO(PyArrowFileIO):
    def parse_location(self, location, properties):
        return super().parse_location(location.replace(properties["warehouse"], properties["folder"], 1), properties)


def write(folder, url, source):
    catalog = open_catalog(folder, {"warehouse": url, "folder": folder, "py-io-impl": "http_paths.ServedFileIO"})
    catalog.create_namespace("bench")
    data = read_arrow(source)
    table = catalog.create_table(TABLE, data.schema)
    table.append(data)
    return table.metadata_location
