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


def test_a_shadowed_name_is_not_printed_as_if_it_were_in_view():
    parent = "model A {\n coordinates u\n constant n\n let p := n u\n}\n"
    (result,) = report(parent + "model B extends A {\n constant n\n show p - n u\n}").results
    assert result.status == "unknown"
    assert "shadows" in result.reason


def test_a_term_that_vanishes_on_the_domain_is_left_out():
    lines = "coordinates x^i", "scalar f", "vector X^i", "show (abs(f) - f) X^i ∂_i f + sqrt(f)"
    (result,) = report("manifold M {\n" + "\n".join(lines) + "\n}").results
    assert result.value == "sqrt(f)"
