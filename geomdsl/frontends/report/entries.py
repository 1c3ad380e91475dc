"""A statement with its result, as text and formulas that any format can set."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from geomdsl.checking.results import WANTED, Result
from geomdsl.core.algebra import Text, Witness
from geomdsl.elaborate.modules import Space
from geomdsl.errors import Source
from geomdsl.frontends import comments, terminal
from geomdsl.printing import formula
from geomdsl.printing.boxes import Mark, Row
from geomdsl.syntax import tree
from geomdsl.syntax.layout import Line, sections
from geomdsl.syntax.parser import parse

# Text and formulas that run on as one paragraph.
Sentence = Sequence[str | Row]

_EQUALS = Mark("relation", "=")
# Past this many characters, the difference of two sides tells a reader nothing.
_LONGEST_DIFFERENCE = 1500


class Entry(NamedTuple):
    """`given` has a claim's own declarations. `remarks` stood above the statement, and `aside` beside it."""

    line: Line
    node: tree.Statement
    kind: str
    label: str
    given: Sentence
    formulas: list[Row]
    remarks: list[str]
    aside: str
    status: str = ""
    passes: bool = True
    details: tuple[Sentence, ...] = ()


def _separated(items: Iterable[Sentence], separator: str) -> Sentence:
    return [part for item in items for part in (separator, *item)][1:]


def _equation(left: Row, right: Text) -> Row:
    return (*left, _EQUALS, *formula.read(right))


def _witness(witness: Witness) -> Iterator[Sentence]:
    values = [(f"dim({block})", str(count)) for block, count in witness.dimensions.items()]
    place = ([_equation(formula.read(name), value)] for name, value in [*values, *witness.values.items()])
    yield ["Witness: ", *(_separated(place, "; ") or ["anywhere"])]
    component = f", in the component ({', '.join(witness.component)})" if witness.component else ""
    yield [f"There{component}: ", formula.read(witness.left), " against ", formula.read(witness.right)]


def _details(result: Result, passes: bool, several: bool) -> Iterator[Sentence]:
    """`several` says that the claim has more than one relation."""
    if not passes:
        yield [f"Not as stated: it should be {WANTED[result.kind]}."]
    if result.assumptions:
        yield [f"Assuming {', '.join(result.assumptions)}."]
    if result.digits is not None:
        yield [f"The sides agreed to {result.digits} digits at random points."]
    if result.relation and several:
        (section,) = sections(Source("", f"theorem part: {result.relation}"))
        yield ["At fault: ", *formula.statement(parse(section.head))]
    if result.witness:
        yield from _witness(result.witness)
    if result.difference is not None and len(terminal.flat(result.difference)) <= _LONGEST_DIFFERENCE:
        label = "Left over right: " if "∝" in (result.relation or "") else "Left minus right: "
        yield [label, formula.read(result.difference)]
    for names, text in result.table or () if _is_listed(result) else ():
        yield [f"({', '.join(names)}): ", formula.read(text)]
    if _is_listed(result):
        yield [
            "The other components are 0, or follow by symmetry." if result.table else "All components are 0."
        ]
    yield from ([_equation(formula.name(name), text)] for name, text in (result.solution or {}).items())
    words = (result.reason, result.generality, result.obstruction)
    yield from ([text] for text in words if text)
    if result.equations:
        yield [f"The equations: {result.equations}"]
    if result.audited is not None:
        yield (
            [f"The evaluator confirmed it on {result.audited} instances."]
            if result.audited
            else ["Not audited."]
        )


def _is_listed(result: Result) -> bool:
    """A vector or a small matrix is shown whole, and anything larger by its non-zero components."""
    if result.table is None or not isinstance(result.value, list):
        return False
    rank = max((len(names) for names, _ in result.table), default=3)
    return rank > 2 or (rank == 2 and len(terminal.flat(result.value)) > 200)


def entry(space: Space, position: int, result: Result | None = None, accept_numerical: bool = False) -> Entry:
    line = space.lines[position]
    node = space.statement(position)
    label, formulas = "", formula.statement(node)
    given: list[str | Row] = []
    if isinstance(node, tree.Claim):
        label = node.label.text
        for local in node.locals:
            rows = ([row] for row in formula.statement(local))
            given += [", " if given else "for ", f"{local.kind} ", *_separated(rows, ", ")]
    elif isinstance(node, tree.Coordinates) and node.chart:
        label = node.chart.text
    plain = Entry(
        line,
        node,
        line.keyword,
        label,
        given,
        formulas,
        comments.above(line.span),
        comments.beside(line.span),
    )
    if result is None:
        return plain
    if result.value is not None and not _is_listed(result):
        apart = isinstance(node, tree.Show) and node.at  # the point ends in an equation of its own
        formulas = (
            [*formulas, _equation((), result.value)] if apart else [_equation(formulas[0], result.value)]
        )
    passes = result.passes(accept_numerical)
    several = isinstance(node, tree.Claim) and sum(len(chain.relations) for chain in node.chains) > 1
    details = tuple(_details(result, passes, several))
    return plain._replace(formulas=formulas, status=result.status, passes=passes, details=details)


def entries(
    space: Space, results: Iterable[Result], accept_numerical: bool = False, declarations: bool = True
) -> Iterator[Entry]:
    """What has a result, and perhaps the `declarations`, each followed by its undecided conditions."""
    waiting: dict[tuple[int, str], list[Result]] = {}
    for result in results:
        waiting.setdefault((result.line, result.text), []).append(result)
    for position, line in enumerate(space.lines):
        found = waiting.get((line.span.line, line.span.text), [])
        own = [result for result in found if result.kind == line.keyword]
        if own or declarations:
            yield entry(space, position, own[0] if own else None, accept_numerical)
        for result in found if not own else ():
            condition = entry(space, position, result, accept_numerical)
            yield condition._replace(kind="require", label=result.name, formulas=[], remarks=[], aside="")
