"""Prints every figure of docs/fit.md, simulate.md, plot.md and export.md.

Usage: python tests/benchmarks/inference.py [quadrature] [simulate] [rows] [commands]

Times are CPU seconds. It exits 1 if a target is missed.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from scipy import integrate, optimize, stats

from geomdsl.checking.session import open_scope
from geomdsl.inference.fitting import Fitter, fit
from geomdsl.inference.simulation import simulate


def timed(job, rounds=1):
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        result = job()
        seconds.append(time.process_time() - start)
    return min(seconds), result


def by_scipy(x):
    """The means and 95% bounds of the normal under 1/σ, from sufficient statistics, to six digits."""
    n, centre, squares = len(x), x.mean(), len(x) * x.var()
    top = -(n + 1) * math.log(x.std()) - n / 2

    def density(mu, sigma):
        return math.exp(
            -(n + 1) * math.log(sigma) - (squares + n * (mu - centre) ** 2) / (2 * sigma**2) - top
        )

    def integral(f, mu_limit=math.inf, sigma_limit=math.inf):
        return integrate.dblquad(f, 0, sigma_limit, -math.inf, mu_limit, epsabs=0, epsrel=1e-7)[0]

    def bound(limit, p, low, high):
        return optimize.brentq(lambda q: integral(density, **{limit: q}) / mass - p, low, high, rtol=1e-7)

    mass = integral(density)
    means = [integral(lambda *point, k=k: point[k] * density(*point)) / mass for k in range(2)]
    brackets = {"mu_limit": (centre - x.std(), centre + x.std()), "sigma_limit": (x.std() / 2, 2 * x.std())}
    return means + [bound(limit, p, *ends) for p in (0.05, 0.95) for limit, ends in brackets.items()]


def quadrature():
    x, model = np.random.default_rng(0).normal(3, 2, 20), open_scope("classical", "Normal")
    mean = stats.t(len(x) - 1, x.mean(), stats.sem(x))
    precision = stats.gamma((len(x) - 1) / 2, scale=2 / (len(x) * x.var()))
    exact = [x.mean(), precision.expect(lambda t: t**-0.5)]
    exact += [value for p in (0.05, 0.95) for value in (mean.ppf(p), precision.isf(p) ** -0.5)]
    own, result = timed(lambda: fit(model, x, prior="1/σ"), rounds=5)
    found = [value for part in (result.posterior_mean, result.lower, result.upper) for value in part.values()]
    peer, theirs = timed(lambda: by_scipy(x))
    errors = [np.abs(np.divide(values, exact) - 1).max() for values in (found, theirs)]
    print(
        f"fit {own:.3f} s, error {errors[0]:.0e}; "
        f"dblquad {peer:.2f} s, error {errors[1]:.0e}: {peer / own:.0f}×"
    )
    return peer / own >= 10 and errors[0] < 5e-7


def simulation():
    model = open_scope("truncated_exponential", "TruncatedExponential")
    own, _ = timed(
        lambda: simulate(model, truth={"θ": 1, "γ": 0}, priors=["1/θ"], sizes=[10], replicates=10_000)
    )
    fitter, samples = Fitter(model, prior="1/θ"), np.random.default_rng(0).exponential(size=(50, 10))
    loop = timed(lambda: [fitter(x) for x in samples])[0] * 10_000 / len(samples)
    print(
        f"simulate {own:.1f} s; a loop over a compiled fit {loop:.0f} s (from 50 samples): {loop / own:.0f}×"
    )
    return loop / own >= 20


# A child starts with its parent's peak of memory, so a small process stands between.
LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)"""


def whole_process(*words):
    """The CPU seconds and the peak megabytes of one command."""
    command = [sys.executable, "-c", LAUNCHER, Path(sys.executable).with_name("geomdsl"), *words]
    return tuple(map(float, subprocess.check_output(command).split()))


def rows():
    met = True
    for script, name, prior in [("pareto", "Pareto", "1/(α k)"), ("classical", "Weibull", "1/(k λ)")]:
        costs = []
        for n in (10**4, 10**5, 10**6):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "data.csv")
                np.savetxt(path, 1 + np.random.default_rng(0).pareto(3, n), "%.9f", header="x", comments="")
                costs.append(whole_process("fit", script, path, "--model", name, "--prior", prior))
            print(f"{name}, {n} rows of CSV, whole process: {costs[-1][0]:.2f} s, {costs[-1][1]:.0f} MB")
        met &= bool((np.divide(costs[1:], costs[:-1]) <= 10).all())
    return met


def commands():
    normal = ["truncated_normal", "--model", "TruncatedNormal", "--prior", "jeffreys"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        np.savetxt(path, np.random.default_rng(1).exponential(size=25), header="x", comments="")
        jobs = {
            "fit, Pareto, 25 rows": ["fit", "pareto", path, "--model", "Pareto", "--prior", "1/(α k)"],
            "fit, truncated normal, 25 exponential rows": ["fit", *normal, path],
            "plot": ["plot", "truncated_normal", "χ", "evol(1/2, 0)", "--model", "UnitTruncatedNormal"]
            + ["--range", "γ=-2:2", "--range", "α=-3:3", "-o", Path(folder, "streamlines.png")],
            "export": ["export", *normal, "--to", "python"],
        }
        for name, words in jobs.items():
            print("{}, whole process: {:.2f} s, {:.0f} MB".format(name, *whole_process(*words)))
    return True


if __name__ == "__main__":
    jobs = {"quadrature": quadrature, "simulate": simulation, "rows": rows, "commands": commands}
    missed = [name for name in sys.argv[1:] or jobs if not jobs[name]()]
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)
