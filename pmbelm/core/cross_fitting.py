"""Fit the members on a few thousand bags, scoring each bag with fits that did not see it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pmbelm.bags import Bags
from pmbelm.core.block_variances import prior_means
from pmbelm.core.blocks import SCREENED_BLOCK, SUMMARY_BLOCKS, Block
from pmbelm.core.features import Scan, Scanner, attend_all, fit_blocks, fit_scanner, join_scans
from pmbelm.core.members import Fit, Split, fit_pooled, fit_screened, fit_witnesses
from pmbelm.core.standardising import fit_standardiser, sample_rows
from pmbelm.core.terms import Members
from pmbelm.core.witness_nodes import fit_witness_nodes
from pmbelm.passes import Runner

ALL_MEMBERS = ("pooled", "summary", "screened", "witness+", "witness-")
_WITNESS_SIGNS = {"witness+": 1, "witness-": -1}
_POOLED_NOISE, _SUMMARY_NOISE = 0.1, 0.5  # Prior means.
N_DEVIATIONS = 128
_SAMPLE_ROWS = 2048
_SAMPLE_CELLS = 2**23
_CACHE_BYTES = 2**28
_FOLD_TOL, _FINAL_TOL = 0.25, 1e-9


@dataclass(frozen=True)
class PooledFit:
    """The pooled member's tuning problem and its solution.

    Attributes
    ----------
    names : tuple of str
    features : tuple of arrays of shape (n_bags, n_columns)
        One for each block.
    variances : array of shape (n_blocks + 1,)
        The blocks', then the noise's.
    prior_means : array of shape (n_blocks + 1,)
    """

    names: tuple[str, ...]
    features: tuple[np.ndarray, ...]
    variances: np.ndarray
    prior_means: np.ndarray


@dataclass(frozen=True)
class CrossFit:
    """The members, and what fitting them left behind.

    Attributes
    ----------
    members : Members
    scores : array of shape (n_bags, n_members, n_targets)
        Cross-fitted.
    error_products : array of shape (n_members, n_members)
        The posterior covariance of those scores, summed over the bags; zero unless asked for.
    pooled : PooledFit or None
    designs : tuple of arrays of shape (n_bags, n_columns)
        The features of each of ``members.terms``.
    witness_sample : array of shape (n_instances, n_witness_nodes)
    """

    members: Members
    scores: np.ndarray
    error_products: np.ndarray
    pooled: PooledFit | None
    designs: tuple[np.ndarray, ...]
    witness_sample: np.ndarray


def cross_fit(
    everyone: Bags,
    bags: Bags,
    targets: np.ndarray,
    folds: Sequence[tuple[np.ndarray, np.ndarray]],
    shocks: np.ndarray,
    blocks: tuple[Block, ...] | None,
    with_errors: bool,
    rng: np.random.Generator,
    runner: Runner,
) -> CrossFit:
    """Fit every member on each fold's training bags, and then on all of `bags`.

    Parameters
    ----------
    everyone : Bags
        All training bags, for the scaling. `bags` are those of them that are held in memory.
    bags : Bags
    targets : array of shape (n_bags, n_targets)
    folds : sequence of (train, test) positions
    shocks : array of shape (n_bags, n_draws)
    blocks : tuple of Block, or None
        The pooled member's. With None, the positive witness is the only member.
    with_errors : bool
        Whether the folds' fits find their posterior spread too.
    rng, runner
    """
    all_blocks = () if blocks is None else (*blocks, *SUMMARY_BLOCKS, SCREENED_BLOCK)
    names = ("witness+",) if blocks is None else ALL_MEMBERS
    scanner, sample = _draw_nodes(everyone, bags, all_blocks, rng, runner)
    scan = join_scans(runner.map(partial(_scan, scanner), bags, "Pooling"))
    fitted_blocks, features = fit_blocks(all_blocks, scanner, scan, rng)

    fold_shocks = shocks if with_errors else shocks[:, :0]
    splits = [Split(train, targets[train], fold_shocks[train], _FOLD_TOL) for train, _ in folds]
    splits.append(Split(np.arange(len(bags)), targets, shocks, _FINAL_TOL))
    scores = np.empty((len(bags), len(names), targets.shape[1]))
    errors = np.empty((len(bags), len(names), fold_shocks.shape[1]))
    final = []
    pool = _pooler(scanner, bags, sample, runner)
    for fit in _fit_all(names, features, pool, sample, splits, rng):
        if fit.split == len(folds):
            final.append(fit._replace(design=np.ascontiguousarray(fit.design)))
        else:
            test, term = folds[fit.split][1], fit.term
            scores[test[:, None], term.member, list(term.targets)] = term.readout(fit.design[test])
            errors[test, term.member] = term.readout.spread(fit.design[test])

    pooled = None
    if blocks is not None:
        block_names = tuple(block.name for block in blocks)
        variances, means = np.asarray(final[0].variances), prior_means(len(blocks), _POOLED_NOISE)
        pooled = PooledFit(block_names, tuple(features[: len(blocks)]), variances, means)
    terms, reach = tuple(fit.term for fit in final), float(scan.reach.max())
    members = Members(names, targets.shape[1], scanner, fitted_blocks, terms, reach)
    designs = tuple(fit.design for fit in final)
    return CrossFit(members, scores, error_products(errors), pooled, designs, sample)


def error_products(errors: np.ndarray) -> np.ndarray:
    """Sum the members' covariance over bags, from spreads (n_bags, n_members, n_draws)."""
    return np.tensordot(errors, errors, ((0, 2), (0, 2))).astype(float)


