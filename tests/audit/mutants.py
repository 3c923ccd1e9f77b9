"""Put one small error at a time into each public formula of a module, and run its tests.

Usage: python tests/audit/mutants.py MODULE [FUNCTION...], where MODULE is like descent.network.
The errors that go unnoticed are printed; standard error says which test noticed each of the rest.

The errors are: each real number or array that a function returns, 5% too large; and, in its own
source, each product or increment 5% too large, each + or − swapped, and each exponent or square
root changed. Private helpers are altered only through the public results that they feed.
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
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, settings

TESTS = Path(__file__).parents[1]
FACTOR = 1.05
# Checks of arguments, indices and sizes are not formulas.
NOT_FORMULA = (ast.Raise, ast.Compare, ast.Slice, ast.JoinedStr, ast.arguments, ast.comprehension)


def public_functions(module):
    """Return, by name, the public functions, methods, properties and activations."""
    found = {}
    for name in module.__all__:
        thing = getattr(module, name)
        if inspect.isclass(thing):
            for attribute, member in vars(thing).items():
                if not attribute.startswith("_"):
                    member = getattr(member, "fget", getattr(member, "func", member))
                    found[f"{name}.{attribute}"] = member
        elif name == "ACTIVATIONS":
            for each in thing:
                for attribute, member in vars(module.get_activation(each)).items():
                    # The derivatives of softplus are the sigmoid's own functions.
                    if member not in found.values():
                        found[f"{each}.{attribute}"] = member
        else:
            found[name] = thing
    bare = {name: inspect.unwrap(thing) for name, thing in found.items()}
    return {name: thing for name, thing in bare.items() if inspect.isfunction(thing)}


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
        return isinstance(each, ast.BinOp) and isinstance(each.op, ast.Mult | ast.Div | ast.MatMult)

    text = ast.unparse(node) if isinstance(node, ast.expr) else ""
    if is_product(node) and not is_product(parent):
        yield f"{FACTOR} * ({text})"
    if isinstance(node, ast.BinOp):
        left, right = f"({ast.unparse(node.left)})", f"({ast.unparse(node.right)})"
        if isinstance(node.op, ast.Add | ast.Sub):
            yield f"{left} {'-' if isinstance(node.op, ast.Add) else '+'} {right}"
        if isinstance(node.op, ast.Pow):
            yield f"{left} ** ({right} + 1)"
    if isinstance(parent, ast.AugAssign) and node is parent.value:
        yield f"{FACTOR} * ({text})"
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        yield ast.unparse(node.operand)
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("sqrt"):
        yield f"({ast.unparse(node.args[0])}) ** 0.55"


def source_mutants(tree):
    """Yield a description and the altered definition."""
    seen = Counter()
    for index, (parent, node) in enumerate(formula_nodes(tree)):
        for wrong in altered(parent, node):
            mutant = copy.deepcopy(tree)
            target = list(formula_nodes(mutant))[index][1]
            replacement = ast.parse(wrong, mode="eval").body
            target.__class__, target.__dict__ = type(replacement), vars(replacement)
            what = f"{ast.unparse(node)} -> {ast.unparse(replacement)}"
            # Numbered, so that excusing one expression does not excuse its twin.
            seen[what] += 1
            yield what + (f" (#{seen[what]})" if seen[what] > 1 else ""), mutant


def with_result(tree, template):
    """Return the definition with each value that it returns put in place of the template's {}."""
    mutant = copy.deepcopy(tree)
    nested = [each for each in ast.walk(mutant) if isinstance(each, ast.FunctionDef)][1:]
    inner = {node for each in nested for node in ast.walk(each)}
    for node in ast.walk(mutant):
        if isinstance(node, ast.Return) and node.value and node not in inner:
            node.value = ast.parse(template.format(ast.unparse(node.value)), mode="eval").body
    return mutant


def real_parts(result, path=()):
    """Yield the path to each real number or array in a result, whatever its annotation says."""
    if dataclasses.is_dataclass(result):
        for field in dataclasses.fields(result):
            yield from real_parts(getattr(result, field.name), (*path, field.name))
    elif isinstance(result, tuple):
        for index, each in enumerate(result):
            yield from real_parts(each, (*path, index))
    elif isinstance(result, float | np.ndarray) and np.asarray(result).dtype.kind == "f":
        yield path


def enlarge(result, path):
    if result is None:
        return None
    if not path:
        return FACTOR * result
    part, *rest = path
    if isinstance(result, tuple):
        return (*result[:part], enlarge(result[part], rest), *result[part + 1 :])
    result = copy.copy(result)
    object.__setattr__(result, part, enlarge(getattr(result, part), rest))
    return result


