"""Small changes to the text of a claim or a declaration."""

import re
from itertools import combinations

from geomdsl.errors import Span
from geomdsl.syntax import tree
from hunt.trial import parsed

BOUND = r"\s*[<>]=?\s*-?\d+(?![\w/.])|-?\b\d+\s*<=?\s*"


def nodes(node):
    """Everything under a node, but for what is in its subscripts and superscripts."""
    if isinstance(node, tuple) and not isinstance(node, Span):
        yield node
        if not isinstance(node, tree.Script):
            for part in node:
                yield from nodes(part)


def mutants(statement):
    """The near misses of a claim, by kind."""
    claim = parsed(statement)
    found = {"sign": [], "coefficient": [], "index": [], "assumption": []}

    def change(kind, start, end, text):
        found[kind].append(statement[:start] + text + statement[end:])

    for node in nodes(claim.chains):
        if isinstance(node, tree.Product):
            start, end = node.factors[0].span.start, node.factors[-1].span.end
            if (term := statement[start:end]) != "0":
                change("sign", start, end, f"(-({term}))")
                change("coefficient", start, end, f"(2 * ({term}))")
        elif isinstance(node, tree.Numeral):
            change("coefficient", node.span.start, node.span.end, str(int(node.value) + 1))
        elif isinstance(node, tree.Script) and node.mark == "^" and node.span.text[1:].isdigit():
            change("coefficient", node.span.start + 1, node.span.end, str(int(node.span.text[1:]) + 1))
    for side in (side for chain in claim.chains for side in chain.sides):
        for one, other in combinations(_indices(statement, side), 2):
            if one[0] != other[0]:
                between = statement[one.end() : other.start()]
                change("index", one.start(), other.end(), other[0] + between + one[0])
    for bound in re.finditer(BOUND + r"|\s+(anti)?symmetric\b", statement[: claim.chains[0].span.start]):
        change("assumption", *bound.span(), "")
    return {kind: texts for kind, texts in found.items() if texts}


def _indices(statement, side):
    script = re.compile(r"[_^]\{[\w ,']*\}|[_^][^\W\d]\d*'?(?!\w)")
    letter = re.compile(r"[^\W\d_]\d*'*")
    scripts = script.finditer(statement, side.span.start, side.span.end)
    return [index for found in scripts for index in letter.finditer(statement, *found.span())]


def weakenings(line):
    """What may stand in place of a declaration, so that less is assumed."""
    if line.keyword == "assume":
        yield ""
    elif line.keyword in ("coordinates", "constant", "scalar", "vector", "tensor"):
        text = line.span.text
        dependence = r"|(?<=\w)\([^\W\dx]\)" if line.keyword == "scalar" and ":=" not in text else ""
        for found in re.finditer(BOUND + r"|\s+(anti)?symmetric\b" + dependence, text):
            yield text[: found.start()] + text[found.end() :]
