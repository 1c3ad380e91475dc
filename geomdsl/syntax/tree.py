"""The syntax tree. It records what was typed; the elaborator decides what that means."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from geomdsl.errors import Span


class Name(NamedTuple):
    """A word, which may still hold indices (`g_ij`), or one of ∂ ∇ ∞."""

    span: Span

    @property
    def text(self) -> str:
        return self.span.text


class Numeral(NamedTuple):
    value: Fraction
    span: Span


class Group(NamedTuple):
    """Round brackets: a subexpression, the arguments of a call, or `(… at …)`."""

    items: tuple[Chain, ...]
    at: tuple[Chain, ...]
    span: Span


class Array(NamedTuple):
    """Square brackets: components, or the operand of `E`, or a chart, point or connection."""

    items: tuple[Sum, ...]
    span: Span


class Braces(NamedTuple):
    items: tuple[Sum, ...]
    span: Span


class Frac(NamedTuple):
    numerator: Sum
    denominator: Sum
    span: Span


Atom = Name | Numeral | Group | Array | Braces | Frac


class Script(NamedTuple):
    """What follows an atom. `mark` is `_`, `^`, `**` (as is ²), or with no content `{}` or `!`."""

    mark: str
    negative: bool
    content: Atom | None
    span: Span


class Factor(NamedTuple):
    """`joint` ties it to the factor before: `*`, `/`, or empty for a space."""

    joint: str
    negative: bool
    atom: Atom
    scripts: tuple[Script, ...]
    span: Span

    @property
    def is_numeral(self) -> bool:
        return isinstance(self.atom, Numeral) and not self.scripts


class Product(NamedTuple):
    negative: bool
    factors: tuple[Factor, ...]
    span: Span


class Sum(NamedTuple):
    terms: tuple[Product, ...]
    span: Span

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The factors of a sum that is one product with no sign, and otherwise none."""
        return self.terms[0].factors if len(self.terms) == 1 and not self.terms[0].negative else ()

    @property
    def atom(self) -> Atom | None:
        """The atom that is the whole sum, if there is one."""
        factors = self.factors
        return factors[0].atom if len(factors) == 1 and not factors[0].scripts else None


class Chain(NamedTuple):
    """`a = b < c`, or one side alone. The relations are `=`, `∝`, `<`, `<=`, `>` and `>=`."""

    sides: tuple[Sum, ...]
    relations: tuple[str, ...]
    span: Span


class Item(NamedTuple):
    """One thing that is declared: its head among its bounds, its symmetry and its value."""

    chain: Chain
    symmetry: str | None
    value: Sum | None
    span: Span


class Import(NamedTuple):
    modules: tuple[Name, ...]


class Header(NamedTuple):
    kind: str
    name: Name
    parents: tuple[Name, ...]


class Coordinates(NamedTuple):
    chart: Name | None
    items: tuple[Item, ...]


class Indices(NamedTuple):
    letters: tuple[Name, ...]
    over: tuple[Name, ...]


class Declaration(NamedTuple):
    kind: str
    items: tuple[Item, ...]


class Random(NamedTuple):
    """Each variable with its law."""

    draws: tuple[tuple[Sum, Sum], ...]


class Ends(NamedTuple):
    lower: Sum
    upper: Sum
    span: Span


class Members(NamedTuple):
    """A set. `None` stands for `...`."""

    items: tuple[Sum | None, ...]
    span: Span


class Density(NamedTuple):
    relation: str
    kernel: Sum
    observations: tuple[tuple[Name, Ends | Members], ...]
    otherwise: str | None


class Claim(NamedTuple):
    """`kind` is theorem, refute, assume, require, solve or unsolvable."""

    kind: str
    label: Name
    locals: tuple[Declaration, ...]
    chains: tuple[Chain, ...]
    otherwise: str | None


class Show(NamedTuple):
    expression: Sum
    at: tuple[Chain, ...]


Statement = Import | Header | Coordinates | Indices | Declaration | Random | Density | Claim | Show
