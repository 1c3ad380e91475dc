"""A language and checker for information geometry.

Each name below is imported on first use, so that `import geomdsl` costs next to nothing.
"""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False  # `typing` alone takes longer to import than this package
if TYPE_CHECKING:
    from typing import Any

    from geomdsl.checking.results import Report, Result
    from geomdsl.errors import DataError, GeomError, ScriptError, Source, UndecidedWarning, UsageError
    from geomdsl.frontends.api import Model, Script, check, fit, load, plot, simulate
    from geomdsl.frontends.notebook import load_ipython_extension
    from geomdsl.frontends.values import Value

__all__ = [
    "DataError",
    "GeomError",
    "Model",
    "Report",
    "Result",
    "Script",
    "ScriptError",
    "Source",
    "UndecidedWarning",
    "UsageError",
    "Value",
    "check",
    "fit",
    "load",
    "load_ipython_extension",
    "plot",
    "simulate",
]

_HOMES = {
    "checking.results": "Report Result",
    "errors": "DataError GeomError ScriptError Source UndecidedWarning UsageError",
    "frontends.api": "Model Script check fit load plot simulate",
    "frontends.notebook": "load_ipython_extension",
    "frontends.values": "Value",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"geomdsl.{module}"), name)
        raise AttributeError(f"module 'geomdsl' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
