"""What the algebra reports beside a verdict: assumptions, domains, contradictions and numbers of terms."""

import pytest
from support import algebra, errors, report, scope

from geomdsl.core.algebra import Relation, Undefined, Unsupported

HEAD = """
manifold M {
  coordinates x^i, t
  indices i j k l over x
  constant α, β
  scalar f, h
  scalar p > 0
  vector X^i
  tensor w_i, B_{ij}
"""


def decide(session, left, right):
    return algebra(session).decide(
        Relation(session.expression(left).expr, "=", session.expression(right).expr)
    )


def test_only_the_assumptions_that_were_used_are_listed():
    session = scope(HEAD + "  assume first: f = h\n  assume second: α > 1\n  assume third: w_i = ∂_i h\n}")
    assert decide(session, "∂_i f", "w_i").assumptions == ("first", "third")
    assert decide(session, "abs(α) f", "α f").assumptions == ("second",)
    assert decide(session, "f + w_i X^i", "X^j w_j + f").assumptions == ()
    assert decide(session, "∂_i f", "w_i").assumptions == ("first", "third")


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("f = h", "f = h + 1"),
        ("f = 0", "p = f"),
        ("f > 0", "f = -p"),
        ("f = -1", "f > 0"),
        ("f = t", "∂_t f = 2"),
        ("f = h", "t = 0"),
        ("w_i = 0", "X^i w_i = 1"),
        ("X^i = 0", "∂_j X^i = δ^i_j"),
    ],
)
def test_a_contradiction_is_an_error_at_the_later_assumption(earlier, later):
    [error] = errors(HEAD + f"  assume earlier: {earlier}\n  assume later: {later}\n  theorem t: 0 = 1\n}}")
    assert "later" in error.message


@pytest.mark.parametrize(
    ("side", "inhabited"),
    [
        ("log(p)", True),
        ("sqrt(X^i w_i) / f", True),
        ("log(det(B))", True),
        ("sqrt(-f^2)", False),
        ("1/det(X^i w_j)", False),
        ("sqrt(1 - dim(x)) / (X^i w_i)", False),
    ],
)
def test_a_domain_is_vouched_for_only_if_it_certainly_has_a_point(side, inhabited):
    reduction = decide(scope(HEAD + "}"), side, side)
    assert reduction.holds
    assert reduction.inhabited is inhabited


@pytest.mark.parametrize(
    ("equations", "side", "inhabited"),
    [
        (["w_i = ∂_i f", "α = 2"], "log(h)", True),
        (["∂_t p = X^i ∂_i p + f"], "log(p)", True),
        (["f = -h^2"], "sqrt(f)", False),
        (["∂_i f = t ∂_i h^2"], "f", True),
        (["∂_i f = t ∂_i h^2"], "1/(X^i ∂_i f)", False),
        (["X^i w_i = 1"], "f", False),
        (["f^2 + h^2 = α"], "log(-α)", False),
    ],
)
def test_equations_are_vouched_for_only_where_a_solution_is_known(equations, side, inhabited):
    assumed = "".join(f"  assume a{k}: {equation}\n" for k, equation in enumerate(equations))
    try:
        found = decide(scope(HEAD + assumed + "}"), side, side).inhabited
    except Undefined:
        found = False
    assert found is inhabited


def test_a_condition_at_another_point_says_nothing_here():
    session = scope(HEAD + "}")
    assert decide(session, "sqrt(f) abs(f)", "sqrt(f) f").holds
    assert not decide(session, "(sqrt(f) at t = 0) abs(f)", "(sqrt(f) at t = 0) f").holds


def test_an_inverse_from_jacobi_s_formula_implies_nothing():
    session = scope(HEAD + "}")
    assert not decide(session, "(dim(x) - 1) ∂_t det(X^i w_j + B_{jk} X^k X^i) + dim(x)", "1").holds


def test_no_bartlett_identity_is_used_across_a_kink():
    session = scope(
        "manifold M {\n coordinates θ\n scalar m(x)\n density ∝ exp(m - abs(x - θ)) for x in [0, 1]\n}"
    )
    with pytest.raises(Unsupported, match="kink"):
        decide(session, "E[(∂_θ ℓ)^2]", "-E[∂_θ ∂_θ ℓ]")


def test_coefficients_split_over_graphs_and_the_dimension():
    session = scope(HEAD + "}")
    expr = session.expression("(α - 1) X^i w_i / (1 + p) + (α + β) dim(x) f / (1 + p)").expr
    found = algebra(session).coefficients(expr)
    wanted = [session.expression(text).expr for text in ("α - 1", "α + β")]
    same = [[algebra(session).decide(Relation(a, "=", b)).holds for a in found] for b in wanted]
    assert sorted(same) == [[False, True], [True, False]]


def test_the_numbers_of_terms_of_laplacians_and_wick_powers():
    shown = report(
        """
        manifold Hessian {
          coordinates x^i
          indices i j k over x
          scalar ψ
          metric g_{ij} := ∂_i ∂_j ψ
          tensor T_{ijk} symmetric
          random u^i ~ normal(g^{ij})
          let Δ(f) := g^{ij} ∂_i ∂_j f
          show Δ(Δ(log(det(g))))
          show Δ(Δ(Δ(log(det(g)))))
          show mean((T_{ijk} u^i u^j u^k)^4)
          show mean((T_{ijk} u^i u^j u^k)^6)
        }
        """
    )
    assert [result.terms for result in shown.results] == [8, 43, 8, 31]


@pytest.mark.parametrize(
    ("assumed", "side", "inhabited"),
    [
        (["T_{ijk} = 0"], "log(jeffreys)", True),
        (["T_{ijk} = 0"], "1/(T_{ijk} T^{ijk})", False),
        (["T_{ijk} = 0", "dim(θ) > 1"], "1", False),
        (["T_{ijk} = 0", "upper_end < 1"], "1", False),
        (["E[∂_i ∂_j ℓ ∂_k ∂_l ℓ] = 0"], "1", False),
        (["∂_i f ∂_j f = 0"], "log(f)", True),
        (["∂_i f ∂_j f = 0"], "1/(θ^i ∂_i f)", False),
        (["∂_i f ∂_j f = 0", "θ^i ∂_i f > 0"], "1", False),
    ],
)
def test_a_flat_solution_counts_only_if_it_meets_every_condition(assumed, side, inhabited):
    lines = "".join(f"  assume a{number}: {text}\n" for number, text in enumerate(assumed))
    session = scope(f"import regular\nmanifold M extends Regular {{\n  scalar f\n{lines}}}")
    assert decide(session, side, side).inhabited is inhabited


def test_an_inequality_without_interior_is_not_differentiated():
    session = scope(HEAD + "  assume above: t >= 2\n  assume below: t <= 2\n}")
    assert not decide(session, "∂_t abs(t - 2)", "1").inhabited


@pytest.mark.parametrize(
    ("indices", "start", "step", "reason"),
    [
        ("", "f + h + X^i w_i", "{0} {0}", "terms"),
        ("", "3 f", "{0} {0}", "coefficient"),
        ("", "f + h", "X^i ∂_i {0}", "derivatives"),
        ("_i^j", "∂_i X^j", "{0}_i^k {0}_k^j", "factors"),
    ],
)
def test_runaway_growth_is_refused(indices, start, step, reason):
    lets = "".join(f"  let a{k + 1}{indices} := {step.format(f'a{k}')}\n" for k in range(30))
    session = scope(f"{HEAD}  let a0{indices} := {start}\n{lets}}}")
    with pytest.raises(Unsupported, match=reason):
        algebra(session).is_zero(session.expression(f"a30{indices}").expr)
