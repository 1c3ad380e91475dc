"""The errors in a simulation study, against the sample size."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from geomdsl.inference.plots import literal
from geomdsl.inference.study import Study


def plot_study(study: Study) -> Figure:
    """For each coordinate, the errors of each prior against n on log axes.

    An error within two standard errors of zero is drawn as a hollow triangle at that upper limit.
    """
    measures = {
        "lower": "|coverage − level|, lower bound",
        "upper": "|coverage − level|, upper bound",
        "gap": "|mean − adjusted MLE|",
    }
    priors = list(dict.fromkeys(outcome.prior for outcome in study.outcomes if outcome.prior is not None))
    sizes = sorted({outcome.n for outcome in study.outcomes})
    figure = Figure(figsize=(11, 0.9 + 2.9 * len(study.truth)), layout="constrained")
    grid = figure.subplots(len(study.truth), len(measures), squeeze=False, sharex=True)
    for name, row in zip(study.truth, grid, strict=True):
        for (measure, title), axes in zip(measures.items(), row, strict=True):
            axes.set(xscale="log", yscale="log", title=f"{name}: {title}")
            for number, prior in enumerate(priors):
                outcomes = [study.outcome(prior, n, measure, name) for n in sizes]
                values, errors = np.array([(o.value, o.standard_error) for o in outcomes], dtype=float).T
                miss = np.abs(values - (0 if measure == "gap" else study.level))
                noise = 2 * errors
                seen, colour = miss > noise, f"C{number}"
                axes.errorbar(
                    sizes,
                    np.where(seen, miss, np.nan),
                    errors,
                    color=colour,
                    marker="osDP"[number % 4],
                    markersize=max(9 - 2 * number, 4),
                    label=literal(prior),
                )
                axes.plot(sizes, np.where(seen, np.nan, miss + noise), "v:", color=colour, fillstyle="none")
            axes.set_xticks(sizes, list(map(str, sizes)))
            axes.xaxis.set_minor_formatter(NullFormatter())
            axes.grid(alpha=0.3)
    for axes in grid[-1]:
        axes.set_xlabel("n")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=4,
        title="prior (▽: too small to measure, and below this)",
    )
    figure.suptitle(f"{study.model}: {study.replicates} replicates at level {study.level:g}")
    return figure
