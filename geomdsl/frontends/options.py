"""The options that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from geomdsl.checking.session import DEFAULT_TIMEOUT
from geomdsl.errors import UsageError

T = TypeVar("T")


def add_script(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("script", help="a .geo file, or the name of a library file")
    parser.add_argument("--model", metavar="NAME", help="the model (default: the script's last)")


def add_model(parser: argparse.ArgumentParser) -> None:
    add_script(parser)
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=NUMBER", help="the value of a constant"
    )


def add_judging(parser: argparse.ArgumentParser) -> None:
    """How claims are checked."""
    add = parser.add_argument
    text = "for each claim (default: %(default)g)"
    add("--timeout", type=float, default=DEFAULT_TIMEOUT, metavar="SECONDS", help=text)
    add("--audit", action="store_true", help="confirm each proof with the independent evaluator")
    add("--accept-numerical", action="store_true", help="let a theorem pass that only held at random points")


def add_prior(parser: argparse.ArgumentParser) -> None:
    text = "a density in the coordinates; it may use n and λ_hat"
    parser.add_argument("--prior", required=True, metavar="EXPR", help=text)


def add_report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--level", type=float, default=0.95, help="of each one-sided bound (default: 0.95)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def script(text: str) -> Path | str:
    """A path, or else the name of a library file."""
    return Path(text) if Path(text).is_file() or not text.isidentifier() else text


def listed(texts: Iterable[str]) -> list[str]:
    """The items of an option that may be repeated, or may list them with commas."""
    return [item.strip() for text in texts for item in text.split(",")]


def number(text: str) -> float:
    """A decimal or a fraction."""
    text = text.strip().replace("−", "-")
    return float(Fraction(text) if "/" in text else text)


def assignments(texts: Iterable[str], option: str, example: str, value: Callable[[str], T]) -> dict[str, T]:
    found: dict[str, T] = {}
    for item in listed(texts):
        name, _, text = item.partition("=")
        if name.strip() in found:
            raise UsageError(f"{option} gives {name} twice")
        try:
            found[name.strip()] = value(text)
        except (ValueError, ArithmeticError):
            raise UsageError(
                f"cannot read {option} {item}", hints=[f"write it as in {option} {example}"]
            ) from None
    return found


def numbers(texts: Iterable[str], option: str) -> dict[str, float]:
    return assignments(texts, option, "k=1.5", number)


def _ends(text: str) -> tuple[float, float]:
    first, last = text.split(":")
    return number(first), number(last)


def ranges(texts: Iterable[str]) -> dict[str, tuple[float, float]]:
    return assignments(texts, "--range", "γ=-1:2", _ends)
