"""ELM-MIL: an extreme learning machine on the instance that a random network picks."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from sklearn.linear_model import RidgeCV

from pmbelm.bags import Bags, chunks
from pmbelm.baselines.base import Baseline, bag_maxima, top_instances
from pmbelm.checks import check_scalar
from pmbelm.core.hidden import SigmoidLayer, draw_sigmoid_layer
from pmbelm.estimators.base import RandomState, seed_from
from pmbelm.exceptions import check_choice

_RIDGES = np.geomspace(0.01, 1000, 11)


@dataclass(frozen=True)
class PickingNetwork:
    """A hidden `layer` with fitted output `weights`, and perhaps the `picker`'s random ones."""

    layer: SigmoidLayer
    picker: np.ndarray | None
    weights: np.ndarray
    intercept: float

    def score(self, bags: Bags) -> np.ndarray:
        """Return the output for each bag's picked instance, or else its highest."""
        if self.picker is None:
            return bag_maxima(_outputs(self.layer, self.weights, bags), bags) + self.intercept
        picked = top_instances(_outputs(self.layer, self.picker, bags), bags)
        return self.layer(bags.instances[picked]) @ self.weights + self.intercept


class ELMMIL(Baseline):
    """Multiple-instance learning by an extreme learning machine (Wang, Cai, Peng and Jia 2015).

    A network with random input and output weights picks each bag's highest-scoring instance, and
    the output weights are fitted to those by regularised least squares. The ridge, and the best
    of `n_starts` random networks, are chosen by leave-one-out error on the training bags.

    Parameters
    ----------
    n_hidden : int, default=1000
        Sigmoid nodes, drawn as in `pmbelm.BELMMIL`, on features scaled to [0, 1].
    rule : {"picked", "max"}, default="picked"
        A new bag's score is that of the instance that the random network picks or, as in the
        paper, the highest. The default departs from the paper because the weights never saw a
        negative bag's highest instance, so ``"max"`` calls large bags positive.
    n_starts : int, default=10
        Draws of the random output weights. The paper has one.
    missing, random_state
        As in `pmbelm.BELMMIL`.
    """

    def __init__(
        self,
        *,
        n_hidden: int = 1000,
        rule: str = "picked",
        n_starts: int = 10,
        missing: str = "error",
        random_state: RandomState = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.rule = rule
        self.n_starts = n_starts
        self.missing = missing
        self.random_state = random_state

    def _scaling(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return rows.min(axis=0), np.ptp(rows, axis=0)

    def _fit_binary(self, bags: Bags, positive: np.ndarray) -> PickingNetwork:
        check_choice("rule", self.rule, ["picked", "max"])
        for name in ("n_hidden", "n_starts"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        rng = np.random.default_rng(seed_from(self.random_state))
        layer = draw_sigmoid_layer(bags.instances, self.n_hidden, rng)
        pickers = rng.uniform(-1, 1, (self.n_starts, self.n_hidden))
        fits = [
            RidgeCV(_RIDGES).fit(
                layer(bags.instances[top_instances(scores, bags)]), 2 * positive - 1
            )
            for scores in _outputs(layer, pickers.T, bags).T
        ]
        best = int(np.argmax([fit.best_score_ for fit in fits]))
        picker = pickers[best] if self.rule == "picked" else None
        return PickingNetwork(layer, picker, fits[best].coef_, fits[best].intercept_)


def _outputs(layer: SigmoidLayer, weights: np.ndarray, bags: Bags) -> np.ndarray:
    return np.concatenate([layer(chunk.rows) @ weights for chunk in chunks(bags, 1024)])
