"""ELM-MIL: an extreme learning machine on the instance that a random network picks."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from sklearn.linear_model import RidgeCV

from pmbelm.bags import Bags, chunks
from pmbelm.baselines.base import Baseline, top_instances
from pmbelm.checks import check_scalar
from pmbelm.core.hidden import SigmoidLayer, draw_sigmoid_layer
from pmbelm.estimators.base import RandomState, seed_from
from pmbelm.exceptions import check_choice

_RIDGES = np.geomspace(0.01, 1000, 11)


@dataclass(frozen=True)
class PickingNetworks:
    """Networks that share a hidden `layer`.

    Attributes
    ----------
    layer : SigmoidLayer
    pickers : array of shape (n_hidden, n_networks), or None
        The random output weights. With None, a bag's highest instance counts.
    weights : array of shape (n_hidden, n_networks)
        The fitted ones.
    intercept : float
    """

    layer: SigmoidLayer
    pickers: np.ndarray | None
    weights: np.ndarray
    intercept: float

    def score(self, bags: Bags) -> np.ndarray:
        """Return the networks' mean output for their instance of each bag."""
        outputs = _outputs(self.layer, self.weights, bags)
        picking = outputs if self.pickers is None else _outputs(self.layer, self.pickers, bags)
        picked = np.column_stack([top_instances(scores, bags) for scores in picking.T])
        return np.take_along_axis(outputs, picked, axis=0).mean(axis=1) + self.intercept


class ELMMIL(Baseline):
    """Multiple-instance learning by an extreme learning machine (Wang, Cai, Peng and Jia 2015).

    A network with random input and output weights picks each bag's highest-scoring instance, and
    the output weights are fitted to those by regularised least squares. The ridge is chosen
    by leave-one-out error on the training bags.

    Parameters
    ----------
    n_hidden : int, default=1000
        Sigmoid nodes, drawn as in `pmbelm.BELMMIL`, on features scaled to [0, 1].
    rule : {"picked", "max"}, default="picked"
        A new bag's score is that of the instance that the random network picks or, as in the
        paper, the highest. The default departs from the paper because the weights never saw a
        negative bag's highest instance, so ``"max"`` calls large bags positive.
    n_networks : int, default=10
        Draws of the random output weights, whose scores are averaged. The paper has one.
    missing, random_state
        As in `pmbelm.BELMMIL`.
    """

    def __init__(
        self,
        *,
        n_hidden: int = 1000,
        rule: str = "picked",
        n_networks: int = 10,
        missing: str = "error",
        random_state: RandomState = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.rule = rule
        self.n_networks = n_networks
        self.missing = missing
        self.random_state = random_state

    def _scaling(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return rows.min(axis=0), np.ptp(rows, axis=0)

    def _fit_binary(self, bags: Bags, positive: np.ndarray) -> PickingNetworks:
        check_choice("rule", self.rule, ["picked", "max"])
        for name in ("n_hidden", "n_networks"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        rng = np.random.default_rng(seed_from(self.random_state))
        layer = draw_sigmoid_layer(bags.instances, self.n_hidden, rng)
        pickers = rng.uniform(-1, 1, (self.n_networks, self.n_hidden))
        fits = [
            RidgeCV(_RIDGES).fit(
                layer(bags.instances[top_instances(scores, bags)]), 2 * positive - 1
            )
            for scores in _outputs(layer, pickers.T, bags).T
        ]
        weights = np.column_stack([fit.coef_ for fit in fits])
        intercept = float(np.mean([fit.intercept_ for fit in fits]))
        return PickingNetworks(
            layer, pickers.T if self.rule == "picked" else None, weights, intercept
        )


def _outputs(layer: SigmoidLayer, weights: np.ndarray, bags: Bags) -> np.ndarray:
    return np.concatenate([layer(chunk.rows) @ weights for chunk in chunks(bags, 1024)])
