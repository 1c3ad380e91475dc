"""A posterior as a Python module that needs NumPy and SciPy alone."""

from __future__ import annotations

import ast
import keyword
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from geomdsl.core.expr import Expr
from geomdsl.frontends.export.posterior import Function, Posterior, comment
from geomdsl.inference.numeric import operations
from geomdsl.printing.code import ATOM, Code, Writer, difference, identifiers
from geomdsl.printing.numeric import Integrals, Plan

_RESERVED = (
    *keyword.kwlist,
    *"np special integrate reduce log_density log_prior log_posterior inside".split(),
)
_PLAIN = {
    "log": "np.log({})",
    "log1p": "np.log1p({})",
    "sqrt": "np.sqrt({})",
    "log_abs": "np.log(np.abs({}))",
    "pi": "np.pi",
    "infinity": "np.inf",
}


@cache
def _library() -> dict[str, str]:
    """The source of each helper by its name. Most are those with which geomdsl itself runs a plan."""
    found = {}
    # `runtime` is read and not imported, since it would import SciPy.
    for path in (Path(operations.__file__), Path(__file__).with_name("runtime.py")):
        source = path.read_text(encoding="utf-8")
        module, lines = ast.parse(source), source.splitlines()
        for node in module.body:
            if isinstance(node, ast.FunctionDef):
                found[node.name] = "\n".join(lines[node.lineno - 1 : node.end_lineno])
        for table in (node for node in ast.walk(module) if isinstance(node, ast.Dict)):
            for key, value in zip(table.keys, table.values, strict=True):
                if isinstance(key, ast.Constant) and isinstance(value, ast.Lambda):
                    name, body = f"_{key.value!s}", [f"return {ast.unparse(value.body)}"]
                    found[name] = _definition(name, [ast.unparse(value.args)], body)
    return found


def _needed(code: str) -> list[str]:
    """The helpers that some code calls, and those that they call."""
    sources = [code]
    for source in sources:
        names = (node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
        helpers = (_library().get(name) for name in dict.fromkeys(names) if name.startswith("_"))
        sources += [helper for helper in helpers if helper and helper not in sources]
    return sources[1:]


class _Writer(Writer):
    power_operator = "**"

    def __init__(
        self, plan: Plan, inputs: Sequence[str], positive: Collection[int], parts: dict[Plan, str]
    ) -> None:
        self._parts = parts
        super().__init__(plan, inputs, positive)

    def call(self, operation: str, operands: list[Code]) -> Code:
        arguments = ", ".join(map(str, operands))
        if operation in _PLAIN:
            return Code(_PLAIN[operation].format(arguments))
        if operation in operations.IN_SCIPY:
            name = f"special.{operations.IN_SCIPY[operation]}"
        elif isinstance(function := operations.function(operation), np.ufunc):
            name = f"np.{function.__name__}"
        else:
            name = f"_{operation}" if function.__name__ == "<lambda>" else function.__name__
        return Code(f"{name}({arguments})")

    def integral(self, integrals: Integrals, item: int, operands: list[Code]) -> Code:
        support = self._part(integrals.support, len(operands))
        body = self._part(integrals.body, len(operands) + 1)
        return Code(
            f"_integral({', '.join([repr(integrals.kind), str(item), support, body, *map(str, operands)])})"
        )

    def _part(self, plan: Plan, count: int) -> str:
        inputs = [f"a{k}" for k in range(count)]
        key = Plan(plan.steps, (*plan.outputs, count))
        if key not in self._parts:
            writer = _Writer(plan, inputs, (), self._parts)
            body = [*writer.lines(), f"return [{', '.join(map(str, writer.outputs))}]"]
            self._parts[key] = _definition(f"_part_{len(self._parts) + 1}", inputs, body)
        return self._parts[key].split("(")[0].split()[1]

    def lines(self) -> Iterator[str]:
        return (f"{name} = {text}" for name, text in self.assignments)


def _definition(name: str, inputs: Sequence[str], body: Sequence[str]) -> str:
    return "\n    ".join([f"def {name}({', '.join(inputs)}):", *body])


def _condition(operator: str, left: Code, right: list[Code]) -> str:
    if operator == "whole":
        return f"({difference(left, right[0]).at(ATOM)} % 1 == 0)"
    if operator == "among":
        return f"({' | '.join(f'({left} == {value})' for value in right)})"
    return f"({left} {operator} {right[0]})"


def _function(function: Function, inputs: list[str], summary: str, parts: dict[Plan, str]) -> str:
    writer = _Writer(function.plan, inputs, function.positive, parts)
    value, *sides = writer.outputs
    arrays = f"{', '.join(inputs)}{',' * (len(inputs) == 1)} = _arrays({', '.join(inputs)})"
    inside = " & ".join(_condition(*condition) for condition in function.conditions(sides))
    shape = f"np.full({inputs[0]}.shape, True)"
    body = [f'"""{summary}"""', arrays, *writer.lines(), f"inside = {inside or shape}"]
    body.append(f"return np.where(inside, {value}, -np.inf)[()]")
    return f'@np.errstate(all="ignore")\n{_definition(function.name, inputs, body)}'


def _posterior(posterior: Posterior, names: dict[Expr, str]) -> str:
    size = posterior.model.size
    inputs = [*posterior.model.coordinates, *posterior.rows, *(v for v in posterior.known if v is not size)]
    first = names[posterior.rows[0]]
    rows = (
        names[e] if e in posterior.rows else f"np.expand_dims({names[e]}, -1)"
        for e in posterior.density.inputs
    )
    body = [
        '"""Up to a constant. The data are arrays with one entry for each row; the parameters broadcast."""',
        *([f"{names[size]} = np.size({first})"] if size in posterior.known else []),
        f"_rows = log_density({', '.join(rows)})",
        f"return log_prior({', '.join(names[e] for e in posterior.prior.inputs)}) + _rows.sum(axis=-1)",
    ]
    return _definition("log_posterior", [names[e] for e in inputs], body)


def render(posterior: Posterior) -> str:
    names = dict(zip(posterior.names, identifiers(posterior.names.values(), _RESERVED), strict=True))
    parts: dict[Plan, str] = {}
    summaries = (
        "Of one observation: minus infinity outside the support or the parameters' ranges.",
        "Up to a constant: minus infinity outside the parameters' ranges.",
    )
    functions = [
        _function(function, [names[e] for e in function.inputs], summary, parts)
        for function, summary in zip((posterior.density, posterior.prior), summaries, strict=True)
    ]
    own = [*functions, _posterior(posterior, names), *parts.values()]
    code = "\n\n\n".join([*own, *_needed("\n".join(own))])
    scipy = [name for name in ("integrate", "special") if f"{name}." in code]
    imports = [
        "from __future__ import annotations\n",
        *["from functools import reduce\n"] * ("reduce(" in code),
        "import numpy as np",
        *[f"from scipy import {', '.join(scipy)}"] * bool(scipy),
    ]
    return "\n".join([comment(posterior, "#"), "", *imports, "", "", code, ""])
