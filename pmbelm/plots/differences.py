"""A forest plot of the differences between methods."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from pmbelm.exceptions import InputError
from pmbelm.plots import style


def plot_differences(pairwise: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each mean difference with its 95% interval, over the region of equivalence.

    Parameters
    ----------
    pairwise : DataFrame
        From `Study.pairwise`, or some of its rows.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    if not isinstance(pairwise, pd.DataFrame) or "difference" not in pairwise or pairwise.empty:
        raise InputError("Pass study.pairwise() of a study with at least two methods.")
    ax = style.axes_or_new(ax, height_of(pairwise))
    rope = pairwise.attrs.get("rope", 0)
    ax.axvspan(-rope, rope, color="0.9")
    ax.axvline(0, color=style.GREY, lw=0.8)
    names: list[str] = []
    for (a, b), own in pairwise.groupby(["a", "b"], sort=False):
        heading = f"{style.literal(a)} less {style.literal(b)}"
        place: dict[str, Any] = {
            "transform": ax.get_yaxis_transform(),
            "va": "center",
            "backgroundcolor": "white",
        }
        ax.text(0.01, len(names), heading, weight="bold", fontsize="small", **place)
        rows = len(names) + 1 + np.arange(len(own))
        across = own["r_hat"].notna() if "r_hat" in own else np.zeros(len(own), dtype=bool)
        colours = np.where(across, style.ORANGE, style.BLUE)
        ax.hlines(rows, own["lower"], own["upper"], colors=colours.tolist())
        ax.scatter(own["difference"], rows, s=22, c=colours, zorder=3)
        names += ["", *own["dataset"]]
    style.label_rows(ax, names)
    metric = pairwise.attrs.get("metric", "score").replace("_", " ")
    ax.set_xlabel(f"Difference in {metric}, with its 95% interval")
    return ax


def height_of(pairwise: pd.DataFrame) -> float:
    """Return the inches that `plot_differences` needs."""
    return style.height_for(len(pairwise) + len(pairwise.drop_duplicates(["a", "b"])))
