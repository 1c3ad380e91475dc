"""Drawing single numbers: plain ones first, then extreme ones and those that the claim suggests."""

from __future__ import annotations

from itertools import pairwise
from random import Random

from flint import fmpq

from geomdsl.witness.reals import Real, nearby

_PLAIN = [fmpq(n, 2) for n in (2, 4, 6, 1, 3, 5, -2, -4, -6, -1, -3)]
# A negative base, an even exponent and a half are where the laws of powers fail.
_EXPONENTS = [fmpq(n, 2) for n in (4, 4, -4, -4, 1, 3, -1, -6)]


class Values:
    """`spread` is 0 for halves, 1 for finer dyadic numbers of ordinary size, 2 for anything, and
    3 for the special places where sides may touch: zero, the bounds, and the claim's own numbers.
    """

    def __init__(self, random: Random, spread: int, suggested: list[fmpq], exponents: bool) -> None:
        self._random, self._spread, self._suggested = random, spread, suggested
        self._plain = _EXPONENTS if exponents else _PLAIN

    def _any(self) -> fmpq:
        random = self._random
        sign, kind = random.choice((1, -1)), random.random()
        if not self._spread:
            return random.choice(self._plain)
        if self._spread == 3:
            return sign * random.choice(self._suggested) if kind < 0.6 else fmpq(0)
        if self._spread == 1 or kind < 0.2:
            return fmpq(sign * random.randint(3, 72), 16)
        if kind < 0.45:
            return (
                sign * random.randint(1, 15) * fmpq(2) ** random.choice((-24, -12, -7, -4, 1, 3, 6, 10, 22))
            )
        if kind < 0.55:
            return sign * sum(random.choice(list(pairwise(self._suggested))), fmpq(0)) / 2
        # The largest number is the likeliest to mark a threshold.
        number = self._suggested[-1] if random.random() < 0.4 else random.choice(self._suggested)
        near = [
            number,
            number + 1,
            number - 1,
            number + fmpq(1, 8),
            number - fmpq(1, 8),
            2 * number,
            number / 2,
        ]
        return sign * random.choice([*near, number * number + 1, 1 / (2 * number + 1)])

    def between(self, lower: Real | None, upper: Real | None, whole: bool = False) -> fmpq:
        """A number that is usually within the bounds. It is checked later."""
        ends = [end for end in (lower, upper) if isinstance(end, fmpq)]
        if self._spread == 3 and ends and self._random.random() < 0.3:
            return self._random.choice(ends)
        for _ in range(3):
            value = self._any()
            value = fmpq((value * self._random.choice((1, 2))).ceil()) if whole else value
            if (lower is None or value >= lower) and (upper is None or value <= upper):
                return value
        low, high = (None if end is None else nearby(end, 40) for end in (lower, upper))
        if low is not None and high is not None:
            near_end = self._spread == 2 and self._random.random() < 0.3
            share = (
                fmpq(self._random.choice((1, 1023)), 1024)
                if near_end
                else fmpq(self._random.randint(1, 15), 16)
            )
            value = low + (high - low) * share
            # Prefer a short number, where the interval has room for one.
            if low < (short := fmpq((value * 16).floor(), 16)):
                value = short
        elif low is not None:
            value = low + abs(value)
        elif high is not None:
            value = high - abs(value)
        return fmpq(value.ceil()) if whole else value
