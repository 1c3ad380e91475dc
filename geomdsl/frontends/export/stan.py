"""A posterior as a Stan program."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence

from geomdsl.core.expr import Expr
from geomdsl.errors import UsageError
from geomdsl.frontends.export.posterior import Function, Posterior, comment
from geomdsl.printing.code import ATOM, POWER, PRODUCT, Code, Writer, difference, identifiers
from geomdsl.printing.numeric import Integrals, Plan, leaves, plan

_CALLS = {
    **{name: name + "({0})" for name in "exp log sqrt abs lgamma digamma trigamma erf".split()},
    **{
        a + name + h: a + name + h + "({0})"
        for a in ("", "a")
        for name in ("sin", "cos", "tan")
        for h in ("", "h")
    },
    "pi": "pi()",
    "infinity": "positive_infinity()",
    "log_abs": "log(abs({0}))",
    "Gamma": "tgamma({0})",
    "log1p": "log1p({0})",
    "normal_cdf": "Phi({0})",
    "log_normal_cdf": "std_normal_lcdf({0} |)",
    "log_besseli": "log_modified_bessel_first_kind({0}, {1})",
}
# The operations that Stan has no one function for: their arguments, and what they return.
_HELPERS = {
    "sign": ("a", "a > 0 ? 1 : (a < 0 ? -1 : 0)"),
    "if_positive": ("a b", "a < 0 ? not_a_number() : b"),
    "sign_Gamma": ("a", "a > 0 || fmod(floor(a), 2) == 0 ? 1 : -1"),
    "log1p_abs": ("a", "log1p(fmax(a, -2 - a))"),
    "log_cosh": ("a", "log_sum_exp(a, -a) - log2()"),
    "log_sinh": ("a", "log_diff_exp(abs(a), -abs(a)) - log2()"),
    "log_gamma_lower": ("a x", "log(gamma_p(a, x)) + lgamma(a)"),
    "log_gamma_upper": ("a x", "log(gamma_q(a, x)) + lgamma(a)"),
    "log_beta_lower": ("a b x", "log(inc_beta(a, b, x)) + lbeta(a, b)"),
    "besseli": ("a x", "exp(log_modified_bessel_first_kind(a, x))"),
    "log_normal_between": (
        "a b",
        "a + b > 0 ? log_diff_exp(std_normal_lcdf(-fmin(a, b) |), std_normal_lcdf(-fmax(a, b) |))\n"
        "      : log_diff_exp(std_normal_lcdf(fmax(a, b) |), std_normal_lcdf(fmin(a, b) |))",
    ),
}
_OF_VECTORS = {
    "log_sum": "max(l) + log(abs(dot_product(s, exp(l - max(l)))))",
    "sign_sum": "dot_product(s, exp(l - max(l))) < 0 ? -1 : 1",
}
_RESERVED = (
    "for in while repeat until if then else true false target functions data transformed parameters model "
    "generated quantities int real complex vector row_vector matrix array tuple simplex unit_vector ordered "
    "positive_ordered lower upper offset multiplier return void break continue profile print reject jacobian "
    "var fvar struct typedef export auto extern static log_density log_prior row_ x_r x_i xc"
).split() + [*_HELPERS, *_OF_VECTORS]


def _definition(name: str, arguments: Sequence[str], body: Sequence[str]) -> str:
    return "\n".join([f"  real {name}({', '.join(arguments)}) {{", *(f"    {line}" for line in body), "  }"])


class _Writer(Writer):
    """`helpers` gathers the definitions of the functions that are called, by name."""

    power_operator = "^"

    def __init__(
        self,
        plan: Plan,
        inputs: Sequence[str],
        positive: Collection[int],
        helpers: dict[str, str],
        inline: bool = False,
    ) -> None:
        self._helpers = helpers
        super().__init__(plan, inputs, positive, inline)

    def call(self, operation: str, operands: list[Code]) -> Code:
        texts = [str(operand) for operand in operands]
        if operation == "polygamma" and texts[0] in ("0.0", "1.0"):
            return self.call("digamma" if texts[0] == "0.0" else "trigamma", operands[1:])
        if operation in _CALLS:
            return Code(_CALLS[operation].format(*texts))
        if operation == "log_sum" and set(texts[::2]) == {"1.0"}:
            return Code(f"log_sum_exp({{{', '.join(texts[1::2])}}})")
        if operation in _OF_VECTORS:
            arguments, value = ["row_vector s", "row_vector l"], _OF_VECTORS[operation]
            texts = [f"[{', '.join(texts[k::2])}]" for k in (0, 1)]
        elif operation in _HELPERS:
            names, value = _HELPERS[operation]
            arguments = [f"real {name}" for name in names.split()]
        else:
            name = operation.removeprefix("log_")
            raise UsageError(f"Stan has no function for this {name}", hints=["--to python has it"])
        self._helpers[operation] = _definition(operation, arguments, [f"return {value};"])
        return Code(f"{operation}({', '.join(texts)})")

    def integral(self, integrals: Integrals, item: int, operands: list[Code]) -> Code:
        if integrals.kind != "interval":
            raise UsageError(
                "a sum with no closed form is not exported to Stan", hints=["--to python has it"]
            )
        texts = [operand.at(ATOM) for operand in operands]
        ends = ", ".join(map(str, _Writer(integrals.support, texts, (), self._helpers, inline=True).outputs))
        values = f"{{{', '.join(map(str, operands)) or '0.0'}}}"

        def over(outputs: tuple[int, ...]) -> str:
            name = self._integrand(integrals.body._replace(outputs=outputs), len(operands))
            return f"integrate_1d({name}, {ends}, {values}, {{0.0}}, {{0}})"

        mass = over(integrals.body.outputs[:1])
        if item:
            return Code(
                f"{over((integrals.body.outputs[0], integrals.body.outputs[item]))} / {mass}", PRODUCT
            )
        return Code(f"log({mass})")

    def _integrand(self, body: Plan, count: int) -> str:
        writer = _Writer(body, [*(f"a[{k + 1}]" for k in range(count)), "x"], (), self._helpers)
        log, *function = writer.outputs
        # Far in a tail the weight is 0 and the function may overflow.
        lines = [*writer.lines(), f"real w = exp({log});"]
        lines.append(f"return w > 0 ? w{''.join(f' * {f.at(POWER)}' for f in function)} : 0;")
        arguments = ["real x", "real xc", "array[] real a", "array[] real x_r", "array[] int x_i"]
        for name, known in self._helpers.items():
            if known == _definition(name, arguments, lines):
                return name
        name = f"integrand_{sum(other.startswith('integrand') for other in self._helpers) + 1}"
        self._helpers[name] = _definition(name, arguments, lines)
        return name

    def lines(self) -> Iterator[str]:
        return (f"real {name} = {text};" for name, text in self.assignments)


def _condition(operator: str, left: Code, right: list[Code]) -> str:
    if operator == "whole":
        return f"fmod({difference(left, right[0])}, 1) == 0"
    if operator == "among":
        return f"({' || '.join(f'{left} == {value}' for value in right)})"
    return f"{left} {operator} {right[0]}"


def _function(function: Function, names: Mapping[Expr, str], helpers: dict[str, str]) -> str:
    """The guards come first, since Stan rejects a call outside a function's domain."""
    inputs = [names[leaf] for leaf in function.inputs]
    whole = function.plan
    sides = _Writer(whole._replace(outputs=whole.outputs[1:]), inputs, (), helpers, inline=True).outputs
    writer = _Writer(whole._replace(outputs=whole.outputs[:1]), inputs, function.positive, helpers)
    inside = " && ".join(_condition(*condition) for condition in function.conditions(sides))
    guard = [f"if (!({inside})) return negative_infinity();"] if inside else []
    return _definition(
        function.name,
        [f"real {name}" for name in inputs],
        [*guard, *writer.lines(), f"return {writer.outputs[0]};"],
    )


