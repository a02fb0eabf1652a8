"""How each kind of member learns from labels. Each is fitted afresh on every split of the bags."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pmbelm.core.block_variances import BlockEvidence, prior_means, tune_variances
from pmbelm.core.ridge import Readout, fit_ridge, relative_gain
from pmbelm.core.terms import Term

_SHARPNESS = (0.5, 1.0, 2.0, 3.0)
_WITNESS_NOISE = 1.0
_SCREEN_NOISE = 0.5
_SCREEN_SPARSITY = 0.75


@dataclass(frozen=True)
class Split:
    """Bags to fit on, and what a fit to them needs.

    Attributes
    ----------
    train : array of int of shape (n_train,)
    targets : array of shape (n_train, n_targets)
    shocks : array of shape (n_train, n_draws)
        As `fit_ridge` takes them.
    tol : float
        The evidence, in nats, that tuning may leave unclaimed.
    """

    train: np.ndarray
    targets: np.ndarray
    shocks: np.ndarray
    tol: float


class Fit(NamedTuple):
    """A term fitted on the split at the position `split`, with its features for all the bags."""

    split: int
    term: Term
    design: np.ndarray
    variances: np.ndarray | None = None


def fit_pooled(
    member: int,
    blocks: tuple[int, ...],
    features: Sequence[np.ndarray],
    noise: float,
    splits: Sequence[Split],
    rng: np.random.Generator,
) -> Iterator[Fit]:
    """Fit one layer on several blocks, with a variance each. `noise` is the noise's prior mean."""
    parts = [features[block] for block in blocks]
    design, grams = np.hstack(parts), block_grams(parts)
    means = prior_means(len(parts), noise)
    for index, split in enumerate(splits):
        own = grams.take(split.train, axis=1).take(split.train, axis=2)
        variances = tune_variances(
            BlockEvidence(own, split.targets - split.targets.mean(axis=0)), means, split.tol
        )
        gain = np.repeat(variances[:-1] / variances[-1], [part.shape[1] for part in parts])
        readout = fit_ridge(design[split.train], split.targets, gain, split.shocks, rng)
        term = Term(member, tuple(range(split.targets.shape[1])), gain, readout, blocks)
        yield Fit(index, term, design, variances)


def block_grams(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Return each block's Gram matrix, in shape (n_blocks, n_bags, n_bags) and in float64."""
    grams = np.empty((len(parts), len(parts[0]), len(parts[0])))
    for gram, part in zip(grams, parts, strict=True):
        precise = part.astype(float)
        np.matmul(precise, precise.T, out=gram)
    return grams


def fit_screened(
    member: int, block: int, design: np.ndarray, splits: Sequence[Split], rng: np.random.Generator
) -> Iterator[Fit]:
    """Fit a layer in which only the columns that go with the target have much prior variance."""
    for (index, split), target in product(enumerate(splits), range(splits[0].targets.shape[1])):
        rows, values = design[split.train], split.targets[:, [target]]
        gain = relative_gain(rows, screening_variances(rows, values[:, 0]), _SCREEN_NOISE)
        readout = fit_ridge(rows, values, gain, split.shocks, rng)
        yield Fit(index, Term(member, (target,), gain, readout, (block,)), design)


def screening_variances(design: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each column's probability of mattering, judged alone, over its variance.

    The log odds are a g-prior's Bayes factor for its correlation with `values`, less a penalty
    that grows with the number of columns.
    """
    n_bags, n_columns = design.shape
    variance = design.var(axis=0).astype(float)
    variance[variance < 1e-12] = np.inf
    covariance = (values - values.mean()).astype(np.float32) @ design / n_bags
    squared_correlation = np.minimum(covariance**2 / variance / (values.var() + 1e-24), 1)
    log_odds = -n_bags / 2 * np.log1p(-0.9 * squared_correlation)
    inclusion = expit(log_odds - _SCREEN_SPARSITY * np.log(n_columns) - 1)
    return inclusion / inclusion.max() / variance


def fit_witnesses(
    members: dict[int, int],
    target: int,
    pool: Callable[[np.ndarray], np.ndarray],
    sample: np.ndarray,
    splits: Sequence[Split],
    rng: np.random.Generator,
) -> Iterator[Fit]:
    """Alternate between pooling each bag by its instances' scores and refitting those scores.

    Parameters
    ----------
    members : dict
        The sign of the witnesses, by the position of their member.
    target : int
    pool : callable
        Maps attentions (n_nodes, k) to pooled nodes (n_bags, k, n_nodes). A call is a pass over
        the data, so all splits and signs advance together.
    sample : array of shape (n_instances, n_nodes)
        The nodes of some instances.
    splits, rng
    """

    def refit(design: np.ndarray, split: Split, last: bool = False) -> tuple[np.ndarray, Readout]:
        rows = design[split.train]
        gain = relative_gain(rows, 1.0, _WITNESS_NOISE)
        shocks = split.shocks if last else split.shocks[:, :0]
        return gain, fit_ridge(rows, split.targets[:, [target]], gain, shocks, rng)

    runs = list(product(range(len(splits)), members))
    signs = np.array([members[member] for _, member in runs])
    means = pool(np.zeros((sample.shape[1], 1), dtype=np.float32))[:, 0]
    layers = [layer for split in splits for layer in [refit(means, split)] * len(members)]
    for sharpness in _SHARPNESS:
        pooled = pool(attention_for([readout for _, readout in layers], sample, sharpness * signs))
        last = sharpness == _SHARPNESS[-1]
        layers = [refit(pooled[:, run], splits[index], last) for run, (index, _) in enumerate(runs)]
        del pooled  # The next is as large.

    attention = attention_for([readout for _, readout in layers], sample, sharpness * signs)
    pooled = pool(attention)
    for run, (index, member) in enumerate(runs):
        slope = sharpness * members[member]
        term = Term(member, (target,), *layers[run], (), slope, attention[:, run].copy())
        yield Fit(index, term, pooled[:, run])


def attention_for(
    readouts: Sequence[Readout], sample: np.ndarray, sharpness: np.ndarray | float
) -> np.ndarray:
    """Rescale each readout so that its instance scores have the standard deviation `sharpness`."""
    weights = np.hstack([readout.weights for readout in readouts])
    return (weights * (sharpness / ((sample @ weights).std(axis=0) + 1e-12))).astype(np.float32)
