"""Time certify_margin, beside a cone program that estimates the same margin from 500 draws.

Run: OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/margin.py
"""

import time
import tracemalloc
from collections.abc import Iterator

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray

from marginbook import descent
from marginbook.descent import datasets

Array = NDArray[np.float64]
PEER_DRAWS = 500
PEER_LARGEST = 2000  # entries of X; the cone program has PEER_DRAWS times as many coefficients


def problems() -> Iterator[tuple[str, Array, Array, str, float]]:
    yield "arcs", *datasets.arcs(200), "tanh", 1
    yield "XOR clusters", *datasets.xor(200, spread=0.1, bias=0.3), "softplus", 10
    yield "wider XOR clusters", *datasets.xor(200, spread=0.2, bias=0.3), "swish", 5
    yield "moons", *datasets.moons(500), "tanh", 4
    yield "arcs, 10% label noise", *datasets.arcs(200, label_noise=0.1), "tanh", 1
    yield "digits 3 and 8", *datasets.digits(3, 8), "softplus", 5
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 40))
    y = np.sign(X[:, 0])
    X[:, 0] += 0.6 * y
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    yield "sphere with a gap", X, y, "tanh", 1
    yield "sphere, random labels", X, rng.permutation(y), "tanh", 1


def cone_program(X: Array, y: Array, activation: str, scale: float) -> float:
    """Minimise the mean of ‖u‖ over the simplex, on one set of draws."""
    theta = np.random.default_rng(0).normal(0, scale, (PEER_DRAWS, X.shape[1]))
    slopes = descent.get_activation(activation).derivative(theta @ X.T)
    alpha = cp.Variable(len(X), nonneg=True)
    u = cp.vstack([(slopes * y * column) @ alpha for column in X.T])
    objective = cp.Minimize(cp.sum(cp.norm(u, axis=0)) / PEER_DRAWS)
    return float(cp.Problem(objective, [cp.sum(alpha) == 1]).solve(solver=cp.CLARABEL))


def main() -> None:
    descent.certify_margin(*datasets.arcs(20))  # so that no row pays for imports
    print("| Data | n, d | σ, scale | Bracket | Draws | Seconds | MB | Cone program | Seconds |")
    print("| --- " * 9 + "|")
    for name, X, y, activation, scale in problems():
        start = time.process_time()
        margin = descent.certify_margin(X, y, activation, scale)
        ours = time.process_time() - start
        tracemalloc.start()  # on a second run, because tracing slows it
        descent.certify_margin(X, y, activation, scale)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        peer = "not run | "
        if X.size <= PEER_LARGEST:
            start = time.process_time()
            estimate = cone_program(X, y, activation, scale)
            peer = f"{estimate:.4f} | {time.process_time() - start:.2f}"
        print(
            f"| {name} | {len(X)}, {X.shape[1]} | {activation}, {scale} "
            f"| {margin.lower:.4f} to {margin.upper:.4f} | {margin.draws:,} "
            f"| {ours:.2f} | {peak:.0f} | {peer} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
