"""Files, their imports, and the manifolds and models that they define."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from geomdsl.errors import GeomError, ScriptError, Source, Span, UsageError
from geomdsl.resources import LIBRARY, library_files
from geomdsl.syntax import tree
from geomdsl.syntax.complaints import suggest
from geomdsl.syntax.layout import MAX_CHARACTERS, Line, Section, sections
from geomdsl.syntax.parser import parse
from geomdsl.syntax.spelling import canonical

# Statements that declare nothing, so that a child never needs to parse its parent's.
CLAIMS = ("theorem", "refute", "show", "unsolvable")
# The position of a block's first line, before all of its statements.
HEADER = -1


class Space:
    """A `manifold` or `model` block, as written."""

    def __init__(self, header: tree.Header, lines: list[Line], parents: list[Space]) -> None:
        self.kind = header.kind
        self.name = header.name.text
        self.span = header.name.span
        self.lines = lines
        self.parents = parents
        self._statements: dict[int, tree.Statement] = {}
        self.is_joined: bool = len(parents) > 1 or any(parent.is_joined for parent in parents)
        # Each ancestor once, after all of its own.
        self.ancestors: list[Space] = list(
            dict.fromkeys(space for parent in parents for space in (*parent.ancestors, parent))
        )

    def line(self, position: int) -> Line:
        return Line(self.kind, self.name, self.span) if position == HEADER else self.lines[position]

    def statement(self, position: int) -> tree.Statement:
        if position not in self._statements:
            self._statements[position] = parse(self.lines[position])
        return self._statements[position]

    @cached_property
    def declarations(self) -> dict[int, tree.Statement]:
        """Every statement but the claims, by its position in the block."""
        found = {n: self.statement(n) for n, line in enumerate(self.lines) if line.keyword not in CLAIMS}
        for position, statement in found.items():
            if isinstance(statement, tree.Import | tree.Header):
                line = self.lines[position]
                raise ScriptError(f"`{line.keyword}` belongs outside the block {self.name}", line.span)
        return found

    def repeated_labels(self) -> Iterator[ScriptError]:
        first: dict[str, Span] = {}
        for label in (line.label for line in self.lines):
            if label and (other := first.setdefault(label.text, label)) is not label:
                yield declared_twice(f"the label `{label.text}`", other, label)


def declared_twice(what: str, one: Span, other: Span) -> ScriptError:
    first, second = sorted((one, other), key=lambda span: span.start)
    return ScriptError(f"{what} is declared twice in one block", second, [f"see line {first.line}"])


class Module:
    """A file. `errors` has the mistakes at its top level, and `spaces` the blocks that survive them."""

    def __init__(self, source: Source, path: Path | None) -> None:
        self.source = source
        self.path = path
        self.imports: list[Module] = []
        self.spaces: dict[str, Space] = {}
        self.errors: list[GeomError] = []

    def closure(self) -> Iterator[Module]:
        """This module and all that it imports, nearest first."""
        found = [self]
        for module in found:
            yield module
            found.extend(imported for imported in module.imports if imported not in found)

    def files(self) -> list[Path]:
        """Its own path, and those of all that it imports."""
        return [module.path for module in self.closure() if module.path]

    def space(self, name: str, span: Span | None = None) -> Space:
        """The block of that name here, or else in what is imported."""
        key = canonical(name)
        found = [module for module in self.closure() if key in module.spaces]
        if not found:
            error = ScriptError if span else UsageError
            raise error(f"there is no manifold or model named `{name}`", span, self._hints(name))
        if len(found) > 1 and found[0] is not self:
            files = " and ".join(module.source.name for module in found)
            raise ScriptError(f"`{name}` is ambiguous: {files} define it", span, ["import only one of them"])
        return found[0].spaces[key]

    def _hints(self, name: str) -> list[str]:
        for stem, path in library_files().items():
            text = read(path).text
            if any(f"\n{kind} {name} " in text for kind in ("manifold", "model")):
                return [f"add `import {stem}` at the top"]
        known = [space.name for module in self.closure() for space in module.spaces.values()]
        own = ", ".join(space.name for space in self.spaces.values())
        return suggest(name, known) or ([f"so far the script defines {own}"] if own else [])


def read(path: Path) -> Source:
    name = str(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            return Source(name, file.read(MAX_CHARACTERS + 1))
    except UnicodeDecodeError:
        span = Span(Source(name, ""), 0, 0)
        raise ScriptError(
            "the file is not UTF-8 text", span, ["save it again with the encoding UTF-8"]
        ) from None
    except OSError as failure:
        raise UsageError(f"cannot read {name}: {failure.strerror}") from None


def locate(script: str | Path) -> Path:
    """A file, or else the library's file of that name."""
    path = Path(script)
    if path.exists():
        return path
    library = library_files()
    if isinstance(script, str) and script.removesuffix(".geo") in library:
        return library[script.removesuffix(".geo")]
    nearby = [str(other) for other in path.parent.glob("*.geo")]
    raise UsageError(
        f"there is no file or library named {script}", hints=suggest(str(script), [*library, *nearby])
    )


class Loader:
    """Reads each file once."""

    def __init__(self) -> None:
        self._modules: dict[Path, Module] = {}
        self._open: list[Module] = []

    def load(self, script: str | Path | Source) -> Module:
        """A `Source` imports as the file of its name would."""
        if isinstance(script, Source):
            return self._build(script, Path(script.name).resolve())
        path = locate(script)
        key = path.resolve()
        return self._modules.get(key) or self._build(read(path), key)

    def _build(self, source: Source, path: Path) -> Module:
        module = self._modules[path] = Module(source, path)
        self._open.append(module)
        try:
            for section in sections(source):
                self._section(module, section)
        except GeomError as error:
            module.errors.append(error)
        finally:
            self._open.pop()
        return module

    def _section(self, module: Module, section: Section) -> None:
        statement, span = parse(section.head), section.head.span
        if isinstance(statement, tree.Import):
            module.imports.extend(self._import(module, name) for name in statement.modules)
        elif not isinstance(statement, tree.Header):
            hint = "put it inside `manifold Name { … }` or `model Name { … }`"
            raise ScriptError(f"`{section.head.keyword}` belongs inside a manifold or a model", span, [hint])
        elif section.body is None:
            raise ScriptError(f"{statement.name.text} has no block", span, ["open one with `{`"])
        elif canonical(statement.name.text) in module.spaces:
            raise ScriptError(f"`{statement.name.text}` is defined twice in this file", statement.name.span)
        else:
            parents = [module.space(parent.text, parent.span) for parent in statement.parents]
            module.spaces[canonical(statement.name.text)] = Space(statement, section.body, parents)

    def _import(self, module: Module, name: tree.Name) -> Module:
        assert module.path
        folders = (module.path.parent, LIBRARY)
        for path in (folder / f"{name.text}.geo" for folder in folders):
            if path.is_file() and path.resolve() != module.path:
                imported = self.load(path)
                if imported in self._open:
                    raise ScriptError(f"`{name.text}` imports this file in turn", name.span)
                if imported.errors:
                    raise imported.errors[0]
                return imported
        known = (path.stem for folder in folders for path in folder.glob("*.geo") if path != module.path)
        hints = suggest(name.text, known) or [f"the library has {', '.join(library_files())}"]
        raise ScriptError(
            f"there is no `{name.text}.geo` beside this file or in the library", name.span, hints
        )
