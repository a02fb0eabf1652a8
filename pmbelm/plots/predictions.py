"""Bags' predictions, and whether stated probabilities come true."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import stats

from pmbelm.bags import BagsLike, as_bags
from pmbelm.bags.container import check_order
from pmbelm.core.metrics import probability_scores, reliability
from pmbelm.core.outcomes import equal_tails
from pmbelm.estimators.predictions import prediction_frame
from pmbelm.exceptions import InputError, listing
from pmbelm.plots import style

MOST_NAMED_BAGS = 40


def plot_reliability(
    y: ArrayLike,
    probabilities: ArrayLike,
    *,
    classes: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw how often things happened against the probability that they were given.

    With more than two classes, the event is that the most probable class is right. Each bin has
    a 90% Jeffreys interval, so a bin of few bags is not mistaken for a fault.

    Parameters
    ----------
    y : array of shape (n_bags,)
    probabilities : array of shape (n_bags, n_classes), or (n_bags,) for the second of two classes
        Held out, as from ``cross_val_predict(model, X, y, method="predict_proba")``. Those of a
        model's own training bags flatter it.
    classes : array of shape (n_classes,), optional
        The columns' classes. By default, the sorted labels in `y`.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    codes, table = _coded(np.asarray(y), np.asarray(probabilities, dtype=float), classes)
    counts, stated, found = reliability(codes, table)
    events = counts * found
    lower, upper = stats.beta(events + 0.5, counts - events + 0.5).ppf(np.c_[equal_tails(0.9)])
    lower, upper = np.minimum(lower, found), np.maximum(upper, found)

    ax = style.axes_or_new(ax, 4.8)
    ax.plot([0, 1], [0, 1], "--", lw=1, color=style.GREY, label="Calibrated")
    ax.vlines(stated, lower, upper, color=style.BLUE, label="90% interval")
    ax.plot(stated, found, "o", color=style.BLUE, label="A bin, and its number of bags")
    for count, place in zip(counts, zip(stated, upper, strict=True), strict=True):
        offset: dict[str, Any] = {"xytext": (0, 5), "textcoords": "offset points"}
        ax.annotate(f"{count:,}", place, ha="center", fontsize="x-small", **offset)
    error = probability_scores(codes, table)["calibration_error"]
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.08), xlabel="Stated probability")
    ax.set(ylabel="Observed frequency", title=f"Reliability (calibration error {error:.3f})")
    style.legend_below(ax)
    return ax


def plot_predictions(
    model: Any,
    X: BagsLike,
    y: ArrayLike | None = None,
    *,
    prob: float = 0.9,
    ax: Axes | None = None,
) -> Axes:
    """Draw each bag's prediction with its interval, in order of size.

    Up to 40 bags are named. More are drawn by rank, as a band.

    Parameters
    ----------
    model : estimator
        Fitted. A classifier needs ``predict_proba``.
    X : bags
    y : array of shape (n_bags,), optional
        Shows a regressor's targets, or marks a classifier's mistakes.
    prob : float, default 0.9
        The intervals' mass.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    style.part_of(model, "predict", "models that predict")
    classes = getattr(model, "classes_", None)
    if classes is not None:
        style.part_of(model, "predict_proba", "models with probabilities")
    bags = as_bags(X)
    check_order(y, bags.ids, "y")
    frame = prediction_frame(model, bags, prob)
    if y is not None:
        if np.shape(y) != (len(frame),):
            raise InputError(f"y needs one label a bag, {len(frame)} in all; got {np.shape(y)}.")
        frame["label"] = np.asarray(y)
    return draw_predictions(frame, classes, prob, ax)


def draw_predictions(
    frame: pd.DataFrame, classes: np.ndarray | None, prob: float, ax: Axes | None
) -> Axes:
    """Draw a `prediction_frame`, which may have a ``label`` column too."""
    column = "prediction" if classes is None else "probability"
    frame = frame.sort_values(column, ascending=False, kind="stable")
    named, rows = len(frame) <= MOST_NAMED_BAGS, np.arange(len(frame))
    ax = style.axes_or_new(ax, style.height_for(len(frame)) + 0.4 if named else 4.8)
    dense = len(frame) > style.MOST_VECTOR_MARKS
    marks: dict[str, Any] = {"ms": 5 if named else 2.5, "rasterized": dense}
    if "lower" in frame:
        band: dict[str, Any] = {
            "color": "#A6CEE3",
            "rasterized": dense,
            "label": f"{prob:.0%} interval",
        }
        ax.hlines(
            rows, frame["lower"], frame["upper"], lw=max(0.5, min(3, 200 / len(rows))), **band
        )
    ax.plot(frame[column], rows, "o", mew=0, color=style.BLUE, label="Prediction", **marks)
    if "label" in frame and classes is None:
        ax.plot(frame["label"], rows, "x", color=style.ORANGE, zorder=1.9, label="Target", **marks)
    elif "label" in frame:
        wrong = (frame["label"] != frame["prediction"]).to_numpy()
        label = f"Wrong class ({wrong.sum():,})"
        marks["ms"] += 2
        ax.plot(frame[column][wrong], rows[wrong], "x", color=style.ORANGE, label=label, **marks)

    if named:
        style.label_rows(ax, frame["bag"])
    else:
        ax.set(ylim=(1.02 * len(rows), -0.02 * len(rows)), ylabel="Bags, by rank")
    if classes is None:
        ax.set_xlabel("Target")
    else:
        event = f"class {style.literal(classes[1])}" if len(classes) == 2 else "the predicted class"
        ax.set(xlim=(-0.02, 1.02), xlabel=f"Probability of {event}")
    ax.set_title(f"Predictions for {len(frame):,} bags")
    style.legend_below(ax)
    return ax


def _coded(y: np.ndarray, table: np.ndarray, classes: Any) -> tuple[np.ndarray, np.ndarray]:
    table = np.column_stack([1 - table, table]) if table.ndim == 1 else table
    classes = np.unique(y) if classes is None else np.asarray(classes)
    if y.ndim != 1 or table.shape != (len(y), len(classes)):
        raise InputError(
            f"probabilities needs a row for each of {len(y)} labels and a column for each of "
            f"{len(classes)} classes; got {table.shape}. If y lacks a class, pass classes=."
        )
    if not np.all((table >= 0) & (table <= 1)):
        raise InputError("probabilities must lie between 0 and 1. Use predict_proba.")
    codes = pd.Index(classes).get_indexer(y)
    if (codes < 0).any():
        raise InputError(f"The label {listing(np.unique(y[codes < 0]))} is not among the classes.")
    return codes, table
