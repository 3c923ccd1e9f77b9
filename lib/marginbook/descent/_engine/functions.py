"""The activations and the loss, in vector arithmetic with no branch and no table.

An activation takes pre-activations whose first half belongs to positive units and whose second half
belongs to their twins. It returns σ(first half) − σ(second half), which is exactly 0 for equal
twins, and σ′ of the whole. They are arranged to use few multiplications, which are the bottleneck.
"""

import math
from collections.abc import Callable, Sequence

from marginbook.descent._engine.vectors import Value

_LN2 = math.log(2)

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
    """Return (power, base, excess), for which exp(−rate·z) = power·base/(base + excess).

    `power` is a power of 2. It is 1 for small z, where `excess` carries all of z's precision.
    The caller keeps rate·z between −1024·ln 2 and 1023·ln 2, where `power` is ∞ and 0.
    """
    period = _LN2 / rate
    rounded = z.times_plus(-1 / period, _ROUNDER)
    rest = (rounded - _ROUNDER).times_plus(period, z)
    coefficients = [c * rate ** (j - 6) for j, c in enumerate(_PADE)]
    square = rest * rest
    even = _polynomial(square, coefficients[0::2])
    odd = _polynomial(square, coefficients[1::2]) * rest
    return rounded.low_bits_as_exponent(), even - odd, odd + odd


def _log_ratio(u: Value) -> Value:
    """Return ln((1 + u)/(1 − u)) for |u| ≤ 1/3."""
    return _polynomial(u * u, _ATANH) * u


def _tanh_of_half(z: Value, rate: int) -> Value:
    """Return tanh(rate·z/2), which is ±1 to the last bit well before the limits used here."""
    power, base, excess = _decay(z.at_most(100).at_least(-100), rate)
    return (1 - power).times_plus(base, excess) / (power + 1).times_plus(base, excess)


def _logistic(z: Value) -> Value:
    power, base, excess = _decay(z.at_most(1023 * _LN2).at_least(-1024 * _LN2), 1)
    bottom = base + excess
    return bottom / power.times_plus(base, bottom)


def _difference(values: Value) -> Value:
    plus, minus = values.halves()
    return plus - minus


def tanh(z: Value) -> tuple[Value, Value]:
    value = _tanh_of_half(z, 2)
    return _difference(value), (-value).times_plus(value, 1)


def sigmoid(z: Value) -> tuple[Value, Value]:
    value = _logistic(z)
    return _difference(value), (-value).times_plus(value, value)


def swish(z: Value) -> tuple[Value, Value]:
    gate = _logistic(z)
    value = z * gate
    return _difference(value), value.times_plus(1 - gate, gate)


def softplus(z: Value) -> tuple[Value, Value]:
    # σ(z) = max(z, 0) − ln(1 + h) with h = |tanh(z/2)|, so twins can share one logarithm.
    signed = _tanh_of_half(z, 1)
    plus, minus = abs(signed).halves()
    logarithms = _log_ratio((plus - minus) / (plus + minus + 2))
    return _difference(z.at_least(0)) - logarithms, signed.times_plus(0.5, 0.5)


def logistic_loss(margin: Value) -> tuple[Value, Value]:
    """Return ln(1 + exp(−margin)) and 1/(1 + exp(margin)), each to a small relative error."""
    power, base, excess = _decay(abs(margin).at_most(1023 * _LN2), 1)
    top, bottom = power * base, base + excess
    loss = (-margin).at_least(0) + _log_ratio(top / bottom.times_plus(2, top))
    return loss, (margin < 0).choose(bottom, top) / (top + bottom)


ACTIVATIONS: dict[str, Callable[[Value], tuple[Value, Value]]] = {
    function.__name__: function for function in (tanh, sigmoid, swish, softplus)
}
