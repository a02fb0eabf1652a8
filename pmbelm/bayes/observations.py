"""The training bags as ArviZ shows them: their ids, their classes and the user's units."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from pmbelm.core.outcomes import TargetScale


@dataclass(frozen=True)
class Observations:
    """What a layer was fitted to.

    Attributes
    ----------
    targets : array of shape (n_bags,) or (n_bags, n_classes)
        In the layer's own units.
    ids : array of shape (n_bags,)
    classes : array of shape (n_classes,), or None for regression
    scale : TargetScale
        The way back to the user's units.
    """

    targets: np.ndarray
    ids: np.ndarray
    classes: np.ndarray | None = None
    scale: TargetScale = field(default_factory=TargetScale)

    @property
    def class_dims(self) -> tuple[str, ...]:
        """``("class",)`` if there are more than two classes, else nothing."""
        return ("class",) if self.classes is not None and len(self.classes) > 2 else ()

    @property
    def coords(self) -> dict[str, Any]:
        """The labels of the ``bag`` dimension, and of ``class`` if there is one."""
        labels = {"bag": self.ids, **dict.fromkeys(self.class_dims, self.classes)}
        return {name: as_coordinate(values) for name, values in labels.items()}


def as_coordinate(labels: Any) -> np.ndarray:
    """Return labels in a type that netCDF stores: numbers as they are, all else as text."""
    values = np.asarray(labels)
    return values if values.dtype.kind in "iuf" else np.array([str(label) for label in values])


def join_bags(blocks: Iterable[np.ndarray], n_bags: int) -> np.ndarray:
    """Join blocks of shape (n_draws, some bags, ...) along the bags, holding one at a time."""
    first = next(blocks := iter(blocks))
    result = np.empty((len(first), n_bags, *first.shape[2:]), first.dtype)
    start = 0
    for block in chain([first], blocks):
        result[:, start : start + block.shape[1]] = block
        start += block.shape[1]
    return result
