"""One page on how a model does on a data set."""

import warnings
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier

from pmbelm.bags import BagsLike, as_bags
from pmbelm.bags.targets import one_target_each
from pmbelm.checks import check_scalar
from pmbelm.description import describe
from pmbelm.estimators.base import RandomState, seed_from
from pmbelm.estimators.held_out import HeldOut, hold_out
from pmbelm.exceptions import InputError
from pmbelm.plots.evidence import plot_evidence
from pmbelm.plots.instances import MOST_BAGS, draw_instance_scores
from pmbelm.plots.page import Picture, picture, write_page
from pmbelm.plots.predictions import MOST_NAMED_BAGS, draw_predictions, plot_reliability
from pmbelm.plots.style import height_for
from pmbelm.plots.weights import plot_block_weights, plot_feature_weights, plot_member_weights

_N_LISTED = 5


def write_report(
    model: Any,
    X: BagsLike,
    y: ArrayLike,
    path: str | PathLike[str],
    *,
    title: str = "pmbelm report",
    notes: tuple[str, ...] = (),
    n_splits: int = 10,
    nuts: bool = True,
    random_state: RandomState = 0,
) -> None:
    """Cross-validate, fit and cross-check a model, and write it all up as one HTML file.

    The page needs no network and runs no script. Warnings from the work appear on it too.

    Parameters
    ----------
    model : BELMMIL, BayesianMILClassifier or BayesianMILRegressor
        Only its settings are used.
    X : bags
        No fold splits one of their ``groups``, or two identical bags.
    y : array of shape (n_bags,)
    path : path
    title : str
    notes : tuple of str
        Sentences to show under the summary of the data.
    n_splits : int, default 10
    nuts : bool, default True
        If False, the cross-check skips NUTS and the summary is of direct draws.
    random_state : int, Generator or None, default 0
        For the folds and the draws.
    """
    if not (hasattr(model, "cross_check") and hasattr(model, "explain")):
        raise InputError(
            f"A report needs a Bayesian model of bags, which {type(model).__name__} is not. "
            "Use the default model (auto) or BELMMIL (belm-mil)."
        )
    check_scalar(n_splits, "n_splits", Integral, min_val=2)
    bags, seed = as_bags(X), seed_from(random_state)
    labels = one_target_each(y, bags)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        fitted = clone(model).fit(bags, labels)
        check = fitted.cross_check(nuts, random_state=seed, quiet=True)
        draws = check.draws if nuts else _direct_draws(fitted, seed)
        held_out = hold_out(model, bags, labels, n_splits, seed)
    # Each fold repeats a warning with its own numbers. The first of a kind is the whole fit's.
    first = {each.category: each.message for each in reversed(caught)}

    classifier = is_classifier(model)
    description = describe(bags, labels, regression=not classifier)
    classes = getattr(fitted, "classes_", None)
    ranked = _by_certainty(held_out, classes)
    n_listed = min(_N_LISTED, len(bags) // 2)
    write_page(
        path,
        "report.html",
        title=title,
        model=repr(model),
        warnings=[*description.warnings, *map(str, first.values())],
        facts=pd.DataFrame(description.facts().items(), columns=["fact", "value"]),
        notes=notes,
        n_folds=held_out.predictions["fold"].nunique(),
        no_skill="the classes' shares" if classifier else "the mean target",
        scores=_scores(held_out),
        performance=_performance(held_out, classes),
        ranking="the predicted class's probability" if classifier else "their interval's width",
        most_certain=ranked[:n_listed],
        least_certain=ranked[::-1][:n_listed],
        instances=[_instances(held_out)],
        fit=_fit(fitted, draws),
        check=check,
        sampler="NUTS" if nuts else "direct draws",
        posterior=_posterior(draws),
    )
    for message in first.values():
        warnings.warn(message, stacklevel=2)


def _direct_draws(model: Any, seed: int) -> Any:
    unused = {"log_likelihood": False, "posterior_predictive": False}
    return model.sample(method="direct", random_state=seed, **unused)


def _scores(held_out: HeldOut) -> pd.DataFrame:
    scores = held_out.scores.round(12).rename(lambda name: name.replace("_", " "))
    return scores.reset_index(names="metric")


def _posterior(draws: Any) -> pd.DataFrame:
    from pmbelm.bayes import summary

    # The weights of random nodes are many, and mean nothing one by one.
    variables = draws["posterior"].data_vars.items()
    table = summary(draws, [name for name, values in variables if "node" not in values.dims])
    table["r_hat"] = table["r_hat"].map("{:.3f}".format)
    return table.drop(columns="mcse_sd").reset_index(names="parameter")


def _by_certainty(held_out: HeldOut, classes: np.ndarray | None) -> pd.DataFrame:
    frame = held_out.predictions
    if held_out.probabilities is None:
        doubt, stated = (frame["upper"] - frame["lower"]).to_numpy(), []
    else:
        doubt, stated = -held_out.probabilities.max(axis=1), ["probability"]
    selected = held_out.explained[held_out.explained["selected"]].reset_index()
    deciding = selected[["bag", "instance", "row", "score"]]
    table = frame[["bag", "label", "prediction", *stated, "lower", "upper"]].merge(deciding)
    names = {"instance": "deciding instance", "row": "its row", "score": "its score"}
    if classes is not None and len(classes) == 2:
        names["probability"] = f"probability of {classes[1]}"
    return table.iloc[np.argsort(doubt, kind="stable")].rename(columns=names)


def _performance(held_out: HeldOut, classes: np.ndarray | None) -> list[Picture]:
    frame = held_out.predictions
    pictures = [
        picture(
            partial(draw_predictions, frame, classes, 0.9),
            "Each bag's held-out prediction, with its interval.",
            height_for(len(frame)) + 0.4 if len(frame) <= MOST_NAMED_BAGS else 4.8,
        )
    ]
    if held_out.probabilities is not None:
        draw = partial(plot_reliability, frame["label"], held_out.probabilities, classes=classes)
        pictures.append(picture(draw, "Honest probabilities have intervals that meet the line."))
    return pictures


def _instances(held_out: HeldOut) -> Picture:
    return picture(
        partial(draw_instance_scores, held_out.explained, MOST_BAGS),
        "Held-out instance scores, from the bag with the highest selected score to the lowest.",
        height_for(min(MOST_BAGS, len(held_out.predictions))) + 0.4,
    )


def _fit(model: Any, draws: Any) -> list[Picture]:
    if hasattr(model, "output_layer_"):
        return [
            picture(
                partial(plot_evidence, model, draws),
                "The fit should lie on the optimum that PyMC finds, among the draws.",
            ),
            picture(
                partial(plot_feature_weights, model),
                "Each bag is represented by its instance with the highest weighted sum.",
                height_for(min(20, model.n_features_in_)),
            ),
        ]
    summary = model.summary()
    figures = [
        (plot_member_weights, "How far the stack trusts each member.", summary.members),
        (plot_block_weights, "Which views of a bag the pooled member uses.", summary.blocks),
    ]
    return [
        picture(partial(plot, model), caption, height_for(len(table)))
        for plot, caption, table in figures
        if len(table)
    ]
