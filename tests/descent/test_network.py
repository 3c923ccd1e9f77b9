import math
import tracemalloc

import numpy as np
import pytest

from marginbook import descent

rng = np.random.default_rng(0)
X, Y, THETA = rng.normal(size=(7, 3)) / 2, rng.choice([-1, 1], 7), rng.normal(size=(6, 3))
WEIGHTS = rng.random(7)


def test_outputs_follow_the_definition():
    expected = [
        sum((1 if r < 3 else -1) * math.tanh(THETA[r] @ x) for r in range(6)) / 6**0.3 for x in X
    ]
    assert descent.outputs(X, THETA, beta=0.3) == pytest.approx(expected)
    assert list(descent.signs(4)) == [1, 1, -1, -1]


@pytest.mark.parametrize("activation", descent.ACTIVATIONS)
def test_symmetric_start_is_exactly_the_zero_function(activation):
    theta = descent.symmetric_start(202, 3, scale=7)
    assert not descent.outputs(X, theta, activation=activation).any()
    assert descent.loss(X, Y, theta, activation=activation) == pytest.approx(math.log(2))
    assert descent.gradient_l1(X, Y, theta, activation=activation) == pytest.approx(0.5)


def test_start_draws_from_the_given_distribution():
    gaussian = descent.symmetric_start(4, 3, scale=2.5, seed=3)
    assert gaussian[:2] == pytest.approx(np.random.default_rng(3).normal(0, 2.5, (2, 3)))
    corners = descent.symmetric_start(40, 2, scale=6, sampler=lambda r, s: r.choice([-1, 1], s))
    assert set(corners.ravel()) == {-6, 6}


@pytest.mark.parametrize("activation", descent.ACTIVATIONS)
@pytest.mark.parametrize(("beta", "weights"), [(0, None), (0.7, WEIGHTS)])
def test_gradient_matches_finite_differences(activation, beta, weights):
    options = {"activation": activation, "beta": beta, "sample_weight": weights}
    nudges = 1e-5 * np.eye(THETA.size).reshape(-1, *THETA.shape)
    differences = [
        descent.loss(X, Y, THETA + h, **options) - descent.loss(X, Y, THETA - h, **options)
        for h in nudges
    ]
    gradient = descent.gradient(X, Y, THETA, **options)
    assert gradient.ravel() == pytest.approx(np.array(differences) / 2e-5, abs=1e-9)


def test_loss_and_functional_gradient_in_terms_of_probabilities():
    from sklearn.metrics import log_loss

    p = (1 + np.tanh(descent.outputs(X, THETA) / 2)) / 2
    assert descent.loss(X, Y, THETA) == pytest.approx(log_loss(Y, p))
    assert descent.functional_gradient(X, Y, THETA) == pytest.approx(p - (Y + 1) / 2)
    assert descent.gradient_l1(X, Y, THETA) == pytest.approx(np.abs(Y - 2 * p + 1).mean() / 2)


@pytest.mark.parametrize("function", [descent.loss, descent.gradient, descent.gradient_l1])
def test_weights_act_as_repeated_rows(function):
    counts = np.arange(7)
    repeated = function(np.repeat(X, counts, axis=0), np.repeat(Y, counts), THETA)
    assert function(X, Y, THETA, sample_weight=counts) == pytest.approx(repeated)


@pytest.mark.filterwarnings("error")
def test_margins_of_a_thousand():
    problem = [[1.0], [1.0]], [1, -1], np.repeat([[50.0], [-50.0]], 500, axis=0)
    assert descent.loss(*problem) == 500
    assert list(descent.functional_gradient(*problem)) == [0, 1]
    assert np.isfinite(descent.gradient(*problem)).all()


def test_large_problems_are_right_and_take_little_memory():
    rng = np.random.default_rng(1)
    X, y, theta = rng.normal(size=(1500, 2)), rng.choice([-1, 1], 1500), rng.normal(size=(1500, 2))
    tracemalloc.start()
    gradient = descent.gradient(X, y, theta, beta=0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 1500**2 / 8
    a, t = descent.signs(1500) / 1500**0.5, np.tanh(X @ theta.T)
    slopes = -y / (1 + np.exp(y * (t @ a))) / 1500
    assert gradient == pytest.approx(a[:, None] * ((1 - t**2).T * slopes) @ X)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": (Y + 1) / 2}, "only -1 and"),
        ({"y": Y[:3]}, "y must have shape"),
        ({"theta": THETA[:5]}, "even number"),
        ({"theta": THETA[:, :2]}, "theta must have shape"),
        ({"X": X * np.nan}, "NaN"),
        ({"beta": 1}, "beta must be"),
        ({"sample_weight": -WEIGHTS}, "non-negative"),
        ({"sample_weight": 0 * WEIGHTS}, "not all zero"),
    ],
)
def test_bad_problem(change, message):
    with pytest.raises(ValueError, match=message):
        descent.gradient(**{"X": X, "y": Y, "theta": THETA} | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": 5}, "even"),
        ({"scale": -1}, "scale must be"),
        ({"seed": 0.5}, "seed must be"),
        ({"sampler": "uniform"}, "function of"),
        ({"sampler": lambda rng, shape: rng.random(3)}, "result of sampler must have shape"),
    ],
)
def test_bad_start(change, message):
    with pytest.raises(ValueError, match=message):
        descent.symmetric_start(**{"width": 4, "dimension": 2} | change)
