"""Cross-validate the default model beside a forest: python benchmarks/accuracy.py [NAME ...].

Repeat r of five splits with StratifiedKFold(10, shuffle=True, random_state=r) and seeds the model
with r. Each metric is computed on a repeat's pooled held-out predictions, then averaged.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from public_data import CLASSIC, load
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict

import pmbelm
from pmbelm.core import metrics

OTHERS = (
    *("mutagenesis_bonds", "mutagenesis_chains", "mutagenesis_atoms", "digits9", "needle"),
    *("hockey", "newsgroups2", "red_breasted_nuthatch", "eastwest", "corel10", "thrombin"),
    *("digits9-swapped", "needle-swapped", "words"),
)
REPEATS = range(5)


def word_counts() -> tuple[pmbelm.Bags, np.ndarray, None]:
    """Generate 80 documents over 5,000 words; a positive one has two paragraphs on a topic."""
    rng = np.random.default_rng(0)
    y, common = np.arange(80) % 2, 1 / np.arange(10, 5010)
    topic = common.copy()
    topic[rng.choice(np.arange(200, 5000), 40, replace=False)] += 0.02
    on_topic = np.repeat(y, 8) * (np.arange(640) % 8 < 2)
    rates = np.where(on_topic[:, None], topic / topic.sum(), common / common.sum())
    return pmbelm.Bags(sparse.csr_array(rng.poisson(50 * rates)), np.arange(0, 641, 8)), y, None


def summaries(bags: pmbelm.Bags) -> np.ndarray:
    """Return each bag's mean, minimum and maximum, side by side."""
    dense = (bag.toarray() if sparse.issparse(bag) else bag for bag in bags)
    return np.array([np.r_[bag.mean(axis=0), bag.min(axis=0), bag.max(axis=0)] for bag in dense])


def classify(name: str, seed: int) -> tuple[dict[str, float], np.ndarray, np.ndarray]:
    """Return one repeat's scores, with the class codes and held-out probabilities."""
    bags, y, witnesses = word_counts() if name == "words" else load(name.removesuffix("-swapped"))
    y = np.unique(-y.astype(int) if name.endswith("-swapped") else y, return_inverse=True)[1]
    folds = StratifiedKFold(2 if name == "corel10" else 10, shuffle=True, random_state=seed)
    probabilities, evidence = np.empty((len(y), y.max() + 1)), np.empty(bags.n_instances)
    for train, test in folds.split(bags, y):
        model = pmbelm.BayesianMILClassifier(random_state=seed).fit(bags[train], y[train])
        probabilities[test] = model.predict_proba(bags[test])
        if witnesses is not None:
            evidence[bags[test].rows] = model.explain(bags[test])["score"]
    scores = metrics.scores_beside_no_skill(y, probabilities)["held out"]
    if witnesses is not None:
        known = ~np.isnan(witnesses)
        scores["instance_auc"] = metrics.auc(witnesses[known] > 0, evidence[known])
    forest = RandomForestClassifier(random_state=seed)
    rival = cross_val_predict(forest, summaries(bags), y, cv=folds, method="predict_proba")
    return scores | {"forest_auc": metrics.mean_auc(y, rival)}, y, probabilities


def regress(name: str, seed: int) -> dict[str, float]:
    """Return one repeat's error, beside that of the mean."""
    bags, y, _ = load(name)
    folds = KFold(10, shuffle=True, random_state=seed)
    found = cross_val_predict(pmbelm.BayesianMILRegressor(random_state=seed), bags, y, cv=folds)
    return {"rmse": metrics.regression_scores(y, found)["rmse"], "rmse of the mean": y.std()}


def report(name: str, repeats: list[dict[str, float]]) -> None:
    """Print the means of the `repeats`."""
    print(name, pd.DataFrame(repeats).mean().round(4).to_dict(), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pmbelm.ExtrapolationWarning)
    classic = {}
    for name in sys.argv[1:] or (*CLASSIC, *OTHERS):
        if name == "thrombin":
            report(name, [regress(name, seed) for seed in REPEATS])
            continue
        runs = [classify(name, seed) for seed in REPEATS]
        report(name, [scores for scores, _, _ in runs])
        if name in CLASSIC:
            classic[name] = runs
            if len(classic) == len(CLASSIC):
                report("classic five", [run[0] for runs in classic.values() for run in runs])
                pooled = [
                    metrics.probability_scores(*map(np.concatenate, list(zip(*repeat))[1:]))  # noqa: B905
                    for repeat in zip(*classic.values(), strict=True)
                ]
                report("classic five, pooled", pooled)
