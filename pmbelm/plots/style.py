"""What the figures share: colours, new axes, and users' names as labels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from pmbelm.exceptions import InputError

# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#8C8C8C"
WIDTH = 7.0
# More marks than this become a bitmap inside a vector file, which keeps the file small.
MOST_VECTOR_MARKS = 1000
_LONGEST_NAME = 28
_ROW_INCHES = 0.21


def height_for(n_rows: int) -> float:
    """Return the inches that a figure with `n_rows` labelled rows needs."""
    return 1.5 + _ROW_INCHES * n_rows


def axes_or_new(ax: Axes | None, height: float = 4.2) -> Axes:
    """Return `ax`, or else the axes of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot  # It starts a GUI, which a caller with axes may not want.

        ax = pyplot.subplots(figsize=(WIDTH, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def shortened(name: object) -> str:
    """Fit a name on one short line, keeping both ends: paths and ids differ at the end."""
    text = " ".join(str(name).split())
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def literal(name: object) -> str:
    """Shorten a name, and keep matplotlib from reading its dollar signs as mathematics."""
    return shortened(name).replace("$", r"\$")


def label_rows(ax: Axes, names: Iterable[object]) -> None:
    """Name the rows at y = 0, 1, ... from the top down."""
    labels = [literal(name) for name in names]
    ax.set_yticks(np.arange(len(labels)), labels, fontsize="small")
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


def legend_below(ax: Axes) -> None:
    """Put the legend under the x label, where it hides no data."""
    if ax.get_legend_handles_labels()[0]:
        ax.legend(
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=4.2,
            ncols=4,
            frameon=False,
            fontsize="small",
        )


def part_of(model: Any, attribute: str, owners: str) -> Any:
    """Return what a figure needs from a fitted model, or say which models have it."""
    check_is_fitted(model)
    if not hasattr(model, attribute):
        raise InputError(f"This figure is for {owners}, not for {type(model).__name__}.")
    return getattr(model, attribute)
