"""Measure the paper's method on the classic five: python benchmarks/paper.py DATA_FOLDER.

The folder holds NAME.npz files with the arrays X (instances), bag (each one's bag) and y.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import pmbelm


def load(path: Path) -> tuple[pmbelm.Bags, np.ndarray]:
    """Read one data set."""
    with np.load(path) as data:
        return pmbelm.Bags(data["X"], np.r_[0, np.bincount(data["bag"]).cumsum()]), data["y"]


def accuracy(make_model, bags: pmbelm.Bags, y: np.ndarray) -> float:
    """Average five repeats of 10-fold cross-validation, in per cent."""
    hits = []
    for seed in range(5):
        folds = StratifiedKFold(10, shuffle=True, random_state=seed)
        hits.append(cross_val_predict(make_model(seed), bags, y, cv=folds) == y)
    return 100 * float(np.mean(hits))


if __name__ == "__main__":
    warnings.simplefilter("ignore", pmbelm.BoundaryWarning)
    folder = Path(sys.argv[1])
    for name in ("musk1", "musk2", "elephant", "fox", "tiger"):
        score = accuracy(
            lambda seed: pmbelm.BELMMIL(random_state=seed), *load(folder / f"{name}.npz")
        )
        print(f"{name}: {score:.1f}")
    for kind in (pmbelm.BELMClassifier, pmbelm.ELMClassifier):
        score = accuracy(
            lambda seed, kind=kind: make_pipeline(
                pmbelm.InstanceSelector(), kind(n_hidden=100, random_state=seed)
            ),
            *load(folder / "musk1.npz"),
        )
        print(f"musk1, 100 nodes, {kind.__name__}: {score:.1f}")
