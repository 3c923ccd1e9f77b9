"""Each formula against the paper's text written out again, and against its neighbours."""

from math import exp, floor, log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from marginbook import descent
from marginbook.descent import bounds

# No constant is 1 and no two are equal, so that a wrong factor or exponent shows.
SWISH = {"activation": "swish"}
K1, K2 = descent.get_activation("swish").k1, 0.5
RHO, M, ETA, T, N, BETA, DELTA, GAMMA, P = 0.3, 5000, 0.003, 70, 400, 0.2, 0.04, 1.7, 0.9
BOTH = SWISH | {"beta": BETA}
K_PROOF, K_THEOREM = K1**2 + 2 * K2 + K1**2 * K2**2, K1**4 + 2 * K1**2 * K2 + K1**4 * K2**2
SCALE = M ** (2 * BETA - 1)
R = sqrt(log(3 * M / DELTA) / 0.7)
S = 1 + K1 + K2

FORMULAS = {
    "required_width": ((RHO, N, DELTA), SWISH, 16 * K1**2 / RHO**2 * log(2 * N / DELTA)),
    "largest_step": ((M,), BOTH, 4 * SCALE / (K1**2 + K2)),
    "most_steps": ((RHO, M, ETA), SWISH, floor(M * RHO**2 / (32 * ETA * K2**2 * log(2)))),
    "margin_from_eigenvalue": ((0.2, N), SWISH, 0.2 / N / K1),
    "cone_floor": ((RHO, [3, -4]), {}, RHO**2 * 49),
    "remainder_bound": ((0.6, M, ETA), BOTH, ETA**2 * K_PROOF / (2 * SCALE) * 0.36),
    "hoeffding_tail": ((0.2, 90, 0.7), {}, 2 * exp(-0.04 * 90 / 0.98)),
    "start_failure_bound": ((RHO, N, M), SWISH, 2 * N * exp(-(RHO**2) * M / (16 * K1**2))),
    "safe_radius": ((RHO, M), SWISH, M * RHO / 4 / K2),
    "progress_floor": ((RHO, 0.4, M), {"beta": BETA}, RHO**2 / (16 * SCALE) * 0.16),
    "smoothness": ((M,), BOTH, (K1**2 + K2) / (4 * SCALE)),
    "mean_square_gradient_bound": ((ETA, T), {}, log(4) / ETA / T),
    "path_radius": ((ETA, T), {}, sqrt(ETA * T * log(4))),
    "convergence_bound": (
        (RHO, M, ETA, T),
        BOTH,
        16 * log(2) / (RHO**2 * T) * (SCALE / ETA + K_THEOREM),
    ),
    "error_bound": ((0.1,), {"gamma": GAMMA}, 0.1 + 0.1 * exp(GAMMA)),
    "start_radius": ((M, DELTA, (3, 0.7)), {}, R),
    "complexity_bound": ((P, M, N, GAMMA), BOTH, K1 * M ** (0.5 - BETA) * P / GAMMA / 20),
    "printed_complexity_bound": (
        (P, M, N, GAMMA, DELTA, (3, 0.7)),
        BOTH,
        8 * K1 * M ** (0.5 - BETA) / GAMMA / 20 * (P + R),
    ),
    "complexity_rate": (
        (sqrt(ETA * T * log(4)), M, N, GAMMA, DELTA, 3),
        BOTH,
        S * sqrt(ETA * T / SCALE * 3 / N * log(N * S * (log(M / DELTA) + ETA * T))) / GAMMA,
    ),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_formula(name):
    arguments, options, expected = FORMULAS[name]
    value = getattr(bounds, name)(*arguments, **options)
    assert type(value) is float
    assert value == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize("name", FORMULAS)
@pytest.mark.parametrize("bad", [-1, np.nan, "wide"])
def test_bad_first_argument(name, bad):
    arguments, options, _ = FORMULAS[name]
    with pytest.raises(ValueError, match="must"):
        getattr(bounds, name)(bad, *arguments[1:], **options)


def test_arrays_broadcast():
    assert bounds.path_radius(1 / log(4), [0, 1, 9]) == pytest.approx([0, 1, 3])
    assert bounds.cone_floor(0.5, [[3, -4], [0, 2]], printed=True) == pytest.approx([6.25, 1])
    assert bounds.ramp_loss([-1, 0, 0.5, 2, 3], 2) == pytest.approx([1, 1, 0.75, 0, 0])


def test_both_values_of_k():
    assert bounds.constant_k(**SWISH, constant="proof") == pytest.approx(K_PROOF)
    assert bounds.constant_k(**SWISH, constant="theorem") == pytest.approx(K_THEOREM)
    assert bounds.constant_k(activation="sigmoid") == pytest.approx(
        1 / 16 + 2 / 108**0.5 + 1 / 1728
    )
    with pytest.raises(ValueError, match="proof, theorem, larger"):
        bounds.constant_k(constant="printed")


def test_narrow_networks_meet_the_other_limit_on_the_step():
    assert bounds.largest_step(4, activation="sigmoid", beta=0.5) == 2


def test_the_limits_fit_together():
    width = bounds.required_width(RHO, N, DELTA, **SWISH)
    assert bounds.start_failure_bound(RHO, N, width, **SWISH) == pytest.approx(DELTA)
    last = bounds.most_steps(RHO, M, ETA, **SWISH)
    within, beyond = sqrt(M) * bounds.path_radius(ETA, [last, last + 1])
    assert within <= bounds.safe_radius(RHO, M, **SWISH) < beyond


def test_only_the_corrected_smoothness_bounds_a_narrow_network():
    options = {"activation": "sigmoid", "beta": 0.9}
    theta, one = np.full((2, 1), 1.25), ([[1.0]], [1])
    columns = [
        descent.gradient(*one, theta + h, **options) - descent.gradient(*one, theta - h, **options)
        for h in 1e-5 * np.eye(2)[:, :, None]
    ]
    largest = np.linalg.eigvalsh(np.hstack(columns) / 2e-5)[-1]
    assert (
        bounds.smoothness(2, **options) < largest < bounds.smoothness(2, **options, printed=False)
    )
    expected = K1**2 / (4 * SCALE) + K2 / M**BETA
    assert bounds.smoothness(M, **BOTH, printed=False) == pytest.approx(expected)


@pytest.mark.parametrize("d", [1, 3, 40])
def test_gaussian_tail(d):
    a, b = bounds.gaussian_tail(d, scale=3)
    t = np.linspace(0, 60, 200)
    assert np.all(stats.chi(d, scale=3).sf(t) <= a * np.exp(-b * t**2))
    assert a == pytest.approx(stats.chi(d, scale=3).expect(lambda r: np.exp(b * r**2), ub=90))
    assert b == pytest.approx(1 / 36)


@pytest.mark.parametrize("n", [30, 10_000])
def test_dudley_against_a_search_over_alpha(n):
    alpha = np.linspace(1e-6, 1, 100_001)
    direct = (4 * alpha + 12 / sqrt(n) * sqrt(2) * -np.log(alpha)).min()
    assert bounds.dudley_bound(lambda radius: 2 / radius**2, n) == pytest.approx(direct, rel=1e-6)


def test_generalization_terms():
    confidence = 3 * sqrt(log(2 / DELTA) / (2 * N))
    assert bounds.margin_bound(0.1, 0.03, N, DELTA).total == pytest.approx(0.16 + confidence)
    run = RHO, M, ETA, T, N, GAMMA, DELTA
    terms, radius = bounds.generalization_bound(*run, **BOTH), sqrt(2 * ETA * T * log(2))
    first = (1 + exp(GAMMA)) / (RHO * sqrt(T)) * (M ** (BETA - 0.5) / sqrt(ETA) + sqrt(K_THEOREM))
    assert terms.margin_error == pytest.approx(4 * sqrt(log(2)) * first)
    assert terms.complexity == pytest.approx(2 * K1 * M ** (0.5 - BETA) * radius / GAMMA / 20)
    assert terms.confidence == pytest.approx(confidence)
    printed = bounds.generalization_bound(*run, activation="softplus", beta=BETA, tail=(3, 0.7))
    assert printed.complexity == pytest.approx(8 * M ** (0.5 - BETA) / GAMMA / 20 * (radius + R))
    with pytest.raises(ValueError, match="not convex"):
        bounds.generalization_bound(*run, tail=(3, 0.7))


@given(
    rho=st.floats(1e-4, 1),
    n=st.integers(1, 10**12),
    target=st.floats(1e-6, 100),
    beta=st.floats(0, 0.9),
    activation=st.sampled_from(descent.ACTIVATIONS),
    constant=st.sampled_from(["larger", "proof", "theorem"]),
)
def test_plans_meet_every_hypothesis(rho, n, target, beta, activation, constant):
    sigma = {"activation": activation}
    run = bounds.plan(rho, n, DELTA, target, beta=beta, constant=constant, **sigma)
    assert run.width % 2 == 0
    assert run.width >= bounds.required_width(rho, n, DELTA, **sigma)
    assert 0 < run.step_size < bounds.largest_step(run.width, beta=beta, **sigma)
    assert 1 <= run.steps <= bounds.most_steps(rho, run.width, run.step_size, **sigma)
    assert run.bound <= target


@pytest.mark.parametrize("activation", descent.ACTIVATIONS)
@pytest.mark.parametrize(("beta", "target"), [(0, 0.05), (0, 0.002), (0.3, 0.05), (0.6, 0.2)])
def test_no_run_on_a_grid_is_cheaper_than_the_plan(activation, beta, target):
    options = {"activation": activation, "beta": beta}
    run = bounds.plan(0.2, 20, DELTA, target, **options)
    width = 2 * np.round(run.width * np.geomspace(0.1, 10, 301)[:, None] / 2)
    step = bounds.largest_step(width, **options) * np.geomspace(1e-3, 1, 600)
    steps = np.ceil(bounds.convergence_bound(0.2, width, step, 1, **options) / target)
    allowed = steps <= bounds.most_steps(0.2, width, step, activation=activation)
    allowed &= width >= bounds.required_width(0.2, 20, DELTA, activation=activation)
    assert run.width * (run.steps - 1) <= (width * steps)[allowed].min()
    assert run.bound == pytest.approx(target, rel=2 / run.steps)


@pytest.mark.parametrize(("activation", "constant"), [("tanh", "larger"), ("sigmoid", "theorem")])
def test_no_nearby_width_is_cheaper_than_the_plan(activation, constant):
    # The cost is flat at its least, so a grid is too coarse. Bisect for each width's longest step.
    options, target = {"activation": activation, "constant": constant}, 1e-5
    run = bounds.plan(0.2, 20, DELTA, target, **options)
    width = np.arange(run.width - 2 * (run.width // 50), 1.04 * run.width, 2)
    low, high = np.zeros_like(width), bounds.largest_step(width, activation=activation)
    for _ in range(50):
        step = (low + high) / 2
        steps = bounds.convergence_bound(0.2, width, step, 1, **options) / target
        allowed = steps <= bounds.most_steps(0.2, width, step, activation=activation)
        low, high = np.where(allowed, step, low), np.where(allowed, high, step)
    assert run.width * (run.steps - 1) <= (width * steps)[low > 0].min()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rho": 0}, "no margin"),
        ({"target": 0}, "target must"),
        ({"delta": 1}, "delta must"),
        ({"beta": 0.999}, "too large"),
        ({"rho": 1e-200}, "too large"),
    ],
)
def test_impossible_plans(change, message):
    with pytest.raises(ValueError, match=message):
        bounds.plan(**{"rho": 0.3, "n": 20, "delta": 0.05, "target": 0.05} | change)
