import numpy as np
import pytest

from marginbook import descent

X = np.array([[1.0, 0.0], [0.3, 0.4], [-0.6, 0.0], [0.0, 0.0], [-0.28, 0.96]])


@pytest.mark.parametrize("activation", descent.ACTIVATIONS)
def test_finite_kernel_is_the_gram_matrix_of_the_jacobian(activation):
    theta = np.random.default_rng(0).normal(size=(6, 2))
    options = {"activation": activation, "beta": 0.3}
    jacobian = np.column_stack(
        [
            descent.outputs(X, theta + h, **options) - descent.outputs(X, theta - h, **options)
            for h in 1e-5 * np.eye(12).reshape(12, 6, 2)
        ]
    )
    expected = jacobian @ jacobian.T / 2e-5**2
    assert descent.finite_kernel(X, theta, **options) == pytest.approx(expected, abs=1e-8)
    cross = descent.finite_kernel(X, theta, other=X[1:3], **options)
    assert cross == pytest.approx(expected[:, 1:3], abs=1e-8)


@pytest.mark.parametrize("activation", descent.ACTIVATIONS)
@pytest.mark.parametrize("scale", [0, 0.1, 1, 3, 10])
def test_series_matches_an_integral_over_the_plane(activation, scale):
    z = np.arange(-8.5, 8.5, 0.2 / max(scale, 0.5))
    plane = np.stack(np.meshgrid(z, z), axis=-1).reshape(-1, 2)
    mass = np.exp(-(plane**2).sum(axis=1) / 2)
    slopes = descent.get_activation(activation).derivative(scale * X @ plane.T)
    expected = X @ X.T * ((slopes * mass) @ slopes.T) / mass.sum()
    options = {"activation": activation, "scale": scale}
    assert descent.infinite_kernel(X, **options) == pytest.approx(expected, abs=1e-12)
    cross = descent.infinite_kernel(X[:2], other=X[2:], **options)
    assert cross == pytest.approx(expected[:2, 2:], abs=1e-12)


def test_wide_network_and_draws_approach_the_series():
    # Entries are means of 50,000 values in [−1, 1] that keep their sign. By Hoeffding's
    # inequality, each is off by 0.013 with probability below 1e-7.
    exact = descent.infinite_kernel(X, scale=2)
    wide = descent.finite_kernel(X, descent.symmetric_start(100_000, 2, scale=2), beta=0.5)
    assert wide == pytest.approx(exact, abs=0.013)
    assert descent.infinite_kernel(X, scale=2, draws=50_000) == pytest.approx(exact, abs=0.013)


def test_sampler_with_one_atom():
    slopes = np.cosh(2 * X.sum(axis=1)) ** -2
    kernel = descent.infinite_kernel(X, scale=2, sampler=lambda rng, shape: np.ones(shape))
    assert kernel == pytest.approx(X @ X.T * np.outer(slopes, slopes))


def test_bad_input():
    with pytest.raises(ValueError, match="pass draws"):
        descent.infinite_kernel(X, scale=31)
    with pytest.raises(ValueError, match="other must have shape"):
        descent.infinite_kernel(X, other=[[1.0]])
    with pytest.raises(ValueError, match="draws must be"):
        descent.infinite_kernel(X, draws=0)