def _draw_nodes(
    everyone: Bags, bags: Bags, blocks: Sequence[Block], rng: np.random.Generator, runner: Runner
) -> tuple[Scanner, np.ndarray]:
    n_rows = int(np.clip(_SAMPLE_CELLS // bags.n_features, _SAMPLE_ROWS // 4, _SAMPLE_ROWS))
    rows = sample_rows(bags, n_rows, rng)
    standardiser = fit_standardiser(everyone, rows, runner)
    sample = standardiser(rows)
    witness_nodes, witness_sample = fit_witness_nodes(sample, standardiser.std)
    return fit_scanner(blocks, standardiser, witness_nodes, sample, rng), witness_sample


def _fit_all(
    names: tuple[str, ...],
    features: Sequence[np.ndarray],
    pool: Callable[[np.ndarray], np.ndarray],
    sample: np.ndarray,
    splits: Sequence[Split],
    rng: np.random.Generator,
) -> Iterator[Fit]:
    if features:
        *blocks, screened = range(len(features))
        cut = -len(SUMMARY_BLOCKS)
        layers = {
            "pooled": (blocks[:cut], _POOLED_NOISE),
            "summary": (blocks[cut:], _SUMMARY_NOISE),
        }
        for name, (own, noise) in layers.items():
            yield from fit_pooled(names.index(name), tuple(own), features, noise, splits, rng)
        yield from fit_screened(names.index("screened"), screened, features[screened], splits, rng)
    signs = {names.index(name): sign for name, sign in _WITNESS_SIGNS.items() if name in names}
    for target in range(splits[0].targets.shape[1]):
        yield from fit_witnesses(signs, target, pool, sample, splits, rng)


def _pooler(
    scanner: Scanner, bags: Bags, sample: np.ndarray, runner: Runner
) -> Callable[[np.ndarray], np.ndarray]:
    """Return the witnesses' `pool`, which keeps the instances' nodes if they fit in memory."""
    if bags.n_instances * sample[0].nbytes <= _CACHE_BYTES:
        return partial(attend_all, list(scanner.witness_rows(bags)))

    def pool(attention: np.ndarray) -> np.ndarray:
        return np.concatenate(
            list(runner.map(partial(_attend, scanner, attention), bags, "Finding witnesses"))
        )

    return pool


def _scan(scanner: Scanner, bags: Bags, _: slice) -> Scan:
    return scanner.scan(bags)


def _attend(scanner: Scanner, attention: np.ndarray, bags: Bags, _: slice) -> np.ndarray:
    return np.asarray(replace(scanner, nodes=(), pools=()).scan(bags, attention).attended)
