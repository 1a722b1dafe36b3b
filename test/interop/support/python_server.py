"""Runs the code that python.js sends: a JSON line in on stdin, a JSON line out on descriptor 3 ("!" first if it failed)."""

import ast
import json
import linecache
import os
import sys
import textwrap
import traceback

import pyarrow as pa
from notation import plain, rows


def load_catalog(name, **properties):
    """PyIceberg's own, imported on first use."""
    from pyiceberg.catalog import load_catalog

    return load_catalog(name, **properties)


def evaluate(code, name, scope):
    """Runs the statements, and gives the value of the last if it is an expression."""
    linecache.cache[name] = (len(code), None, code.splitlines(True), name)
    module = ast.parse(code, name)
    last = module.body.pop() if module.body and isinstance(module.body[-1], ast.Expr) else None
    exec(compile(module, name, "exec"), scope)
    return eval(compile(ast.Expression(last.value), name, "eval"), scope) if last else None


def main():
    scope = {"pa": pa, "rows": rows, "load_catalog": load_catalog}
    with os.fdopen(3, "w") as replies:
        for number, line in enumerate(sys.stdin.buffer):
            request = json.loads(line)
            scope.update(request["variables"])
            try:
                reply = json.dumps(plain(evaluate(textwrap.dedent(request["code"]), f"<code {number}>", scope)))
            except Exception:
                reply = "!" + json.dumps(traceback.format_exc())
            print(reply, file=replies, flush=True)


main()
