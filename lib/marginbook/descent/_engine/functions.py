"""The activations and the loss, in vector arithmetic with no branch and no table.

All are built on exp(−|z|), which cannot overflow, and are arranged so that nothing cancels for tiny
or for huge z. Each activation returns σ(z) and σ′(z).
"""

import math
from collections.abc import Callable, Sequence

from marginbook.descent._engine.vectors import Value

# Adding this rounds a double to an integer k, and leaves the exponent field of 2ᵏ in its low bits.
_ROUNDER = 1.5 * 2**52 + 1023

# The (6, 6) Padé approximant of exp(r) is p(r)/p(−r), with these coefficients for p. Its error is
# below 2e-19 for |r| ≤ ln(2)/2, and its division merges with the one that the activations need.
_PADE = [math.factorial(12 - j) / (math.factorial(j) * math.factorial(6 - j)) for j in range(7)]

# 2·atanh(u)/u as a polynomial in u², for |u| ≤ 1/3: the interpolant at 11 Chebyshev nodes.
_ATANH = (
    2.0,
    0.6666666666666615,
    0.4000000000018575,
    0.28571428545454114,
    0.22222224080747674,
    0.18181740832504806,
    0.1538661404230401,
    0.13300374032674625,
    0.12110168728069218,
    0.0832450651186082,
    0.17044163562781398,
)


def _polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    result = x.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        result = result.times_plus(x, coefficient)
    return result


def _decay(z: Value, rate: int) -> tuple[Value, Value, Value]:
    """Return (top, bottom, bottom − top), where top/bottom is exp(−rate·|z|)."""
    period = math.log(2) / rate
    size = abs(z).at_most(1023 * period)  # the exponent field is 0 here, so `top` is exactly 0
    rounded = size.times_plus(-1 / period, _ROUNDER)
    power = rounded.low_bits_as_exponent()
    rest = (rounded - _ROUNDER).times_plus(period, size)
    coefficients = [c * rate ** (j - 6) for j, c in enumerate(_PADE)]
    square = rest * rest
    even = _polynomial(square, coefficients[0::2])
    odd = _polynomial(square, coefficients[1::2]) * rest
    unscaled = even - odd
    gap = odd.times_plus(2, (-power).times_plus(unscaled, unscaled))
    return power * unscaled, even + odd, gap


def _log_ratio(u: Value) -> Value:
    """Return ln((1 + u)/(1 − u)) for |u| ≤ 1/3."""
    return _polynomial(u * u, _ATANH) * u


def _logistic(z: Value, top: Value, bottom: Value) -> tuple[Value, Value]:
    low = top / (top + bottom)
    high = 1 - low
    return (z < 0).choose(low, high), low * high


def _positive_part(z: Value) -> Value:
    return (z > 0).choose(z, 0)


def tanh(z: Value) -> tuple[Value, Value]:
    top, bottom, gap = _decay(z, 2)
    inverse = z.like(1) / (top + bottom)
    low = top * inverse
    return (gap * inverse).with_sign_of(z), low * low.times_plus(-4, 4)


def sigmoid(z: Value) -> tuple[Value, Value]:
    top, bottom, _ = _decay(z, 1)
    return _logistic(z, top, bottom)


def swish(z: Value) -> tuple[Value, Value]:
    gate, slope = sigmoid(z)
    return z * gate, z.times_plus(slope, gate)


def softplus(z: Value) -> tuple[Value, Value]:
    # With e = exp(−|z|), the shifted softplus is max(z, 0) + ln((1 + e)/2).
    top, bottom, gap = _decay(z, 1)
    value = _positive_part(z) - _log_ratio(gap / bottom.times_plus(3, top))
    return value, _logistic(z, top, bottom)[0]


def logistic_loss(margin: Value) -> tuple[Value, Value]:
    """Return ln(1 + exp(−margin)) and 1/(1 + exp(margin))."""
    top, bottom, _ = _decay(margin, 1)
    loss = _positive_part(-margin) + _log_ratio(top / bottom.times_plus(2, top))
    return loss, _logistic(-margin, top, bottom)[0]


ACTIVATIONS: dict[str, Callable[[Value], tuple[Value, Value]]] = {
    function.__name__: function for function in (tanh, sigmoid, swish, softplus)
}
