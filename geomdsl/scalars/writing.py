"""A scalar as an expression, factored and grouped as a person would write it.

Several forms are written, and the one with the fewest marks on the page is kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations
from math import prod

from geomdsl.core import build
from geomdsl.core.expr import Call, Expr, Pi, Sum
from geomdsl.scalars.conditions import NONNEGATIVE, NONPOSITIVE
from geomdsl.scalars.conjugates import rationalised
from geomdsl.scalars.field import Scalars
from geomdsl.scalars.generator import Generator
from geomdsl.scalars.knowledge import Knowledge
from geomdsl.scalars.layout import Costs, is_lgamma, is_plain, join_conjugates, place, product, total
from geomdsl.scalars.scalar import Scalar, to_fraction
from geomdsl.scalars.spelling import sinh_of_log, spellings, with_square
from geomdsl.scalars.structure import (
    collect,
    factor,
    is_integer,
    logarithm_in,
    merged_powers,
    pair_sines,
    primes,
    summands,
    terms,
)

# Past this many terms, or this many forms in all, a polynomial is only factored.
_SEARCHED_TERMS = 40
_RESPELT_TERMS = 400
_SEARCHED_FORMS = 300
# A factor, with the key that orders it in a product.
Placed = tuple[tuple[int, ...], Expr]
_POLYGAMMAS = {0: "digamma", 1: "trigamma"}


def _merged(generators: Iterable[Generator]) -> int:
    """A bit for each generator that may be written together with another factor of its term."""
    mask = 0
    for generator in generators:
        if generator.kind in ("exp", "root", "sign", "parity", "Gamma"):
            mask |= 1 << generator.index
            power = logarithm_in(generator.arguments[0]) if generator.kind == "exp" else generator.arguments
            mask |= power[0].support if power else 0
    return mask


class Writer:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._spelt: dict[Scalar, Expr] = {}
        self._written: dict[Scalar, Expr] = {}
        self._sums: dict[Scalar, Expr] = {}
        self._joints: dict[tuple[tuple[int, int], ...], Expr] = {}
        self._atoms: dict[tuple[Generator, int], Expr] = {}
        self._cost = Costs()
        self._hyperbolas: dict[Scalar, Scalar] = {}

    def __call__(self, value: Scalar) -> Expr:
        if value not in self._spelt:
            self._spelt[value] = self._spell(value)
        return self._spelt[value]

    def _spell(self, value: Scalar) -> Expr:
        value = rationalised(value)
        for generator in value.generators if value.size <= _RESPELT_TERMS else ():
            if generator in value.generators and (forms := [*spellings(value, generator, self._named)]):
                forms = sorted([value, *forms], key=self._estimate)
                forms = [form for form in forms if form.size <= 3] if forms[0].size <= 3 else forms[:1]
                value = min(forms, key=lambda form: self._cost(self._write(form))) if forms[1:] else forms[0]
        return self._write(value)

    def _estimate(self, value: Scalar) -> float:
        """Roughly the cost of the factored form, found without writing it."""
        costs = {g.index: self._cost(self._atom(g, 1)) for g in value.generators}
        bases = (base for base, _ in factor(value)[1])
        return sum(costs[k] for base in bases for _, powers in base.monomials for k, _ in powers)

    def _searches(self, value: Scalar) -> bool:
        return value.size <= _SEARCHED_TERMS and len(self._written) < _SEARCHED_FORMS

    def _named(self, name: str, *arguments: Scalar) -> Scalar:
        symbol = arguments[0].field.symbol(build.call(name, *map(self, arguments)))
        if name == "cosh":
            self._hyperbolas[symbol] = self._named("sinh", *arguments)
        return symbol

    def _write(self, value: Scalar) -> Expr:
        if value.constant is not None:
            return build.number(to_fraction(value.constant))
        if value not in self._written:
            forms = [self._factored(value)]
            if value.size > 1 and self._searches(value) and value not in self._sums:
                forms += self._groupings(value)
            self._written[value] = min(forms, key=self._cost) if forms[1:] else forms[0]
        return self._written[value]

    def _groupings(self, value: Scalar) -> Iterator[Expr]:
        """Sums: of all the terms, by the functions that occur, and by the powers of one generator."""
        spread = any(below.value.size > 1 for below in value.below)
        generators = value.numerator.generators
        logs = [g for g in generators if g.kind == "log" and not is_lgamma(g)]
        if len(logs) > 1:
            yield from self._joined_logs(value, logs)
        linear = not value.below and value.poly.total_degree() == 1
        functions = [g for g in generators if not is_plain(g) and g.kind not in ("root", "sign")]
        few = value.size <= 10 and len(generators) <= 6 and not linear
        grouped = False
        for chosen in () if linear else (functions, *([g] for g in generators if few)):
            parts = collect(value, *chosen)
            if 1 < len(parts) < value.size + spread and self._searches(value):
                grouped = True
                yield total(self._write(part * weight) for part, weight in reversed(parts))
        if not spread and (value.size <= 6 or not grouped):
            yield self._expanded(value)
        if few and value.size > 3 and not value.below and (constant := summands(value).get(value.field.one)):
            yield total([self._factored(value - constant), build.number(constant)])

    def _joined_logs(self, value: Scalar, logs: list[Generator]) -> Iterator[Expr]:
        """c log a − c log b as c log(a/b)."""
        groups: dict[Scalar, dict[Scalar, int]] = {}
        rest = value.field.zero
        for part, weight in collect(value, *logs):
            if part.generator:
                side = -1 if -weight in groups else 1
                groups.setdefault(weight * side, {})[part.generator.arguments[0]] = side
            else:
                rest += part * weight
        if any(len(group) > 1 for group in groups.values()):
            joined = [
                product(Fraction(1), [self._write(w), build.call("log", self._size(g))])
                for w, g in groups.items()
            ]
            yield total([*joined, self._write(rest)] if rest else joined)

    def _expanded(self, value: Scalar) -> Expr:
        """The terms, those of high degree and in early symbols first."""
        monomials = value.monomials
        if value.below:
            written = [self._factored(term) for term in terms(value)]
        else:
            merged = _merged(value.generators)
            places = {g.index: (place(g.value), g) for g in value.generators}
            written = []
            for coefficient, powers in monomials:
                parts = [
                    (places[k][0], self._atom(places[k][1], e)) for k, e in powers if not merged >> k & 1
                ]
                if joint := tuple(pair for pair in powers if merged >> pair[0] & 1):
                    parts.append(((2,), self._joint(value.field, joint)))
                parts.sort(key=lambda pair: pair[0])
                written.append(product(to_fraction(coefficient), [expr for _, expr in parts]))
        keys = [(-sum(e for _, e in powers), [(k, -e) for k, e in powers[::-1]]) for _, powers in monomials]
        return total(written[k] for k in sorted(range(len(keys)), key=keys.__getitem__))

    def _joint(self, field: Scalars, powers: tuple[tuple[int, int], ...]) -> Expr:
        if powers not in self._joints:
            monomial = field.product(field.generators[k].value.raised(e) for k, e in powers)
            self._joints[powers] = self._factored(monomial)
        return self._joints[powers]

    def _polynomial(self, base: Scalar) -> Expr:
        """An irreducible polynomial, of either sign."""
        if base.constant is not None or base.size == 1:
            (generator,) = base.generators or (None,)
            content = to_fraction(base.poly.leading_coefficient())
            written = [self._atom(generator, 1)] if generator else []
            return written[0] if written and content == 1 else product(content, written)
        if base not in self._sums:
            forms = [*self._groupings(base)] if self._searches(base) else [self._expanded(base)]
            for generator in base.generators if self._searches(base) else ():
                if generator.kind == "cos" and not any(g.kind == "sin" for g in base.generators):
                    sine = self._named("sin", *generator.arguments)
                    forms.append(self._expanded(with_square(base, generator, 1 - sine * sine)))
            self._sums[base] = min(forms, key=self._cost) if forms[1:] else forms[0]
        return self._sums[base]

    def _side(self, value: Scalar, steps: int = 200) -> int:
        """1 or −1 if the value's sign is known, and otherwise 0."""
        signs = self._knowledge.ask(value, steps)[0]
        return 1 if signs <= NONNEGATIVE else -1 if signs <= NONPOSITIVE else 0

    def _turn(self, base: Scalar) -> int:
        """The sign with which a factor is written: positive, or else with the fewer minus signs."""
        if base.size == 1:
            return 1
        if base.size <= 6 and (side := self._side(base, 15)):
            return side
        monomials = base.monomials
        balance = sum(1 if coefficient > 0 else -1 for coefficient, _ in monomials)
        if not balance and any(g.kind in ("normal_cdf", "exp") for g in base.generators):
            return 1 if monomials[-1][0] > 0 else -1
        first = max(monomials, key=lambda term: (sum(e for _, e in term[1]), [-k for k, _ in term[1][::-1]]))
        return 1 if (balance or first[0]) > 0 else -1

    def _size(self, exponents: dict[Scalar, int]) -> Expr:
        """The absolute value of a product."""
        field = next(iter(exponents)).field
        join_conjugates(exponents)
        turns = {base: self._side(base) or self._turn(base) for base in sorted(exponents, key=place)}
        unknown = field.product(base * turns[base] for base in turns if not self._side(base))
        side = self._side(unknown)
        parts = (build.power(self._polynomial(b * turns[b]), build.number(exponents[b])) for b in turns)
        written = product(Fraction(side or 1), parts)
        return written if side else build.call("abs", written)

    def _factored(self, value: Scalar) -> Expr:
        field = value.field
        content, whole, real, argument = merged_powers(value)
        for cosh, sinh in self._hyperbolas.items():
            pair_sines(whole, cosh, sinh)
        for base in list(whole):
            if base.generator and base.generator.kind == "sign":  # sign(f) f = |f|
                (inner,) = base.generator.arguments
                step = -1 if whole.get(inner, 0) < 0 else 1
                whole[base], whole[inner] = 0, whole.get(inner, 0) - step
                real[inner] = real.get(inner, field.zero) + step
        factors = list(self._signed_powers(whole, real))
        for base in real:
            content *= self._absorb(base, content, whole, real)
        factors += [*self._tangents(whole), *self._gammas(whole)]
        join_conjugates(whole)
        turns = {base: self._turn(base) for base, count in whole.items() if count}
        content *= prod(turn ** (whole[base] % 2) for base, turn in turns.items())
        for base in turns:  # −(a − b) is b − a, unless that would hide the sign.
            difference = base.size == 2 and prod(base.poly.coeffs()) < 0
            if content < 0 < whole[base] and whole[base] % 2 and difference and not self._side(base, 15):
                content, turns[base] = -content, -turns[base]
        for base, turn in turns.items():
            factors.append(
                (place(base), build.power(self._polynomial(base * turn), build.number(whole[base])))
            )
        groups: dict[Scalar, dict[Scalar, int]] = {}
        for base, exponent in sorted(real.items(), key=lambda pair: pair[1].leads_negative):
            if exponent:
                side = -1 if -exponent in groups else 1
                groups.setdefault(exponent * side, {})[base] = side
        for exponent, group in groups.items():
            at = max(map(place, group))
            factors.append(
                ((1, 2, *at[1:]) if at[0] == 1 else at, build.power(self._size(group), self(exponent)))
            )
        if argument:
            factors.append(((3,), build.call("exp", self(argument))))
        factors.sort(key=lambda pair: pair[0])
        if len(factors) == 1 and content == -1 and isinstance(factors[0][1], Sum):
            return total(product(content, [term]) for term in factors[0][1].terms)
        return product(content, (expr for _, expr in factors))

    def _absorb(
        self, base: Scalar, content: Fraction, whole: dict[Scalar, int], real: dict[Scalar, Scalar]
    ) -> Fraction:
        """Move integer powers of a base into its real power, and return the number that is left."""
        if base.rational is not None:
            count = dict(primes(content)).get(int(base.rational), 0)
            count = count if real[base].leaves else -(count < 0)
            real[base] += count
            return base.rational**-count
        side, count = self._side(base), whole.get(base, 0)
        if side or count % 2 == 0:
            real[base] += whole.pop(base, 0)
            return Fraction((side or 1) ** (count % 2))
        return Fraction(1)

    def _signed_powers(self, whole: dict[Scalar, int], real: dict[Scalar, Scalar]) -> Iterator[Placed]:
        """Take out each parity together with the powers of |f| that make it a plain power."""
        for unit in [base for base in whole if base.generator and base.generator.kind == "parity"]:
            base, exponent = unit.generators[0].arguments
            parts = factor(base)[1]
            for power in (exponent, -exponent):
                rests = {part: real[part] - power * count for part, count in parts if part in real}
                if parts and len(rests) == len(parts) and all(is_integer(rest) for rest in rests.values()):
                    real.update(rests)
                    whole[unit] = 0
                    if base in (parts[0][0], -parts[0][0]):
                        count = whole.pop(parts[0][0], 0)
                        power += count
                        yield (), build.number(-1 if count % 2 and base.leads_negative else 1)
                    yield place(base), build.power(self(base), self(power))
                    break

    def _tangents(self, whole: dict[Scalar, int]) -> Iterator[Placed]:
        """Take out each sin / cos, circular or hyperbolic."""
        calls = {self._atom(g, 1): base for base in whole if whole[base] and (g := base.generator)}
        for call, sine in calls.items():
            if isinstance(call, Call) and call.name in ("sin", "sinh"):
                cosine, count = calls.get(Call("cos" + call.name[3:], call.arguments)), whole[sine]
                if cosine and whole[cosine] == -count:
                    whole[sine] = whole[cosine] = 0
                    tangent = Call(("tan" if count > 0 else "cot") + call.name[3:], call.arguments)
                    yield place(sine), build.power(tangent, build.number(abs(count)))

    def _gammas(self, whole: dict[Scalar, int]) -> Iterator[Placed]:
        """Take out each Γ, with u Γ(u) as Γ(u + 1) and Γ(a) Γ(b) / Γ(a + b) as a beta function."""
        gammas: dict[Scalar, tuple[Scalar, int]] = {}
        for base, count in list(whole.items()):
            if base.generator and base.generator.kind == "Gamma" and count:
                (u,) = base.generator.arguments
                while (
                    (parts := factor(u))[0] == 1
                    and parts[1]
                    and all(whole.get(part, 0) * e * count >= (e * count) ** 2 for part, e in parts[1])
                ):
                    whole.update({part: whole[part] - e * count for part, e in parts[1]})
                    u += 1
                whole[base], gammas[u] = 0, (base, count)
        for a, b in combinations(sorted(gammas, key=place), 2):
            counts = [gammas[u][1] for u in (a, b, a + b) if u in gammas]
            if len(counts) == 3 and counts[0] == counts[1] == -counts[2] and not is_integer(a + b):
                base, _, _ = (gammas.pop(u)[0] for u in (a, b, a + b))
                yield place(base), build.power(build.call("Beta", self(a), self(b)), build.number(counts[0]))
        for u, (base, count) in gammas.items():
            gamma = build.call("Gamma", self(u))
            if is_integer(u):
                gamma = min(gamma, build.call("factorial", self(u - 1)), key=self._cost)
            yield place(base), build.power(gamma, build.number(count))

    def _atom(self, generator: Generator, exponent: int) -> Expr:
        if (generator, exponent) not in self._atoms:
            atom = self._generator(generator) if exponent == 1 else self._atom(generator, 1)
            self._atoms[generator, exponent] = build.power(atom, build.number(exponent))
        return self._atoms[generator, exponent]

    def _generator(self, generator: Generator) -> Expr:
        if generator.hooks:
            return generator.hooks.expr()
        if isinstance(generator.key, Expr):
            return generator.key
        if generator.kind == "pi":
            return Pi()
        first = generator.arguments[0]
        match generator.kind:
            case "log" if is_lgamma(generator):
                return build.call("lgamma", self(first.generators[0].arguments[0]))
            case "log" if (u := sinh_of_log(first)) is not None:
                return build.call("asinh", self(u))
            case "log":
                return build.call("log", self._size({first: 1}))
            case "root" | "sign":
                return self._factored(generator.value)
            case "parity":
                unit = first.field.abs(first) * first.inverse()
                return build.power(self(unit), self(generator.arguments[1]))
            case "polygamma" if first.rational in _POLYGAMMAS:
                return build.call(_POLYGAMMAS[int(first.constant.p)], self(generator.arguments[1]))
        return build.call(generator.kind, *map(self, generator.arguments))
