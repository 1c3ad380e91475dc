"""Compare priors in repeated samples: coverage, the gap to the MLE, and Kullback–Leibler risk."""

from __future__ import annotations

import argparse
import json
import signal
from concurrent.futures import ProcessPoolExecutor

from geomdsl.checking.workers import cores
from geomdsl.errors import UsageError
from geomdsl.frontends import numerical, options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("--at", action="append", default=[], metavar="NAME=NUMBER", help="the true value of a coordinate")
    add("--prior", action="append", required=True, metavar="EXPR", help="a prior; give it once for each")
    add("--sizes", "-n", action="append", metavar="N,N", help="the sample sizes (default: 5,10,20,40)")
    add("--replicates", type=int, default=10_000, help="samples of each size (default: 10000)")
    add("--seed", type=int, default=0, help="(default: 0)")
    add("--jobs", "-j", type=int, default=min(cores(), 8), help="processes; the result is the same")
    add("--output", "-o", metavar="FILE", help="draw the errors against n, as PNG, SVG or PDF")
    options.add_report(parser)


def _ignore_interrupts() -> None:
    """Ctrl-C reaches every process, and only the first should answer it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output:
        numerical.prepare("plot", "tqdm", "matplotlib")
    numerical.prepare("fit", "tqdm")
    from tqdm import tqdm

    from geomdsl.inference.simulation import SIZES, simulate

    sizes = options.listed(arguments.sizes or [])
    if not all(size.isdecimal() for size in sizes):
        raise UsageError("--sizes takes whole numbers, as in --sizes 5,10,20")
    if not 1 <= arguments.jobs <= 256:
        raise UsageError("--jobs must be from 1 to 256")
    if arguments.output:
        from geomdsl.inference import plots, study_plot

        plots.check_format(arguments.output)
    with (
        numerical.output(arguments) as picture,
        ProcessPoolExecutor(arguments.jobs, initializer=_ignore_interrupts) as pool,
        tqdm(unit=" samples", delay=1, leave=False, mininterval=0.5) as bar,
    ):

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        study = simulate(
            options.script(arguments.script),
            truth=options.numbers(arguments.at, "--at"),
            priors=arguments.prior,
            sizes=list(map(int, sizes)) or SIZES,
            model=arguments.model,
            constants=options.numbers(arguments.set, "--set"),
            replicates=arguments.replicates,
            level=arguments.level,
            seed=arguments.seed,
            executor=pool if arguments.jobs > 1 else None,
            progress=progress,
        )
        if picture:
            plots.save(study_plot.plot_study(study), picture)
    print(json.dumps(study.to_dict(), ensure_ascii=False) if arguments.json else study)
    return 0
