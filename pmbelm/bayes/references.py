"""Plain second routes to what the core computes. They share no formula with it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pytensor
import pytensor.tensor as pt
from scipy import linalg, optimize

from pmbelm.bayes.compat import without_stack_notices
from pmbelm.bayes.priors import UNCOMPILED
from pmbelm.core.spectrum import Design, as_columns, row_blocks

Objective: TypeAlias = Callable[[np.ndarray], tuple[float, np.ndarray]]


class DenseGaussian:
    """The layer ``y ~ N(0, H H' / alpha + s2 I)`` by Cholesky factors, with no eigenvalues.

    With more bags than nodes, Woodbury's identity keeps the factor at (n_nodes, n_nodes).
    """

    def __init__(self, design: Design, targets: np.ndarray) -> None:
        self._targets = as_columns(targets)
        self._hidden: np.ndarray | None = None
        if design.shape[0] <= max(design.shape[1], 1000):
            self._hidden = np.asarray(design[:], dtype=float)
            self._gram, self._right = self._hidden @ self._hidden.T, self._targets
        else:
            self._gram, self._right = np.zeros((design.shape[1],) * 2), np.zeros(1)
            for rows, hidden in row_blocks(design):
                self._gram += hidden.T @ hidden
                self._right = self._right + hidden.T @ self._targets[rows]

    def log_evidence(self, alpha: float, noise: float) -> float:
        """Return the log density of the targets."""
        factor, solution = self._solve(alpha * noise)
        n_bags, n_targets = self._targets.shape
        log_determinant = 2 * np.log(np.diag(factor) / np.sqrt(alpha)).sum()
        log_determinant += (n_bags - len(factor)) * np.log(noise)
        if self._hidden is None:
            squares = (np.sum(self._targets**2) - np.sum(self._right * solution)) / noise
        else:
            squares = alpha * np.sum(self._targets * solution)
        return -0.5 * (n_targets * (n_bags * np.log(2 * np.pi) + log_determinant) + squares)

    def mean(self, ridge: float) -> np.ndarray:
        """Return the posterior mean of the weights, in shape (n_nodes, n_targets)."""
        solution = self._solve(ridge)[1]
        return solution if self._hidden is None else self._hidden.T @ solution

    def leverage(self, hidden: np.ndarray, ridge: float) -> np.ndarray:
        """Return ``h (H'H + ridge I)^-1 h'`` for each row of `hidden`."""
        right = hidden.T if self._hidden is None else self._hidden @ hidden.T
        squares = np.sum(
            linalg.solve_triangular(self._solve(ridge)[0], right, lower=True) ** 2, axis=0
        )
        return squares if self._hidden is None else (np.sum(hidden**2, axis=1) - squares) / ridge

    def _solve(self, ridge: float) -> tuple[np.ndarray, np.ndarray]:
        factor = linalg.cholesky(self._gram + ridge * np.eye(len(self._gram)), lower=True)
        return factor, linalg.cho_solve((factor, True), self._right)


def pymc_objective(model: Any, *, with_priors: bool = False) -> Objective:
    """Return a model's log likelihood and its gradient from PyTensor.

    The function takes the free variables on PyMC's unconstrained scale, joined in one vector.
    `with_priors` gives the log posterior density on that scale instead.
    """
    terms = None if with_priors else [*model.observed_RVs, *model.potentials]
    logp = model.logp(terms, jacobian=with_priors)
    gradient = pt.concatenate([part.ravel() for part in pt.grad(logp, model.value_vars)])
    with without_stack_notices():
        function = pytensor.function(model.value_vars, [logp, gradient], mode=UNCOMPILED)
    lengths = {name: len(labels) for name, labels in model.coords.items()}
    shapes = [
        tuple(lengths[dim] for dim in model.named_vars_to_dims.get(variable.name, ()))
        for variable in model.free_RVs
    ]
    cuts = np.cumsum([int(np.prod(shape)) for shape in shapes])[:-1]

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        parts = zip(np.split(np.asarray(point, dtype=float), cuts), shapes, strict=True)
        with np.errstate(all="ignore"):  # PyMC computes both branches of its support checks.
            value, slope = function(*(part.reshape(shape) for part, shape in parts))
        return float(value), slope

    return objective


def multi_start_maximum(
    objective: Objective, starts: Iterable[np.ndarray], bounds: Sequence[tuple[float, float]]
) -> tuple[np.ndarray, float]:
    """Climb by L-BFGS from each start, and return the best point with its value."""

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = objective(point)
        return -value, -slope

    precision = {"ftol": 1e-15, "gtol": 1e-9, "maxfun": 400}
    runs = [
        optimize.minimize(
            loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=precision
        )
        for start in starts
    ]
    best = min(runs, key=lambda run: run.fun)
    return best.x, -float(best.fun)
