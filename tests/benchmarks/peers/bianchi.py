"""Bianchi's identities and the pair symmetry from the derivatives of the metric, in Cadabra."""

import cadabra2 as cdb

__cdbkernel__ = cdb.create_scope()
cdb.Indices(cdb.Ex("{i,j,k,l,m,p,q,r,s,t,u,v,w,n#}"), cdb.Ex("position=independent"))
cdb.PartialDerivative(cdb.Ex(r"\partial{#}"))
cdb.Metric(cdb.Ex("g_{i j}"))
cdb.InverseMetric(cdb.Ex("g^{i j}"))

# With every index down, g never meets its inverse, and no contraction rule is needed.
FIRST_KIND = r"G_{i j k} -> 1/2 (\partial_{i}{g_{j k}} + \partial_{j}{g_{i k}} - \partial_{k}{g_{i j}})"
RIEMANN = (
    r"R_{i j k l} -> \partial_{i}{G_{j k l}} - \partial_{j}{G_{i k l}}"
    r" + g^{p q} G_{j l p} G_{i k q} - g^{p q} G_{i l p} G_{j k q}"
)
COVARIANT = (
    r"N_{m i j k l} -> \partial_{m}{R_{i j k l}} - g^{r s} G_{m i r} R_{s j k l}"
    r" - g^{r s} G_{m j r} R_{i s k l} - g^{r s} G_{m k r} R_{i j s l} - g^{r s} G_{m l r} R_{i j k s}"
)
INVERSE = r"\partial_{m}{g^{i j}} -> -g^{i p} g^{j q} \partial_{m}{g_{p q}}"


def reduced(text):
    expression = cdb.Ex(text)
    for rule in (COVARIANT, RIEMANN, FIRST_KIND):
        cdb.substitute(expression, cdb.Ex(rule))
    for step in (cdb.distribute, cdb.product_rule, cdb.distribute):
        step(expression)
    cdb.substitute(expression, cdb.Ex(INVERSE))
    for step in (cdb.distribute, cdb.sort_product, cdb.rename_dummies, cdb.canonicalise, cdb.collect_terms):
        step(expression)
    return str(expression)


print(
    "RESULT",
    reduced("R_{i j k l} + R_{j k i l} + R_{k i j l}"),
    reduced("R_{i j k l} - R_{k l i j}"),
    reduced("N_{m i j k l} + N_{i j m k l} + N_{j m i k l}"),
)
