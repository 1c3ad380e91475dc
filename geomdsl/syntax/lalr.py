"""lark's LALR parser for `grammar/geo.lark`, and the tree that each rule builds."""

from __future__ import annotations

import contextlib
import os
from fractions import Fraction
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from geomdsl.errors import ScriptError, Span
from geomdsl.resources import GRAMMAR
from geomdsl.syntax import tree
from geomdsl.syntax.complaints import complaint
from geomdsl.syntax.layout import Line
from geomdsl.syntax.spelling import superscript

MAX_DIGITS, MAX_NAME = 1000, 200

_RELATIONS = {"propto": "∝", "≤": "<=", "le": "<=", "leq": "<=", "≥": ">=", "ge": ">=", "geq": ">="}


def build(**options: Any) -> Lark:
    return Lark(GRAMMAR.read_text(encoding="utf-8"), parser="lalr", start=["start", "sum"], **options)


@cache
def _parser() -> Lark:
    """The tables take long to build, so they are kept in the user's own cache folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(os.path.join("~", ".cache"))
    folder = os.path.join(home, "geomdsl")
    with contextlib.suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return build(cache=os.access(folder, os.W_OK) and os.path.join(folder, "grammar.tables"))


def read(line: Line, start: str) -> Any:
    """The tree of a line, from the grammar's rule `start`."""
    try:
        parsed = _parser().parse(line.code, start=start)
    except UnexpectedInput as failure:
        token = failure.token if isinstance(failure, UnexpectedToken) else None
        ended = token is not None and token.type == "$END"
        raise complaint(line, None if ended else failure.pos_in_stream or 0, token) from None
    return _Builder(line.span).visit(parsed)


def _relation(token: str) -> str:
    return _RELATIONS.get(token.lstrip("\\"), str(token))


