"""One statement to its tree. lark is imported on first use, for a worker that is handed trees needs none."""

from __future__ import annotations

from geomdsl.syntax import tree
from geomdsl.syntax.layout import Line


def parse(line: Line) -> tree.Statement:
    from geomdsl.syntax.lalr import read

    return read(line, "start")


def parse_expression(line: Line) -> tree.Sum:
    from geomdsl.syntax.lalr import read

    return read(line, "sum")