def install(function, definition, **helpers):
    """Swap the function's code, so that every name it was imported under sees the change."""
    definition.decorator_list, namespace = [], {}
    source = f"from __future__ import annotations\n{ast.unparse(definition)}"
    exec(compile(source, "mutant", "exec"), function.__globals__, namespace)
    function.__globals__.update(helpers)
    function.__code__ = namespace[definition.name].__code__


class Mutator:
    """A pytest plugin: run the tests once as they are, then in a forked child for each mutant."""

    def __init__(self, functions, report):
        self.functions, self.report = functions, report
        self.trees = {
            name: ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
            for name, function in functions.items()
        }
        self.reaching, self.parts = defaultdict(dict), defaultdict(dict)
        self.cost, self.verdict = {}, None

    def pytest_sessionstart(self):
        # Shrinking a counterexample is wasted on a mutant.
        settings.register_profile("mutants", settings(), phases=[Phase.explicit, Phase.generate])
        settings.load_profile("mutants")

    def pytest_runtestloop(self, session):
        self.survey(session)
        print(flush=True)
        if session.testsfailed:
            return True
        for name, tree in self.trees.items():
            mutants = [
                (
                    f"{'.'.join(map(str, ('result', *path)))} is 5% too large",
                    with_result(tree, f"_enlarge(({{}}), {path})"),
                )
                for path in self.parts[name]
            ]
            if not self.reaching[name]:
                self.report(f"{name}: no test calls it", None)
                continue
            kills = Counter()
            for what, definition in (*mutants, *source_mutants(tree)):
                tests = sorted(
                    self.reaching[name],
                    key=lambda item: (self.cost[item] + 0.01) / (1 + 20 * kills[item.nodeid]),
                )
                killer = self.try_mutant(self.functions[name], definition, tests)
                kills[killer.rpartition(" ")[0]] += 1
                self.report(f"{name}: {what}", killer)
        return True

    def survey(self, session):
        """Learn what each test costs, which functions it reaches, and what they return."""

        def enter(name):
            self.reaching[name][self.current] = True

        def leave(name, result):
            self.parts[name].update(dict.fromkeys(real_parts(result)))
            return result

        originals = {function: function.__code__ for function in self.functions.values()}
        for name, tree in self.trees.items():
            spy = with_result(tree, f"_leave({name!r}, ({{}}))")
            spy.body.insert(0, ast.parse(f"_enter({name!r})").body[0])
            install(self.functions[name], spy, _enter=enter, _leave=leave)
        for item in session.items:
            self.current, start = item, time.process_time()
            # With no next item every fixture is torn down, so none outlives a change of code.
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            self.cost[item] = time.process_time() - start
        for function, code in originals.items():
            function.__code__ = code

    def try_mutant(self, function, definition, tests):
        """Return the first test that fails and its exception, or "" if all pass."""
        reader, writer = os.pipe()
        if pid := os.fork():
            os.close(writer)
            with os.fdopen(reader, encoding="utf-8") as pipe:
                killer = pipe.read()
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            if code == -signal.SIGPROF:
                return "an endless search"
            if code:
                raise RuntimeError(f"a mutant of {function.__name__} ended with status {code}")
            return killer
        try:
            self.verdict = writer
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            install(function, definition, _enlarge=enlarge)
            for item in tests:
                # CPU time, so that a busy machine cannot pass for a noticed error.
                signal.setitimer(signal.ITIMER_PROF, 5 + 10 * self.cost[item])
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            os._exit(0)
        finally:
            os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        if self.verdict and call.excinfo and call.excinfo.type is not pytest.skip.Exception:
            os.write(self.verdict, f"{item.nodeid} {call.excinfo.typename}".encode())
            os._exit(0)


def main(module_name, *only):
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    functions = public_functions(importlib.import_module(f"marginbook.{module_name}"))
    if unknown := set(only) - set(functions):
        sys.exit(f"{module_name} has no {', '.join(unknown)}; choose from {', '.join(functions)}")
    if not functions:
        return
    package, stem = module_name.split(".")
    stem = {"reference": "training"}.get(stem, stem)
    files = sorted(map(str, (TESTS / package).glob(f"test_{stem}*.py")))
    if not files:
        sys.exit(f"{module_name} has no tests")
    # Standard output is kept for the survivors, and pytest's own goes to standard error.
    survivors, log = os.dup(1), os.dup(2)
    os.dup2(2, 1)
    killers = []

    def report(what, killer):
        killers.append(killer)
        line = f"{what}: noticed by {killer}" if killer else what
        os.write(log if killer else survivors, f"{line}\n".encode())

    mutator = Mutator({name: functions[name] for name in only or functions}, report)
    flags = ["-qq", "--assert=plain", "-o", "addopts=", "--import-mode=importlib"]
    if pytest.main([*flags, "-pno:cacheprovider", *files], plugins=[mutator]):
        sys.exit(f"the check of {module_name} did not finish; its tests must pass unchanged")
    print(f"{sum(map(bool, killers))} of {len(killers)} mutants noticed", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
