"""Hidden nodes: maps from an instance to a row of numbers, drawn without seeing a label."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from pmbelm.core.radial import fit_radial_basis
from pmbelm.core.standardising import Instances

_BOXES_AT_ONCE = 128  # Their comparisons stay in cache.


def learned() -> Any:
    """Declare a dataclass field that ``fit`` fills in, and that settings are not compared by."""
    return field(default=None, repr=False, compare=False, kw_only=True)


class Nodes:
    """The base of hidden nodes. Subclass it as a frozen dataclass."""

    def fit(self, sample: Instances, rng: np.random.Generator) -> Self:
        """Return nodes that are ready for use, given training instances in random order."""
        return self

    def __call__(self, instances: Instances) -> np.ndarray:
        """Return an array of shape (n_instances, n_nodes), each row from its instance alone."""
        raise NotImplementedError


@dataclass(frozen=True)
class Inputs(Nodes):
    """The standardised features themselves."""

    def __call__(self, instances: Instances) -> np.ndarray:
        """Return an array of shape (n_instances, n_inputs)."""
        return instances.scaled


@dataclass(frozen=True)
class Ones(Nodes):
    """A node that is always 1, so that its sum is the size of the bag."""

    def __call__(self, instances: Instances) -> np.ndarray:
        """Return an array of shape (n_instances, 1)."""
        return np.ones((len(instances.scaled), 1), dtype=np.float32)


@dataclass(frozen=True)
class Energy(Nodes):
    """The squared length of an instance before scaling, such as a document's weight of words."""

    def __call__(self, instances: Instances) -> np.ndarray:
        """Return an array of shape (n_instances, 1)."""
        return instances.energy[:, None]


@dataclass(frozen=True)
class Radial(Nodes):
    """Gaussian bumps centred on training instances.

    Parameters
    ----------
    n_nodes : int, default=512
        Fewer are used if there are fewer instances.
    narrowness : float, default=3.0
        A node falls to ``exp(-narrowness)`` at the median distance between centres.
    """

    n_nodes: int = 512
    narrowness: float = 3.0
    basis: Any = learned()

    def fit(self, sample: Instances, rng: np.random.Generator) -> Self:
        """Take the first instances of the sample as centres."""
        return replace(self, basis=fit_radial_basis(sample.scaled[: self.n_nodes], self.narrowness))

    def __call__(self, instances: Instances) -> np.ndarray:
        """Return an array of shape (n_instances, n_nodes)."""
        return self.basis(instances.scaled)


@dataclass(frozen=True)
class Boxes(Nodes):
    """Axis-parallel boxes, like the leaves of shallow random trees: 1 inside, 0 outside.

    Parameters
    ----------
    n_nodes : int, default=1024
        Half of them have two cuts, and half three. Each cut lies at a training value.
    """

    n_nodes: int = 1024
    columns: Any = learned()
    cuts: Any = learned()
    flipped: Any = learned()

    def fit(self, sample: Instances, rng: np.random.Generator) -> Self:
        """Draw the cuts: two for every box, then a third for half of them."""
        n_cuts = 2 * self.n_nodes + self.n_nodes // 2
        rows, columns = (rng.integers(length, size=n_cuts) for length in sample.scaled.shape)
        cuts, flipped = _levels(sample.scaled[rows, columns]), rng.random(n_cuts) < 0.5
        return replace(self, columns=columns, cuts=cuts, flipped=flipped)

    def __call__(self, instances: Instances) -> np.ndarray:
        """Return a boolean array of shape (n_instances, n_nodes)."""
        # Transposed, a cut reads one contiguous row, which is several times faster.
        levels = _levels(instances.scaled.T)
        # Inverting the bits reverses the order, so a flipped cut is the same comparison.
        both, rows = np.vstack([levels, ~levels]), self.columns + len(levels) * self.flipped
        cuts = np.where(self.flipped, ~self.cuts - 1, self.cuts)[:, None]
        inside = np.ones((self.n_nodes, levels.shape[1]), dtype=bool)
        for first in range(0, self.n_nodes, _BOXES_AT_ONCE):
            boxes = inside[first : first + _BOXES_AT_ONCE]
            for start in range(first, len(cuts), self.n_nodes):
                own = slice(start, start + len(boxes))
                boxes[: len(cuts[own])] &= both.take(rows[own], axis=0) > cuts[own]
        return inside.T


def _levels(scaled: np.ndarray) -> np.ndarray:
    """Round standardised values, which lie within 10, to 16 bits: those compare twice as fast."""
    return (scaled * np.float32(3000)).astype(np.int16, order="C")
