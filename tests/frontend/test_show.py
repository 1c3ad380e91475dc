"""What `show` returns."""

from support import report

MODEL = """import riemannian
model M extends Riemannian {
  coordinates u > 0, v
  metric g := diag(1, u^2)
  show Γ_{ij}^k
  show Γ^k_{ij}
  show g_{vv} at u = 3, v = 0
}
"""


def test_lists_follow_the_indices_in_the_order_written():
    lower_first, upper_first, number = (result.value for result in report(MODEL).results)
    assert lower_first[1][1][0] == upper_first[0][1][1] == "-u"
    assert lower_first[0][1][1] == upper_first[1][0][1] == "1/u"
    assert float(number) == 9
