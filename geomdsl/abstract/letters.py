"""The index letters that one term has not yet used."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from itertools import count
from typing import Any, TypeVar

from geomdsl.core.algebra import Unsupported
from geomdsl.core.expr import Block, Range

_T = TypeVar("_T")


class _Alphabet:
    """The letters of each range in the order of their use, without those of the free indices."""

    def __init__(self, declared: Mapping[Range, tuple[str, ...]], free: Iterable[str]) -> None:
        self._unlisted = {blocks: _spellings(sorted(own)) for blocks, own in declared.items() if own}
        self._listed: dict[Range, list[str]] = {blocks: [] for blocks in self._unlisted}
        self._taken = set(free)
        self.written: dict[Hashable, tuple[Any, dict[Range, int]]] = {}

    def letter(self, blocks: Range, number: int) -> str:
        if blocks not in self._listed:
            raise Unsupported(f"no index letter is declared over {', '.join(b.name for b in blocks)}")
        listed = self._listed[blocks]
        if number == len(listed):
            listed.append(next(letter for letter in self._unlisted[blocks] if letter not in self._taken))
            self._taken.add(listed[-1])
        return listed[number]


def _spellings(letters: list[str]) -> Iterator[str]:
    start = letters.index("i") if "i" in letters else 0
    yield from letters[start:] + letters[:start]
    stem = letters[start].rstrip("0123456789")
    yield from (f"{stem}{number}" for number in count(1))


class Letters:
    def __init__(self, alphabet: _Alphabet, used: Mapping[Range, int]) -> None:
        self._alphabet = alphabet
        self._used = dict(used)

    @classmethod
    def besides(cls, declared: Mapping[Range, tuple[str, ...]], free: Iterable[str]) -> Letters:
        return cls(_Alphabet(declared, free), {})

    def copy(self) -> Letters:
        return Letters(self._alphabet, self._used)

    def fresh(self, *blocks: Block) -> str:
        number = self._used.get(blocks, 0)
        letter = self._alphabet.letter(blocks, number)
        self._used[blocks] = number + 1
        return letter

    def remember(self, write: Callable[..., _T], *arguments: Hashable) -> _T:
        """`write(*arguments, self)`, which is worked out once for each set of letters already used."""
        key = (write, arguments, *self._used.items())
        known = self._alphabet.written.get(key)
        if known is None:
            known = self._alphabet.written[key] = write(*arguments, self), dict(self._used)
        self._used = dict(known[1])
        result: _T = known[0]
        return result
