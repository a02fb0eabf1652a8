"""The hidden nodes on which the witness members score single instances."""

from dataclasses import dataclass

import numpy as np

from pmbelm.core.heads import fit_balance
from pmbelm.core.radial import RadialBasis, fit_radial_basis, whiten
from pmbelm.core.standardising import Instances

_N_CENTRES = 512
_NARROWNESS = 2.5
_LINEAR_VARIANCE, _RADIAL_VARIANCE = 1.5, 4.0


@dataclass(frozen=True)
class WitnessNodes:
    """The inputs beside whitened radial nodes, centred on the training instances.

    Attributes
    ----------
    relative, linear : arrays of shape (n_inputs,)
        Factors on the standardised inputs: for the radial nodes, and for the linear ones.
    basis : RadialBasis
    centre : array of shape (n_inputs + n_centres,)
    """

    relative: np.ndarray
    linear: np.ndarray
    basis: RadialBasis
    centre: np.ndarray

    def __call__(self, instances: Instances) -> np.ndarray:
        """Return the nodes, in shape (n_instances, n_inputs + n_centres)."""
        return self.finish(np.hstack(self.raw(instances)))

    def raw(self, instances: Instances) -> list[np.ndarray]:
        """Return both kinds of node before `finish`, which is affine and so can follow pooling."""
        return [instances.scaled, self.basis(instances.scaled * self.relative)]

    def finish(self, raw: np.ndarray) -> np.ndarray:
        """Scale, whiten and centre the last axis of `raw` nodes, or of weighted means of them."""
        inputs, radial = np.hsplit(raw.reshape(-1, raw.shape[-1]), [len(self.linear)])
        hidden = np.hstack([inputs * self.linear, whiten(radial, self.basis.whitening)])
        hidden -= self.centre
        return hidden.reshape(raw.shape)

    def on_raw(self, weights: np.ndarray) -> np.ndarray:
        """Rewrite `weights` (n_nodes, k) to give the same scores on raw nodes, up to a constant."""
        inputs, radial = np.vsplit(weights, [len(self.linear)])
        return np.vstack([inputs * self.linear[:, None], self.basis.whitening @ radial])


def fit_witness_nodes(sample: Instances, std: np.ndarray) -> tuple[WitnessNodes, np.ndarray]:
    """Fit to a `sample` whose features had the standard deviations `std`; return its nodes too.

    Standardising suits features in different units, but inflates the rare pixels or words of
    data in one unit. So distances keep the features' relative scales, and the linear nodes take
    a middle course.
    """
    relative = std / std.max()
    relative = (relative / np.sqrt(np.mean(relative**2))).astype(np.float32)
    common = sample.scaled * relative
    basis = fit_radial_basis(common[:_N_CENTRES], _NARROWNESS)
    linear = np.sqrt(0.5 + relative**2)
    parts = [sample.scaled * linear, basis.whitened(common)]
    balances = [fit_balance(part) for part in parts]
    gains = np.sqrt([_LINEAR_VARIANCE, _RADIAL_VARIANCE]) * [balance.factor for balance in balances]
    linear_gain, radial_gain = gains.tolist()
    nodes = WitnessNodes(
        relative,
        linear_gain * linear,
        RadialBasis(basis.projection, radial_gain * basis.whitening),
        np.concatenate([linear_gain * balances[0].centre, radial_gain * balances[1].centre]),
    )
    return nodes, np.hstack([linear_gain * parts[0], radial_gain * parts[1]]) - nodes.centre
