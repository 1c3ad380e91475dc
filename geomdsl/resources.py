"""Where the grammar and the library are, in a checkout and in an installed package alike."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
GRAMMAR = _PACKAGE / "grammar" / "geo.lark"
LIBRARY = (_PACKAGE / "library").resolve()


def library_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(LIBRARY.glob("*.geo"))}
