"""The stack: a Bayesian regression of the labels on the members' cross-fitted scores.

Its parameters are one vector: the members' weights, which are non-negative and shared by the
classes; an intercept for each target; and for real targets the noise variance.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import log_softmax, logsumexp

from pmbelm.core.importance import WeightedDraws, importance_sample
from pmbelm.core.newton import Evaluation, newton_maximum
from pmbelm.core.outcomes import class_log_probabilities, log_sigmoid, normal_log_density

INTERCEPT_STD = 2.0
# Added to each squared error, so that a constant target still has a proper posterior.
LEAST_SQUARED_ERROR = 1e-14
_KEPT_DRAWS = 512
_PROPOSALS = 2048
_CELLS = 2**21  # Draws times bags times targets that are held at once.


@dataclass(frozen=True)
class StackData:
    """What the stack is fitted to, and its prior.

    Attributes
    ----------
    scores : array of shape (n_bags, n_members, n_targets)
        There is one target for two classes or a real value, else one for each class.
    observed : array of shape (n_bags,)
        Integer class codes, or standardised real values.
    shapes, rates : arrays of shape (n_members,)
        Of the weights' gamma priors.
    bag_weights : array of shape (n_bags,)
        Powers of the bags' likelihoods.
    """

    scores: np.ndarray
    observed: np.ndarray
    shapes: np.ndarray
    rates: np.ndarray
    bag_weights: np.ndarray

    @property
    def regression(self) -> bool:
        """Whether the targets are real values."""
        return self.observed.dtype.kind == "f"

    @property
    def positive(self) -> np.ndarray:
        """Which of the parameters cannot be negative."""
        return np.repeat([True, False, True], [*self.scores.shape[1:], int(self.regression)])

    def pointwise(self, draws: np.ndarray, bags: slice = slice(None)) -> np.ndarray:
        """Return the log likelihood of `bags` under `draws`, in shape (n_draws, n_bags)."""
        latent, observed = stack_latent(draws, self.scores[bags]), self.observed[bags]
        if self.regression:
            noise = draws[:, -1:]
            density = normal_log_density(observed, latent[..., 0], noise)
            return density - LEAST_SQUARED_ERROR / (2 * noise)
        if latent.shape[-1] == 1:
            return log_sigmoid(latent[..., 0] * (2 * observed - 1))
        return stack_log_probabilities(latent)[:, np.arange(len(observed)), observed]

    def log_likelihood(self, draws: np.ndarray) -> np.ndarray:
        """Return the weighted log likelihood of all bags, in shape (n_draws,)."""
        parts = bag_blocks(len(self.scores), len(draws) * self.scores.shape[2])
        return np.sum(
            [self.pointwise(draws, bags) @ self.bag_weights[bags] for bags in parts], axis=0
        )

    def log_prior(self, draws: np.ndarray) -> np.ndarray:
        """Return the unnormalised log prior density, in shape (n_draws,)."""
        weights, intercepts, _ = self.split(draws)
        density = np.log(weights) @ (self.shapes - 1) - weights @ self.rates
        density -= np.sum(intercepts**2, axis=1) / (2 * INTERCEPT_STD**2)
        # The noise's standard deviation is half-normal(1).
        return density - (np.log(draws[:, -1]) + draws[:, -1]) / 2 if self.regression else density

    def split(self, draws: np.ndarray) -> list[np.ndarray]:
        """Cut the last axis of `draws` into the weights, the intercepts and any noise variance."""
        return np.split(draws, np.cumsum(self.scores.shape[1:]), axis=-1)


def bag_blocks(n_bags: int, cells_per_bag: int) -> list[slice]:
    """Cut `n_bags` into slices that are small enough to hold with all their draws."""
    step = max(1, _CELLS // cells_per_bag)
    return [slice(start, start + step) for start in range(0, n_bags, step)]


def stack_latent(draws: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Combine `scores` under each of `draws`, giving (n_draws, n_bags, n_targets)."""
    _, n_members, n_targets = scores.shape
    latent = np.tensordot(draws[:, :n_members], scores, (1, 1))
    latent += draws[:, None, n_members : n_members + n_targets]
    return latent


def stack_log_probabilities(latent: np.ndarray) -> np.ndarray:
    """Map logits (..., n_targets) to log probabilities (..., n_classes)."""
    if latent.shape[-1] == 1:
        return class_log_probabilities(latent, "sigmoid")
    return log_softmax(latent, axis=-1)


def stack_mode(data: StackData) -> tuple[np.ndarray, np.ndarray]:
    """Return the posterior's mode in the logs of the positive parameters, and the curvature.

    In the parameters themselves the density peaks where a weight is exactly 0, and no Gaussian
    fits there. The Jacobian of the logs is a barrier that keeps this mode inside.
    """
    start = np.append(data.shapes / data.rates, np.zeros(data.scores.shape[2]))
    point, (_, _, curvature) = newton_maximum(
        lambda point: _evaluate(data, point), start, tol=1e-12
    )
    if not data.regression:
        return point, curvature
    noise = _best_noise(data, point)
    curvature = np.pad(curvature, (0, 1))
    curvature[-1, -1] = len(data.scores) / (2 * noise**2)
    return np.append(point, noise), curvature


