"""What `show` prints reads back, and the evaluator agrees that it is the expression."""

import random

import pytest
from support import report

TENSORS = """
manifold M {
  coordinates x^i
  indices i j k l m n over x
  metric g_{ij}
  constant α
  scalar f, h
  scalar p > 0
  vector X^i
  tensor w_i, B_{ij}
  tensor S_{ij} symmetric
  tensor F_{ij} antisymmetric
  random u^i ~ normal(g^{ij})
  coordinates New: y^i
"""
BLOCKS = """
manifold M {
  coordinates θ^i, γ
  indices i j over θ
  indices a b c d e z over θ, γ
  metric g_{ab}
  constant α
  scalar f, h(θ)
  scalar p > 0
  vector X^a
  tensor w_a, B_{ab}
  tensor S_{ab} symmetric
  tensor F_{ab} antisymmetric
"""
FAMILY = """
import otef
manifold M extends {} {{
  constant α
  scalar f
  scalar p > 0
"""


class Expressions:
    """Each rule gives a text whose free indices are the lower ones in `free`."""

    def __init__(self, seed, stem, scalars, vectors, matrices):
        self.rng, self.stem, self.count = random.Random(seed), stem, 0
        self.leaves = [scalars, vectors, matrices]

    def letter(self):
        self.count += 1
        return f"{self.stem}{self.count}"

    def make(self, free, depth):
        rng, make = self.rng, self.make
        if not depth and len(free) < 3:
            return rng.choice(self.leaves[len(free)]).format(*rng.sample(free, len(free)))
        free, depth = rng.sample(free, len(free)), max(depth - 1, 0)
        cut = rng.randint(len(free) > 2, max(len(free) - 1, 0))
        kind = rng.choice(
            ["sum", "product", "contraction", "derivative" if free else "function"] * 2 + ["trace"]
        )
        if kind == "sum":
            return f"({make(free, depth)} - {rng.randint(1, 3)} * {make(free, depth)})"
        if kind == "derivative":
            return f"∂_{{{free[0]}}} ({make(free[1:], depth)})"
        if kind == "function":
            form = rng.choice(
                ["exp({})", "({})^2", "1/(2 + ({})^2)", "sqrt(p + ({})^2)", "sin({})", "abs({})"]
            )
            return "(" + form.format(make([], depth)) + ")"
        if kind == "product" or len(free) > 2:
            return f"({make(free[:cut], depth)} * {make(free[cut:], depth)})"
        a, b = self.letter(), self.letter()
        if kind == "trace" and not free:
            return f"(g^{{{a} {b}}} * {make([a, b], depth)})"
        return f"(g^{{{a} {b}}} * {make([*free[:cut], a], depth)} * {make([*free[cut:], b], 0)})"


def reads_back(head, expressions):
    shown = report(head + "".join(f"  show {expression}\n" for expression in expressions) + "}")
    assert not shown.errors, shown.errors[0]
    assert [result.reason for result in shown.results if result.status != "shown"] == []
    pairs = zip(expressions, shown.results, strict=True)
    claims = [
        f"  theorem t{k}: {expression} = {result.value}\n" for k, (expression, result) in enumerate(pairs)
    ]
    checked = report(head + "".join(claims) + "}", audit=True)
    assert not checked.errors, checked.errors[0]
    failed = [
        (claim, r.reason) for claim, r in zip(claims, checked.results, strict=True) if r.status != "proved"
    ]
    assert not failed
    return [result.value for result in shown.results]


SCALARS = ["f", "h", "p", "α", "log(p)", "p^α", "det(g)"]
VECTORS = ["w_{{{}}}", "X_{{{}}}", "∂_{{{}}} f"]
MATRICES = [name + "_{{{} {}}}" for name in "gBSF"]


def sample(seed, stem, letters, depth, *leaves):
    maker = Expressions(seed, stem, *leaves)
    return [maker.make(list(letters[:rank]), depth) for rank in (0, 0, 1, 1, 2)]


@pytest.mark.parametrize("seed", range(4))
def test_tensors(seed):
    scalars = [*SCALARS, "det(B)", "jacobian(New)", "dim(x)", "mean((w_k u^k)^2 * S_{{lm}} u^l u^m)"]
    reads_back(TENSORS, sample(seed, "i", "ij", 3, scalars, VECTORS, MATRICES))


@pytest.mark.parametrize("seed", range(3))
def test_split_ranges(seed):
    reads_back(BLOCKS, sample(seed, "a", "ab", 2, [*SCALARS, "∂_γ f", "det(g_{{ij}})"], VECTORS, MATRICES))


@pytest.mark.parametrize("family", ["oTF", "oTEF", "Jump"])
@pytest.mark.parametrize("seed", range(2))
def test_expectations(family, seed):
    scalars = ["f", "c", "E[ℓ]", "∂_γ E[ℓ^2]", "A02", "ψ"]
    vectors = ["A11_{{{}}}", "E[ℓ ∂_{{{}}} ℓ]", "∂_γ E[∂_{{{}}} ℓ ∂_γ ℓ]"]
    matrices = ["g_{{{} {}}}", "∂_γ g_{{{} {}}}", "E[ℓ ∂_{{{}}} ∂_{{{}}} ℓ]"]
    reads_back(FAMILY.format(family), sample(seed, "i", "ij", 1, scalars, vectors, matrices))


def test_inverses_points_and_charts():
    head = TENSORS + "  point P\n  scalar q(y)\n  tensor A_i^j\n"
    inverses = [
        "inverse(B_{ij})",
        "∂_k inverse(S_{ij} + w_i w_j)",
        "inverse(A_i^j) δ^i_j",
        "det(S_{ij} - g_{ij})",
    ]
    reads_back(head, [*inverses, "∂[P]_i (f h at P)", "∂_i ∂_j q", "(∂_i q at P)", "∂[New]_i f", "x^i w_i"])


def test_the_notation_is_the_script_s_own():
    assert reads_back(TENSORS, ["g^{ik} g^{jl} S_{ij} S_{kl}", "g_{ij} X^j / 2"]) == [
        "S_{ij} S^{ij}",
        "1/2 X_i",
    ]
    assert reads_back(FAMILY.format("oTEF"), ["χ^i", "∂_γ ψ"]) == ["g^{ij} A11_j", "-c"]
