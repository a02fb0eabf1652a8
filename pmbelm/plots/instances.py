"""The scores of instances within their bags."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pmbelm.bags import BagsLike
from pmbelm.checks import check_scalar
from pmbelm.plots import style

MOST_BAGS = 25


def plot_instance_scores(
    model: Any, X: BagsLike, *, max_bags: int = MOST_BAGS, ax: Axes | None = None
) -> Axes:
    """Draw a row of instance scores for each bag, with its selected instance marked.

    Parameters
    ----------
    model : BELMMIL, BayesianMILClassifier or BayesianMILRegressor
        Fitted.
    X : bags
    max_bags : int, default 25
        Of more bags, this many are shown, evenly spaced from the highest selected score to the
        lowest. Index `X` to choose your own.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    check_scalar(max_bags, "max_bags", Integral, min_val=1)
    explain = style.part_of(model, "explain", "BELMMIL and the default model")
    return draw_instance_scores(explain(X), max_bags, ax)


def draw_instance_scores(explained: pd.DataFrame, max_bags: int, ax: Axes | None) -> Axes:
    """Draw the table that ``explain`` returns."""
    ranked = explained[explained["selected"]].sort_values("score", ascending=False, kind="stable")
    places = np.linspace(0, len(ranked) - 1, min(max_bags, len(ranked))).round().astype(int)
    chosen = ranked.iloc[places]
    rows = pd.Index(chosen["bag"]).get_indexer(explained["bag"])
    others = (rows >= 0) & ~explained["selected"].to_numpy()

    ax = style.axes_or_new(ax, style.height_for(len(chosen)) + 0.4)
    ax.plot(
        explained["score"][others],
        rows[others],
        "|",
        color=style.BLUE,
        alpha=0.5,
        rasterized=others.sum() > style.MOST_VECTOR_MARKS,
        label="Instance",
    )
    ax.errorbar(
        chosen["score"],
        np.arange(len(chosen)),
        xerr=chosen["score_std"],
        fmt="o",
        ms=5,
        lw=1,
        color=style.ORANGE,
        label="Selected instance" + " ± 1 sd" * bool((chosen["score_std"] > 0).any()),
    )
    style.label_rows(ax, chosen["bag"])
    part = f"{len(chosen)} of " if len(chosen) < len(ranked) else ""
    ax.set(xlabel="Instance score", title=f"Instances within {part}{len(ranked):,} bags")
    style.legend_below(ax)
    return ax
