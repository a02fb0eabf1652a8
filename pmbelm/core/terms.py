"""Terms: the fitted linear-Gaussian layers that make up the default model's members."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pmbelm.bags import Bags
from pmbelm.core.features import FittedBlock, Scan, Scanner
from pmbelm.core.ridge import Readout


@dataclass(frozen=True)
class Term:
    """One layer. A member has one for all targets, or one for each.

    Attributes
    ----------
    member : int
        Its member's position.
    targets : tuple of int
        The columns of the targets that it predicts.
    gain : array of shape (n_columns,)
        Its prior, as `fit_ridge` takes it.
    readout : Readout
    blocks : tuple of int
        The blocks whose features it reads. A witness term has none.
    sharpness : float
        A witness term's signed slope of attention, in standard deviations of its instance scores.
    attention : array of shape (n_witness_nodes,), or None
        A witness term reads its nodes pooled with the weights ``softmax(nodes @ attention)``.
    """

    member: int
    targets: tuple[int, ...]
    gain: np.ndarray
    readout: Readout
    blocks: tuple[int, ...] = ()
    sharpness: float = 0.0
    attention: np.ndarray | None = None


@dataclass(frozen=True)
class Members:
    """Everything that turns bags into the members' scores.

    `reach` is the largest `Scan.reach` among the training bags.
    """

    names: tuple[str, ...]
    n_targets: int
    scanner: Scanner
    blocks: tuple[FittedBlock, ...]
    terms: tuple[Term, ...]
    reach: float

    def scan(self, bags: Bags) -> Scan:
        """Read `bags` once, for all terms."""
        attention = [term.attention for term in self.terms if term.attention is not None]
        return self.scanner.scan(bags, np.column_stack(attention))

    def designs(self, scan: Scan) -> Iterator[tuple[Term, np.ndarray]]:
        """Yield each term with its features, of shape (n_bags, n_columns)."""
        features = [block(scan) for block in self.blocks]
        attended = iter(np.moveaxis(np.asarray(scan.attended), 1, 0))
        for term in self.terms:
            parts = [features[block] for block in term.blocks]
            yield term, np.hstack(parts) if parts else next(attended)

    def scores(self, designs: Sequence[tuple[Term, np.ndarray]]) -> np.ndarray:
        """Return the members' scores, in shape (n_bags, n_members, n_targets)."""
        scores = np.empty((len(designs[0][1]), len(self.names), self.n_targets))
        for term, design in designs:
            scores[:, term.member, list(term.targets)] = term.readout(design)
        return scores

    def spread(self, designs: Sequence[tuple[Term, np.ndarray]], weights: np.ndarray) -> np.ndarray:
        """Sum the terms' `Readout.spread` with these `weights`: (n_bags, n_targets, n_draws)."""
        term, design = designs[0]
        shape = len(design), self.n_targets, term.readout.deviations.shape[1]
        total = np.zeros(shape, dtype=np.float32)
        for term, design in designs:
            spread = weights[term.member] * term.readout.spread(design)
            total[:, list(term.targets)] += spread[:, None]
        return total
