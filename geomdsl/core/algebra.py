"""What the checker asks of an algebra and of the evaluator, and the evidence that they return."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, Protocol

from geomdsl.core.expr import Density, Expr, Range, Variable
from geomdsl.errors import GeomError, ScriptError, Span


class Relation(NamedTuple):
    """Two sides of one shape. Inequalities and `∝` are between scalars.

    `∝` says that left / right does not depend on the coordinates, and is not always zero.
    """

    left: Expr
    operator: Literal["=", "∝", ">", ">="]
    right: Expr


class Assumption(NamedTuple):
    name: str
    relation: Relation


class Context(NamedTuple):
    """What holds at one place in a script, besides the bounds that its variables and fields carry.

    `invertible` has the metrics and the Jacobians of the charts. `facts` are inequalities that are
    true by construction: a proof may use one without listing it, and a witness meets it unasked.
    `confined` has the objects whose ranges restrict others, as `0 < b < a` makes a positive.
    """

    coordinates: Variable
    density: Density | None = None
    assumptions: tuple[Assumption, ...] = ()
    invertible: tuple[Expr, ...] = ()
    facts: tuple[Relation, ...] = ()
    confined: tuple[Expr, ...] = ()

    @property
    def blocks(self) -> Range:
        return self.coordinates.shape[0]


class Undefined(Exception):
    """An expression has a value nowhere: a zero denominator, a singular matrix, a divergent mean.

    This is an error in the script, so it is raised only when certain. `culprit` is the matrix, the
    density or the assumption at fault, where the error belongs at its declaration.
    """

    def __init__(
        self, message: str, culprit: Expr | Density | Assumption | None = None, hints: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.culprit = culprit
        self.hints = hints


class Unsupported(Exception):
    """Outside what can be decided, or past a budget. The message is the reason for `unknown`."""


@contextmanager
def translated(span: Span | None = None) -> Iterator[None]:
    """Turns what stops an algebra into the errors that users catch."""
    try:
        yield
    except Undefined as failure:
        raise ScriptError(str(failure), span, failure.hints) from None
    except Unsupported as failure:
        raise GeomError(str(failure), span) from None
    except RecursionError:
        raise GeomError("an expression is nested too deeply", span) from None


class Reduction(NamedTuple):
    """What an exact argument found. `holds` = False shows nothing.

    `holds` is about every point at which both sides are defined. `inhabited` says that there
    certainly is such a point, and that it meets the assumptions; otherwise the evaluator must find
    one before the claim counts as proved. `rules` describes the rewriting that was used.
    """

    holds: bool
    inhabited: bool = False
    assumptions: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()


class Witness(NamedTuple):
    """A place where a relation certainly fails, all as text.

    `values` has the point, the constants and each arbitrary function. `component` names the entry
    of the free indices. For `∝`, `left` and `right` are the ratio at two points.
    """

    dimensions: dict[str, int]
    values: dict[str, str]
    component: tuple[str, ...]
    left: str
    right: str


class Trial(NamedTuple):
    """What the evaluator saw: a witness, or `points` admissible instances that agreed to `digits`.

    With neither, `reason` says what stopped it.
    """

    witness: Witness | None = None
    points: int = 0
    digits: int = 0
    reason: str = ""


class Index(NamedTuple):
    """A free index, as the script writes it."""

    letter: str
    upper: bool


class Notation(NamedTuple):
    """The names with which printed text reads back at one place in a script.

    `names` has what can be named there: fields, constants, points, single coordinates and blocks
    of them (as a `Take` of the coordinates), π, ℓ, ψ, `log_mass`, and the metrics. `positions`
    has the declared position of the slots of those that have any. `definitions` has the scalars
    that the block itself defines without arguments, for use where they shorten a result.
    `letters` has the index letters of each range; a letter followed by digits is one more.
    `charts` names the other charts by their coordinate functions.
    """

    names: Mapping[Expr, str]
    positions: Mapping[Expr, tuple[bool, ...]]
    definitions: Mapping[Expr, str]
    letters: Mapping[Range, tuple[str, ...]]
    charts: Mapping[Expr, str]


# .geo text; in a model, nested lists with one level for each free index.
Text = str | list["Text"]


class Shown(NamedTuple):
    """A simplified expression. `terms` counts the terms of the normal form in a manifold."""

    value: Text
    terms: int | None = None


class Algebra(Protocol):
    """Exact normal forms under one context. Any method may raise `Undefined` or `Unsupported`."""

    def validate(self) -> None:
        """Raise `Undefined` if an assumption certainly contradicts the earlier ones or the bounds."""

    def decide(self, relation: Relation) -> Reduction: ...

    def is_zero(self, expr: Expr) -> bool:
        """Whether the normal form is zero. False shows nothing."""

    def check_invertible(self, matrix: Expr) -> None:
        """Raise `Undefined`, with the matrix as culprit, if it is certainly singular everywhere."""

    def show(self, expr: Expr, indices: Sequence[Index], notation: Notation) -> Shown:
        """`indices` names the slots of `expr`."""
