"""Imports run one way, and a plain check pays for no heavy library."""

import ast
import subprocess
import sys
from pathlib import Path

import networkx

PACKAGE = Path(__file__).parent.parent / "geomdsl"
# A layer may import those in earlier rows, but none in its own row.
ROWS = [
    ["errors", "resources"],
    ["syntax", "extras"],
    ["core"],
    ["printing"],
    ["elaborate", "scalars", "witness"],
    ["abstract", "components"],
    ["checking"],
    ["inference"],
    ["frontends"],
    ["__init__", "__main__"],
]
RANK = {layer: rank for rank, row in enumerate(ROWS) for layer in row}


def imports(nodes):
    graph = networkx.DiGraph()
    modules = {".".join(p.relative_to(PACKAGE).with_suffix("").parts): p for p in PACKAGE.rglob("*.py")}
    for module, path in modules.items():
        for node in nodes(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                if node.module.split(".")[0] == "geomdsl":
                    stem = node.module.split(".")[1:]
                    for name in (".".join([*stem, alias.name]) for alias in node.names):
                        graph.add_edge(module, name if name in modules or not stem else ".".join(stem))
    return graph


def test_each_layer_imports_only_earlier_ones():
    edges = {(a.split(".")[0], b.split(".")[0]) for a, b in imports(ast.walk).edges}
    assert len(edges) > 20
    assert [(a, b) for a, b in edges if a != b and RANK[b] >= RANK[a]] == []
    assert not {("abstract", "witness"), ("components", "witness")} & edges


def test_no_modules_import_each_other():
    assert list(networkx.simple_cycles(imports(lambda tree: tree.body))) == []


def test_checking_the_paper_and_a_model_imports_no_heavy_library():
    script = Path(__file__).parent / "benchmarks" / "jobs" / "paper.geo"
    program = (
        "import sys; from geomdsl.checking.run import check; "
        f"assert check([{str(script)!r}, 'pareto'], processes=0).ok; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert not {"sympy", "numpy", "scipy", "networkx", "mpmath"} & set(loaded.stdout.split())
