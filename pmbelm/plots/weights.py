"""What a fit leans on: features, blocks and members."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from pmbelm.checks import check_scalar
from pmbelm.exceptions import InputError
from pmbelm.plots.style import BLUE, axes_or_new, height_for, label_rows, part_of

_DEFAULT_MODELS = "BayesianMILClassifier and BayesianMILRegressor"


def plot_feature_weights(model: Any, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw the largest of the self-learned feature weights.

    Parameters
    ----------
    model : BELMMIL or WeightSelfLearner
        Fitted.
    top : int, default 20
        The most features to show.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    values = part_of(model, "feature_weights_", "BELMMIL and WeightSelfLearner")
    names = getattr(model, "feature_names_in_", [f"feature {i}" for i in range(len(values))])
    shown = pd.Series(values, names).nlargest(check_scalar(top, "top", Integral, min_val=1))
    ax = _bars(shown, ax)
    part = f": the largest {len(shown)} of {len(values):,}" if len(shown) < len(values) else ""
    ax.set(xlabel="Weight", title=f"Feature weights{part}")
    return ax


def plot_block_weights(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each block's share of the pooled member's prior variance.

    Parameters
    ----------
    model : BayesianMILClassifier or BayesianMILRegressor
        Fitted.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    blocks = part_of(model, "summary", _DEFAULT_MODELS)().blocks
    if blocks.empty:
        raise InputError("This model has no pooled member, and so no blocks to draw.")
    ax = _bars(blocks["share"].sort_values(ascending=False), ax)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(xlabel="Share of the prior variance", title="Blocks of the pooled member")
    return ax


def plot_member_weights(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each member's weight in the stack, with its 90% interval.

    Parameters
    ----------
    model : BayesianMILClassifier or BayesianMILRegressor
        Fitted.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    members = part_of(model, "summary", _DEFAULT_MODELS)().members
    ax = axes_or_new(ax, height_for(len(members)))
    rows = np.arange(len(members))
    ax.hlines(rows, members["lower"], members["upper"], color=BLUE)
    ax.plot(members["weight"], rows, "o", color=BLUE)
    label_rows(ax, members.index)
    ax.set_xlim(left=0)
    ax.set(xlabel="Weight, with its 90% interval", title="Members of the stack")
    return ax


def _bars(values: pd.Series, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax, height_for(len(values)))
    ax.barh(np.arange(len(values)), values, height=0.7, color=BLUE)
    label_rows(ax, values.index)
    return ax
