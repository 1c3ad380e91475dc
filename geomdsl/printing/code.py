"""A numerical plan as assignments and expressions, in the arithmetic that Python and Stan share."""

from __future__ import annotations

import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from geomdsl.printing.numeric import Integrals, Plan, Step
from geomdsl.syntax.spelling import SYMBOLS, canonical

SUM, PRODUCT, POWER, ATOM = range(4)
_ASCII = {symbol: name for name, symbol in SYMBOLS.items()} | dict(
    zip("∝∈−·×²³√…≤≥′", "propto in - * * ^2 ^3 sqrt ... <= >= '".split(), strict=True)
)
# A longer expression is given a name, even if it is used once.
_LONGEST = 60
_POSITIVE = frozenset(["pi", "exp", "abs", "cosh", "normal_cdf", "power"])


class Code(NamedTuple):
    """`text` binds as tightly as `level`. The value is that, `inverted` and then with a `minus`."""

    text: str
    level: int = ATOM
    minus: bool = False
    inverted: bool = False

    def at(self, level: int) -> str:
        """As an operand that must bind at least so tightly."""
        text, own = self.text, self.level
        if self.inverted:
            text, own = f"1.0 / {Code(text, own).at(POWER)}", PRODUCT
        if self.minus:
            text, own = f"-{Code(text, own).at(PRODUCT)}", SUM
        return text if own >= level else f"({text})"

    def __str__(self) -> str:
        return self.at(SUM)


ZERO, ONE = Code("0.0"), Code("1.0")


def transliterated(text: str) -> str:
    spelt = "".join(_ASCII.get(c, c) for c in unicodedata.normalize("NFD", text))
    return "".join(c if c.isascii() else f"u{ord(c):04x}" for c in spelt)


def identifiers(names: Iterable[str], reserved: Collection[str]) -> list[str]:
    """ASCII names that differ from each other, from the `reserved` words and from t_1, t_2, …"""
    found: list[str] = []
    for name in names:
        word = transliterated(canonical(name)).replace("'", "_prime")
        while word in reserved or word in found or (word[:2] == "t_" and word[2:].isdigit()):
            word += "v" if word.endswith("_") else "_"
        found.append(word)
    return found


def total(terms: Sequence[Code]) -> Code:
    terms = sorted(
        (term for term in terms if term.text != ZERO.text or term.inverted), key=lambda term: term.minus
    )
    if len(terms) < 2:
        return terms[0] if terms else ZERO
    rest = (
        f" - {t._replace(minus=False).at(PRODUCT)}"
        if t.minus
        else f" + {t.at(PRODUCT) if t.text[0] == '-' else t}"
        for t in terms[1:]
    )
    return Code(f"{terms[0]}{''.join(rest)}", SUM)


def difference(left: Code, right: Code) -> Code:
    return total([left, right._replace(minus=not right.minus)])


def product(factors: Sequence[Code]) -> Code:
    minus = sum(factor.minus for factor in factors) % 2 == 1
    kept = sorted(
        (f._replace(minus=False) for f in factors if f.text != ONE.text),
        key=lambda f: not f.text[0].isdigit(),
    )
    if len(kept) < 2:
        return (kept or [ONE])[0]._replace(minus=minus)
    above = " * ".join(factor.at(PRODUCT) for factor in kept if not factor.inverted) or ONE.text
    below = "".join(f" / {factor._replace(inverted=False).at(POWER)}" for factor in kept if factor.inverted)
    return Code(above + below, PRODUCT, minus)


def number(value: Fraction | float) -> Code:
    """Always a real, since Stan divides integers as integers."""
    return Code(repr(abs(float(value))), minus=value < 0)


