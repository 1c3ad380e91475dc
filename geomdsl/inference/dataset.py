"""The user's table as a sample of one model, with each fault traced to its row."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from geomdsl.errors import DataError, UsageError
from geomdsl.inference.family import Family
from geomdsl.inference.region import Breach
from geomdsl.inference.sample import Sample
from geomdsl.inference.sums import Rows
from geomdsl.inference.table import Table
from geomdsl.syntax.spelling import canonical


def named_columns(family: Family, column: str | Mapping[str, str] | None) -> dict[str, str]:
    """The columns that the user named, keyed by observation or covariate."""
    observations, given = family.observations, {}
    names = {canonical(name): name for name in (*observations, *family.covariates)}
    for name, header in ({"": column} if isinstance(column, str) else column or {}).items():
        if name and canonical(name) not in names:
            raise UsageError(
                f"{family.name} reads no {name} from the data",
                hints=[f"it reads {', '.join(names.values())}"],
            )
        if not name and len(observations) > 1:
            raise UsageError(f"say which observation {header} is, as in --column {observations[0]}={header}")
        given[names[canonical(name)] if name else observations[0]] = header
    return given


def as_sample(
    family: Family, table: Table, given: Mapping[str, str], group: str | None, shared: Sequence[int]
) -> tuple[Sample, list[str]]:
    """One sample for each value in the column `group`, and those values."""
    taken = [] if group is None else [table.require(group)]
    chosen = table.match(family.observations, family.covariates, given, taken)
    columns = [table.numbers(column) for column in chosen]
    labels, which = table.labels(taken[0]) if taken else ([""], np.zeros(len(columns[0]), int))
    # The table's row at each place of each sample. A short sample is padded with its first row.
    sizes = np.bincount(which)
    places = np.arange(sizes.max())
    weights = places < sizes[:, None]
    rows = np.argsort(which, kind="stable")[(np.cumsum(sizes) - sizes)[:, None] + places * weights]

    def outside(column: int, row: int, what: str) -> DataError:
        return DataError(f"{table.place(chosen[column], row)}: {columns[column][row]:.15g} is outside {what}")

    try:
        sample = Sample(family, Rows([column[rows] for column in columns], weights.astype(float)), shared)
    except Breach as breach:
        limit = breach.limit
        if breach.row is None:
            name = family.names[limit.axis or 0]
            raise DataError(f"no range of {name} puts all of the data within {limit.name}") from None
        row = rows[breach.sample, breach.row]
        raise outside(limit.column or 0, row, f"{limit.name} of {family.name}") from None
    for place in sample.impossible_rows()[:1]:
        raise outside(0, rows[tuple(place)], "the support: the density there is zero, infinite or undefined")
    return sample, labels
