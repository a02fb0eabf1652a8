"""Newton's method for the small, smooth maximisations of the default model."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

# The value, its gradient, and a positive definite stand-in for minus its Hessian.
Evaluation: TypeAlias = tuple[float, np.ndarray, np.ndarray]

_MOST_HALVINGS = 30


def newton_maximum(
    evaluate: Callable[[np.ndarray], Evaluation],
    start: np.ndarray,
    *,
    tol: float,
    max_iter: int = 200,
    floor: np.ndarray | None = None,
    longest_step: float = np.inf,
) -> tuple[np.ndarray, Evaluation]:
    """Climb from `start` until a full step would gain less than `tol`.

    No coordinate goes below `floor`, or moves by more than `longest_step` at once. `evaluate`
    may return minus infinity for a point outside its domain.
    """
    floor = np.full(len(start), -np.inf) if floor is None else floor
    point, current = start, evaluate(start)
    for _ in range(max_iter):
        value, gradient, curvature = current
        free = (point > floor) | (gradient > 0)
        step = np.zeros(len(point))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        if gradient @ step / 2 < tol:
            break
        step *= min(1, longest_step / np.abs(step).max())
        for halving in range(_MOST_HALVINGS):
            trial = np.maximum(point + step / 2**halving, floor)
            if (candidate := evaluate(trial))[0] > value:
                break
        else:  # Rounding hides whatever is left to gain.
            break
        point, current = trial, candidate
    return point, current
