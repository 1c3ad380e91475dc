"""`geomdsl export`: a model's log density and a log prior as code for another program."""

from __future__ import annotations

import argparse
from contextlib import nullcontext
from importlib import import_module

from geomdsl.elaborate.modules import Loader
from geomdsl.extras import require
from geomdsl.frontends import options
from geomdsl.frontends.files import replacing


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_prior(parser)
    add = parser.add_argument
    add("--to", required=True, choices=["stan", "python"], help="the language")
    add("--covariate", action="append", default=[], metavar="NAME", help="a constant that each row has")
    add("--output", "-o", metavar="FILE", help="default: standard output")


def run(arguments: argparse.Namespace) -> int:
    require("fit", "scipy")
    from geomdsl.frontends.export.posterior import Posterior
    from geomdsl.inference.model import Model

    script = options.script(arguments.script)
    inputs = [module.path for module in Loader().load(script).closure() if module.path]
    with replacing(arguments.output, inputs) if arguments.output else nullcontext() as scratch:
        model = Model(script, arguments.model, options.numbers(arguments.set, "--set"))
        posterior = Posterior(model, arguments.prior, options.listed(arguments.covariate))
        code = import_module(f"{__name__}.{arguments.to}").render(posterior)
        if scratch:
            scratch.write_text(code, encoding="utf-8")
        else:
            print(code, end="")
    return 0
