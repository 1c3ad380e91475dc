"""Optional dependencies: a missing one is a usage error with the command that installs it."""

from __future__ import annotations

from importlib.util import find_spec

from geomdsl.errors import UsageError


def require(extra: str, *modules: str) -> None:
    """Make sure that the top-level `modules`, which pyproject.toml lists under `extra`, are installed."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise UsageError(
            f'this needs {" and ".join(missing)}: run pip install ".[{extra}]" in the geomdsl checkout'
        )
