"""From an estimator's input to the hidden features H: what all the paper's models share."""

from numbers import Integral
from typing import Any

import numpy as np

from pmbelm.bags import Bags
from pmbelm.checks import check_scalar
from pmbelm.core.hidden import HiddenDesign, draw_sigmoid_layer
from pmbelm.core.scaling import ColumnSummary, min_max_scaling, summarise_columns
from pmbelm.estimators.base import MatrixEstimator, RandomState, seed_from
from pmbelm.exceptions import InputError
from pmbelm.passes import Runner


class HiddenLayerMixin:
    """A random sigmoid layer over one row for each sample. Subclasses say which row."""

    n_hidden: int
    random_state: RandomState
    _read: Any
    _fit_rows: Any
    _rows: Any

    def hidden_features(self, X: Any) -> np.ndarray:
        """Return the matrix H for `X`, of shape (n_samples, n_hidden)."""
        return self._design(X)[:]

    def _fit_design(self, bags: Bags) -> HiddenDesign:
        check_scalar(self.n_hidden, "n_hidden", Integral, min_val=1)
        self.seed_ = seed_from(self.random_state)
        rows = self._fit_rows(bags)
        self.hidden_layer_ = draw_sigmoid_layer(
            rows, self.n_hidden, np.random.default_rng(self.seed_)
        )
        return HiddenDesign(self.hidden_layer_, rows)

    def _design(self, X: Any) -> HiddenDesign:
        rows = self._rows(self._read(X))
        return HiddenDesign(self.hidden_layer_, rows)


class ScaledMatrixEstimator(MatrixEstimator):
    """Rows of a matrix, brought into [0, 1], where the random nodes do not saturate."""

    scale: bool | str

    def _fit_rows(self, bags: Bags) -> Any:
        if self.scale not in ("auto", True, False):
            raise InputError(f"scale must be 'auto', True or False; got {self.scale!r}.")
        columns = summarise_columns(bags, Runner())
        wanted = not _already_scaled(columns) if self.scale == "auto" else self.scale
        self.scaling_ = min_max_scaling(columns) if wanted else None
        return self._rows(bags)

    def _rows(self, bags: Bags) -> Any:
        return bags.instances.copy() if self.scaling_ is None else self.scaling_(bags.instances)


def _already_scaled(columns: ColumnSummary) -> bool:
    """Tell a selection from min-max scaled rows apart from rows in small units."""
    # The margin allows for the rounding of the scaler that came before.
    inside = columns.low.min() >= -1e-9 and columns.high.max() <= 1 + 1e-9
    tops = columns.high[columns.high > columns.low]
    return bool(inside and np.all(tops > 1e-3) and columns.high.max() > 0.5)
