"""A model and formulas in it as numerical code, ready for any data."""

from __future__ import annotations

from geomdsl.core.build import log_density, take
from geomdsl.core.expr import Call, Derivative, Expectation, Expr, Number, Power, Sum, walk
from geomdsl.errors import UsageError
from geomdsl.inference.model import Model
from geomdsl.inference.numeric.program import Domain, compiled
from geomdsl.inference.region import Region
from geomdsl.inference.rewriting import by_branches
from geomdsl.inference.sums import Summand
from geomdsl.printing.numeric import leaves, log_abs

_MOST_PARAMETERS = 3


class Formula:
    """A prior or an estimand: a scalar function of the coordinates, of n and of the MLE. It pickles."""

    def __init__(self, model: Model, expr: Expr, what: str) -> None:
        if expr.shape:
            raise UsageError(f"{what} must be a scalar, but it has a free index")
        self.what = what
        closed, means = model.averaged(expr, what)
        inputs = [*model.coordinates, model.size, *model.estimates, *means.values()]
        model.require_values([closed], inputs, what)
        model.require_values(list(means), model.covariates, what)
        self.means = [Summand(mean, model.parameters, model.coordinates, model.columns) for mean in means]
        self.value, self.log = compiled([closed], inputs), compiled([log_abs(closed)], inputs)
        self.domain = Domain([] if means else model.convergence(expr), inputs)
        self.denominators = compiled(_denominators(closed), inputs)
        self.axes = model.axes(closed, *means)
        numbers = {step.detail for step in self.log.plan.steps if step.operation == "number"}
        self.numbers = [sign * float(x) for x in numbers if abs(x) < 1e300 for sign in (-1, 1)]
        self.estimated = [k for k, hat in enumerate(model.estimates) if leaves([closed], [hat])]
        # Terms with special functions can cancel to many digits, as those of a truncated law's metric do.
        self.fragile = any(
            isinstance(inner, Call) and inner.variables
            for node in walk(closed)
            if isinstance(node, Sum)
            for inner in walk(node)
        )
        # A table leaves the logarithm no more rounding than the likelihood has, unless other sums remain.
        table = self.log.tabulated if self.fragile else None
        settled = table and not any(step.operation in ("log_sum", "exp") for step in table.plan.steps)
        self.log, self.fragile_log = (table, False) if table and settled else (self.log, self.fragile)

    @staticmethod
    def read(model: Model, text: str, origin: str, what: str) -> Formula:
        return Formula(model, model.read(text, origin), what)


def _denominators(expr: Expr) -> list[Expr]:
    """Functions whose change of sign may be a pole of `expr`."""
    found = []
    for node in walk(expr):
        match node:
            case Power(base, exponent) if not (isinstance(exponent, Number) and exponent.value > 0):
                found += [base, *(inner for inner in walk(base) if isinstance(inner, Sum))]
                found += [inner.children[0] for inner in walk(base) if isinstance(inner, Power | Call)]
            case Call("tan" | "sec", arguments):
                found.append(Call("cos", arguments))
            case Call("cot" | "csc", arguments):
                found.append(Call("sin", arguments))
            case Call("coth" | "csch" | "Gamma" | "digamma" | "trigamma", (argument,)):
                found.append(argument)
    return [part for part in dict.fromkeys(found) if part.variables and part.variables <= expr.variables]


class Family:
    """All that estimation needs of a model. It pickles. `jumps` has each moving end's c = E[∂_γ ℓ]."""

    def __init__(self, model: Model) -> None:
        if len(model.names) > _MOST_PARAMETERS:
            raise UsageError(
                f"{model.session.name} has {len(model.names)} parameters, "
                f"and quadrature takes at most {_MOST_PARAMETERS}",
                hints=["make the known ones constants, or take the model to a sampler with geomdsl export"],
            )
        self.name, self.names = model.session.name, model.names
        self.observations = [x.name for x in model.density.observations]
        self.covariates = [z.name for z in model.covariates]
        self.region = Region(model)
        summand = by_branches(model.log_density, model.parameters, model.simplified)
        self.likelihood = Summand(summand, model.parameters, model.coordinates, model.columns, logarithm=True)
        self.coordinates = [Formula(model, *pair) for pair in zip(model.coordinates, self.names, strict=True)]
        self.jumps = {axis: _jump(model, axis) for axis in self.region.jumps}


def _jump(model: Model, axis: int) -> Formula | None:
    """None if it has no value, as where the density is infinite at the moving end."""
    density, blocks = model.density, model.parameters.shape[0]
    score = Derivative(log_density(density), model.parameters, blocks)
    try:
        return Formula(model, Expectation(take(score, [blocks[axis]]), density), "the jump")
    except UsageError:
        return None
