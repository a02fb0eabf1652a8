"""The extreme learning machine's hidden layer: sigmoid nodes with random, fixed weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from pmbelm.core.spectrum import row_blocks


@dataclass(frozen=True)
class SigmoidLayer:
    """The map ``sigmoid(x[inputs] @ weights + biases)``.

    Attributes
    ----------
    weights : array of shape (n_inputs, n_hidden)
    biases : array of shape (n_hidden,)
    inputs : array of shape (n_inputs,), or None for every feature
    """

    weights: np.ndarray
    biases: np.ndarray
    inputs: np.ndarray | None

    def __call__(self, rows: Any) -> np.ndarray:
        """Map `rows` (n_rows, n_features) to hidden features (n_rows, n_hidden)."""
        hidden = (rows if self.inputs is None else rows[:, self.inputs]) @ self.weights
        hidden += self.biases
        return expit(hidden, out=hidden)


@dataclass(frozen=True)
class HiddenDesign:
    """The matrix ``H = layer(rows)``, computed a slice at a time because it can be large."""

    layer: SigmoidLayer
    rows: Any

    @property
    def shape(self) -> tuple[int, int]:
        """``(n_rows, n_hidden)``."""
        return self.rows.shape[0], len(self.layer.biases)

    def __getitem__(self, key: slice) -> np.ndarray:
        return self.layer(self.rows[key])

    def times(self, weights: np.ndarray) -> np.ndarray:
        """Return ``H @ weights``."""
        return np.concatenate([hidden @ weights for _, hidden in row_blocks(self)])


def draw_sigmoid_layer(rows: Any, n_hidden: int, rng: np.random.Generator) -> SigmoidLayer:
    """Draw weights and biases, uniform on [-1, 1], for inputs like `rows` (n_rows, p)."""
    # Weights on a feature that is always zero could only add noise. In wide data, most are such.
    used = np.flatnonzero(abs(rows).sum(axis=0))
    inputs = None if len(used) == rows.shape[1] else used
    weights = rng.random((len(used), n_hidden))
    weights *= 2
    weights -= 1
    return SigmoidLayer(weights, rng.uniform(-1, 1, n_hidden), inputs)
