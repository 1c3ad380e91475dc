"""`geomdsl export`: a model's log density and a log prior as code for another program."""

from __future__ import annotations

import argparse
from importlib import import_module

from geomdsl.frontends import numerical, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_prior(parser)
    add = parser.add_argument
    add("--to", required=True, choices=["stan", "python"], help="the language")
    add("--covariate", action="append", default=[], metavar="NAME", help="a constant that each row has")
    add("--output", "-o", metavar="FILE", help="default: standard output")


def run(arguments: argparse.Namespace) -> int:
    numerical.prepare("fit")
    from geomdsl.frontends.export.posterior import Posterior
    from geomdsl.inference.model import Model

    with numerical.output(arguments) as scratch:
        model = Model(
            options.script(arguments.script), arguments.model, options.numbers(arguments.set, "--set")
        )
        posterior = Posterior(model, arguments.prior, options.listed(arguments.covariate))
        code = import_module(f"{__name__}.{arguments.to}").render(posterior)
        if scratch:
            scratch.write_text(code, encoding="utf-8")
        else:
            print(code, end="")
    return 0
