"""Find out whether one method is better than another, and how sure that is."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import pmbelm


def bag_means(bags: pmbelm.Bags) -> np.ndarray:
    """Reduce each bag to its mean instance."""
    return np.array([bag.mean(axis=0) for bag in bags])


methods = {
    "default": pmbelm.BayesianMILClassifier(),
    "MILES": pmbelm.baselines.MILES(),
    "mine": make_pipeline(FunctionTransformer(bag_means), StandardScaler(), LogisticRegression()),
}
data = {
    "tumours": pmbelm.datasets.load_tumour_bags(random_state=0),
    "digits": pmbelm.datasets.load_digit_bags(random_state=0),
}
# For a paper, keep the defaults: five repeats of ten folds.
study = pmbelm.compare_estimators(methods, data, n_splits=5, n_repeats=1, cache="study/folds")
print(study.summary()[["accuracy", "auc", "log_loss"]].round(3), end="\n\n")

# Two data sets say little about a third, so the hierarchical model is left out.
pairwise = study.pairwise("accuracy", rope=0.01, against="default", across=False)
print(pairwise[["dataset", "b", "a_better", "equivalent", "b_better", "verdict"]].round(2))
study.save("study", pairwise)
print("Wrote study/report.html, and the tables beside it.")
