"""All that an estimator can say about each bag, in one table."""

from typing import Any

import numpy as np
import pandas as pd

from pmbelm.bags import Bags


def prediction_frame(model: Any, bags: Bags, prob: float = 0.9) -> pd.DataFrame:
    """Tabulate a fitted model's predictions, a row a bag.

    The columns are ``bag`` and ``prediction``, then whatever the model offers: ``probability``,
    of ``classes_[1]`` or with more classes of the predicted one; a ``probability_<class>`` for
    each of more than two classes; and ``lower`` and ``upper``, which bound ``probability`` or a
    regressor's target with the mass `prob`.
    """
    frame = pd.DataFrame({"bag": bags.ids, "prediction": model.predict(bags)})
    reported: Any = slice(None)
    if hasattr(model, "predict_proba"):
        probabilities = model.predict_proba(bags)
        if len(model.classes_) == 2:
            frame["probability"] = probabilities[:, 1]
        else:
            reported = np.arange(len(bags)), probabilities.argmax(axis=1)
            frame["probability"] = probabilities[reported]
            each = pd.DataFrame(probabilities, columns=model.classes_).add_prefix("probability_")
            frame = frame.join(each)
    if hasattr(model, "predict_interval"):
        frame[["lower", "upper"]] = model.predict_interval(bags, prob)[reported]
    return frame
