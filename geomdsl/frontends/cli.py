"""The `geomdsl` command. Each subcommand is a module of this package, imported only when called."""

from __future__ import annotations

import argparse
import atexit
import gc
import json
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Any, NoReturn

from geomdsl.core.algebra import translated
from geomdsl.errors import GeomError, UsageError

COMMANDS = {
    "check": "prove or refute the claims of scripts",
    "priors": "tabulate a model's matching priors",
    "fit": "estimate a model's parameters from data",
    "simulate": "compare priors by simulation",
    "plot": "draw a vector field or a scalar",
    "report": "typeset a script and its verdicts as HTML or LaTeX",
    "export": "write a model and a prior as Stan or Python",
    "lsp": "serve an editor over standard input and output",
}


class Parser(argparse.ArgumentParser):
    """Raises `UsageError`, with `hint`, where argparse would exit."""

    def __init__(self, hint: str, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._hint = hint

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, hints=[self._hint])


def _overview() -> str:
    commands = "\n".join(f"  {name:<10}{summary}" for name, summary in COMMANDS.items())
    return f"usage: geomdsl COMMAND ...\n\nA language and checker for information geometry.\n\n{commands}"


def _dispatch(words: Sequence[str]) -> int:
    name = words[0] if words else "--help"
    if name in ("-h", "--help"):
        print(_overview())
        return 0 if words else 2
    if name == "--version":
        from importlib.metadata import version

        print(f"geomdsl {version('geomdsl')}")
        return 0
    if name not in COMMANDS:
        from geomdsl.syntax.complaints import suggest

        hints = (
            [f"did you mean `geomdsl check {name}`?"] if name.endswith(".geo") else suggest(name, COMMANDS)
        )
        raise UsageError(f"there is no command `{name}`", hints=hints or ["see `geomdsl --help`"])
    command = import_module(f"geomdsl.frontends.{name}")
    program, summary = f"geomdsl {name}", COMMANDS[name]
    parser = Parser(
        f"see `{program} --help`", prog=program, description=f"{summary[0].upper()}{summary[1:]}."
    )
    command.configure(parser)
    with translated(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
        return command.run(parser.parse_intermixed_args(words[1:]))


def _reported(words: Sequence[str]) -> int:
    try:
        return _dispatch(words)
    except GeomError as error:
        if "--json" in words:
            print(json.dumps({"results": [], "errors": [error.to_json()]}, ensure_ascii=False))
        else:
            print(error, file=sys.stderr)
        return 2


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # Start-up makes many objects and no garbage, and collecting among them is a tenth of a short run.
    gc.set_threshold(100_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        code = _reported(words)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def launch() -> NoReturn:
    """Runs `main` as the whole process, which then ends without taking the interpreter apart."""
    codes: list[int] = []
    atexit.register(lambda: os._exit(codes[0]) if codes else None)  # the last handler to run
    codes.append(main())
    sys.exit(codes[0])
