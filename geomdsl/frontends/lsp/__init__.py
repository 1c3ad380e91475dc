"""`geomdsl lsp`: the language server."""

from __future__ import annotations

import argparse

from geomdsl.checking.run import check_timeout
from geomdsl.extras import require


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--timeout", type=float, default=20.0, metavar="SECONDS", help="for each claim (default: %(default)g)"
    )
    add("--stdio", action="store_true", help="the only transport; some editors pass this")


def run(arguments: argparse.Namespace) -> int:
    require("lsp", "pygls")
    check_timeout(arguments.timeout)
    from geomdsl.frontends.lsp.server import serve

    serve(arguments.timeout)
    return 0
