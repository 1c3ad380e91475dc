"""Fit a model to a CSV file: the MLE, and the posterior mode, means and bounds under a prior."""

from __future__ import annotations

import argparse
import json

from geomdsl.errors import UsageError
from geomdsl.frontends import numerical, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_prior(parser)
    add = parser.add_argument
    add("data", help="a CSV file")
    add("--estimand", action="append", default=[], metavar="EXPR", help="a further function to estimate")
    add(
        "--column",
        action="append",
        default=[],
        metavar="[x=]NAME",
        help="the column of the observation, or of the observation or covariate x",
    )
    add("--group", metavar="NAME", help="the column that divides the rows into groups")
    add("--per-group", action="append", default=[], metavar="NAME", help="a coordinate that each group has")
    add("--group-prior", metavar="EXPR", help="a factor of the prior for each group")
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, where the file leaves it open",
    )
    add(
        "--points-only",
        action="store_true",
        help="leave out the means and bounds, which need a proper posterior",
    )
    add("--encoding", default="utf-8", help="of the CSV file (default: utf-8)")
    options.add_report(parser)


def _columns(texts: list[str]) -> dict[str, str]:
    """Keyed by observation or covariate, or by nothing for the only observation."""
    columns = {}
    for text in texts:
        name, equals, header = text.partition("=")
        name, header = (name, header) if equals and " " not in name.strip() else ("", text)
        if name.strip() in columns:
            raise UsageError("--column is given twice", hints=["say what each is, as in --column x=loss"])
        columns[name.strip()] = header.strip()
    return columns


def run(arguments: argparse.Namespace) -> int:
    numerical.prepare("fit")
    from geomdsl.inference.fitting import fit

    result = fit(
        options.script(arguments.script),
        arguments.data,
        prior=arguments.prior,
        model=arguments.model,
        column=_columns(arguments.column),
        constants=options.numbers(arguments.set, "--set"),
        level=arguments.level,
        estimands=arguments.estimand,
        group=arguments.group,
        per_group=options.listed(arguments.per_group),
        group_prior=arguments.group_prior,
        points_only=arguments.points_only,
        decimal=arguments.decimal,
        encoding=arguments.encoding,
    )
    print(json.dumps(result.to_dict(), ensure_ascii=False) if arguments.json else result)
    return 0
