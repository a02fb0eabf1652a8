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
    baseline: np.ndarray,
    classes: np.ndarray | None,
    target: np.ndarray,
    chosen: np.ndarray | None = None,
) -> pd.DataFrame:
    """Tie values for each instance to the user's ids and rows.

    `baseline` has the shape (n_targets,). For each bag, `target` is the one that was explained,
    and `chosen` its selected instance, by default the one with the highest score.
    """
    instance = row_index(np.zeros(len(bags), dtype=np.intp), bags.sizes)
    owner = np.repeat(np.arange(len(bags)), bags.sizes)
    if chosen is None:
        starts = bags.offsets[:-1]
        best = score == np.maximum.reduceat(score, starts)[owner]
        chosen = np.minimum.reduceat(np.where(best, instance, bags.n_instances), starts)
    columns = {
        "bag": bags.ids[owner],
        "instance": instance,
        "score": score,
        "score_std": score_std,
        "contribution": contribution,
        "selected": instance == chosen[owner],
    }
    frame = pd.DataFrame(columns, index=pd.Index(bags.rows, name="row"))
    frame.attrs["baseline"] = float(baseline[0])
    if classes is not None and len(classes) > 2:
        frame["class"] = classes[target][owner]
        frame.attrs["baseline"] = dict(zip(classes.tolist(), baseline.tolist(), strict=True))
    return frame


def target_column(classes: np.ndarray | None, target_class: object) -> int | None:
    """Return the position of `target_class`, or None if each bag's own is to be explained."""
    if target_class is None:
        return None
    if classes is None or len(classes) == 2:
        raise InputError("target_class is for more than two classes. Leave it out.")
    if target_class not in classes.tolist():
        raise InputError(
            f"target_class must be one of {listing(classes, 20)}; got {target_class!r}."
        )
    return classes.tolist().index(target_class)
