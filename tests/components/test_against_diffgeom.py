"""Curvatures and Lie derivatives of random metrics, against SymPy's differential geometry."""

import random
from itertools import product

import pytest
import sympy
from support import algebra, scope
from sympy import diffgeom

POINT = {"u": sympy.Rational(1, 3), "v": sympy.Rational(2, 5), "w": sympy.Rational(3, 7)}


def random_polynomial(rng, symbols):
    return rng.randint(1, 3) * rng.choice(symbols) * rng.choice([1, *symbols]) + rng.randint(-2, 2)


def random_metric(rng, symbols):
    metric = sympy.diag(*(random_polynomial(rng, symbols) + 5 for _ in symbols))
    metric[0, 1] = metric[1, 0] = rng.choice(symbols)
    return metric


def exact(text):
    return sympy.Rational(text) if isinstance(text, str) else [exact(part) for part in text]


@pytest.mark.parametrize(("seed", "size"), [(0, 2), (1, 2), (3, 3)])
def test_curvature_and_lie_derivative(seed, size):
    rng = random.Random(seed)
    symbols = sympy.symbols(list(POINT)[:size], real=True)
    metric = random_metric(rng, symbols)
    field = [random_polynomial(rng, symbols) for _ in symbols]
    session = scope(f"""
        import riemannian
        model M extends Riemannian {{
          coordinates {", ".join(map(str, symbols))}
          metric g := {metric.tolist()}
          vector X := {field}
        }}""")
    place = ", ".join(f"{symbol} = {POINT[symbol.name]}" for symbol in symbols)

    def ours(text):
        return sympy.Array(exact(algebra(session).value(session.expression(f"({text} at {place})").expr)))

    chart = diffgeom.CoordSystem(
        "chart", diffgeom.Patch("patch", diffgeom.Manifold("M", size)), sympy.symbols(f"x:{size}", real=True)
    )
    lift = dict(zip(symbols, chart.base_scalars(), strict=True))
    point = {lift[symbol]: POINT[symbol.name] for symbol in symbols}
    forms, vectors = chart.base_oneforms(), chart.base_vectors()
    pairs = list(product(range(size), repeat=2))
    form = sum(metric[i, j].xreplace(lift) * diffgeom.TensorProduct(forms[i], forms[j]) for i, j in pairs)

    # SymPy writes R^l_{kij} for Riem_{ijk}^l.
    theirs, riemann = diffgeom.metric_to_Riemann_components(form), ours("Riem_{ijk}^l")
    for i, j, k, m in product(range(size), repeat=4):
        assert abs(riemann[i, j, k, m] - theirs[m, k, i, j].xreplace(point)) < 1e-18

    flow, lie = sum(part.xreplace(lift) * vectors[k] for k, part in enumerate(field)), ours("lie(X, g_{ij})")
    for i, j in pairs:
        # (L_X g)(a, b) = X g(a, b) − g([X, a], b) − g(a, [X, b])
        a, b = vectors[i], vectors[j]
        turned = [(diffgeom.Commutator(flow, a), b), (a, diffgeom.Commutator(flow, b))]
        expected = flow.rcall(form.rcall(a, b)) - sum(form.rcall(*pair) for pair in turned if 0 not in pair)
        assert abs(lie[i, j] - expected.xreplace(point)) < 1e-18
