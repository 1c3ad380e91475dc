"""Results as a table of text."""

from __future__ import annotations

import math
from collections.abc import Sequence


def figure(value: float | None, spread: float = 0.0) -> str:
    """Six digits, or as many more as it takes to see three digits of `spread`."""
    if value is None:
        return "none"
    extra = math.ceil(math.log10(abs(value) / spread)) + 3 if value and spread > 0 else 0
    return f"{value:.{min(max(6, extra), 16)}g}"


def aligned(rows: Sequence[Sequence[str]], labels: int = 1) -> list[str]:
    """The first `labels` columns are flush left, and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            (str.ljust if k < labels else str.rjust)(cell, widths[k]) for k, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]
