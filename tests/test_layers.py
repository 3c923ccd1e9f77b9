"""Imports point one way, and the mathematics loads none of the tooling."""

import ast
import subprocess
import sys

from marginbook._sources import PACKAGE

LAYERS = [
    {"tradeoffs", "descent"},
    {"chapter", "claims", "plots", "tables", "estimators"},
    {"running", "classroom", "own_data"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def test_no_import_points_up():
    upward = [
        (path.name, name)
        for path in PACKAGE.rglob("*.py")
        if (own := path.relative_to(PACKAGE).parts[0].removesuffix(".py")) in LEVEL
        for name in imported(path)
        if name.startswith("marginbook.") and LEVEL.get(name.split(".")[1], 0) > LEVEL[own]
    ]
    assert upward == []


def test_the_mathematics_imports_no_tooling():
    code = (
        "import sys, marginbook.descent; "
        "from marginbook.tradeoffs import linear, mixture, random_features, transport; "
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "IPython", "cvxpy", "sklearn", "pandas", "llvmlite"} & set(loaded)
