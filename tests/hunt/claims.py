"""Random claims: laws with random expressions in their places, nested, and then perhaps damaged."""

import re
from collections import defaultdict
from itertools import count
from pathlib import Path

from hunt.edits import mutants


def _laws():
    topics = {}
    for line in Path(__file__).with_name("identities.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            laws = topics[line[1:-1]] = {True: [], False: []}
        elif line and line[0] != "#":
            laws[line[0] != "!"].append(line.removeprefix("! "))
    return topics


LAWS = _laws()
PLACE = re.compile(r"<(\w)((?: \w)*)>")
FORMS = {
    "a": [
        "A + A",
        "A - A",
        "A * A",
        "2 * A - 1",
        "A^2",
        "-A",
        "A/P",
        "abs(A)",
        "sqrt(P)",
        "log(P)",
        "sin(A)",
    ],
    "P": ["P + P", "P * P", "P/P", "A^2 + P", "exp(A)", "sqrt(P)", "-N", "1 - I", "P^α", "abs(A) + P"],
    "N": ["-P", "N * P", "N + N", "1/N", "I - 1", "log(I)"],
    "I": ["I * I", "1 - I", "1/(1 + P)", "exp(N)", "sqrt(I)"],
}
# Functions with a pole, a branch or a restricted domain.
SPECIAL = "1/A sqrt(A) log(A) A^α A^(2/3) atan(A) asin(A) tanh(A) cos(P) Gamma(A) digamma(P) erf(A)".split()
LEAVES = {
    "P": ["p", "q", "p", "q", "β", "r", "2"],
    "N": ["ν", "ν", "-p"],
    "I": ["r", "r", "1/3"],
    "k": ["α", "β", "3/2", "-1/3"],
    "n": ["2", "3", "-1", "-2"],
    "y": ["x", "x^2", "x - f", "x * h", "ℓ", "x + p"],
}
KINDS = dict(zip("abcPQNIkmnyzUVvwt", "aaaPPNIkknyyUUvvt", strict=True))
WRAPPERS = ["<c> * @", "@ + <c>", "∂_{i} @", "exp(@)", "abs(@)", "@^2", "1/(<Q> + @^2)", "@ * <w i>"]


class Generator:
    """In an expression, §0 and §1 are its free indices, and ¤ starts the name of a summed one."""

    def __init__(self, rng, world):
        self.rng, self.world = rng, world
        self.definitions = []
        self._letters = count(1)

    def expression(self, kind, depth):
        rng, make = self.rng, lambda kind: self.expression(kind, depth - 1)
        if kind == "U":
            return rng.choice(self.world.vectors)
        summed = f"¤{next(self._letters)}"
        if depth <= 0 or kind in "kny":
            leaf = rng.choice(LEAVES.get(kind) or self.world.leaves["avt".index(kind)])
            return f"({leaf.replace('¤', summed)})"
        if kind == "v":
            contracted = f"g^{{{summed}a {summed}b}} * {make('t').replace('§1', summed + 'a')}"
            forms = [
                f"{make('a')} * {make('v')}",
                f"{make('v')} - {make('v')}",
                f"∂_{{§0}} {make('a')}",
                f"{contracted} * {make('v').replace('§0', summed + 'b')}",
            ]
        elif kind == "t":
            other = make("v").replace("§0", "§1")
            forms = [
                f"{make('v')} * {other}",
                f"∂_{{§0}} {other}",
                f"{make('t')} + {make('a')} * {make('t')}",
            ]
        elif kind == "a" and rng.random() < 0.1:
            traced = make("t").replace("§0", summed + "a").replace("§1", summed + "b")
            forms = [f"g^{{{summed}a {summed}b}} * {traced}"]
        else:
            form = rng.choice(SPECIAL if kind == "a" and rng.random() < 0.2 else FORMS[kind])
            forms = [re.sub("[APNI]", lambda found: make(found[0].replace("A", "a")), form)]
        return f"({rng.choice(forms)})"

    def _placed(self, expression, indices):
        for slot, letter in enumerate(indices):
            expression = expression.replace(f"§{slot}", letter)
        fresh = defaultdict(lambda: f"l{next(self._letters)}")
        return re.sub(r"¤\w+", lambda found: fresh[found[0]], expression)

    def _filled(self, sides, careless=False, nest=False):
        """`careless` forgets the sign of one place. `nest` puts the two sides of another law into one."""
        rng, chosen = self.rng, {}
        names = list(dict.fromkeys(found[1] for side in sides for found in PLACE.finditer(side)))
        signed = [name for name in names if name in "PQNI"]
        forgotten = rng.choice(signed) if careless and signed else None
        for name in names:
            kind = rng.choice("aaPN") if name == forgotten else KINDS[name]
            if nest and name == "a":
                chosen[name] = [f"({side})" for side in self._filled(self._scalar_law())]
            else:
                chosen[name] = [self.expression(kind, rng.choice([0, 0, 1, 1, 1, 2]) - (kind in "vt"))] * 2
        return [
            PLACE.sub(lambda found, k=k: self._placed(chosen[found[1]][k], found[2].split()), side)
            for k, side in enumerate(sides)
        ]

    def _scalar_law(self):
        return self.rng.choice(LAWS[self.rng.choice(["roots", "functions"])][True]).split(" = ")

    def _defined(self, found):
        self.definitions.append(f"let d{len(self.definitions)} := {found[1]}")
        return f"d{len(self.definitions) - 1}"

    def claim(self):
        """The topic, the text, and whether it is true by construction."""
        rng = self.rng
        self._letters = count(1)
        topic = rng.choice(self.world.topics)
        flaw = rng.choice([None] * 4 + ["trap", "sign", "edit", "edit"])
        law = rng.choice(LAWS[topic][flaw != "trap"])
        if flaw == "sign" and not re.search("<[PQNI]>", law):
            flaw = "edit"
        left, relation, right = re.split(r"(?<!at \w) (=|∝|[<>]=?) ", law)
        sides = [left, right]
        if relation == "=" and not re.search(r"[ {][ijk][ }>]", law) and rng.random() < 0.4:
            wrapper = rng.choice(WRAPPERS)
            sides = [wrapper.replace("@", f"({side})") for side in sides]
        sides = self._filled(sides, flaw == "sign", nest=rng.random() < 0.1 and "«" not in law)
        text = "theorem t: " + re.sub("«(.*?)»", self._defined, f" {relation} ".join(sides))
        if flaw == "edit":
            text = rng.choice(rng.choice(list(mutants(text).values())))
        return topic, text, flaw is None
