"""The default model as a whole: members, and a stack that weighs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pmbelm.bags import Bags, fingerprints
from pmbelm.core.blocks import Block
from pmbelm.core.cross_fitting import N_DEVIATIONS, PooledFit, cross_fit
from pmbelm.core.folds import deal_units, growing_stages, linked_units
from pmbelm.core.outcomes import signed_targets
from pmbelm.core.spectrum import as_columns
from pmbelm.core.stacking import StackData, fit_stack
from pmbelm.core.streaming import extend
from pmbelm.core.terms import Members
from pmbelm.passes import Runner

# Tuning is cubic in the number of bags, so it sees about this many. Later ones are streamed.
TUNING_BAGS = 2000
# The (shape, mean) of the stack's gamma priors, in logits a unit of score. The first member is
# expected to count. A shape below 1 lets each other one be switched off, or take over altogether,
# which a half-normal prior does not allow.
_LEAD_PRIOR, _OTHER_PRIOR = (1.5, 2.0), (0.5, 0.8)
# With fewer bags than this, held-out scores are easily right by luck, so the priors tighten.
_FEW_BAGS = 30
# However unsure the members say they are, this share of the held-out error counts as noise.
_LEAST_NOISE_SHARE = 0.25

# Given the tuning bags' positions, their units and their places, return (train, test) pairs.
Folder = Callable[[np.ndarray, np.ndarray, np.ndarray], Sequence[tuple[np.ndarray, np.ndarray]]]


@dataclass(frozen=True)
class Ensemble:
    """A fitted default model.

    Attributes
    ----------
    members : Members
    draws : array of shape (n_draws, n_parameters)
        From the stack's posterior.
    spread_factor, noise_variance : float
        For real targets, the factor on the members' spread and the least noise beside it,
        which together made up the held-out error in training. For classes, 1 and 0.
    """

    members: Members
    draws: np.ndarray
    spread_factor: float
    noise_variance: float

    @property
    def weights(self) -> np.ndarray:
        """The members' posterior mean weights, of shape (n_members,)."""
        return self.draws[:, : len(self.members.names)].mean(axis=0)

    def noise(self, spread: np.ndarray) -> np.ndarray:
        """Return the variance, (n_bags, n_targets), that a new target adds to the `spread`.

        Nodes are centred on training bags, so members tend to claim less spread for a new bag
        than for a held-out one. Whatever they leave of the held-out error counts as noise.
        """
        held_out_error = self.draws[:, -1].mean() if self.noise_variance else 0.0
        return np.maximum(held_out_error - np.sum(spread**2, axis=2), self.noise_variance)


@dataclass(frozen=True)
class Training:
    """What the Bayesian methods need of the training bags.

    Attributes
    ----------
    ids : array of shape (n_bags,)
    stack : StackData
    fitted_scores : array of shape (n_tuning, n_members, n_targets)
        The tuning bags' scores from the members that were fitted to them.
    tuning : array of shape (n_tuning,)
        The positions of the bags that `pooled` holds.
    pooled : PooledFit or None
    """

    ids: np.ndarray
    stack: StackData
    fitted_scores: np.ndarray
    tuning: np.ndarray
    pooled: PooledFit | None


def fit_ensemble(
    bags: Bags,
    observed: np.ndarray,
    *,
    groups: np.ndarray | None,
    bag_weights: np.ndarray,
    blocks: tuple[Block, ...] | None,
    folder: Folder,
    rng: np.random.Generator,
    runner: Runner,
) -> tuple[Ensemble, Training]:
    """Fit the members and their stack to `observed`: class codes, or standardised real values."""
    regression, targets = observed.dtype.kind == "f", member_targets(observed)
    units = linked_units(
        np.concatenate(list(runner.map(_fingerprints, bags, "Finding twins"))), groups
    )
    # Classes are ranked by first appearance, so that their names cannot change the folds.
    levels = observed if regression else np.unique(observed, return_index=True)[1][observed]
    stages = growing_stages(deal_units(units, levels, rng), TUNING_BAGS)
    tuning = stages[0]
    own_units = np.unique(units[tuning], return_inverse=True)[1]
    folds = folder(tuning, own_units, deal_units(own_units, levels[tuning], rng))

    shocks = rng.standard_normal((len(bags), N_DEVIATIONS), dtype=np.float32)
    fit = cross_fit(
        bags, bags[tuning], targets[tuning], folds, shocks[tuning], blocks, regression, rng, runner
    )
    fitted_scores = fit.members.scores(list(zip(fit.members.terms, fit.designs, strict=True)))
    if len(stages) > 1:
        fit = extend(fit, bags, stages, targets, shocks, rng, runner)

    shapes, means = np.array([_LEAD_PRIOR] + [_OTHER_PRIOR] * (len(fit.members.names) - 1)).T
    # A real target is on the scores' own scale, where the weights should sum to about one.
    rates = shapes / means * (means.sum() if regression else 1)
    rates *= max(1, _FEW_BAGS / len(bags))
    stack = StackData(fit.scores, observed, shapes, rates, bag_weights)
    draws = fit_stack(stack, rng)
    errors = _split_error(draws, fit.error_products / len(bags)) if regression else (1.0, 0.0)
    training = Training(bags.ids, stack, fitted_scores, tuning, fit.pooled)
    return Ensemble(fit.members, draws, *errors), training


def member_targets(observed: np.ndarray) -> np.ndarray:
    """Return what the members are fitted to, in shape (n_bags, n_targets)."""
    real = observed.dtype.kind == "f"
    return as_columns(observed if real else signed_targets(observed, observed.max() + 1))


def evaluate(
    ensemble: Ensemble, bags: Bags, runner: Runner, *, spread: bool
) -> tuple[np.ndarray, ...]:
    """Apply the members to `bags`.

    Returns
    -------
    scores : array of shape (n_bags, n_members, n_targets)
    spread : array of shape (n_bags, n_targets, n_draws)
        As `Readout.spread`, of the weighted members. Without `spread`, the last axis is empty.
    reach : array of shape (n_bags,)
    """
    parts = runner.map(partial(_evaluate, ensemble, spread), bags, "Predicting")
    return tuple(np.concatenate(arrays) for arrays in zip(*parts, strict=True))


def _evaluate(ensemble: Ensemble, spread: bool, bags: Bags, _: slice) -> tuple[np.ndarray, ...]:
    members = ensemble.members
    scan = members.scan(bags)
    designs = list(members.designs(scan))
    deviations = np.empty((len(bags), members.n_targets, 0))
    if spread:
        deviations = members.spread(designs, ensemble.spread_factor * ensemble.weights)
    return members.scores(designs), deviations, scan.reach


def _fingerprints(bags: Bags, _: slice) -> np.ndarray:
    return fingerprints(bags)


def _split_error(draws: np.ndarray, member_covariance: np.ndarray) -> tuple[float, float]:
    """Share the stack's noise, which is all the held-out error, between members and true noise."""
    mean = draws.mean(axis=0)
    weights, total = mean[: len(member_covariance)], float(mean[-1])
    claimed = float(weights @ member_covariance @ weights)
    granted = min(claimed, (1 - _LEAST_NOISE_SHARE) * total)
    return float(np.sqrt(granted / claimed)) if claimed else 1.0, total - granted
