"""What a check reports."""

from __future__ import annotations

from typing import Any, NamedTuple

from geomdsl.core.algebra import Text, Witness
from geomdsl.errors import GeomError

# The status with which each kind of statement comes out as stated.
WANTED = {
    "theorem": "proved",
    "require": "proved",
    "refute": "refuted",
    "show": "shown",
    "solve": "solved",
    "unsolvable": "unsolvable",
}


class Explanation(NamedTuple):
    """A proof: the definitions unfolded, the rules used, and each relation's common normal form."""

    definitions: tuple[str, ...]
    rules: tuple[str, ...]
    normal_forms: tuple[Text, ...]


class Result(NamedTuple):
    """The outcome of one statement. The fields after `seconds` are None where they do not apply.

    `text` is the statement as written, and `relation` the part of it that failed. `table` has the
    non-zero components of a `show`, by their coordinates. `audited` counts the instances on which
    the evaluator confirmed a proof.
    """

    file: str
    line: int
    scope: str
    kind: str
    name: str
    text: str
    status: str = "unknown"
    assumptions: tuple[str, ...] = ()
    seconds: float = 0.0
    reason: str | None = None
    relation: str | None = None
    witness: Witness | None = None
    difference: Text | None = None
    digits: int | None = None
    value: Text | None = None
    terms: int | None = None
    table: list[tuple[tuple[str, ...], str]] | None = None
    solution: dict[str, Text] | None = None
    generality: str | None = None
    obstruction: str | None = None
    equations: str | None = None
    audited: int | None = None
    explanation: Explanation | None = None

    def passes(self, accept_numerical: bool = False) -> bool:
        wanted = WANTED[self.kind]
        return self.status == wanted or (
            accept_numerical and (self.status, wanted) == ("numerical", "proved")
        )

    def to_json(self) -> dict[str, Any]:
        fields = ((key, value) for key, value in self._asdict().items() if value is not None)
        return {key: value._asdict() if hasattr(value, "_asdict") else value for key, value in fields}


class Report(NamedTuple):
    results: list[Result]
    errors: list[GeomError]
    accept_numerical: bool = False

    @property
    def ok(self) -> bool:
        """Whether there is no error and every claim came out as stated."""
        return not self.errors and all(result.passes(self.accept_numerical) for result in self.results)

    @property
    def exit_code(self) -> int:
        return 2 if self.errors else int(not self.ok)

    def to_json(self) -> dict[str, Any]:
        return {
            "results": [result.to_json() for result in self.results],
            "errors": [error.to_json() for error in self.errors],
        }
