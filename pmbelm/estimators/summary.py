"""A readable account of a fit of the default model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pmbelm.core.ensemble import Ensemble, Training
from pmbelm.core.metrics import scores_beside_no_skill
from pmbelm.core.outcomes import TargetScale, equal_tails
from pmbelm.core.predictive import held_out_predictions


@dataclass(frozen=True, repr=False, eq=False)
class FitSummary:
    """How well a fit does on bags that it did not see, and what carries it. Print it.

    Attributes
    ----------
    title : str
    scores : DataFrame
        A row a metric, with the columns ``held out`` and ``no skill``.
    members : DataFrame
        A row a member: its ``weight`` in the stack with a 90% interval (``lower``, ``upper``),
        and its ``share`` of the members' summed standard deviations in the linear predictor.
    blocks : DataFrame
        A row a block of the pooled member: its prior ``variance``, and its ``share`` of them all.
    """

    title: str
    scores: pd.DataFrame
    members: pd.DataFrame
    blocks: pd.DataFrame

    def __repr__(self) -> str:
        tables = {
            "Scores": self.scores,
            "Members, with 90% intervals": self.members,
            "Blocks of the pooled member": self.blocks,
        }
        style = {"float_format": "{:.3f}".format, "formatters": {"share": "{:.0%}".format}}
        parts = [
            f"{heading}\n{table.to_string(**style)}"
            for heading, table in tables.items()
            if len(table)
        ]
        return "\n\n".join([self.title, *parts])


def summarise(name: str, ensemble: Ensemble, training: Training, scale: TargetScale) -> FitSummary:
    """Summarise a fit of the estimator class `name`."""
    stack = training.stack
    observed, predictions = stack.observed, held_out_predictions(stack, ensemble.draws)[0]
    if stack.regression:
        observed, predictions = scale.restore(observed), scale.restore(predictions)

    weights = ensemble.weights
    lower, upper = np.quantile(ensemble.draws[:, : len(weights)], equal_tails(0.9), axis=0)
    influence = weights * stack.scores.std(axis=0).mean(axis=1)
    members = {
        "weight": weights,
        "lower": lower,
        "upper": upper,
        "share": influence / (influence.sum() or 1),
    }

    pooled = training.pooled
    variances = {} if pooled is None else dict(zip(pooled.names, pooled.variances, strict=False))
    blocks = pd.Series(variances, name="variance", dtype=float).to_frame()
    blocks["share"] = blocks["variance"] / blocks["variance"].sum()
    return FitSummary(
        f"{name} fitted to {len(observed)} bags",
        pd.DataFrame(scores_beside_no_skill(observed, predictions)),
        pd.DataFrame(members, index=list(ensemble.members.names)),
        blocks,
    )
