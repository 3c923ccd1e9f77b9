"""Put one small error at a time into each public formula of a module, and run its tests.

Usage: python tests/audit/mutants.py MODULE [FUNCTION...]. It prints the errors that go unnoticed.

The errors are: each number that a function returns, 5% too large; and, in its own source, each
product 5% too large, each + or − swapped, and each exponent or square root changed.
"""

import ast
import copy
import dataclasses
import importlib
import inspect
import os
import signal
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).parents[1]
FACTOR = 1.05
PATIENCE = 300
# Checks of arguments, indices and sizes are not formulas.
NOT_FORMULA = (ast.Raise, ast.Compare, ast.Slice, ast.JoinedStr, ast.arguments, ast.comprehension)


def public_functions(module):
    """Yield each public function, and each method and property of a public class."""
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isfunction(thing):
            yield name, thing
        elif inspect.isclass(thing):
            for attribute, member in vars(thing).items():
                function = getattr(member, "__func__", getattr(member, "fget", member))
                if inspect.isfunction(function) and not attribute.startswith("_"):
                    yield f"{name}.{attribute}", function


def formula_nodes(node):
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            skipped = field in ("returns", "annotation", "decorator_list", "slice")
            if isinstance(child, ast.AST) and not skipped and not isinstance(child, NOT_FORMULA):
                yield node, child
                yield from formula_nodes(child)


def altered(parent, node):
    """Yield the wrong versions of one expression."""

    def is_product(each):
        return isinstance(each, ast.BinOp) and isinstance(each.op, ast.Mult | ast.Div)

    text = ast.unparse(node) if isinstance(node, ast.expr) else ""
    if is_product(node) and not is_product(parent):
        yield f"{FACTOR} * ({text})"
    if isinstance(node, ast.BinOp):
        left, right = f"({ast.unparse(node.left)})", f"({ast.unparse(node.right)})"
        if isinstance(node.op, ast.Add | ast.Sub):
            yield f"{left} {'-' if isinstance(node.op, ast.Add) else '+'} {right}"
        if isinstance(node.op, ast.Pow):
            yield f"{left} ** ({right} + 1)"
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield ast.unparse(node.operand)
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("sqrt"):
        yield f"({ast.unparse(node.args[0])}) ** 0.55"


def source_mutants(function):
    """Yield a description and the altered definition."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for index, (parent, node) in enumerate(formula_nodes(tree)):
        for wrong in altered(parent, node):
            mutant = copy.deepcopy(tree)
            target = list(formula_nodes(mutant))[index][1]
            replacement = ast.parse(wrong, mode="eval").body
            target.__class__, target.__dict__ = type(replacement), vars(replacement)
            yield f"{ast.unparse(node)} -> {wrong}", mutant


def result_mutants(function):
    """Yield a description and a definition in which one part of the result is too large."""
    returned = function.__annotations__.get("return")
    returned = function.__globals__.get(returned) if isinstance(returned, str) else returned
    if dataclasses.is_dataclass(returned):
        numeric = (float, "float", "Array", function.__globals__.get("Array"))
        parts = [each.name for each in dataclasses.fields(returned) if each.type in numeric]
    else:
        parts = [None]
    for part in parts:
        mutant = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        nested = [each for each in ast.walk(mutant) if isinstance(each, ast.FunctionDef)][1:]
        inner = {id(node) for each in nested for node in ast.walk(each)}
        for node in ast.walk(mutant):
            if isinstance(node, ast.Return) and id(node) not in inner:
                node.value = (
                    ast.parse(f"_enlarge({ast.unparse(node.value)}, {part!r})").body[0].value
                )
        yield f"{part or 'the result'} is 5% too large", mutant


def enlarge(result, part):
    if part:
        result = copy.copy(result)
        object.__setattr__(result, part, FACTOR * getattr(result, part))
        return result
    if isinstance(result, tuple):
        return (enlarge(result[0], None), *result[1:])
    return FACTOR * np.asarray(result)[()]


def install(function, definition):
    """Swap the function's code, so that every name it was imported under sees the error."""
    definition.decorator_list, namespace = [], {}
    code = compile(
        f"from __future__ import annotations\n{ast.unparse(definition)}", "mutant", "exec"
    )
    exec(code, function.__globals__, namespace)
    function.__globals__["_enlarge"] = enlarge
    function.__code__ = namespace[definition.name].__code__


class LikeliestFirst:
    def __init__(self, name):
        self.name = name.rpartition(".")[2]

    def pytest_collection_modifyitems(self, items):
        items.sort(key=lambda item: self.name not in item.function.__code__.co_names)


def passes(files, name="", change=None):
    """Run tests in a forked child, which spares each mutant the cost of importing."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    try:
        signal.alarm(PATIENCE)  # an error that makes a search endless has been noticed
        if change:
            install(*change)
    except Exception as error:
        print(f"{name}: cannot be mutated: {error!r}", flush=True)
        os._exit(0)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    flags = ["-xq", "--tb=no", "--assert=plain", "-o", "addopts=", "--import-mode=importlib"]
    os._exit(pytest.main([*flags, "-pno:cacheprovider", *files], plugins=[LikeliestFirst(name)]))


def main(module_name, *only):
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for heavy in ("cvxpy", "scipy.stats", "sklearn.linear_model", "mpmath"):
        importlib.import_module(heavy)
    from hypothesis import Phase, settings

    # Shrinking a counterexample is wasted on a mutant.
    settings.register_profile("default", phases=[Phase.explicit, Phase.generate])
    settings.load_profile("default")
    module = importlib.import_module(f"marginbook.{module_name}")
    package, stem = module_name.split(".")
    stem = {"reference": "training"}.get(stem, stem)
    files = sorted(map(str, (TESTS / package).glob(f"test_{stem}*.py")))
    if not files or not passes(files):
        sys.exit(f"the tests of {module_name} must pass before anything is changed")
    count = 0
    for name, function in public_functions(module):
        if not only or name in only:
            for what, definition in (*result_mutants(function), *source_mutants(function)):
                count += 1
                if passes(files, name, (function, definition)):
                    print(f"{name}: {what}", flush=True)
    print(f"{count} mutants of {module_name}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
