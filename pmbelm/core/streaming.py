"""Extend a cross-fit to any number of further bags, in one pass and in bounded memory.

The bags come in stages. Each is first scored by the members as they stand, which have not seen
it, and then added to their sums. So every bag gets a held-out score and is read only once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pmbelm.bags import Bags
from pmbelm.core.cross_fitting import CrossFit, error_products
from pmbelm.core.members import attention_for
from pmbelm.core.ridge import Moments, moments_of, solve_moments
from pmbelm.core.terms import Members, Term
from pmbelm.passes import Runner

# A wider term's sums would take too much memory, so it stays as the first stage left it.
WIDEST_TERM = 4608


@dataclass(frozen=True)
class _Sums:
    scores: np.ndarray
    error_products: np.ndarray
    moments: dict[int, Moments]
    reach: float


def extend(
    first: CrossFit,
    bags: Bags,
    stages: Sequence[np.ndarray],
    targets: np.ndarray,
    shocks: np.ndarray,
    rng: np.random.Generator,
    runner: Runner,
) -> CrossFit:
    """Add ``stages[1:]`` to the cross-fit of ``stages[0]``. Stages hold positions in `bags`."""
    members, products = first.members, first.error_products
    scores = np.empty((len(bags), *first.scores.shape[1:]))
    scores[stages[0]] = first.scores
    designs = list(zip(members.terms, first.designs, strict=True))
    totals = _moments(designs, targets[stages[0]], shocks[stages[0]])
    for number, stage in enumerate(stages[1:], 2):
        task = partial(_score_and_sum, members, targets[stage], shocks[stage])
        found, reach = [], members.reach
        for sums in runner.map(task, bags[stage], f"Stage {number} of {len(stages)}"):
            found.append(sums.scores)
            products, reach = products + sums.error_products, max(reach, sums.reach)
            for position, moments in sums.moments.items():
                totals[position] += moments
        scores[stage] = np.concatenate(found)
        terms = tuple(
            _refit(term, totals[position], first.witness_sample, rng)
            if position in totals
            else term
            for position, term in enumerate(members.terms)
        )
        members = replace(members, terms=terms, reach=reach)
    return replace(first, members=members, scores=scores, error_products=products)


def _score_and_sum(
    members: Members, targets: np.ndarray, shocks: np.ndarray, bags: Bags, part: slice
) -> _Sums:
    scan = members.scan(bags)
    designs = list(members.designs(scan))
    errors = np.zeros((len(bags), len(members.names), shocks.shape[1]), dtype=np.float32)
    if members.n_targets == 1:
        for term, design in designs:
            errors[:, term.member] = term.readout.spread(design)
    moments = _moments(designs, targets[part], shocks[part])
    return _Sums(members.scores(designs), error_products(errors), moments, float(scan.reach.max()))


def _moments(
    designs: Sequence[tuple[Term, np.ndarray]], targets: np.ndarray, shocks: np.ndarray
) -> dict[int, Moments]:
    return {
        position: moments_of(design, targets[:, list(term.targets)], shocks)
        for position, (term, design) in enumerate(designs)
        if design.shape[1] <= WIDEST_TERM
    }


def _refit(term: Term, moments: Moments, sample: np.ndarray, rng: np.random.Generator) -> Term:
    readout = solve_moments(moments, len(term.targets), term.gain, rng)
    attention = None if term.blocks else attention_for([readout], sample, term.sharpness)[:, 0]
    return replace(term, readout=readout, attention=attention)