class _Builder:
    """One method for each rule of the grammar."""

    def __init__(self, origin: Span) -> None:
        self.source, self.offset = origin.source, origin.start

    def visit(self, node: Tree[Token]) -> Any:
        children = [self.visit(child) if isinstance(child, Tree) else child for child in node.children]
        return getattr(self, node.data)(*children)

    def span(self, first: Any, last: Any = None) -> Span:
        if last is None:
            last = first
        start = self.offset + (first.start_pos or 0) if isinstance(first, Token) else first.span.start
        end = self.offset + (last.end_pos or 0) if isinstance(last, Token) else last.span.end
        return Span(self.source, start, end)

    def across(self, parts: tuple[Any, ...]) -> Span:
        alone = len(parts) == 1 and not isinstance(parts[0], Token)
        return parts[0].span if alone else self.span(parts[0], parts[-1])

    def text(self, token: Token | None) -> str | None:
        return self.span(token).text[1:-1] if token else None

    def name(self, token: Token) -> tree.Name:
        if len(token) > MAX_NAME:
            raise ScriptError(f"a name may have at most {MAX_NAME} characters", self.span(token))
        return tree.Name(self.span(token))

    def names(self, *tokens: Token) -> tuple[tree.Name, ...]:
        return tuple(map(self.name, tokens))

    letters = names

    def items(self, *items: Any) -> tuple[Any, ...]:
        return items

    chains = sums = items

    def numeral(self, text: str, span: Span) -> tree.Numeral:
        exponent = text.lower().partition("e")[2]
        if len(text) > MAX_DIGITS or abs(int(exponent or 0)) > MAX_DIGITS:
            raise ScriptError(f"a number may have at most {MAX_DIGITS} digits", span)
        try:
            return tree.Numeral(Fraction(int(text) if text.isdecimal() else text), span)
        except ValueError:
            raise ScriptError(f"`{span.text}` is not a number", span) from None

    def number(self, token: Token) -> tree.Numeral:
        return self.numeral(str(token), self.span(token))

    def group(self, left: Token, items: Any, at: Any, right: Token) -> tree.Group:
        return tree.Group(items or (), at or (), self.span(left, right))

    def array(self, *parts: Any) -> tree.Array:
        return tree.Array(parts[1:-1], self.across(parts))

    def braces(self, left: Token, items: tuple[tree.Sum, ...], right: Token) -> tree.Braces:
        return tree.Braces(items, self.span(left, right))

    def fraction(self, *parts: Any) -> tree.Frac:
        return tree.Frac(parts[2], parts[5], self.across(parts))

    def script(self, mark: Token, *rest: Any) -> tree.Script:
        return tree.Script(str(mark), rest[0] == "-", rest[-1], self.span(mark, rest[-1]))

    def superscript(self, token: Token) -> tree.Script:
        span = self.span(token)
        return tree.Script("**", False, self.numeral(superscript(span.text), span), span)

    def stagger(self, token: Token) -> tree.Script:
        return tree.Script("{}", False, None, self.span(token))

    def factorial(self, token: Token) -> tree.Script:
        return tree.Script("!", False, None, self.span(token))

    def factor(self, atom: tree.Atom, *scripts: tree.Script) -> tree.Factor:
        return tree.Factor("", False, atom, scripts, atom.span.to(scripts[-1].span) if scripts else atom.span)

    def product(self, *parts: Any) -> tree.Product:
        factors, joint, negative = [], "", False
        for part in parts:
            if not isinstance(part, Token):
                factors.append(tree.Factor(joint, negative, *part[2:]) if joint else part)
                joint, negative = "", False
            elif part.type == "TIMES":
                joint = "/" if part == "/" else "*"
            else:
                negative = part == "-"
        return tree.Product(False, tuple(factors), self.across(parts))

    def sum(self, *parts: Any) -> tree.Sum:
        terms, negative = [], False
        for part in parts:
            if isinstance(part, Token):
                negative ^= part == "-"
            else:
                terms.append(tree.Product(True, *part[1:]) if negative else part)
                negative = False
        return tree.Sum(tuple(terms), self.across(parts))

    def chain(self, *parts: Any) -> tree.Chain:
        return tree.Chain(parts[::2], tuple(map(_relation, parts[1::2])), self.across(parts))

    def item(self, chain: tree.Chain, symmetry: Token | None, value: tree.Sum | None) -> tree.Item:
        return tree.Item(chain, symmetry and str(symmetry), value, self.span(chain, value or symmetry))

    def imports(self, *tokens: Token) -> tree.Import:
        return tree.Import(self.names(*tokens))

    def header(self, kind: Token, name: Token, parents: Any) -> tree.Header:
        return tree.Header(str(kind), self.name(name), parents or ())

    def coordinates(self, chart: Token | None, items: tuple[tree.Item, ...]) -> tree.Coordinates:
        return tree.Coordinates(self.name(chart) if chart else None, items)

    def indices(self, letters: tuple[tree.Name, ...], over: tuple[tree.Name, ...]) -> tree.Indices:
        return tree.Indices(letters, over)

    def declaration(self, kind: Token, items: tuple[tree.Item, ...]) -> tree.Declaration:
        return tree.Declaration(str(kind), items)

    def locals(self, *parts: Any) -> tuple[tree.Declaration, ...]:
        groups: list[tuple[str, list[tree.Item]]] = []
        for part in parts:
            if isinstance(part, Token):
                groups.append((str(part), []))
            else:
                groups[-1][1].append(part)
        return tuple(tree.Declaration(kind, tuple(items)) for kind, items in groups)

    def draw(self, variable: tree.Product, law: tree.Product) -> tuple[tree.Sum, tree.Sum]:
        return self.sum(variable), self.sum(law)

    def random(self, *draws: tuple[tree.Sum, tree.Sum]) -> tree.Random:
        return tree.Random(draws)

    def interval(self, left: Token, lower: tree.Sum, upper: tree.Sum, right: Token) -> tree.Ends:
        return tree.Ends(lower, upper, self.span(left, right))

    def set(self, *parts: Any) -> tree.Members:
        items = tuple(None if isinstance(part, Token) else part for part in parts[1:-1])
        return tree.Members(items, self.across(parts))

    def observed(self, names: tuple[tree.Name, ...], support: Any) -> list[tuple[tree.Name, Any]]:
        return [(name, support) for name in names]

    def observations(self, *groups: list[Any]) -> tuple[Any, ...]:
        return tuple(pair for group in groups for pair in group)

    def density(self, relation: Token, kernel: tree.Sum, observed: Any, text: Token | None) -> tree.Density:
        if _relation(relation) not in ("=", "∝"):
            raise ScriptError("a density is given with `=` or `∝`", self.span(relation))
        return tree.Density(_relation(relation), kernel, observed, self.text(text))

    def claim(self, kind: Token, label: Token, local: Any, chains: Any, text: Token | None) -> tree.Claim:
        return tree.Claim(str(kind), self.name(label), local or (), chains, self.text(text))

    def show(self, expression: tree.Sum, at: Any) -> tree.Show:
        return tree.Show(expression, at or ())
