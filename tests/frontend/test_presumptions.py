"""What a proof takes for granted is listed."""

import pytest
from support import report, scope

from geomdsl import UndecidedWarning

COUNTS = """model M {{
  coordinates 0 < p < 1
  constant n > 1, m > 1
  density = binomial({end}, x) p^x (1 - p)^({end} - x) for x in {{0, ..., {end}}}
  theorem mean: E[x] = ({end}) p
  theorem unrelated: p + p = 2 p
}}"""


@pytest.mark.parametrize(
    ("end", "listed"),
    [("n", ()), ("n - 1", ()), ("2 n", ("n is whole",)), ("n + m", ("m is whole", "n is whole"))],
)
def test_a_constant_that_a_count_does_not_make_whole_is_listed(end, listed):
    mean, unrelated = report(COUNTS.format(end=end)).results
    assert (mean.status, mean.assumptions, unrelated.assumptions) == ("proved", listed, ())


TRUSTED = """model M {{
  coordinates t > 0
  scalar gap > 0 := {gap}
}}"""


def test_opening_a_model_warns_of_an_undecided_condition(recwarn):
    scope(TRUSTED.format(gap="t + 1"))
    assert not recwarn
    with pytest.warns(UndecidedWarning, match="test.geo:3:3: the condition `range of gap`"):
        scope(TRUSTED.format(gap="zeta(t + 1) - 1/t"))
