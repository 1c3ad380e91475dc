"""What a search for constants or for a function returns."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, NamedTuple

from geomdsl.core.expr import Expr


class Solution(NamedTuple):
    """`values` has an expression for each unknown if `status` is "solved"; it remains to be checked.

    `generality` says what other solutions there are, `obstruction` why there is certainly none, and
    `equations` is the simplified system. `assumptions` names those on which an obstruction rests.
    """

    status: Literal["solved", "unsolvable", "unknown"]
    values: Mapping[Expr, Expr] = MappingProxyType({})
    generality: str = ""
    obstruction: str = ""
    equations: str = ""
    assumptions: tuple[str, ...] = ()