def _parameters(posterior: Posterior, names: Mapping[Expr, str], helpers: dict[str, str]) -> Iterator[str]:
    """Stan samples well only if each bound is declared. The support's come from the data's extremes."""
    limits, loose = posterior.limits()
    for coordinate in posterior.model.coordinates:
        bounds = []
        for side, join in (("lower", "max"), ("upper", "min")):
            texts = []
            for limit in (limit for limit in limits if (limit.coordinate, limit.side) == (coordinate, side)):
                inputs = leaves([limit.value], list(names))
                spelt = [f"{limit.extreme}({names[e]})" if e in posterior.rows else names[e] for e in inputs]
                texts.append(
                    str(_Writer(plan([limit.value], inputs), spelt, (), helpers, inline=True).outputs[0])
                )
            if texts := list(dict.fromkeys(texts)):
                bounds.append(
                    f"{side}={texts[0] if len(texts) == 1 else join + '({' + ', '.join(texts) + '})'}"
                )
        constraint = f"<{', '.join(bounds)}>" if bounds else ""
        yield f"  real{constraint} {names[coordinate]};"
    if loose:
        yield "  // A constraint that is no bound on one parameter is enforced by log_density alone."


def render(posterior: Posterior) -> str:
    size = posterior.model.size
    spelt = {**posterior.names, size: "n"}
    names = dict(zip(spelt, identifiers(spelt.values(), _RESERVED), strict=True))
    helpers: dict[str, str] = {}
    functions = [_function(function, names, helpers) for function in (posterior.density, posterior.prior)]
    parameters = list(_parameters(posterior, names, helpers))
    row = (names[e] + "[row_]" * (e in posterior.rows) for e in posterior.density.inputs)
    blocks = {
        "functions": [*helpers.values(), *functions],
        "data": [
            f"  int<lower=1> {names[size]};",
            *(f"  array[{names[size]}] real {names[column]};" for column in posterior.rows),
            *(f"  real {names[constant]};" for constant in posterior.known if constant is not size),
        ],
        "parameters": parameters,
        "model": [
            f"  target += log_prior({', '.join(names[leaf] for leaf in posterior.prior.inputs)});",
            f"  for (row_ in 1:{names[size]}) target += log_density({', '.join(row)});",
        ],
    }
    lines = (line for title, body in blocks.items() for line in (f"{title} {{", *body, "}"))
    return "\n".join([comment(posterior, "//"), *lines, ""])
