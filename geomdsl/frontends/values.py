"""The value of an expression, for Python: as text, LaTeX, SymPy objects and a NumPy function."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

from geomdsl.checking.engines import is_concrete
from geomdsl.checking.session import Session
from geomdsl.core import build
from geomdsl.core.algebra import Text, translated
from geomdsl.core.expr import Expr, Number, Variable
from geomdsl.elaborate.claims import named_slots
from geomdsl.errors import Source, Span, UsageError
from geomdsl.extras import require
from geomdsl.frontends.terminal import flat
from geomdsl.printing import formula, latex
from geomdsl.syntax.spelling import canonical

if TYPE_CHECKING:
    from geomdsl.inference.model import Model

_ORIGIN = "<expression>"


class Value:
    """An expression, simplified. `str` gives .geo text, and `indices` names its free indices in order."""

    def __init__(self, session: Session, text: str) -> None:
        if not isinstance(text, str):
            raise UsageError(f"an expression is given as text, not as {type(text).__name__}")
        self._session, self._span = session, Span(Source(_ORIGIN, text), 0, len(text))
        with translated(self._span):
            value = session.expression(text, _ORIGIN)
            slots = named_slots(value, session.scope.end)
            self._text: Text = session.engines.exactly(
                session.context, lambda a: a.show(value.expr, slots, session.notation)
            ).value
        self._expr = value.expr
        self.indices = tuple(slot.letter for slot in slots)

    def __str__(self) -> str:
        return flat(self._text)

    def __repr__(self) -> str:
        return f"<Value {self}>"

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.to_latex()}$"

    def to_latex(self) -> str:
        """For use in mathematics mode."""
        with translated(self._span):
            return latex.formula(formula.read(self._text))

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(map(len, self._expr.shape))

    def _simplify(self, expr: Expr) -> Expr:
        return self._session.engines.concretely(self._session.context, lambda algebra: algebra.simplify(expr))

    @cached_property
    def _components(self) -> list[Expr]:
        if not is_concrete(self._session.context):
            hint = "use str() or to_latex(), or evaluate it in a model"
            raise UsageError(f"{self._session.name} leaves its dimension or its density open", hints=[hint])
        with translated(self._span):
            return [self._simplify(build.take(self._expr, picks)) for picks in product(*self._expr.shape)]

    @cached_property
    def _inputs(self) -> dict[str, Expr]:
        """The coordinates, then the constants and observations that the value holds."""
        session = self._session
        used = frozenset().union(*(component.variables for component in self._components))
        others: list[Variable] = [*session.constants.values(), *session.scope.observations]
        others += sorted((v for v in used if not v.shape and v not in others), key=lambda v: v.name)
        inputs = dict(session.coordinates)
        for variable in filter(used.__contains__, others):
            name = variable.name
            while name in inputs:  # a parent's constant, whose name the model has taken
                name += "'"
            inputs[name] = variable
        return inputs

    @property
    def arguments(self) -> tuple[str, ...]:
        """The arguments of `to_numpy()`: every coordinate, then the constants and observations in use."""
        return tuple(self._inputs)

    @cached_property
    def symbols(self) -> dict[str, Any]:
        """The SymPy symbol of each argument: real, and of the sign that its declared range gives."""
        import sympy

        variables = {v for expr in self._inputs.values() for v in expr.variables}
        signs: dict[Expr, dict[str, bool]] = {}
        for target, limit, lower, strict in (bound for variable in variables for bound in variable.bounds):
            if isinstance(limit, Number) and (limit.value >= 0 if lower else limit.value <= 0):
                words = ("positive", "negative") if strict or limit.value else ("nonnegative", "nonpositive")
                signs.setdefault(target, {})[words[not lower]] = True
        return {name: sympy.Symbol(name, real=True, **signs.get(e, {})) for name, e in self._inputs.items()}

    def to_sympy(self) -> Any:
        """An expression in `symbols`; a `Matrix` for one or two free indices, and an `Array` for more."""
        import sympy

        from geomdsl.printing.symbolic import Converter

        convert = Converter({self._inputs[name]: s for name, s in self.symbols.items()}, self._simplify)
        with translated(self._span):
            entries = [convert(component) for component in self._components]
        if len(self._shape) in (1, 2):
            return sympy.ImmutableMatrix(*(*self._shape, 1)[:2], entries)
        return sympy.Array(entries, self._shape) if self._shape else entries[0]

    def to_numpy(self) -> Callable[..., Any]:
        """A function of `arguments`, by position or by name in any spelling, which broadcast.

        Free indices are the last axes. It is NaN outside the ranges declared for the coordinates,
        and where a mean diverges.
        """
        return self._function

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        return self._function(*positional, **named)

    @cached_property
    def _function(self) -> _Function:
        require("fit", "scipy")
        from geomdsl.inference.model import Model

        inputs = self._inputs
        with translated(self._span):
            return _Function(Model(self._session, None, None), self._expr, self._components, inputs)


class _Function:
    """It holds only compiled code, so that it pickles."""

    def __init__(self, model: Model, expr: Expr, components: list[Expr], inputs: dict[str, Expr]) -> None:
        from geomdsl.inference.numeric.program import Domain, Vectorised
        from geomdsl.printing.numeric import leaves

        exprs, closed = list(inputs.values()), [model.closed(component) for component in components]
        self._names, self._shape = list(inputs), tuple(map(len, expr.shape))
        self._needed = [exprs.index(leaf) for leaf in leaves(closed, exprs)]
        self._entries = [Vectorised(component, exprs) for component in closed]
        ranges = [(slack, frozenset([1] if strict else [0, 1])) for slack, strict, _ in model.conditions]
        self._domain = Domain([*ranges, *model.convergence(expr)], exprs)

    def _bind(self, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[int, Any]:
        hints = [f"the arguments are {', '.join(self._names)}"]
        if len(positional) > len(self._names):
            raise UsageError(f"{len(positional)} arguments are too many", hints=hints)
        given, keys = dict(enumerate(positional)), [canonical(name) for name in self._names]
        for name, value in named.items():
            key = canonical(name.removesuffix("_"))  # lambda_
            if key not in keys or keys.index(key) in given:
                raise UsageError(f"{name} is no argument, or is given twice", hints=hints)
            given[keys.index(key)] = value
        if missing := [self._names[k] for k in self._needed if k not in given]:
            raise UsageError(f"no value is given for {', '.join(missing)}", hints=hints)
        return given

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        import numpy as np

        given = self._bind(positional, named)
        try:
            arrays = [np.asarray(given.get(k, np.nan), dtype=float) for k in range(len(self._names))]
            shape = np.broadcast_shapes(*(array.shape for array in arrays))
        except (TypeError, ValueError) as failure:
            raise UsageError(f"the arguments must be numbers or arrays that broadcast: {failure}") from None
        result = np.empty((*shape, len(self._entries)))
        for k, entry in enumerate(self._entries):
            result[..., k] = self._domain.restricted(entry(*arrays), *arrays)
        return result.reshape(shape + self._shape)[()]
