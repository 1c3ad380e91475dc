"""A manifold, and a model that is an instance of it, in which the same text can be read."""

from typing import NamedTuple

# Each scalar's declaration, and the form of its value in a model.
SCALARS = {
    "f": ("f", "{}"),
    "h": ("h", "{}"),
    "p": ("p > 0", "1 + ({})^2"),
    "q": ("q > 0", "exp({})"),
    "r": ("0 < r < 1", "1/(2 + ({})^2)"),
    "ν": ("ν < 0", "-2 - ({})^2"),
}
CONSTANTS = ["constant α, β > 0, ε"]
# For each family, the coordinates and the densities of some models.
FAMILIES = {
    "Regular": [
        ("t1", "t1 > 0", "t1 exp(-t1 x) for x in (0, ∞)"),
        ("t1 t2", "t1, t2 > 0", "exp(-t2 (x - t1)^2) for x in (-∞, ∞)"),
        ("t1", "0 < t1 < 1", "t1^x (1 - t1)^(1 - x) for x in {0, 1}"),
    ],
    "ExponentialFamily": [
        ("t1", "t1", "exp(t1 x) for x in {0, 1, 2}"),
        ("t1 t2", "t1, t2", "exp(t1 x + t2 x^2) for x in {-1, 0, 1}"),
    ],
    "oTF": [("t1 γ", "t1 > 0, γ", "exp(-x/t1) for x in [γ, ∞)")],
    "oTEF": [
        ("t1 γ", "t1 < 0, γ", "exp(t1 x) for x in [γ, ∞)"),
        ("t1 γ", "t1 > 0, γ < 1", "exp(t1 x) for x in [γ, 1]"),
    ],
}


class World(NamedTuple):
    """The two heads lack their closing brace. `leaves` has the expressions of rank 0, 1 and 2."""

    manifold: str
    model: str
    topics: list[str]
    leaves: tuple[list[str], list[str], list[str]]
    vectors: list[str]


def polynomial(rng, names):
    first, (second, third) = rng.choice(names), rng.choices([*names, "1"], k=2)
    return f"{rng.choice([-2, -1, 1, 3])} * {first} * {second} + {third} - {rng.randint(2, 3)}"


def scalars(rng, names, explicit):
    """The model's declarations by name. It leaves them arbitrary unless it is explicit."""
    if not explicit:
        return {name: f"scalar {head}" for name, (head, _) in SCALARS.items()}
    order = sorted(SCALARS, key=lambda name: name == "f")  # an assumption may define f by the others
    return {name: f"scalar {name} := {SCALARS[name][1].format(polynomial(rng, names))}" for name in order}


def block(head, *lines):
    return "\n  ".join([head + " {", *lines]) + "\n"


def geometry(rng, assumption=None):
    """`assumption` is a topic: a relation, and after a semicolon the definition that meets it."""
    size = rng.choice([1, 2, 2, 2, 3])
    names = ["t1", "t2", "t3"][:size]
    explicit = rng.random() < 0.75

    def array(rank):
        return "[" + ", ".join(array(rank - 1) for _ in names) + "]" if rank else polynomial(rng, names)

    def matrix(entry):
        return str([[entry(i, j) for j in range(size)] for i in range(size)]).replace("'", "")

    diagonal = [rng.choice(["1", "-2", name, f"1 + {names[0]}^2"]) for name in names]
    corner = rng.choice(["0", "3", names[-1]])
    metric = matrix(lambda i, j: diagonal[i] if i == j else corner if i + j == 1 else "0")
    chart = [
        f"y{k} := {rng.choice(['-', '2 '])}{name} + {names[max(k - 1, 0)]}^2" for k, name in enumerate(names)
    ]
    heads = {
        "X": ("vector X^i", array(1)),
        "Y": ("vector Y^i", array(1)),
        "w": ("tensor w_i", array(1)),
        "B": ("tensor B_{ij}", array(2)),
        "S": ("tensor S_{ij} symmetric", matrix(lambda i, j: f"{names[i]} + {names[j]}" if i == j else "1")),
        "F": ("tensor F_{ij} antisymmetric", matrix(lambda i, j: f"{i - j} * {names[(i + j) % size]}")),
        "D": ("connection D_{ij}^k", array(3)),
    }
    arbitrary = scalars(rng, names, False) | {name: head for name, (head, _) in heads.items()}
    defined = scalars(rng, names, explicit) | {
        name: f"{' '.join(head.split()[:2])} := {value}" if explicit else head
        for name, (head, value) in heads.items()
    }
    shared = ["random s ~ exponential(1)"]
    topics = ["roots", "roots", "functions", "signs", "tensors", "lie", "charts", "constants"]
    if assumption:
        relation, definition = assumption.removeprefix("assume ").split("; ")
        shared.append(f"assume given: {relation}")
        topics = [assumption] * 4 + ["roots", "signs", "lie"]
        if explicit:
            defined[definition[0]] = f"{defined[definition[0]].split()[0]} {definition}"
    letters = "indices i j k l m over "
    split = size > 1 and rng.random() < 0.15
    manifold = block(
        "manifold M",
        "coordinates θ^n, γ" if split else "coordinates θ^n",
        "indices n over θ",
        letters + ("θ, γ" if split else "θ"),
        "metric g_{ij}",
        *CONSTANTS,
        *arbitrary.values(),
        "coordinates New: y^n, γ' := γ" if split else "coordinates New: y^n",
        *shared,
    )
    model = block(
        "model M",
        "coordinates " + ", ".join(names),
        letters + ", ".join(names),
        f"metric g_{{ij}} := {metric}",
        *CONSTANTS,
        *defined.values(),
        "coordinates New: " + ", ".join(chart),
        *shared,
    )
    leaves = (
        ["f", "h", "f", "h", "p", "ν", "r", "α", "det(g)", "δ^{¤a}_{¤a}", "X^{¤a} * w_{¤a}"],
        ["w_{§0}", "X_{§0}", "∂_{§0} f", "∂_{§0} p"],
        [name + "_{§0 §1}" for name in "gBSF"],
    )
    return World(manifold, model, topics, leaves, ["X", "Y", "(f * X)", "(X - 2 * Y)"])


def family(rng):
    parent = rng.choice(list(FAMILIES))
    names, coordinates, density = rng.choice(FAMILIES[parent])
    names, truncated = names.split(), parent.startswith("o")
    head = "import otef\nimport exponential_family\n{} M extends " + parent
    manifold = block(head.format("manifold"), *CONSTANTS, *scalars(rng, names, False).values())
    lines = [f"coordinates {coordinates}", f"density ∝ {density}", *CONSTANTS]
    model = block(head.format("model"), *lines, *scalars(rng, names, True).values())
    leaves = (
        ["f", "h", "p", "α", "E[x]", "det(g)", *["c", "∂_γ f"] * truncated],
        ["∂_{§0} f", "E[x * ∂_{§0} ℓ]", *["A11_{§0}"] * truncated],
        ["g_{§0 §1}", "E[x * ∂_{§0} ∂_{§1} ℓ]"],
    )
    return World(manifold, model, ["means", "means", "roots", "signs", *["ends"] * 2 * truncated], leaves, [])
