"""Share each bag's linear predictor among its instances, and score the instances themselves.

A witness term's score is a weighted mean over instances, so it splits exactly. A block's score is
traced back to its pooled values, linearly where its head is not linear. A mean then goes to all
instances, each by its own nodes, and an extreme to those that reach it. Whatever the linearisation
misses is split evenly, so the shares always add up.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from pmbelm.bags import Bags
from pmbelm.core.ensemble import Ensemble, Training
from pmbelm.core.features import Scan, Scanner
from pmbelm.core.pooling import Mean, Sum
from pmbelm.core.stacking import stack_latent
from pmbelm.core.terms import Members, Term


@dataclass(frozen=True)
class Attribution:
    """Values for each instance, of shape (n_instances,), and each bag's target and reach."""

    contribution: np.ndarray
    score: np.ndarray
    score_std: np.ndarray
    target: np.ndarray
    reach: np.ndarray


@dataclass(frozen=True)
class _Credit:
    """For each bag and pooled value: the share that it is owed, and the predictor's slope in it."""

    owed: np.ndarray
    slope: np.ndarray


def baselines(ensemble: Ensemble) -> np.ndarray:
    """Return the linear predictor of a bag whose features are all at their centre: (n_targets,)."""
    members = ensemble.members
    designs = [(term, np.zeros((1, len(term.gain)))) for term in members.terms]
    return stack_latent(ensemble.draws.mean(axis=0, keepdims=True), members.scores(designs))[0, 0]


def witness_sign(ensemble: Ensemble, training: Training) -> int:
    """Return -1 if a single target's witnesses lower it, as when the label marks an absence."""
    names, stack = ensemble.members.names, training.stack
    if "witness-" not in names or ensemble.members.n_targets > 1:
        return 1
    scores = stack.scores[:, [names.index("witness-"), names.index("witness+")], 0]
    scores = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + 1e-12)
    gains = (stack.observed - stack.observed.mean()) * (scores[:, 0] - scores[:, 1])
    # Where the two fit about equally well, the choice would flip from one sample to the next.
    return -1 if gains.mean() > 3 * gains.std() / np.sqrt(len(gains)) else 1


def attribute(ensemble: Ensemble, target: int | None, bags: Bags, _: slice) -> Attribution:
    """Explain one batch, for `target` or else for each bag's highest-scoring one."""
    members, weights = ensemble.members, ensemble.weights
    scan = members.scan(bags)
    scores = members.scores(list(members.designs(scan)))
    latent = stack_latent(ensemble.draws.mean(axis=0, keepdims=True), scores)[0]
    chosen = latent.argmax(axis=1) if target is None else np.full(len(bags), target)
    owner = np.repeat(np.arange(len(bags)), bags.sizes)

    shares, score, score_std = _witness_shares(members, weights, bags, chosen[owner])
    shares += _block_shares(
        members.scanner, scan, _credits(members, weights, scan, chosen), bags, owner
    )
    whole = (latent - baselines(ensemble))[np.arange(len(bags)), chosen]
    shares += ((whole - np.bincount(owner, shares)) / bags.sizes)[owner]
    return Attribution(shares, score, score_std, chosen, scan.reach)


def _witness_shares(
    members: Members, weights: np.ndarray, bags: Bags, target_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shares, score, score_std = np.zeros((3, bags.n_instances))
    starts = bags.offsets[:-1]
    for target in np.unique(target_of):
        terms = [term for term in members.terms if term.targets == (target,) and not term.blocks]
        own = weights[[term.member for term in terms]]
        found = [
            _instance_values(terms, own / own.sum(), hidden)
            for _, hidden in members.scanner.witness_rows(bags)
        ]
        values, logits, stds = (
            np.concatenate(arrays, dtype=float) for arrays in zip(*found, strict=True)
        )
        attention = np.exp(
            logits - np.repeat(np.maximum.reduceat(logits, starts), bags.sizes, axis=0)
        )
        attention /= np.repeat(np.add.reduceat(attention, starts), bags.sizes, axis=0)
        rows = target_of == target
        shares[rows] = ((attention * values) @ own)[rows]
        score[rows], score_std[rows] = (values @ own / own.sum())[rows], stds[rows]
    return shares, score, score_std


def _instance_values(
    terms: list[Term], shares: np.ndarray, hidden: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return each term's instance scores and attention logits, and the spread of their blend."""
    values = hidden @ np.hstack([term.readout.weights for term in terms])
    logits = hidden @ np.column_stack([np.asarray(term.attention) for term in terms])
    deviations = np.tensordot(shares, [term.readout.deviations[:-1] for term in terms], 1)
    return values, logits, np.linalg.norm(hidden @ deviations.astype(np.float32), axis=1)


def _credits(
    members: Members, weights: np.ndarray, scan: Scan, chosen: np.ndarray
) -> dict[int, _Credit]:
    """Trace the block terms back to the pools, by their position."""
    pulls: dict[int, np.ndarray] = {}
    for term in members.terms:
        edges = np.cumsum([len(members.blocks[block].balance.centre) for block in term.blocks])
        by_bag = (chosen[:, None] == np.array(term.targets)) * weights[term.member]
        parts = np.split(term.readout.weights, edges[:-1])
        for position, part in zip(term.blocks, parts, strict=False):
            pulls[position] = pulls.get(position, 0) + by_bag.astype(np.float32) @ part.T

    owed: dict[int, np.ndarray] = defaultdict(float)  # type: ignore[arg-type]
    slopes = owed.copy()
    for position, pull in pulls.items():
        block = members.blocks[position]
        rows = block.rows(scan)
        slope = block.head.gradient(rows, pull * block.balance.gain(block.head(rows)))
        pieces = (
            np.hsplit(each, len(block.pools)) for each in (slope * (rows - block.centre), slope)
        )
        for pool, credit, rate in zip(block.pools, *pieces, strict=True):
            owed[pool] += credit
            slopes[pool] += rate * (block.warp == "none")
    return {pool: _Credit(owed[pool], slopes[pool]) for pool in owed}


def _block_shares(
    scanner: Scanner, scan: Scan, credits: dict[int, _Credit], bags: Bags, owner: np.ndarray
) -> np.ndarray:
    shares = np.zeros(bags.n_instances)
    # Instances that tie for an extreme share it, so they have to be counted first.
    ties = {pool: np.zeros_like(credit.owed) for pool, credit in credits.items()}
    for counting in (True, False):
        for chunk, instances in scanner.standardiser.read(bags):
            first = bags.offsets[chunk.bags.start] + chunk.skipped
            rows = slice(first, first + chunk.offsets[-1])
            own, hidden = owner[rows], [nodes(instances) for nodes in scanner.nodes]
            for pool, credit in credits.items():
                source, pooling = scanner.pools[pool]
                pooled = scan.pools[pool][own]
                deciding = pooling.decides(hidden[source], pooled)
                if deciding is not None and counting:
                    ties[pool][chunk.bags] += Sum().reduce(deciding, chunk.offsets)
                elif deciding is not None:
                    each = credit.owed[chunk.bags] / np.maximum(ties[pool][chunk.bags], 1)
                    shares[rows] += np.einsum("ij,ij->i", deciding, each[own - chunk.bags.start])
                elif isinstance(pooling, Mean) and not counting:
                    shares[rows] += (
                        np.einsum("ij,ij->i", hidden[source] - pooled, credit.slope[own])
                        / bags.sizes[own]
                    )
    return shares
