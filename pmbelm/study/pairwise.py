"""Compare two methods at a time: on each data set, and across them."""

import itertools
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pmbelm.checks import check_scalar
from pmbelm.core.differences import correlated_t, region_probabilities
from pmbelm.core.outcomes import equal_tails
from pmbelm.exceptions import InputError, SamplingWarning, check_choice, warn
from pmbelm.progress import tracked
from pmbelm.study.scoring import DIRECTIONS, comparable_metrics

if TYPE_CHECKING:
    from pmbelm.bayes.comparison import Hierarchy

ALL = "(all)"
_CONVINCING = 0.95
_COLUMNS = [
    "dataset",
    "a",
    "b",
    "difference",
    "lower",
    "upper",
    "a_better",
    "equivalent",
    "b_better",
    "verdict",
    "n_folds",
]


def pairwise_table(
    scores: pd.DataFrame, metric: str, rope: float, against: str | None, across: bool, seed: int
) -> pd.DataFrame:
    """Return what `Study.pairwise` describes."""
    check_scalar(rope, "rope", Real, min_val=0)
    check_metric(metric, scores)
    methods, sign = scores["method"].unique().tolist(), DIRECTIONS[metric]
    pairs = list(itertools.combinations(methods, 2))
    if against is not None:
        check_choice("against", against, methods)
        pairs = [(against, other) for other in methods if other != against]
    rows = []
    for a, b in tracked(pairs, len(pairs), "Comparing", None):
        differences, correlations = paired_differences(scores, a, b, metric)
        for dataset in scores["dataset"].unique():
            row: dict[str, Any] = {
                "dataset": dataset,
                "a": a,
                "b": b,
                "verdict": "no scores",
                "n_folds": 0,
            }
            if dataset in differences:
                posterior = correlated_t(differences[dataset], correlations[dataset])
                quantiles = posterior.ppf([0.5, *equal_tails(_CONVINCING)])
                row |= _answer(a, b, quantiles, region_probabilities(posterior, rope)[::sign])
                row["n_folds"] = len(differences[dataset])
            rows.append(row)
        if across and len(differences) > 1:
            fit = hierarchy(scores, a, b, metric, seed)
            quantiles = np.quantile(fit.values("mean_difference"), [0.5, *equal_tails(_CONVINCING)])
            likeliest = region_probabilities(fit.next_dataset(), rope)[::sign].argmax(axis=0)
            answer = _answer(a, b, quantiles, np.bincount(likeliest, minlength=3) / len(likeliest))
            n_folds = sum(map(len, differences.values()))
            rows.append(
                {"dataset": ALL, "a": a, "b": b, "n_folds": n_folds} | answer | fit.diagnostics()
            )
    table = pd.DataFrame(rows)
    table = table.reindex(columns=list(dict.fromkeys([*_COLUMNS, *table])))
    table.attrs = {"metric": metric, "rope": rope}
    return table


def check_metric(metric: str, scores: pd.DataFrame) -> None:
    """Refuse a metric that the study lacks, or in which neither more nor less is better."""
    check_choice("metric", metric, comparable_metrics(regression="rmse" in scores))


def paired_differences(
    scores: pd.DataFrame, a: str, b: str, metric: str
) -> tuple[dict[str, np.ndarray], dict[str, float]]:
    """Return `a` less `b` on the folds where both have a score, and the folds' correlation."""
    first, second = (
        scores[scores["method"] == name].set_index(["dataset", "repeat", "fold"]) for name in (a, b)
    )
    held_out = first["n_test"] / (first["n_test"] + first["n_train"])
    table = pd.DataFrame({"difference": first[metric] - second[metric], "share": held_out}).dropna()
    usable = [
        (str(name), own) for name, own in table.groupby("dataset", sort=False) if len(own) > 1
    ]
    differences = {name: own["difference"].to_numpy(float) for name, own in usable}
    return differences, {name: own["share"].mean() for name, own in usable}


def hierarchy(
    scores: pd.DataFrame, a: str, b: str, metric: str, seed: int, **sampler: Any
) -> "Hierarchy":
    """Sample the hierarchical model of `a` less `b`, and warn if that went badly."""
    from pmbelm.bayes.comparison import sample_hierarchy
    from pmbelm.bayes.options import SampleOptions

    check_metric(metric, scores)
    for name, method in {"a": a, "b": b}.items():
        check_choice(name, method, scores["method"].unique())
    differences, correlations = paired_differences(scores, a, b, metric)
    if len(differences) < 2:
        raise InputError(f"The hierarchical model needs {metric} on at least two data sets.")
    draws, chains = sampler.pop("draws", 1000), sampler.pop("chains", 4)
    options = SampleOptions(draws, chains, seed=seed, sampler={"quiet": True} | sampler)
    fit = sample_hierarchy(differences, np.array(list(correlations.values())), options)
    if fit.faults:
        warn(
            f"The comparison of {a} and {b} across data sets is doubtful: {'; '.join(fit.faults)}. "
            "Look at Study.hierarchical, which takes more draws or a higher target_accept.",
            SamplingWarning,
        )
    return fit


def _answer(a: str, b: str, quantiles: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    verdict = [f"{a} is better", "equivalent", f"{b} is better"][probabilities.argmax()]
    values = [
        *quantiles,
        *probabilities,
        verdict if probabilities.max() >= _CONVINCING else "undecided",
    ]
    return dict(zip(_COLUMNS[3:-1], values, strict=True))
