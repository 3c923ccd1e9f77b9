"""Two-layer gradient descent with tanh in JAX, PyTorch and NumPy, for descent_speed.py.

Each function takes a problem and returns a call that runs it and gives the last parameters.
All work in float64. They record the loss and nothing else, which is less than ``train`` records.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Call = Callable[[], Array]


def _signs(theta: Array) -> Array:
    return np.repeat([1.0, -1.0], len(theta) // 2)


def _jax_tanh(z: Any, through_exp: bool) -> Any:
    import jax.numpy as jnp

    # XLA's float64 exponential can be quicker than its tanh, so JAX is offered both.
    return 1 - 2 / (jnp.exp(2 * z) + 1) if through_exp else jnp.tanh(z)


def _jax_loop(step: Callable[..., Any], X: Array, y: Array, theta: Array, steps: int) -> Call:
    """Compile the whole loop as one program, with the data already on the device."""
    import jax

    jax.config.update("jax_enable_x64", True)

    @jax.jit
    def loop(X: Any, y: Any, theta: Any) -> Any:
        return jax.lax.scan(lambda theta, _: step(X, y, theta), theta, length=steps)

    data = jax.device_put((X, y, theta))
    return lambda: np.asarray(jax.block_until_ready(loop(*data))[0])


def jax_autodiff(X: Array, y: Array, theta: Array, step_size: float, steps: int) -> Call:
    """JAX as most people write it."""
    import jax

    signs = _signs(theta)

    def loss(theta: Any, X: Any, y: Any) -> Any:
        return jax.nn.softplus(-y * (jax.numpy.tanh(X @ theta.T) @ signs)).mean()

    def step(X: Any, y: Any, theta: Any) -> Any:
        value, gradient = jax.value_and_grad(loss)(theta, X, y)
        return theta - step_size * gradient, value

    return _jax_loop(step, X, y, theta, steps)


def jax_by_hand(
    X: Array,
    y: Array,
    theta: Array,
    step_size: float,
    steps: int,
    *,
    transposed: bool,
    through_exp: bool,
) -> Call:
    """JAX with the gradient written out, holding the parameters as (m, d) or as (d, m)."""
    import jax

    signs = _signs(theta)

    def step(X: Any, y: Any, theta: Any) -> Any:
        hidden = _jax_tanh(X @ theta if transposed else theta @ X.T, through_exp)
        margins = y * (hidden @ signs if transposed else signs @ hidden)
        pull = (step_size / len(y) * y * jax.nn.sigmoid(-margins))[:, None] * X
        slopes = 1 - hidden**2
        move = (pull.T @ slopes) * signs if transposed else signs[:, None] * (slopes @ pull)
        return theta + move, jax.nn.softplus(-margins).mean()

    call = _jax_loop(step, X, y, theta.T.copy() if transposed else theta, steps)
    return (lambda: call().T) if transposed else call


def torch_by_hand(
    X: Array, y: Array, theta: Array, step_size: float, steps: int, *, through_sigmoid: bool
) -> Call:
    """Eager PyTorch with the gradient written out and the large array reused."""
    import torch

    inputs, labels, signs = (torch.from_numpy(a) for a in (X, y, _signs(theta)))

    @torch.inference_mode()
    def call() -> Array:
        current = torch.from_numpy(theta.copy())
        hidden = torch.empty(len(X), len(theta), dtype=torch.float64)
        losses = []
        for _ in range(steps):
            if through_sigmoid:  # on some processors this is much quicker than PyTorch's tanh
                torch.mm(2 * inputs, current.T, out=hidden).sigmoid_().mul_(2).sub_(1)
            else:
                torch.mm(inputs, current.T, out=hidden).tanh_()
            margins = labels * (hidden @ signs)
            losses.append(torch.nn.functional.softplus(-margins).mean())
            pull = (step_size / len(y) * labels * torch.sigmoid(-margins))[:, None] * inputs
            current += signs[:, None] * (pull.sum(0) - hidden.square_().T @ pull)
        return current.numpy()

    return call


def numpy_by_hand(X: Array, y: Array, theta: Array, step_size: float, steps: int) -> Call:
    """NumPy with the large array reused."""
    signs = _signs(theta)

    def call() -> Array:
        current = theta.copy()
        hidden = np.empty((len(X), len(theta)))
        losses = []
        for _ in range(steps):
            np.tanh(np.matmul(X, current.T, out=hidden), out=hidden)
            margins = y * (hidden @ signs)
            losses.append(np.logaddexp(0, -margins).mean())
            pull = (step_size / len(y) * y / (1 + np.exp(margins)))[:, None] * X
            current += signs[:, None] * (pull.sum(0) - np.square(hidden, out=hidden).T @ pull)
        return current

    return call
