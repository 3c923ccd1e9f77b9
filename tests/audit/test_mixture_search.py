"""The mixture's front against a dense grid of directions, on many random models."""

import numpy as np
import pytest

from marginbook.tradeoffs import _gaussian, mixture

pytestmark = [pytest.mark.audit, pytest.mark.filterwarnings("error::RuntimeWarning")]

WEIGHTS = np.array([0, 0.1, 1, 10, 1000])
DUALS = [(1, np.inf), (1.2, 6), (2, 2), (6, 1.2), (np.inf, 1)]


@pytest.mark.parametrize("seed", range(150))
def test_no_direction_of_a_dense_grid_does_better(seed):
    rng = np.random.default_rng(seed)
    d, (norm, dual) = 2 + seed % 2, DUALS[seed % 5]
    rank = d - 1 if seed % 7 == 0 else d + 1
    root = rng.normal(size=(d, rank)) * np.exp(1.5 * rng.normal(size=(d, 1)))
    mean, cov = rng.normal(size=d) * np.exp(rng.normal()), root @ root.T
    eps = np.linalg.norm(mean, norm) * np.exp(rng.uniform(-3, 1.5))
    front = mixture.pareto_front(mean, cov, eps, WEIGHTS, norm)

    # The lattice holds the corners and edges of the ℓ₁ and ℓ_∞ balls, where optima often lie.
    lattice = rng.integers(-6, 7, size=(2000, d))
    theta = np.vstack([rng.normal(size=(5000, d)), lattice[lattice.any(axis=1)]])
    noise = np.linalg.norm(theta @ root, axis=1)
    radius = eps * np.linalg.norm(theta, dual, axis=1) / noise
    grid = _gaussian.risks(np.maximum(theta @ mean / noise, -40), np.log(radius))
    best = (np.outer(WEIGHTS, grid.standard) + grid.adversarial).min(axis=1)
    assert np.all(WEIGHTS * front.standard_risk + front.adversarial_risk <= best * (1 + 1e-8))
    assert front.certified[front.adversarial_risk <= 0.5].all()
