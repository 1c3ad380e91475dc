"""Draw the streamlines of a vector field, a scalar such as a prior, or both, over two coordinates."""

from __future__ import annotations

import argparse

from geomdsl.frontends import numerical, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("expressions", nargs="+", metavar="EXPR", help="a vector field such as χ, a scalar, or one of each")
    add(
        "--range",
        action="append",
        default=[],
        metavar="NAME=FROM:TO",
        help="the horizontal coordinate, and then the vertical",
    )
    add("--at", action="append", default=[], metavar="NAME=NUMBER", help="hold a further coordinate")
    add("--output", "-o", required=True, metavar="FILE", help="a PNG, SVG or PDF file")


def run(arguments: argparse.Namespace) -> int:
    numerical.prepare("plot", "matplotlib")
    from geomdsl.inference import plots

    plots.check_format(arguments.output)
    with numerical.output(arguments) as picture:
        assert picture
        figure = plots.plot(
            options.script(arguments.script),
            *arguments.expressions,
            model=arguments.model,
            ranges=options.ranges(arguments.range),
            at=options.numbers(arguments.at, "--at"),
            constants=options.numbers(arguments.set, "--set"),
        )
        plots.save(figure, picture)
    return 0
