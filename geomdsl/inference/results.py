"""What `fit` returns, and how it is filled in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from geomdsl.errors import UsageError
from geomdsl.inference.family import Formula
from geomdsl.inference.layout import aligned, figure
from geomdsl.inference.numeric.operations import Array
from geomdsl.inference.sample import Sample

_POINTS = ("mle", "adjusted_mle", "posterior_mode")
_INTEGRALS = ("posterior_mean", "lower", "upper")

Numbers = dict[str, float | None]


def check_level(level: float) -> None:
    if not 0.5 <= level <= 0.9999:
        raise UsageError(f"the level must be between 0.5 and 0.9999, as in 0.95, and not {level:g}")


@dataclass
class Fit:
    """Each result is keyed by coordinate or estimand, with `[group]` after one that differs between groups.

    `lower` and `upper` are one-sided bounds, each at `level`. `error` has the estimated absolute
    error of the means and bounds, and `reasons` says why a result is None, both keyed like the results.
    """

    model: str
    prior: str
    n: int
    level: float
    mle: Numbers = field(default_factory=dict)
    adjusted_mle: Numbers = field(default_factory=dict)
    posterior_mode: Numbers = field(default_factory=dict)
    posterior_mean: Numbers = field(default_factory=dict)
    lower: Numbers = field(default_factory=dict)
    upper: Numbers = field(default_factory=dict)
    error: dict[str, dict[str, float]] = field(default_factory=dict)
    reasons: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _seen(self, name: str, key: str) -> float | None:
        """A result, or 0 if its error is larger."""
        value = getattr(self, name)[key]
        return 0 if value and abs(value) < self.error.get(name, {}).get(key, 0) else value

    def __str__(self) -> str:
        percent = f"{100 * self.level:g}%"
        titles = ["MLE", "adjusted", "mode", "mean", f"{percent} lower", f"{percent} upper"]
        names = [*_POINTS, *(_INTEGRALS if self.lower else ())]
        rows = [["", *titles[: len(names)], "error" if self.lower else ""]]
        for key in self.mle:
            spread = (self.upper.get(key) or 0) - (self.lower.get(key) or 0)
            errors = [errors[key] for errors in self.error.values() if key in errors]
            figures = (figure(self._seen(name, key), spread) for name in names)
            rows.append([key, *figures, f"{max(errors):.0e}" if errors else ""])
        remarks = dict.fromkeys(reason for reasons in self.reasons.values() for reason in reasons.values())
        title = f"{self.model}, n = {self.n}, prior {self.prior}"
        return "\n".join([title, *aligned(rows), *(f"note: {text}" for text in (*remarks, *self.notes))])


class Recorder:
    """Fills a `Fit` from arrays with one entry for each group."""

    def __init__(self, result: Fit, sample: Sample, labels: Sequence[str]) -> None:
        self.result, self._sample, self._labels = result, sample, labels

    def put(
        self,
        name: str,
        formula: Formula,
        values: Array,
        reason: str | Mapping[int, str],
        errors: Array = None,
    ) -> None:
        sample = self._sample
        own = sample.shared and (formula.means or {*formula.axes, *formula.estimated} - {*sample.shared})
        for row, label in enumerate(self._labels if own else self._labels[:1]):
            key = f"{formula.what}[{label}]" if own else formula.what
            known = bool(np.isfinite(values[row]))
            getattr(self.result, name)[key] = float(values[row]) if known else None
            if not known:
                self.result.reasons.setdefault(name, {})[key] = (
                    reason if isinstance(reason, str) else reason[row]
                )
            elif errors is not None:
                self.result.error.setdefault(name, {})[key] = float(f"{errors[row]:.1e}")