def weigh_stack(
    data: StackData,
    n_draws: int,
    rng: np.random.Generator,
    log_prior: Callable[[np.ndarray], np.ndarray] | None = None,
    fixed_noise: float | None = None,
) -> WeightedDraws:
    """Importance-sample the posterior, under another `log_prior` or a `fixed_noise` if given."""
    mode, curvature = stack_mode(data)
    free = len(mode) - (fixed_noise is not None)
    mode, curvature, positive = mode[:free], curvature[:free, :free], data.positive[:free]
    # Through a softplus, a weight near 0 behaves as its log does, and one far from 0 as itself.
    # Plain logs would bend the straight ridges that similar members make.
    knee = np.diag(curvature) ** -0.5

    def parameters(points: np.ndarray) -> np.ndarray:
        draws = knee * np.where(positive, -log_sigmoid(-points), points)
        if fixed_noise is None:
            return draws
        return np.pad(draws, ((0, 0), (0, 1)), constant_values=fixed_noise)

    def log_density(points: np.ndarray) -> np.ndarray:
        draws = parameters(points)
        prior = (log_prior or data.log_prior)(draws)
        density = data.log_likelihood(draws) + prior + log_sigmoid(points[:, positive]).sum(axis=1)
        return np.where((draws[:, data.positive] > 0).all(axis=1), density, -np.inf)

    centre, slope = mode / knee, knee.copy()
    share = -np.expm1(-centre[positive])
    centre[positive] += np.log(share)
    slope[positive] *= share
    with np.errstate(divide="ignore", invalid="ignore"):  # A far proposal can round to 0.
        found = importance_sample(
            log_density, centre, np.linalg.inv(curvature * np.outer(slope, slope)), n_draws, rng
        )
    return replace(found, points=parameters(found.points))


def fit_stack(data: StackData, rng: np.random.Generator) -> np.ndarray:
    """Return equally weighted posterior draws, of shape (n_draws, n_parameters)."""
    # Renaming two classes swaps two members and every sign. Drawing in a form that this leaves
    # unchanged makes the results agree to rounding, not just to Monte Carlo error.
    order = np.argsort(np.sum(data.scores**2, axis=(0, 2)), kind="stable")
    flip = not data.regression and data.scores.shape[2] == 1 and data.observed[0] == 0
    sign, observed = (-1, 1 - data.observed) if flip else (1, data.observed)
    canonical = StackData(
        sign * data.scores[:, order],
        observed,
        data.shapes[order],
        data.rates[order],
        data.bag_weights,
    )
    draws = weigh_stack(canonical, _PROPOSALS, rng).resample(_KEPT_DRAWS, rng)
    return np.hstack([draws[:, np.argsort(order)], sign * draws[:, len(order) :]])


def held_out_weights(data: StackData, draws: np.ndarray, bags: slice) -> np.ndarray:
    """Return log weights, (n_draws, n_bags), that remove each bag's own pull from `draws`."""
    removed = -data.pointwise(draws, bags) * data.bag_weights[bags]
    return removed - logsumexp(removed, axis=0)


def _best_noise(data: StackData, point: np.ndarray) -> float:
    errors = data.observed - stack_latent(point[None], data.scores)[0, :, 0]
    squares, rest = np.sum(errors**2 + LEAST_SQUARED_ERROR), len(errors) - 1
    return float(2 * squares / (rest + np.sqrt(rest**2 + 4 * squares)))


def _evaluate(data: StackData, point: np.ndarray) -> Evaluation:
    """Evaluate the log posterior with its barrier, at the best noise if there is one."""
    n_bags, n_members, n_targets = data.scores.shape
    if (point[:n_members] <= 0).any():
        return -np.inf, point, point
    latent = stack_latent(point[None], data.scores)[0]
    inputs = np.concatenate(
        [data.scores, np.broadcast_to(np.eye(n_targets), (n_bags, n_targets, n_targets))], axis=1
    )
    draw = point
    if data.regression:
        draw = np.append(point, _best_noise(data, point))
        errors, weighted = (data.observed[:, None] - latent) / draw[-1], inputs / draw[-1]
    else:
        probabilities = np.exp(stack_log_probabilities(latent))
        errors = (np.eye(probabilities.shape[1])[data.observed] - probabilities)[:, -n_targets:]
        p = probabilities[:, None, -n_targets:]
        weighted = p * (inputs - np.sum(p * inputs, axis=2, keepdims=True))
    inputs *= data.bag_weights[:, None, None]
    weights, intercepts, _ = data.split(point)
    prior_gradient = np.append(data.shapes / weights - data.rates, -intercepts / INTERCEPT_STD**2)
    prior_curvature = np.append(data.shapes / weights**2, np.full(n_targets, INTERCEPT_STD**-2))
    value = (
        data.log_likelihood(draw[None])
        + data.log_prior(draw[None])
        + np.log(draw[data.positive]).sum()
    )
    gradient = np.einsum("npt,nt->p", inputs, errors) + prior_gradient
    curvature = np.tensordot(inputs, weighted, ((0, 2), (0, 2))) + np.diag(prior_curvature)
    return float(value[0]), gradient, curvature
