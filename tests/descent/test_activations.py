import math

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

from marginbook.descent import ACTIVATIONS, get_activation

GRID = np.linspace(-8, 8, 161)
DEFINITIONS = {
    "tanh": math.tanh,
    "sigmoid": lambda u: (1 + math.tanh(u / 2)) / 2,
    "swish": lambda u: u * (1 + math.tanh(u / 2)) / 2,
    "softplus": lambda u: math.log((1 + math.exp(u)) / 2),
}


@pytest.mark.parametrize("name", ACTIVATIONS)
class TestEachActivation:
    def test_value(self, name):
        expected = [DEFINITIONS[name](u) for u in GRID]
        assert get_activation(name).value(GRID) == pytest.approx(expected, abs=1e-14)

    def test_derivatives_match_differences(self, name):
        sigma = get_activation(name)
        pairs = [(sigma.value, sigma.derivative), (sigma.derivative, sigma.second_derivative)]
        for function, derivative in pairs:
            difference = (function(GRID + 1e-5) - function(GRID - 1e-5)) / 2e-5
            assert derivative(GRID) == pytest.approx(difference, abs=1e-9)

    def test_constants_are_the_suprema(self, name):
        sigma, grid = get_activation(name), np.linspace(-40, 40, 801)
        for function, constant in [
            (sigma.derivative, sigma.k1),
            (sigma.second_derivative, sigma.k2),
        ]:
            near = grid[np.abs(function(grid)).argmax()]
            peak = minimize_scalar(
                lambda u, f=function: -abs(f(u)), bounds=(near - 0.1, near + 0.1)
            )
            assert constant == pytest.approx(-peak.fun, abs=1e-10)

    def test_convexity_flag(self, name):
        sigma = get_activation(name)
        assert sigma.convex == (sigma.second_derivative(GRID).min() >= 0 and sigma.value(0) == 0)

    @pytest.mark.filterwarnings("error")
    def test_large_arguments(self, name):
        sigma, far = get_activation(name), [-1e300, -1000, 1000, 1e300]
        assert np.isfinite(sigma.value(far)).all()
        assert set(sigma.derivative(far)) <= {0, 1}
        assert not sigma.second_derivative(far).any()


@pytest.mark.parametrize("name", ["relu", None, ["tanh"]])
def test_unknown_name_lists_the_choices(name):
    with pytest.raises(ValueError, match="tanh, sigmoid, swish, softplus"):
        get_activation(name)
