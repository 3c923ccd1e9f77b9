"""The second paper: gradient descent on two-layer networks with the logistic loss."""

from marginbook.descent.activations import ACTIVATIONS, Activation, get_activation
from marginbook.descent.network import (
    functional_gradient,
    gradient,
    gradient_l1,
    loss,
    outputs,
    signs,
    symmetric_start,
)
from marginbook.descent.training import Run, train

__all__ = [
    "ACTIVATIONS",
    "Activation",
    "Run",
    "functional_gradient",
    "get_activation",
    "gradient",
    "gradient_l1",
    "loss",
    "outputs",
    "signs",
    "symmetric_start",
    "train",
]
