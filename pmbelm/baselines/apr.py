"""APR: an axis-parallel box that holds an instance of every positive bag."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy import optimize, special

from pmbelm.bags import Bags
from pmbelm.baselines.base import WitnessBaseline, bag_maxima
from pmbelm.checks import check_scalar
from pmbelm.estimators.base import check_positive

_MOST_PASSES = 20
_LEAST_WIDTH = 1e-6  # A side of no length would give a density estimate of no width.


@dataclass(frozen=True)
class Box:
    """The bounds `low` and `high`, of shape (n_kept,), on the features at `features`."""

    features: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def score(self, bags: Bags) -> np.ndarray:
        """Return how far inside the box each bag's deepest instance is; negative if outside."""
        outside = _outside(bags.instances[:, self.features], self.low, self.high)
        return bag_maxima(-outside.max(axis=1), bags)


class APR(WitnessBaseline):
    """Iterated discrimination (Dietterich, Lathrop and Lozano-Pérez 1997).

    It grows a tight box round one instance of each positive bag, keeps the features that exclude
    the negative instances, and repeats until those stay the same. A density estimate then widens
    the bounds. The defaults of `tau` and `epsilon` are the paper's.

    Parameters
    ----------
    margin : float, default=1
        How many standard deviations outside the box an instance must lie for a feature to
        exclude it. The feature along which it lies farthest outside excludes it too.
    tau : float, default=0.999
        The share of a density kernel that would fit in a side of the box. Less gives wider ones.
    epsilon : float, default=0.01
        The share of each feature's estimated density that the widened bounds leave out.
    scale : bool, default=False
        Give each feature its own unit. The paper's features share one, as is assumed otherwise;
        then a standard deviation is the root of their mean variance.
    pos_label : label, optional
        Of two classes, the one whose bags have a witness. The default is the one that sorts last.
    missing
        As in `pmbelm.BELMMIL`.
    """

    def __init__(
        self,
        *,
        margin: float = 1.0,
        tau: float = 0.999,
        epsilon: float = 0.01,
        scale: bool = False,
        pos_label: object = None,
        missing: str = "error",
    ) -> None:
        self.margin = margin
        self.tau = tau
        self.epsilon = epsilon
        self.scale = scale
        self.pos_label = pos_label
        self.missing = missing

    def _scaling(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offset, scale = super()._scaling(rows)
        return offset, scale if self.scale else np.full_like(scale, np.mean(scale**2) ** 0.5)

    def _fit_binary(self, bags: Bags, positive: np.ndarray) -> Box:
        check_positive(self.margin, "margin")
        for name, share in {"tau": self.tau, "epsilon": self.epsilon}.items():
            check_scalar(share, name, Real, min_val=0, max_val=1, include_boundaries="neither")
        positives, negatives = list(bags[positive]), bags[~positive].instances
        features = np.arange(bags.n_features)
        while True:
            chosen = grow([bag[:, features] for bag in positives])
            low, high = chosen.min(axis=0), chosen.max(axis=0)
            kept = discriminate(_outside(negatives[:, features], low, high), self.margin)
            if len(kept) in (0, len(features)):
                break
            features = features[kept]
        rows = np.vstack(positives)[:, features]
        inside = rows[_outside(rows, low, high).max(axis=1) <= 0]
        bounds = np.array([widen(values, self.tau, self.epsilon) for values in inside.T])
        return Box(features, *bounds.T)


def grow(bags: list[np.ndarray]) -> np.ndarray:
    """Choose a row of each bag so that their box has a small sum of sides."""
    rows, owner = np.vstack(bags), np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    # The seed is the instance nearest to the bounds that any such box must reach.
    low = np.min([bag.max(axis=0) for bag in bags], axis=0)
    high = np.max([bag.min(axis=0) for bag in bags], axis=0)
    picks = [int(np.argmin(_growth(rows, np.minimum(low, high), np.maximum(low, high))))]
    while len(picks) < len(bags):
        free = np.flatnonzero(~np.isin(owner, owner[picks]))
        chosen = rows[picks]
        picks.append(free[np.argmin(_growth(rows[free], chosen.min(axis=0), chosen.max(axis=0)))])
        for _ in range(_MOST_PASSES):
            if not _backfit(rows, owner, picks):
                break
    return rows[picks]


def _backfit(rows: np.ndarray, owner: np.ndarray, picks: list[int]) -> bool:
    """Choose each bag's row again, given all the others, and tell whether any changed."""
    changed = False
    for place, pick in enumerate(picks):
        others = rows[picks[:place] + picks[place + 1 :]]
        own = np.flatnonzero(owner == owner[pick])
        growth = _growth(rows[own], others.min(axis=0), others.max(axis=0))
        if growth.min() < growth[pick - own[0]]:
            picks[place], changed = own[growth.argmin()], True
    return changed


def discriminate(outside: np.ndarray, margin: float) -> np.ndarray:
    """Greedily choose the features that exclude the rows of `outside` (n_negative, n_features)."""
    excludes = (outside > margin) | ((outside > 0) & (outside == outside.max(axis=1)[:, None]))
    kept = []
    while excludes.any():
        kept.append(excludes.sum(axis=0).argmax())
        excludes = excludes[~excludes[:, kept[-1]]]
    return np.sort(np.array(kept, dtype=int))


def widen(values: np.ndarray, tau: float, epsilon: float) -> tuple[float, float]:
    """Return the bounds that leave `epsilon` of a Gaussian density estimate of `values` outside."""
    sd = max(np.ptp(values), _LEAST_WIDTH) / (2 * special.ndtri((1 + tau) / 2))

    def quantile(level: float) -> float:
        def excess(bound: float) -> float:
            return special.ndtr((bound - values) / sd).mean() - level

        return optimize.brentq(excess, values.min() - 40 * sd, values.max() + 40 * sd)

    return min(quantile(epsilon / 2), values.min()), max(quantile(1 - epsilon / 2), values.max())


def _outside(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.maximum(low - rows, rows - high)


def _growth(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.maximum(_outside(rows, low, high), 0).sum(axis=1)
