"""Times large inputs and each command as whole processes, beside an import of SymPy.

Usage: python tests/benchmarks/large.py [JOB]...
"""

import itertools
import sys
import tempfile
from pathlib import Path

from peers import HERE, OWN, timed


def job(name):
    return (HERE / "jobs" / f"{name}.geo").read_text(encoding="utf-8")


def normal(size):
    """The normal family in its means and precisions, whose metric in the precisions is −½ ∂∂ log det."""
    pairs = list(itertools.combinations_with_replacement(range(size), 2))
    entry = {(a, b): f"s{min(a, b)}{max(a, b)}" for a in range(size) for b in range(size)}
    terms = (
        "+-"[sum(a > b for a, b in itertools.combinations(order, 2)) % 2]
        + " ".join(entry[pair] for pair in enumerate(order))
        for order in itertools.permutations(range(size))
    )
    means = [f"m{a}" for a in range(size)]
    blocks = [f"g_{{m{a} m{b}}} := {entry[a, b]}" for a, b in pairs]
    return f"""import riemannian
model Normal extends Riemannian {{
  coordinates {", ".join([*means, *(entry[pair] for pair in pairs)])}
  indices p over {", ".join(means)}
  indices q r over {", ".join(entry[pair] for pair in pairs)}
  let volume := {" ".join(terms)}
  metric {", ".join(blocks)}, g_{{pq}} := 0, g_{{qr}} := -1/2 ∂_q ∂_r log(volume)
  theorem constant_curvature: R = -{size * (size + 1) ** 2 // 4}
}}"""


def posterior(order):
    return f"""import posterior
manifold High extends oTFPosterior {{
  scalar π > 0
  show posterior_term(π, {order})
  theorem normalised: mean(posterior_term(π, {order})) = 0
}}"""


def claims(count):
    lines = (
        f"theorem t{k}: ∇_i (f^{n} X^i + {k} X^i) = ({k} + f^{n}) ∇_i X^i + lie(X, f^{n})"
        for k, n in zip(range(count), itertools.cycle(range(1, 10)))
    )
    return "\n".join(
        ["import riemannian", "manifold M extends Riemannian {", "scalar f", "vector X", *lines, "}"]
    )


TRUNCATED = """import otef
model Quartic extends oTEF {
  coordinates a1, a2, a3, a4 < 0, γ
  density ∝ exp(a1 x + a2 x^2 + a3 x^3 + a4 x^4) for x in [γ, ∞)
  theorem priors: pm_truncation(evol(1/2, 0)) = mm_truncation(evol(0, 1/2)) = 0
}"""
SUM = " + ".join(f"{k} x^{k % 50}" for k in range(20_000))
SCRIPTS = {
    "fifth Laplacian": job("laplacian").replace("log(det(g))", "Δ(log(det(g)))"),
    "tenth Wick power": job("wick").replace(")^8)", ")^10)"),
    "B₅": posterior(5),
    "B₆": posterior(6),
    "normal family in four variables": normal(4),
    "truncated family with four regular parameters": TRUNCATED,
    "2,000 claims": claims(2000),
    "sum of 20,000 terms": f"model M {{\n coordinates x\n show {SUM}\n}}",
}
COMMANDS = {
    "the whole library": "check",
    "priors of Pareto": "priors pareto --model Pareto",
    "priors of the truncated normal": "priors truncated_normal --model NaturalTruncatedNormal",
}


def main(wanted):
    unit = min(timed([sys.executable, "-c", "import sympy"])[0] for _ in range(5))
    print(f"Importing SymPy takes {unit:.2f} s.\n")
    print("| Job | Time | Imports of SymPy | Memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder) / "job.geo"
        for name in wanted or [*SCRIPTS, *COMMANDS]:
            script.write_text(SCRIPTS.get(name, ""), encoding="utf-8")
            words = COMMANDS[name].split() if name in COMMANDS else ["check", script]
            seconds, memory, output = timed([OWN / "geomdsl", *words])
            over = "over " * (output is None)
            print(
                f"| {name} | {over}{seconds:.1f} s | {over}{seconds / unit:.0f} | {memory:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
