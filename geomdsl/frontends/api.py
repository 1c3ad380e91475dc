"""The functions that `import geomdsl` offers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geomdsl.checking import run
from geomdsl.checking.ahead import preload
from geomdsl.checking.results import Report
from geomdsl.checking.session import DEFAULT_TIMEOUT, Session, opened
from geomdsl.core.algebra import translated
from geomdsl.elaborate.modules import Loader, Module, Space
from geomdsl.errors import Source, UsageError
from geomdsl.extras import require
from geomdsl.frontends.values import Value

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from matplotlib.figure import Figure

    from geomdsl.inference.results import Fit
    from geomdsl.inference.study import Study

# A file, the name of a library file, or text with a name.
Located = str | os.PathLike[str] | Source


def _located(script: Located) -> str | Path | Source:
    if isinstance(script, os.PathLike):
        return Path(script)
    if isinstance(script, str) and "\n" in script:
        raise UsageError("a script is named by its path", hints=["for text, pass geomdsl.Source(name, text)"])
    if not isinstance(script, str | Source):
        raise UsageError(f"a script is a path, a library name or a Source, not {type(script).__name__}")
    return script


def check(
    *scripts: Located,
    timeout: float = DEFAULT_TIMEOUT,
    audit: bool = False,
    explain: str | None = None,
    accept_numerical: bool = False,
    jobs: int | None = None,
) -> Report:
    """Checks files, folders and library files; with none, the whole library.

    A mistake in a script is not raised: it is in the report's `errors`, and `ok` is then false.
    """
    if jobs is not None and jobs < 1:
        raise UsageError("jobs must be at least 1")
    preload()
    return run.check(map(_located, scripts), timeout, audit, explain, accept_numerical, jobs)


class Model:
    """A model or manifold whose declarations have been checked. Its claims have not."""

    def __init__(self, space: Space) -> None:
        self.name = space.name
        with translated(space.span):
            self._session = opened(space)

    def __repr__(self) -> str:
        return f"<{self._session.space.kind} {self.name}>"

    @property
    def coordinates(self) -> tuple[str, ...]:
        return tuple(block.name for block in self._session.context.blocks)

    def evaluate(self, expression: str) -> Value:
        """Simplifies .geo text, as a `show` at the end of the block would."""
        return Value(self._session, expression)


class NotDefined(UsageError, KeyError):
    """A name that a script lacks. It is a `KeyError` too, as a mapping's must be."""


class Script(Mapping[str, Model]):
    """The blocks of a script by name. Those that it imports can be looked up too."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._models: dict[Space, Model] = {}

    def _space(self, name: str) -> Space:
        try:
            return self._module.space(str(name))
        except UsageError as error:
            raise NotDefined(error.message, hints=error.hints) from None

    def __getitem__(self, name: str) -> Model:
        space = self._space(name)
        if space not in self._models:
            self._models[space] = Model(space)
        return self._models[space]

    def __iter__(self) -> Iterator[str]:
        return (space.name for space in self._module.spaces.values())

    def __len__(self) -> int:
        return len(self._module.spaces)

    def __repr__(self) -> str:
        return f"<Script {self._module.source.name}: {', '.join(self)}>"


def load(script: Located) -> Script:
    """Reads a file or a library file, and proves nothing."""
    with translated():
        module = Loader().load(_located(script))
    if module.errors:
        raise module.errors[0]
    return Script(module)


def _session(script: Located | Script | Model, name: str | None) -> Session:
    """Of the block `name`, or else the script's last."""
    if not isinstance(script, Model):
        blocks = script if isinstance(script, Script) else load(script)
        if not name and not blocks:
            raise UsageError("the script defines no model")
        script = blocks[name or list(blocks)[-1]]
    return script._session


def fit(
    script: Located | Script | Model,
    data: Any,
    *,
    prior: str,
    model: str | None = None,
    column: str | Mapping[str, str] | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    estimands: Sequence[str] = (),
    **options: Any,
) -> Fit:
    """Fits a model to an array, a mapping of columns, a data frame or a CSV file.

    The further options are `group`, `per_group`, `group_prior`, `points_only`, `decimal` and `encoding`.
    """
    require("fit", "scipy")
    from geomdsl.inference import fitting

    options |= {"column": column, "constants": constants, "level": level, "estimands": estimands}
    with translated():
        return fitting.fit(_session(script, model), data, prior=prior, **options)


def simulate(
    script: Located | Script | Model,
    *,
    truth: Mapping[str, float],
    priors: Sequence[str],
    model: str | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> Study:
    """Compares priors on samples drawn at the coordinates `truth`.

    The further options are `sizes`, `replicates`, `level`, `seed` and `constants`.
    """
    require("fit", "scipy")
    from geomdsl.inference import simulation

    with translated():
        return simulation.simulate(
            _session(script, model),
            truth=truth,
            priors=priors,
            executor=executor,
            progress=progress,
            **options,
        )


def plot(
    script: Located | Script | Model,
    *expressions: str,
    model: str | None = None,
    ranges: Mapping[str, tuple[float, float]] | None = None,
    at: Mapping[str, float] | None = None,
    constants: Mapping[str, float] | None = None,
) -> Figure:
    """Draws a vector field, a scalar, or one over the other, on the two coordinates in `ranges`."""
    require("plot", "scipy", "matplotlib")
    from geomdsl.inference import plots

    with translated():
        return plots.plot(_session(script, model), *expressions, ranges=ranges, at=at, constants=constants)
