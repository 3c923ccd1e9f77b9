"""Measure `descent.train` alone: compiling, each activation, and the memory of a large run.

python benchmarks/descent_costs.py
"""

import os
import resource
import sys
import tempfile
import time
from typing import Literal

import numpy as np

from marginbook import descent


def cpu_seconds(
    n: int, m: int, d: int, steps: int, activation: str, engine: Literal["compiled", "numpy"]
) -> float:
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    y, start = np.sign(X[:, 0] * X[:, 1]), descent.symmetric_start(m, d, seed=rng)
    began = time.process_time()
    descent.train(X, y, start, activation, 0.0, 1 / m, steps, engine=engine, threads=1)
    return time.process_time() - began


def nanoseconds(activation: str, engine: Literal["compiled", "numpy"], steps: int) -> float:
    best = min(cpu_seconds(200, 4096, 3, steps, activation, engine) for _ in range(5))
    return best * 1e9 / (200 * 4096 * (steps + 1))  # the last record costs as much as a step


def main() -> None:
    print("CPU time on one thread; ns for each sample, unit and step at n, m, d = 200, 4096, 3.\n")
    print("| Activation | First call, s | Compiled engine, ns | NumPy engine, ns |")
    print("| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as empty:
        os.environ["MARGINBOOK_CACHE_DIR"] = empty
        for activation in descent.ACTIVATIONS:
            first = cpu_seconds(2, 2, 2, 0, activation, "compiled")
            fast, plain = (
                nanoseconds(activation, "compiled", 100),
                nanoseconds(activation, "numpy", 5),
            )
            print(f"| {activation} | {first:.2f} | {fast:.2f} | {plain:.1f} |", flush=True)
    step = cpu_seconds(20_000, 20_000, 10, 9, "tanh", "compiled") / 10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(
        f"\nWith n = m = 20,000 and d = 10, a step takes {step:.2f} s, "
        f"and the whole process peaks at {megabytes:.0f} MB."
    )


if __name__ == "__main__":
    main()
