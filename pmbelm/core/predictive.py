"""The default model's predictive distribution, from the members' scores and spread."""

import numpy as np
from scipy.special import logsumexp

from pmbelm.core.stacking import (
    StackData,
    bag_blocks,
    held_out_weights,
    stack_latent,
    stack_log_probabilities,
)

_SAFE_LOGIT = 700  # Its exponential is still finite.
_CENTRING_ROUNDS = 12


def latent_moments(
    draws: np.ndarray, scores: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the linear predictor's mean and variance, each of shape (n_bags, n_targets)."""
    variances = [stack_latent(draws, scores[bags]).var(axis=0) for bags in _blocks(draws, scores)]
    mean = stack_latent(draws.mean(axis=0, keepdims=True), scores)[0]
    return mean, np.concatenate(variances) + np.einsum("ntd,ntd->nt", spread, spread)


def log_probabilities(draws: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Average the class probabilities over the stack's draws, as logs: (n_bags, n_classes)."""
    return np.concatenate(
        [_log_mean(stack_latent(draws, scores[bags])) for bags in _blocks(draws, scores)]
    )


def latent_samples(
    draws: np.ndarray, shocks: np.ndarray, scores: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    """Draw linear predictors, (n_draws, n_bags, n_targets), jointly for all bags.

    `shocks`, standard normal and of shape (n_draws, n_targets, n_deviations), perturb the members.
    """
    errors = shocks.swapaxes(0, 1) @ spread.transpose(1, 2, 0)  # (n_targets, n_draws, n_bags)
    return stack_latent(draws, scores) + errors.transpose(1, 2, 0)


def centring_shift(latent: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Find the shift, (n_bags, n_targets), that gives logits the `wanted` mean probability.

    The stack was fitted to held-out scores, so its probabilities already pay for the members'
    errors. Spreading the logits round them would pull the mean towards even odds a second time.
    """
    shift = np.zeros(latent.shape[1:])
    for _ in range(_CENTRING_ROUNDS):
        gap = wanted - _log_mean(latent + shift)
        shift += np.diff(gap) if latent.shape[2] == 1 else gap
    return shift


def held_out_predictions(data: StackData, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Predict each training bag with neither the members nor the stack having seen its label.

    Returns
    -------
    predictions : array of shape (n_bags, n_classes), or (n_bags,) for real targets
    log_predictive : array of shape (n_bags,)
    """
    predictions, densities = [], []
    for bags in _blocks(draws, data.scores):
        weights = held_out_weights(data, draws, bags)
        latent = stack_latent(draws, data.scores[bags])
        values = latent if data.regression else np.exp(stack_log_probabilities(latent))
        predictions.append(np.einsum("dn,dnk->nk", np.exp(weights), values))
        densities.append(logsumexp(weights + data.pointwise(draws, bags), axis=0))
    joined = np.concatenate(predictions)
    return joined[:, 0] if data.regression else joined, np.concatenate(densities)


def _log_mean(latent: np.ndarray) -> np.ndarray:
    if latent.shape[2] == 1 and np.abs(latent).max() < _SAFE_LOGIT:
        odds = np.exp(latent[..., 0])  # One exponential, where the general way takes five.
        against = 1 / (1 + odds)
        return np.log(np.column_stack([against.mean(axis=0), (odds * against).mean(axis=0)]))
    logs = stack_log_probabilities(latent)
    peak = logs.max(axis=0)
    logs -= peak
    return peak + np.log(np.exp(logs, out=logs).mean(axis=0))


def _blocks(draws: np.ndarray, scores: np.ndarray) -> list[slice]:
    return bag_blocks(len(scores), len(draws) * scores.shape[2])
