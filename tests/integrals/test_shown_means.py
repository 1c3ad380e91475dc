"""What `show` says of means that have no closed form."""

import mpmath
from support import report


def shown(density, claim):
    (result,) = report(f"model M {{\n coordinates θ > 0\n density ∝ {density}\n show {claim}\n}}").results
    return result.value


def test_a_narrow_spike_on_a_broad_hill_is_counted():
    value = shown("exp(-θ x) for x in (0, ∞)", "E[1/(1 + x + exp(-1e8 (x - 5)^2))] at θ = 1")
    with mpmath.workdps(25):
        cuts = [0, *(5 + mpmath.mpf(k) / 1000 for k in (-1, 0, 1)), mpmath.inf]
        exact = mpmath.quad(lambda x: mpmath.exp(-x) / (1 + x + mpmath.exp(-(10**8) * (x - 5) ** 2)), cuts)
        assert abs(mpmath.mpf(value) - exact) < 1e-20


def test_an_odd_integrand_gives_zero_only_if_it_converges():
    normal = "exp(-θ x^2) for x in (-∞, ∞)"
    assert shown(normal, "E[atan(x)]") == "0"
    assert shown(normal, "E[tan(x)]") == "E[tan(x)]"
