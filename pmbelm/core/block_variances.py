"""One prior variance for each block, tuned by the evidence.

Each column of the centred targets is ``N(0, sum_b v_b K_b + s2 I + 1)``, where ``K_b`` is block
b's Gram matrix and the 1 is the intercept's prior variance. The ``v_b`` and ``s2`` have
gamma priors, and the fit is the posterior's mode in their logs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from pmbelm.core.newton import Evaluation, newton_maximum

# With repeated bags the evidence grows without bound as the noise vanishes.
LEAST_NOISE = 1e-3
# A flatter prior predicts no better, and lets a few hundred bags switch useful blocks off.
PRIOR_SHAPE = 2.0


@dataclass(frozen=True)
class BlockEvidence:
    """The blocks' Gram matrices (n_blocks, n_bags, n_bags) and centred targets (n_bags, n_targets).

    Its methods take `variances` of shape (n_blocks + 1,): the blocks', then the noise's.
    """

    grams: np.ndarray
    targets: np.ndarray

    def signal(self, variances: np.ndarray) -> np.ndarray:
        """Return the prior covariance of the latent values, of shape (n_bags, n_bags)."""
        return np.tensordot(variances[:-1], self.grams, 1) + 1

    def log_evidence(self, variances: np.ndarray) -> float:
        """Return the log density of the targets."""
        return self._factorise(variances)[0]

    def precision(self, variances: np.ndarray) -> np.ndarray:
        """Return the inverse of the targets' covariance."""
        return _inverse(self._factorise(variances)[1])

    def derivatives(self, variances: np.ndarray) -> Evaluation:
        """Return the log evidence, its gradient in the log variances, and their information.

        The information is the average of the observed and the expected, which needs no product
        of two matrices (Gilmour, Thompson and Cullis 1995).
        """
        value, factor, solved = self._factorise(variances)
        precision = _inverse(factor)
        pulls = np.concatenate([self.grams @ solved, solved[None]]) * variances[:, None, None]
        traces = np.append(np.tensordot(self.grams, precision, 2), np.trace(precision))
        gradient = np.tensordot(pulls, solved, 2) - solved.shape[1] * variances * traces
        information = np.tensordot(pulls, precision @ pulls, ((1, 2), (1, 2)))
        return value, gradient / 2, information / 2

    def _factorise(self, variances: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        covariance = self.signal(variances)
        covariance.flat[:: len(covariance) + 1] += variances[-1]
        factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            return -np.inf, np.eye(len(factor)), np.zeros_like(self.targets)
        solved = lapack.dpotrs(factor, self.targets, lower=True)[0]
        log_determinant = np.sum(np.log(2 * np.pi * np.diag(factor) ** 2))
        value = -0.5 * (solved.shape[1] * log_determinant + np.sum(self.targets * solved))
        return float(value), factor, solved


def prior_means(n_blocks: int, noise: float) -> np.ndarray:
    """Return the variances' prior means: the blocks share a total of 1, and then `noise`."""
    return np.append(np.full(n_blocks, 1 / n_blocks), noise)


def log_posterior(evidence: BlockEvidence, means: np.ndarray, logs: np.ndarray) -> Evaluation:
    """Evaluate the unnormalised posterior density of the log variances, with its derivatives."""
    variances = np.exp(logs)
    value, gradient, information = evidence.derivatives(variances)
    ratios = variances / means
    gradient = gradient + PRIOR_SHAPE * (1 - ratios)
    # The prior's curvature fades with the variance. At the mode the evidence makes up the rest.
    curvature = information + np.diag(PRIOR_SHAPE * np.maximum(ratios, 1))
    return value + PRIOR_SHAPE * float(np.sum(logs - ratios)), gradient, curvature


def tune_variances(evidence: BlockEvidence, means: np.ndarray, tol: float) -> np.ndarray:
    """Return the variances at the mode, to within `tol` nats, starting from their prior `means`."""
    floor = np.append(np.full(len(means) - 1, -np.inf), np.log(LEAST_NOISE))
    logs, _ = newton_maximum(
        lambda point: log_posterior(evidence, means, point),
        np.log(means),
        tol=tol,
        floor=floor,
        longest_step=1.5,
    )
    return np.exp(logs)


def _inverse(factor: np.ndarray) -> np.ndarray:
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    whole = lower.T + lower
    np.fill_diagonal(whole, lower.diagonal())
    return whole
