"""What a proof takes for granted is listed."""

import pytest
from support import report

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
