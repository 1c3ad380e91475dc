"""Lays out a syntax tree. Definitions, claims and shown results all parse, so all come this way."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from geomdsl.core.algebra import Text
from geomdsl.errors import ScriptError, Source
from geomdsl.printing import boxes
from geomdsl.printing.boxes import BREAK, MEDIUM, THIN, WIDE, Accented, Mark, Matrix, Row, fenced, scripted
from geomdsl.syntax import tree
from geomdsl.syntax.layout import whole_line
from geomdsl.syntax.parser import parse_expression
from geomdsl.syntax.spelling import canonical, unadorned

_RELATIONS = {"<=": "≤", ">=": "≥"}
_ACCENTS = ("hat", "bar", "tilde")
_MINUS, _DOT, _COMMA = Mark("sign", "−"), Mark("binary", "·"), Mark("sign", ",")
_LETTER = re.compile(r"(.)([0-9]?)('*)")
# What follows `_` in a name is set as a subscript if it looks like indices: g_ij, but not fixed_end.
_INDICES = re.compile(r"[a-d]{1,4}|[i-n]{1,4}|[α-ω]+|.[0-9']*")
_MOST_LETTERS = 6
_MOST_DIGITS = 30


def joined(rows: Iterable[Row], *between: Mark) -> Row:
    parts = [(*between, *row) for row in rows]
    return tuple(chain.from_iterable(parts))[len(between) :]


def _listed(rows: Iterable[Row]) -> Row:
    return joined(rows, _COMMA, THIN, BREAK)


def _spaced(rows: Iterable[Row]) -> Row:
    return joined(rows, _COMMA, WIDE, BREAK)


def _words(text: str) -> Mark:
    return Mark("text", f" {text} ")


def _letter(letter: str, digit: str, primes: str) -> Row:
    base = (Mark("letter" if letter.isalpha() else "sign", letter),)
    if not digit and not primes:
        return base
    return scripted(base, (Mark("number", digit),) * bool(digit), (Mark("sign", "′"),) * len(primes))


def _indices(word: str) -> Row:
    letters = re.findall(r"(\D)([0-9]?)('*)", word)
    if "_" in word:
        return name(word)
    if len(letters) > _MOST_LETTERS or "".join(map("".join, letters)) != word:
        return (Mark("word", word),)
    return joined(_letter(*letter) for letter in letters)


def _name(text: str) -> tuple[Row, Row]:
    """A name, and the subscript that it ends in."""
    parts = canonical(text).split("_")
    short = _LETTER.fullmatch(parts[0])
    if short and parts[1:2] and parts[1] in _ACCENTS:
        return (Accented(parts[1], _letter(*short.groups())),), joined(map(_indices, parts[2:]))
    below: Row = ()
    if len(parts) > 1 and (
        _INDICES.fullmatch(parts[-1]) or (short and len(parts) == 2 and len(parts[1]) < 5)
    ):
        below = _indices(parts.pop())
    if short and len(parts) == 1:
        return _letter(*short.groups()), below
    return (Mark("word", "_".join(unadorned(text).split("_")[: len(parts)])),), below


def name(text: str) -> Row:
    base, below = _name(text)
    return scripted(base, below) if below else base


def _numeral(node: tree.Numeral, alone: bool) -> Row:
    text = node.span.text if node.span.text.isascii() else str(node.value).replace("-", "−")
    digits, _, exponent = text.lower().partition("e")
    runs = ((Mark("number", digits[k : k + _MOST_DIGITS]),) for k in range(0, len(digits), _MOST_DIGITS))
    row = joined(runs, BREAK)
    if not exponent:
        return row
    above = (*[_MINUS] * (int(exponent) < 0), Mark("number", str(abs(int(exponent)))))
    row = (*row, Mark("binary", "×"), *scripted((Mark("number", "10"),), above=above))
    return row if alone else fenced(row)


def _only(atom: tree.Atom) -> tree.Sum | None:
    """The one expression in round brackets or braces."""
    if isinstance(atom, tree.Group) and len(atom.items) == 1 and not (atom.at or atom.items[0].relations):
        return atom.items[0].sides[0]
    return atom.items[0] if isinstance(atom, tree.Braces) and len(atom.items) == 1 else None


def array(cells: Sequence[Row] | Sequence[Sequence[Row]], rank: int) -> Row:
    """A vector, or a matrix if it fits on a line, and else the list of its rows."""
    if rank == 1:
        return fenced(_listed(cells), "[", "]")  # type: ignore[arg-type]
    matrix = Matrix(tuple(map(tuple, cells)))  # type: ignore[arg-type]
    if len(set(map(len, cells))) == 1 and boxes.width((matrix,)) <= 1.5 * boxes.WIDEST:
        return (matrix,)
    return array([array(row, 1) for row in matrix.rows], 1)


def _among_factors(quotient: Row) -> Row:
    """One that was too wide to stack must not seem to take the next factor into its denominator."""
    return quotient if len(quotient) == 1 else fenced(quotient)


def _atom(atom: tree.Atom) -> Row:
    match atom:
        case tree.Name():
            return name(atom.text)
        case tree.Numeral():
            return _numeral(atom, alone=False)
        case tree.Frac(top, bottom):
            return _among_factors(boxes.quotient(expression(top), expression(bottom)))
        case tree.Group(items, at):
            if (inner := _only(atom)) and isinstance(inner.atom, tree.Group):
                return _atom(inner.atom)
            return fenced((*_listed(map(relation, items)), *_at(at)))
        case tree.Braces(sums):
            return fenced(_listed(map(expression, sums)))
        case tree.Array(sums):
            rows = [item.atom for item in sums if isinstance(item.atom, tree.Array)]
            if len(rows) == len(sums):
                return array([[expression(cell) for cell in row.items] for row in rows], 2)
            return array([expression(item) for item in sums], 1)


def _at(chains: Sequence[tree.Chain]) -> Row:
    return (_words("at"), *_listed(map(relation, chains))) if chains else ()


def _in_script(node: tree.Sum, indices: bool) -> Row:
    """Indices stand side by side, and a simple fraction keeps its slash."""
    names = [f.atom for f in node.factors if isinstance(f.atom, tree.Name) and not (f.scripts or f.joint)]
    if indices and names and len(names) == len(node.factors):
        words = [canonical(word.text) for word in names]
        return joined(map(_indices, words), *[THIN] * (max(map(len, words)) > 1))
    return expression(node, small=True)


def _script(script: tree.Script) -> Row:
    content = script.content
    assert content
    if isinstance(content, tree.Name):
        row = _indices(canonical(content.text))
    elif isinstance(content, tree.Braces):
        row = joined((_in_script(item, indices=True) for item in content.items), _COMMA)
    elif inner := _only(content):
        row = _in_script(inner, indices=False)
    else:
        row = _atom(content)
    if script.negative:
        return (_MINUS, *(row if isinstance(content, tree.Name | tree.Numeral) else fenced(row)))
    return row


def _with_scripts(base: Row, below: Row, scripts: Iterable[tree.Script]) -> Row:
    """Each place is filled once. A further script goes on the whole, or beside it after `{}`."""
    above: Row = ()

    def closed() -> Row:
        return scripted(base, below, above) if below or above else base

    for script in scripts:
        if script.mark == "{}":
            base, below, above = (*closed(), Mark("word")), (), ()
        elif script.mark == "!":
            base, below, above = (*closed(), Mark("sign", "!")), (), ()
        elif script.mark == "_":
            below = (*below, *_script(script))
        else:
            if above or (below and isinstance(script.content, tree.Group)):
                base, below = fenced(closed()), ()
            above = _script(script)
    return closed()


def _call(function: str, argument: tree.Factor) -> Row | None:
    """The functions that have a notation of their own."""
    inner, atom = _only(argument.atom), argument.atom
    if function == "sqrt" and inner:
        row = boxes.root(expression(inner))
        return fenced(row) if argument.scripts else row
    if function == "abs" and inner:
        return fenced(expression(inner), "|", "|")
    if function == "lie" and isinstance(atom, tree.Group) and len(atom.items) == 2 and not atom.at:
        field, operand = map(relation, atom.items)
        row = (*scripted((Mark("letter", "ℒ"),), field), *fenced(operand))
        return fenced(row) if argument.scripts else row
    return None


def _factors(factors: Sequence[tree.Factor], first_joint: bool = False) -> Row:
    """A product without a division."""
    row: list[boxes.Box] = []
    k = 0
    while k < len(factors):
        factor, atom = factors[k], factors[k].atom
        if k or first_joint:
            mixed = k and isinstance(factors[k - 1].atom, tree.Numeral) and isinstance(atom, tree.Frac)
            if (factor.joint and k) or isinstance(atom, tree.Numeral) or mixed:
                row.append(_DOT)
            elif not k or factors[k - 1].span.end < factor.span.start:
                row += [MEDIUM if row and row[-1][0] == "word" else THIN, BREAK]
        scripts, below, base = factor.scripts, (), None
        if isinstance(atom, tree.Name):
            if not scripts and k + 1 < len(factors) and not factors[k + 1].joint:
                base = _call(unadorned(atom.text), factors[k + 1])
            if base:
                k += 1
                scripts = factors[k].scripts
            else:
                base, below = _name(atom.text)  # type: ignore[assignment]
        base = base or _atom(atom)
        if scripts and isinstance(atom, tree.Frac):
            base = fenced(base)
        whole = _with_scripts(base, below, scripts)
        row += fenced((_MINUS, *whole)) if factor.negative else whole
        k += 1
    return tuple(row)


def _bare(factors: Sequence[tree.Factor]) -> Row:
    """One side of a fraction, which needs no brackets of its own."""
    inner = _only(factors[0].atom) if len(factors) == 1 else None
    if inner and not factors[0].scripts and not factors[0].negative:
        return expression(inner)
    return _factors(factors)


def _runs(factors: Sequence[tree.Factor]) -> Iterator[tuple[list[tree.Factor], list[tree.Factor]]]:
    """Numerators with their denominators. `1/2 x` is a coefficient and then x."""
    top: list[tree.Factor] = []
    bottom: list[tree.Factor] = []
    for factor in factors:
        coefficient = bottom and isinstance(bottom[-1].atom, tree.Numeral)
        if bottom and (factor.joint == "*" or (coefficient and not factor.joint)):
            yield top, bottom
            top, bottom = [], []
        (bottom if bottom or factor.joint == "/" else top).append(factor)
    yield top, bottom


def _product(node: tree.Product, small: bool) -> Row:
    factors, first = node.factors, node.factors[0]
    if len(factors) == 1 and isinstance(first.atom, tree.Numeral) and not first.scripts:
        return _numeral(first.atom, alone=True)
    if small and len(factors) == 2 and factors[1].joint == "/":
        return (*_factors(factors[:1]), Mark("sign", "/"), *_factors(factors[1:]))
    rows, runs = [], list(_runs(factors))
    for k, (top, bottom) in enumerate(runs):
        if bottom:
            row = boxes.quotient(_bare(top), _bare(bottom))
            rows.append((*[THIN, BREAK] * bool(k), *(_among_factors(row) if runs[1:] else row)))
        else:
            rows.append(_factors(top, first_joint=bool(k)))
    return joined(rows)


def expression(node: tree.Sum, small: bool = False) -> Row:
    """`small` is for an exponent."""
    row: list[boxes.Box] = []
    for term in node.terms:
        if row:
            row.append(Mark("binary", "−" if term.negative else "+"))
        elif term.negative:
            row.append(_MINUS)
        row += _product(term, small)
    return tuple(row)


def relation(node: tree.Chain) -> Row:
    row = expression(node.sides[0])
    for operator, side in zip(node.relations, node.sides[1:], strict=True):
        row = (*row, Mark("relation", _RELATIONS.get(operator, operator)), *expression(side))
    return row


def _item(item: tree.Item) -> Row:
    symmetry = (_words(item.symmetry),) if item.symmetry else ()
    value = (Mark("relation", ":="), *expression(item.value)) if item.value else ()
    return (*relation(item.chain), *symmetry, *value)


def _support(node: tree.Ends | tree.Members) -> Row:
    if isinstance(node, tree.Ends):
        ends = _listed([expression(node.lower), expression(node.upper)])
        return fenced(ends, node.span.text[0], node.span.text[-1])
    members = (expression(item) if item else (Mark("sign", "…"),) for item in node.items)
    return fenced(_listed(members), "{", "}")


def statement(node: tree.Statement) -> list[Row]:
    """The formulas of a statement in a block, without its keyword and label."""
    match node:
        case tree.Coordinates(_, items) | tree.Declaration(_, items):
            rows = [_item(item) for item in items]
            return rows if sum(map(boxes.width, rows)) > boxes.WIDEST else [_spaced(rows)]
        case tree.Indices(letters, over):
            names = (_listed(name(word.text) for word in words) for words in (letters, over))
            return [joined(names, _words("over"))]
        case tree.Random(draws):
            return [joined(map(expression, draw), Mark("relation", "∼")) for draw in draws]
        case tree.Density(operator, kernel, observations):
            places = ((*name(x.text), Mark("relation", "∈"), *_support(s)) for x, s in observations)
            return [(Mark("relation", operator), *expression(kernel), _words("for"), *_listed(places))]
        case tree.Claim():
            return [relation(item) for item in node.chains]
        case tree.Show(shown, at):
            return [(*expression(shown), *_at(at))]
    return []


def read(text: Text) -> Row:
    """A printed result. What is not an expression, such as a witness in words, stays text."""
    if not isinstance(text, str):
        if text and all(isinstance(row, list) for row in text):
            return array([[read(cell) for cell in row] for row in text], 2)
        return array([read(cell) for cell in text], 1)
    try:
        return expression(parse_expression(whole_line(Source("", text))))
    except ScriptError:
        return tuple(Mark("text", f"{word} ") for word in text.split())