class Writer(ABC):
    """Writes one plan. `positive` has the positions of the inputs that are known not to be negative.

    A step that is used twice is assigned to a temporary, unless everything must be `inline`.
    """

    power_operator: str

    def __init__(
        self, plan: Plan, inputs: Sequence[str], positive: Collection[int] = (), inline: bool = False
    ) -> None:
        self.assignments: list[tuple[str, str]] = []
        self._inputs, self._inline = inputs, inline
        self._steps = _tidied(plan, positive)
        self._uses: Counter[int] = Counter()
        self._written: dict[int, Code] = {}
        pending = [self._target(k) for k in plan.outputs]
        while pending:
            k = pending.pop()
            self._uses[k] += 1
            pending += map(self._target, self._steps[k].operands) if self._uses[k] == 1 else ()
        self.outputs = [self._code(k) for k in plan.outputs]

    @abstractmethod
    def call(self, operation: str, operands: list[Code]) -> Code:
        """An operation of a plan, or `log`, `log1p`, `sqrt` or `infinity`."""

    @abstractmethod
    def integral(self, integrals: Integrals, item: int, operands: list[Code]) -> Code:
        """The log mass for item 0, and else that mean."""

    def _target(self, k: int) -> int:
        return self._steps[k].operands[0] if self._steps[k].operation == "same" else k

    def _code(self, k: int) -> Code:
        k = self._target(k)
        if k not in self._written:
            step = self._steps[k]
            code = self._step(step)
            plain = code.text.replace(".", "").replace("_", "").isalnum() or step.operation in (
                "number",
                "pi",
            )
            if not (plain or self._inline) and (self._uses[k] > 1 or len(code.text) > _LONGEST):
                self.assignments.append((f"t_{len(self.assignments) + 1}", code.text))
                code = code._replace(text=self.assignments[-1][0], level=ATOM)
            self._written[k] = code
        return self._written[k]

    def _step(self, step: Step) -> Code:
        operation, detail = step.operation, step.detail
        operands = [self._code(k) for k in step.operands]
        match operation:
            case "input":
                return Code(self._inputs[detail])
            case "number" if abs(detail) < 1e308:
                return number(detail)
            case "number":
                return self.call("infinity", [])._replace(minus=detail < 0)
            case "add":
                return total(operands)
            case "multiply":
                return product(operands)
            case "integer_power" if detail == -1:
                return operands[0]._replace(inverted=not operands[0].inverted)
            case "integer_power":
                return Code(
                    f"{operands[0].at(ATOM)}{self.power_operator}{abs(detail)}", POWER, inverted=detail < 0
                )
            case "power" if operands[1].text == "0.5" and not operands[1].inverted:
                return self.call("sqrt", operands[:1])._replace(inverted=operands[1].minus)
            case "power":
                return Code(f"{operands[0].at(ATOM)}{self.power_operator}{operands[1].at(ATOM)}", POWER)
            case "log" | "log_abs" if operands[0].text == ONE.text:
                return ZERO
            case "log_abs":
                size = operands[0]._replace(minus=False)
                return self.call("log" if size.text.replace(".", "").isdigit() else operation, [size])
            case "integral":
                return self.integral(detail[0], detail[1], operands)
        return self.call(operation, operands)


def _tidied(plan: Plan, given: Collection[int]) -> list[Step]:
    """Without the signs and absolute values of what is known to be positive. `same` repeats its operand."""
    steps: list[Step] = []
    positive: set[int] = set()
    one = Step("number", detail=Fraction(1))
    for k, step in enumerate(plan.steps):
        operation, operands, detail = step
        sure = [operand in positive for operand in operands]
        if operation in ("sign", "sign_Gamma") and sure[0] or operation == "sign_sum" and all(sure[::2]):
            step = one
        elif operation in ("log_abs", "log1p_abs") and sure[0]:
            step = Step(operation.removesuffix("_abs"), operands)
        elif operation == "if_positive" and sure[0]:
            inner = steps[operands[1]]
            step = Step("same", inner.operands if inner.operation == "same" else operands[1:])
        elif operation == "item":
            step = Step(
                "integral", plan.steps[operands[0]].operands, (plan.steps[operands[0]].detail, detail)
            )
        steps.append(step)
        if (
            step.operation in _POSITIVE
            or (step.operation == "number" and step.detail > 0)
            or (operation == "input" and detail in given)
            or (operation in ("add", "multiply", "integer_power", "Gamma", "if_positive") and all(sure))
            or (operation == "integer_power" and detail % 2 == 0)
        ):
            positive.add(k)
    return steps
