import math
import pickle
import tracemalloc

import numpy as np
import pytest

from marginbook import descent
from marginbook.descent import certify_margin, datasets, witness_margins


def corners(rng, shape):
    return rng.choice([-1, 1], shape)


@pytest.mark.parametrize("scale", [1, 2, 6])
def test_xor_with_a_start_on_the_corners(scale):
    margin = certify_margin(*datasets.xor(), "softplus", scale, sampler=corners, tolerance=0.02)
    assert margin.lower <= 2**0.5 / 4 * math.tanh(scale / 2) <= margin.upper <= 1.02 * margin.lower


@pytest.mark.parametrize("sampler", [None, corners])
def test_antisymmetric_data_have_half_the_linear_margin(sampler):
    points = np.array([[0.6, 0.8], [0.6, -0.3], [0.9, 0.1]])  # the linear margin is 0.6
    X, y = np.concatenate([points, -points]), np.repeat([1, -1], 3)
    margin = certify_margin(X, y, "softplus", 3, sampler=sampler, tolerance=0.02)
    assert margin.lower <= 0.3 <= margin.upper <= 1.02 * margin.lower


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_xor_has_no_margin_when_the_slope_is_even(activation):
    margin = certify_margin(*datasets.xor(), activation, max_draws=100_000)
    assert margin.lower == 0
    assert margin.upper < 1e-3
    assert margin.draws == 100_000


@pytest.mark.parametrize("activation", descent.ACTIVATIONS)
def test_bracket_holds_the_value_of_a_cone_program(activation):
    import cvxpy as cp

    X, y = datasets.rings(24)
    atoms = np.random.default_rng(0).normal(0, 3, (30, 3))
    slopes = descent.get_activation(activation).derivative(X @ atoms.T)
    v, rho = cp.Variable((30, 3)), cp.Variable()
    attained = cp.sum(cp.multiply(slopes, (y[:, None] * X) @ v.T), axis=1) / 30
    exact = cp.Problem(cp.Maximize(rho), [attained >= rho, cp.norm(v, axis=1) <= 1]).solve()
    margin = certify_margin(X, y, activation, sampler=lambda rng, s: rng.choice(atoms, s[0]))
    assert margin.lower <= exact <= margin.upper <= 1.1 * margin.lower
    # Each end is backed by its own evidence, which the atoms let us average exactly.
    margins = witness_margins(X, y, atoms, margin.witness, activation=activation)
    v.value = margin.witness(atoms)
    assert margins == pytest.approx(attained.value)
    assert margins.min() >= margin.lower
    assert margin.weights.sum() == pytest.approx(1)
    assert margin.weights.min() >= 0
    assert np.linalg.norm((slopes.T * margin.weights * y) @ X, axis=1).mean() <= margin.upper


@pytest.mark.parametrize(("draws", "rounds", "last"), [(1000, 1, 1000), (60_000, 2, 43_616)])
def test_width_of_the_bracket_is_bernsteins(draws, rounds, last):
    def alternate(rng, shape):
        return np.resize([0.0, 2.0], shape)

    options = {"max_draws": draws, "failure_probability": 0.01, "tolerance": 0}
    margin = certify_margin([[0.5]], [1], sampler=alternate, **options)
    log_term = math.log(2 / (0.01 / 2 / rounds))

    def error(values, span):
        deviation = values.std(ddof=1) * math.sqrt(2 * log_term / last)
        return deviation + 7 * span * log_term / (3 * (last - 1))

    theta = alternate(None, (last, 1))
    lengths = 0.5 / np.cosh(0.5 * theta) ** 2
    terms = lengths * margin.witness(theta)
    assert margin.upper == pytest.approx(lengths.mean() + error(lengths, 0.5), abs=1e-12)
    assert margin.lower == pytest.approx(terms.mean() - error(terms, 1.0), abs=1e-12)
    assert (margin.draws, margin.failure_probability) == (draws, 0.01)


def test_ten_per_cent_on_two_hundred_points():
    problem = *datasets.xor(200, spread=0.2, bias=0.3), "swish", 5
    margin, loose = certify_margin(*problem), certify_margin(*problem, tolerance=0.5)
    assert 0.15 < margin.lower < margin.upper <= 1.1 * margin.lower
    assert loose.upper <= 1.5 * loose.lower
    assert loose.draws < margin.draws


def test_thousands_of_rows_take_little_memory():
    import scipy.optimize  # noqa: F401  (so that the import is not counted)

    X = np.random.default_rng(0).normal(size=(3000, 24))
    y = np.sign(X[:, 0])
    X[:, 0] += 2 * y
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    tracemalloc.start()
    margin = certify_margin(X, y, max_draws=16_384)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert margin.upper < 1.2 * margin.lower
    assert peak < 40e6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("activation", descent.ACTIVATIONS)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0.6, 0.8], [0.6, 0.8], [1, 0]], [1, -1, 1]),
        ([[0, 0], [1, 0]], [1, -1]),
        ([[0, 0], [0, 0]], [1, -1]),
        ([[1e-200], [2e-200]], [1, -1]),
        datasets.arcs(60, label_noise=0.3),
    ],
)
def test_degenerate_data_give_zero(X, y, activation):
    margin = certify_margin(X, y, activation, max_draws=50_000)
    assert margin.lower == 0 <= margin.upper < 0.01
    assert np.isfinite(margin.witness(np.ones((2, len(X[0]))))).all()


def test_repeatable_and_picklable():
    first, again, other = (certify_margin(*datasets.arcs(8), seed=seed) for seed in (1, 1, 2))
    assert first.lower == again.lower != other.lower
    theta = descent.symmetric_start(4, 2)
    assert np.array_equal(pickle.loads(pickle.dumps(first)).witness(theta), first.witness(theta))


def test_draws_are_not_those_of_the_start_with_the_same_seed():
    seen = []

    def spy(rng, shape):
        seen.append(rng.normal(size=shape))
        return seen[-1]

    certify_margin(*datasets.arcs(8), sampler=spy, seed=5)
    assert not np.isin(descent.symmetric_start(10, 2, seed=5), np.concatenate(seen)).any()


@pytest.mark.parametrize(
    "bad",
    [
        {"y": [0, 1]},
        {"X": [[np.nan], [1]]},
        {"X": [[1e200], [1]]},
        {"activation": "relu"},
        {"scale": -1},
        {"tolerance": -1},
        {"max_draws": 1},
        {"failure_probability": 0},
    ],
)
def test_bad_input(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} "):
        certify_margin(**{"X": [[1], [-1]], "y": [1, -1]} | bad)


@pytest.mark.parametrize("witness", [None, lambda theta: 2 * theta, lambda theta: theta[0]])
def test_bad_witness(witness):
    with pytest.raises(ValueError, match="witness must"):
        witness_margins([[1.0]], [1], [[1.0], [1.0]], witness)
