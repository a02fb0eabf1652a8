"""The table that `explain` returns."""

import numpy as np
import pandas as pd

from pmbelm.bags import Bags
from pmbelm.bags.container import row_index
from pmbelm.exceptions import InputError, listing


def explanation_frame(
    bags: Bags,
    *,
    score: np.ndarray,
    score_std: np.ndarray,
    contribution: np.ndarray,
    chosen: np.ndarray,
    baseline: float | dict[object, float],
    classes: np.ndarray | None = None,
) -> pd.DataFrame:
    """Tie values for each instance to the user's ids and rows.

    `chosen` is one instance of each bag, counted within it, and `classes` the class that each
    bag is explained for; both have the shape (n_bags,).
    """
    instance = row_index(np.zeros(len(bags), dtype=np.intp), bags.sizes)
    columns = {
        "bag": np.repeat(bags.ids, bags.sizes),
        "instance": instance,
        "score": score,
        "score_std": score_std,
        "contribution": contribution,
        "selected": instance == np.repeat(chosen, bags.sizes),
    }
    if classes is not None:
        columns["class"] = np.repeat(classes, bags.sizes)
    frame = pd.DataFrame(columns, index=pd.Index(bags.rows, name="row"))
    frame.attrs["baseline"] = baseline
    return frame


def explained_columns(
    latent: np.ndarray, classes: np.ndarray | None, target_class: object
) -> np.ndarray:
    """Pick the column of `latent` (n_bags, n_targets) to explain for each bag."""
    if target_class is None:
        return latent.argmax(axis=1)
    if classes is None or len(classes) == 2:
        raise InputError("target_class is for more than two classes. Leave it out.")
    if target_class not in classes.tolist():
        raise InputError(
            f"target_class must be one of {listing(classes, 20)}; got {target_class!r}."
        )
    return np.full(len(latent), classes.tolist().index(target_class))
