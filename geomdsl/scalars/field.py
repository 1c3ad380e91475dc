"""The field itself: its generators, what is assumed about them, and every operation by name."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb, fmpq

from geomdsl.core.algebra import Reduction, Undefined, Unsupported
from geomdsl.core.expr import Call, Contract, Expr, Number, Pi, Power, Sum, Variable
from geomdsl.core.functions import definition
from geomdsl.scalars import calculus, circular, exponential, numeric, ranges, sampling, special, structure
from geomdsl.scalars.conditions import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Condition,
    Ledger,
    Record,
    Signs,
)
from geomdsl.scalars.denominators import NO_FACTORS, Factor
from geomdsl.scalars.generator import Generator, Limit, Opaque
from geomdsl.scalars.knowledge import Knowledge
from geomdsl.scalars.ring import Ring, bits_of
from geomdsl.scalars.scalar import Rational, Scalar, dot, polynomial

_PRIMITIVES: dict[str, Callable[..., Scalar]] = {
    "exp": exponential.exp,
    "log": exponential.log,
    "abs": exponential.absolute,
    "cos": lambda angle: circular.cos_sin(angle)[0],
    "sin": lambda angle: circular.cos_sin(angle)[1],
    "asin": circular.asin,
    "atan": circular.atan,
    "Gamma": special.gamma,
    "polygamma": special.polygamma,
    "zeta": special.zeta,
    "normal_cdf": special.normal_cdf,
    "gamma_lower": special.gamma_lower,
    "gamma_upper": special.gamma_upper,
    "beta_lower": special.beta_lower,
    "binomial": special.binomial,
    **{name: partial(special.bessel, name) for name in ("besseli", "besselj", "besselk", "bessely")},
}
_SIGN_WORDS = {-1: "negative", 0: "zero", 1: "positive"}


def _words(signs: Signs) -> str:
    return " or ".join(_SIGN_WORDS[sign] for sign in sorted(signs, reverse=True))


class Scalars:
    """Real functions of symbols, in which zero means zero wherever the function has a value.

    Each operation notes in the open ledger the conditions under which it has a value, and the
    named assumptions on which its result rests.
    """

    def __init__(self) -> None:
        self.ring = Ring()
        self.generators: list[Generator] = []
        self.knowledge = Knowledge()
        self.assumed: list[tuple[Condition, str | None]] = []
        # For each monomial t, the q of the generators exp(q t); for each u, the k of the generators Γ(u + k).
        self.exponential_units: dict[Scalar, list[Fraction]] = {}
        self.gamma_offsets: dict[Scalar, list[int]] = {}
        self.parts: dict[tuple[Hashable, ...], Any] = {}  # The memo of `structure`.
        self._spans: dict[int, tuple[tuple[Generator, ...], frozenset[Scalar]]] = {}
        self._integers: dict[int, Scalar] = {}
        self._ledgers = [Ledger()]
        self._known: dict[Hashable, Generator] = {}
        self._factors: dict[Scalar, Factor] = {}
        self._factorisations: dict[Scalar, tuple[fmpq, list[tuple[Factor, int]]]] = {}
        self._derivations: dict[Scalar, calculus.Derivation] = {}
        self._calls: dict[tuple[Hashable, tuple[Scalar, ...]], tuple[Scalar, Ledger]] = {}
        self._narrowed: dict[tuple[Condition, ...], Knowledge | None] = {}
        self._samples: dict[tuple[Condition, ...], dict[Scalar, Fraction] | None] = {}
        self.zero, self.one = self.number(0), self.number(1)
        self.pi = self.function("pi", ())

    # Generators

    def _generator(self, kind: str, arguments: tuple[Scalar, ...], key: Hashable) -> tuple[Generator, bool]:
        """The generator, and whether it is new."""
        if known := self._known.get((kind, arguments, key)):
            return known, False
        index = self.ring.extend()
        generator = self._known[kind, arguments, key] = Generator(index, kind, arguments, key)
        self.generators.append(generator)
        generator.value = Scalar(self, None, self.ring.variable(index), NO_FACTORS, 1 << index)
        inner = [argument.leaves for argument in arguments]
        generator.leaves = frozenset([generator.value] if generator.is_leaf else ()).union(*inner)
        return generator, True

    def symbol(self, expr: Expr, integer: bool = False) -> Scalar:
        generator, new = self._generator("symbol", (), expr)
        if new:
            generator.integer = integer
        return generator.value

    def opaque(self, key: Hashable, hooks: Opaque | None = None) -> Scalar:
        generator, new = self._generator("opaque", (), key)
        if new:
            generator.hooks = hooks or Opaque()
        return generator.value

    def function(
        self,
        kind: str,
        arguments: tuple[Scalar, ...],
        *,
        degree: int = 1,
        order: int = 0,
        power: Scalar | None = None,
        singular: bool = False,
    ) -> Scalar:
        """The generator for a function at arguments that are already in normal form."""
        generator, new = self._generator(kind, arguments, degree)
        if new:
            generator.degree, generator.order, generator.power = degree, order, power
            generator.singular = singular
            if power is not None:
                self.ring.relate(generator.index, order, power.poly)
        return generator.value

    def spanned(self, mask: int) -> tuple[tuple[Generator, ...], frozenset[Scalar]]:
        """The generators that have a bit in the mask, latest first, and their leaves."""
        if mask not in self._spans:
            generators = tuple([self.generators[index] for index in bits_of(mask)])
            self._spans[mask] = generators, frozenset().union(*[g.leaves for g in generators])
        return self._spans[mask]

    def _factor(self, base: Scalar) -> Factor:
        if base not in self._factors:
            factor = self._factors[base] = Factor(base)
            self._factorisations[base] = fmpq(1), [(factor, 1)]
            if base.size > 1 and {g.kind for g in base.generators if g.power is not None} == {"root"}:
                from geomdsl.scalars.conjugates import Norm

                factor.norm = Norm(factor)
        return self._factors[base]

    def factorise(self, value: Scalar) -> tuple[fmpq, list[tuple[Factor, int]]]:
        """The content and the factors of a polynomial."""
        if value not in self._factorisations:
            content, powers, sums = self.ring.factor(value.poly)
            factors = [(self._factor(self.generators[k].value), exponent) for k, exponent in powers]
            factors += [(self._factor(polynomial(self, poly)), exponent) for poly, exponent in sums]
            self._factorisations[value] = content, factors
        return self._factorisations[value]

    # Arithmetic and functions

    def number(self, value: Rational) -> Scalar:
        if not isinstance(value, int):
            constant = value if isinstance(value, fmpq) else fmpq(value.numerator, value.denominator)
            return Scalar(self, constant, None, NO_FACTORS, 0)
        if value not in self._integers:
            self._integers[value] = Scalar(self, fmpq(value), None, NO_FACTORS, 0)
        return self._integers[value]

    def dot(self, products: Iterable[Iterable[Scalar]]) -> Scalar:
        return dot(self, products)

    def sum(self, values: Iterable[Scalar]) -> Scalar:
        kept = [value for value in values if value]
        return kept[0] if len(kept) == 1 else dot(self, zip(kept))

    def product(self, values: Iterable[Scalar]) -> Scalar:
        result = self.one
        for value in values:
            result *= value
        return result

    def _memoised(self, operation: Callable[..., Scalar], *arguments: Scalar) -> Scalar:
        key = operation, arguments
        known = self._calls.get(key)
        if known is None:
            with self.record(propagate=False) as ledger:
                known = self._calls[key] = operation(*arguments), ledger
        self.replay(known[1])
        return known[0]

    def power(self, base: Scalar, exponent: Scalar) -> Scalar:
        if (whole := exponent.integer) is not None:
            return base**whole
        return self._memoised(exponential.power, base, exponent)

    def call(self, name: str, *arguments: Scalar) -> Scalar:
        if name in _PRIMITIVES:
            return self._memoised(_PRIMITIVES[name], *arguments)
        values: dict[Expr, Scalar] = {Variable(name, "constant"): argument for argument in arguments}
        body = definition(Call(name, tuple(values)))
        assert body is not None
        return self.evaluate(body, values.__getitem__)

    def exp(self, value: Scalar) -> Scalar:
        return self.call("exp", value)

    def log(self, value: Scalar) -> Scalar:
        return self.call("log", value)

    def abs(self, value: Scalar) -> Scalar:
        return self.call("abs", value)

    def sqrt(self, value: Scalar) -> Scalar:
        return self.power(value, self.number(Fraction(1, 2)))

    def fold(self, node: Expr, value_of: Callable[[Expr], Scalar]) -> Scalar:
        """The value of a `Number`, `Pi`, `Power` or `Call`, from those of its children."""
        match node:
            case Number(value):
                return self.number(value)
            case Pi():
                return self.pi
            case Power(base, exponent):
                return self.power(value_of(base), value_of(exponent))
            case Call(name, arguments):
                return self.call(name, *map(value_of, arguments))
        raise Unsupported(f"{type(node).__name__} is not a function of scalars")

    def evaluate(self, expr: Expr, leaf: Callable[[Expr], Scalar] | None = None) -> Scalar:
        """The value of a scalar formula. `leaf` gives that of any node that is not arithmetic."""
        memo: dict[Expr, Scalar] = {}

        def value_of(node: Expr) -> Scalar:
            if node not in memo:
                if isinstance(node, Number | Pi | Power | Call):
                    memo[node] = self.fold(node, value_of)
                elif isinstance(node, Sum):
                    memo[node] = self.sum(map(value_of, node.terms))
                elif isinstance(node, Contract) and not any(node.labels):
                    memo[node] = self.product(map(value_of, node.factors))
                else:
                    memo[node] = (leaf or self.symbol)(node)
            return memo[node]

        return value_of(expr)

    # Derivatives and substitution

    def diff(self, value: Scalar, symbol: Scalar) -> Scalar:
        if value.constant is not None:
            return self.zero
        if symbol not in self._derivations:
            self._derivations[symbol] = calculus.Derivation(symbol)
        return self._derivations[symbol](value)

    def depends(self, value: Scalar, *symbols: Scalar) -> bool:
        return calculus.depends(value, frozenset(symbols))

    def substitute(self, value: Scalar, values: Mapping[Scalar, Scalar], closed: bool = False) -> Scalar:
        """With `closed`, the caller vouches that the values lie in the closure of the leaves' ranges."""
        return calculus.substitute(value, values, closed)

    # Conditions and assumptions

    def record(self, propagate: bool = True, conditions: bool = True) -> Record:
        """A ledger that is merged into the outer one at the end, or only its assumptions, or nothing."""
        return Record(self._ledgers, propagate, conditions)

    def replay(self, ledger: Ledger) -> None:
        self._ledgers[-1].merge(ledger)

    def use(self, *names: str) -> None:
        for name in sorted(names):
            self._ledgers[-1].assumptions[name] = None

    def require(self, value: Scalar, signs: Signs, what: str = "a quantity") -> None:
        """Note a condition, unless it certainly holds. `ANY` asks only that there be a value."""
        if signs == ANY:
            conditions = [Condition(value, ANY)] if value.constant is None else []
        elif signs == NONZERO and value and not value.has_singular:
            # Most are sums, whose signs are not worth a search.
            bases = [base for base, exponent in structure.factor(value)[1] if exponent > 0]
            conditions = [Condition(b, signs) for b in bases if b.size > 1 or 0 in self.possible_signs(b)]
            if conditions and value.below and any(generator.arguments for generator in value.generators):
                conditions = [Condition(value, signs)]  # As in u/(e^u − 1), a zero may meet a pole.
        else:
            possible = self.possible_signs(value)
            if possible and not possible & signs:
                raise Undefined(f"{what} must be {_words(signs)}, but it is {_words(possible)} everywhere")
            conditions = [] if possible <= signs else [Condition(value, signs)]
        self._ledgers[-1].conditions.update(dict.fromkeys(conditions))

    def _learnt(self, about: int = -1) -> None:
        """Drop what was derived about scalars that have a generator in the mask."""
        self.knowledge.forget(about)
        stale = [key for key in self._calls if any(value.support & about for value in key[1])]
        for key in stale:
            del self._calls[key]
        self._narrowed.clear()
        self._samples.clear()

    def bound(self, leaf: Scalar, limit: Scalar, lower: bool, strict: bool) -> None:
        """Declare one end of a leaf's range. It says nothing about the leaves of the limit."""
        generator = leaf.generators[0]
        signs = POSITIVE if strict else NONNEGATIVE
        gap = leaf - limit if lower else limit - leaf
        if generator in sampling.needed([limit]):
            self.assume(gap, signs)
            return
        if generator.limits and not self.possible_signs(gap) & signs:
            raise Undefined("a declared range is empty: its ends contradict each other")
        generator.limits.append(ranges.tightened(generator, Limit(limit, lower, strict)))
        # Nothing can rest on the newest generator without having it, if it is a variable of integration.
        alone = generator is self.generators[-1] and generator.is_dummy
        self._learnt(leaf.support if alone else -1)

    def assume(self, value: Scalar, signs: Signs, name: str | None = None) -> None:
        """From now on the value has these signs. Without a name it is a fact, which is never listed."""
        assert signs != ZERO
        knowledge = self.knowledge.copy()
        if not knowledge.learn(Condition(value, signs), frozenset([name] if name else ())):
            earlier = ", ".join(sorted(knowledge.used - {name}))
            raise Undefined(f"the assumption contradicts {earlier or 'the declared ranges'}")
        self.knowledge = knowledge
        self.assumed.append((Condition(value, signs), name))
        self._learnt()

    def under(self, conditions: Iterable[Condition]) -> Knowledge | None:
        """What is known where the conditions hold, or None if they certainly hold nowhere."""
        key = tuple([condition for condition in conditions if condition.signs != ANY])
        if not key:
            return self.knowledge
        if key not in self._narrowed:
            knowledge = self.knowledge.copy()
            possible = all(knowledge.learn(condition) for condition in key)
            self._narrowed[key] = knowledge if possible else None
        return self._narrowed[key]

    def possible_signs(self, value: Scalar) -> Signs:
        """As `signs`, for a choice on which no result rests: the assumptions used are not noted."""
        return self.knowledge.ask(value)[0]

    def signs(
        self, value: Scalar, conditions: Iterable[Condition] = (), enough: Sequence[Signs] = ()
    ) -> Signs:
        """The signs that the value may take. With `enough`, assumptions are noted only if it is in one."""
        signs, names = (self.under(conditions) or self.knowledge).ask(value)
        if not enough or any(signs <= wanted for wanted in enough):
            self.use(*names)
        return signs

    def vanishes(self, value: Scalar, conditions: Iterable[Condition] = ()) -> bool:
        if not any(generator.arguments for generator in value.generators):
            return not value
        from geomdsl.scalars.deciding import vanishes

        return vanishes(value, list(conditions))

    def sample(self, conditions: Iterable[Condition]) -> Mapping[Scalar, Fraction] | None:
        """A point that certainly meets the ranges, the assumptions and the conditions, if one is found."""
        key = tuple(conditions)
        if key not in self._samples:
            with self.record(propagate=False):
                self._samples[key] = sampling.sample(self, key)
        return self._samples[key]

    def inhabited(self, conditions: Iterable[Condition]) -> bool:
        return self.sample(conditions) is not None

    def conclude(self, holds: bool, ledger: Ledger) -> Reduction:
        inhabited = holds and self.inhabited(ledger.conditions)
        if not inhabited and self.under(ledger.conditions) is None:
            raise Undefined("no point meets the conditions of every denominator, root and logarithm at once")
        return Reduction(holds, inhabited, tuple(ledger.assumptions))

    def decide(
        self,
        left: Scalar,
        operator: str,
        right: Scalar,
        ledger: Ledger,
        gradient: Callable[[Scalar], Iterable[Scalar]] | None = None,
        varies: Callable[[Scalar], bool] = lambda _: True,
    ) -> Reduction:
        """`gradient` and `varies` serve `∝`: all first derivatives, and whether a leaf may have any."""
        with self.record(propagate=False) as whole:
            self.replay(ledger)
            if operator == "∝":
                from geomdsl.scalars.deciding import proportional

                ratio = left / right if right else right
                holds = bool(ratio) and proportional(ratio, list(whole.conditions), gradient, varies)
            else:
                gap = left - right
                wanted = {">": POSITIVE, ">=": NONNEGATIVE}.get(operator)
                holds = wanted is not None and self.signs(gap, whole.conditions) <= wanted
                holds = holds or (operator != ">" and self.vanishes(gap, whole.conditions))
        return self.conclude(holds, whole)

    # Structure, numbers and text

    factor = staticmethod(structure.factor)
    terms = staticmethod(structure.terms)
    coefficients = staticmethod(structure.coefficients)
    powers = staticmethod(structure.powers)

    def collect(self, value: Scalar, symbols: Iterable[Scalar]) -> list[tuple[Scalar, Scalar]]:
        """The value as a sum of products of a part that depends on the symbols and one that does not."""
        chosen = frozenset(symbols)
        return [
            *structure.collect(value, *[g for g in value.generators if calculus.depends(g.value, chosen)])
        ]

    def ball(self, value: Scalar, point: numeric.Point, bits: int = 64) -> arb:
        return numeric.ball(value, point, bits)

    def graph(self, value: Scalar, point: numeric.Point, symbol: Scalar) -> Callable[[arb], arb]:
        """The value as a function of one symbol, with the others at a point."""
        return numeric.graph(value, point, symbol)

    def enclose(self, value: Scalar, point: numeric.Point) -> arb:
        return numeric.Enclosure(point)(value)

    def to_expr(self, value: Scalar, conditions: Iterable[Condition] = ()) -> Expr:
        from geomdsl.scalars.writing import Writer

        knowledge = self.under(conditions) or self.knowledge
        with self.record(propagate=False):
            return Writer(knowledge)(calculus.resolve(value, knowledge))
