"""Badly scaled fronts against a search in 150-digit arithmetic, where a cone solver gives up."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marginbook.tradeoffs import linear

exact = np.vectorize(Decimal, otypes=[object])


def sample(seed, kind):
    """Whole numbers times powers of two, so that redundant columns are exactly redundant."""
    rng = np.random.default_rng(seed)
    n, d = (4 if kind == "wide" else 12), 5
    X = np.round(rng.normal(size=(n, d)) * 1000 + rng.normal(size=(n, 1)) * 1000) / 1024
    y = X @ rng.normal(size=d) + (kind != "noiseless") * rng.normal(size=n)
    X *= 2.0 ** np.array([27, 22, *rng.integers(-27, 28, size=2), -27])
    if kind == "duplicate":
        X[:, 2] = 3 * X[:, 0]
    if kind == "total":
        X[:, 2] = X[:, 0] + X[:, 1]
    return X[:, rng.permutation(d)], y


def objective(theta, X, y, eps, weight):
    residual = X @ theta - y
    risk = residual @ residual / len(X)
    return weight * risk + (risk.sqrt() + eps * (theta @ theta).sqrt()) ** 2


def least_on_ridge_path(X, y, eps, weight):
    d = X.shape[1]
    normal_equations = np.column_stack([X.T @ X, X.T @ y])

    def value(power):
        rows = normal_equations.copy()
        rows[range(d), range(d)] += Decimal(10.0**power)
        for i in range(d):
            pivot = rows[i] / rows[i, i]
            rows -= np.outer(rows[:, i], pivot)
            rows[i] = pivot
        return objective(rows[:, -1], X, y, eps, weight)

    low, high = -45.0, 40.0
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (low, middle) if value(middle) < value(middle + 1e-6) else (middle, high)
    return value(low)


@pytest.mark.parametrize("kind", ["noisy", "noiseless", "wide", "duplicate", "total"])
@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**32 - 1), power=st.integers(-11, 9), weight=st.sampled_from([0, 1, 100])
)
def test_front_is_optimal_with_columns_from_1e_minus_8_to_1e8(kind, seed, power, weight):
    X, y = sample(seed, kind)
    eps = 10.0**power
    summed = linear.Moments(X.T @ X / len(X), X.T @ y / len(X), y @ y / len(X))
    with localcontext(prec=150):
        problem = exact(X), exact(y), Decimal(eps), weight
        least = least_on_ridge_path(*problem)
        for moments in linear.Moments.from_data(X, y), summed:
            theta = linear.pareto_front(moments, eps, [weight]).theta[0]
            reached = objective(exact(theta), *problem)
            # Roots are compared, as rounding θ to doubles already adds 1e-16‖y‖ to √SR.
            gap = abs(float(reached.sqrt() - least.sqrt()))
            assert gap <= 1e-9 * float(least.sqrt()) + 1e-11 * np.linalg.norm(y)


@pytest.mark.parametrize("copies", [1, 2])
def test_least_squares_follows_each_column_into_its_unit(copies):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 40)), rng.normal(size=200)
    units = rng.permutation(np.logspace(-20, 20, 40))
    moments = linear.Moments.from_data(np.tile(X * units, copies), y)
    theta = linear.pareto_front(moments, 0, [0]).theta[0]
    shared = np.tile(np.linalg.lstsq(X, y)[0] / units, copies) / copies
    np.testing.assert_allclose(theta, shared, rtol=1e-8)
