"""What `simulate` returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from geomdsl.inference.layout import aligned


class Outcome(NamedTuple):
    """The mean of one measure over the `replicates` in which it has a value, with its standard error.

    `measure` is `lower` or `upper` (the coverage of that bound) or `gap` (the posterior mean minus
    the adjusted MLE), `of` a coordinate; or it is `risk`, `of` the `mle`, `mode` or `mean`.
    `value` is None if the measure is infinite or never has a value, and `reason` says which.
    """

    prior: str | None
    n: int
    measure: str
    of: str
    value: float | None
    standard_error: float | None
    replicates: int
    reason: str | None


@dataclass
class Study:
    model: str
    truth: dict[str, float]
    level: float
    replicates: int
    seed: int
    outcomes: list[Outcome]

    def outcome(self, prior: str | None, n: int, measure: str, of: str) -> Outcome:
        return {outcome[:4]: outcome for outcome in self.outcomes}[prior, n, measure, of]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"outcomes": [outcome._asdict() for outcome in self.outcomes]}

    def __str__(self) -> str:
        cells = {outcome[:4]: _cell(outcome, self.replicates) for outcome in self.outcomes}
        cases = list(dict.fromkeys((o.prior, o.n) for o in self.outcomes if o.prior is not None))
        truth = ", ".join(f"{name} = {value:g}" for name, value in self.truth.items())
        lines = [
            f"{self.model} at {truth}: {self.replicates} replicates, seed {self.seed}",
            "(standard errors in brackets)",
        ]
        for name in self.truth:
            rows = [[name, "n", f"{100 * self.level:g}% lower covers", "upper covers", "mean − adjusted MLE"]]
            rows += [
                [prior, str(n), *(cells[prior, n, m, name] for m in ("lower", "upper", "gap"))]
                for prior, n in cases
            ]
            lines += ["", *aligned(rows)]
        rows = [["KL risk", "n", "MLE", "posterior mode", "posterior mean"]]
        for prior, n in cases:
            rows.append(
                [
                    prior,
                    str(n),
                    cells[None, n, "risk", "mle"],
                    *(cells[prior, n, "risk", of] for of in ("mode", "mean")),
                ]
            )
        notes = dict.fromkeys(f"note: {outcome.reason}" for outcome in self.outcomes if outcome.reason)
        return "\n".join([*lines, "", *aligned(rows), *notes])


def _cell(outcome: Outcome, replicates: int) -> str:
    if outcome.value is None:
        return "∞" if outcome.replicates else "none"
    text = f"{outcome.value:.4f}" if outcome.measure in ("lower", "upper") else f"{outcome.value:.4g}"
    return f"{text} ({outcome.standard_error:.2g})" + (
        f" of {outcome.replicates}" if outcome.replicates < replicates else ""
    )
