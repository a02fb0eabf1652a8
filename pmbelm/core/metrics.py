"""Scores of held-out predictions."""

import numpy as np
from scipy.stats import rankdata

N_BINS = 10


def auc(positive: np.ndarray, scores: np.ndarray) -> float:
    """Return the chance that a positive outscores a negative; NaN without one of each."""
    n_positive, n_negative = np.sum(positive), np.sum(~positive)
    if not n_positive or not n_negative:
        return np.nan
    wins = rankdata(scores)[positive].sum() - n_positive * (n_positive + 1) / 2
    return float(wins / (n_positive * n_negative))


def mean_auc(codes: np.ndarray, scores: np.ndarray) -> float:
    """Average `auc` over the classes in `codes`, each scored by its column of `scores`."""
    return float(np.mean([auc(codes == code, scores[:, code]) for code in np.unique(codes)]))


def label_scores(codes: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Score predicted class codes against the true ones, both of shape (n_bags,)."""
    hits = predicted == codes
    recalls = [hits[codes == code].mean() for code in np.unique(codes)]
    return {"accuracy": float(hits.mean()), "balanced_accuracy": float(np.mean(recalls))}


def probability_scores(codes: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """Score `probabilities` (n_bags, n_classes). For two classes, Brier's is of the second."""
    errors = probabilities - np.eye(probabilities.shape[1])[codes]
    given = np.maximum(probabilities[np.arange(len(codes)), codes], np.finfo(float).eps)
    counts, stated, found = reliability(codes, probabilities)
    return {
        "log_loss": float(-np.log(given).mean()),
        "brier": float(np.sum(errors**2) / len(codes) / (2 if errors.shape[1] == 2 else 1)),
        "calibration_error": float(counts @ np.abs(stated - found) / len(codes)),
    }


def reliability(
    codes: np.ndarray, probabilities: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the count, mean probability and observed frequency of each occupied tenth of [0, 1].

    The event is the second of two classes or, with more, that the likeliest class is right.
    """
    binary = probabilities.shape[1] == 2
    stated = probabilities[:, 1] if binary else probabilities.max(axis=1)
    happened = codes == (1 if binary else probabilities.argmax(axis=1))
    bins = np.unique(np.minimum(stated * N_BINS, N_BINS - 1).astype(int), return_inverse=True)[1]
    counts = np.bincount(bins)
    return counts, np.bincount(bins, stated) / counts, np.bincount(bins, happened) / counts


def regression_scores(values: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Score predicted real values against the true ones, both of shape (n_bags,)."""
    errors = predicted - values
    return {"rmse": float(np.sqrt(np.mean(errors**2))), "mae": float(np.abs(errors).mean())}


def scores_beside_no_skill(
    observed: np.ndarray, predictions: np.ndarray
) -> dict[str, dict[str, float]]:
    """Score held-out `predictions`, and the constant prediction that ignores the bags.

    `predictions` are probabilities (n_bags, n_classes) for class codes, or real values (n_bags,).
    """
    if predictions.ndim == 1:
        rivals = {"held out": predictions, "no skill": np.full(len(observed), observed.mean())}
        return {name: regression_scores(observed, values) for name, values in rivals.items()}
    shares = np.bincount(observed, minlength=predictions.shape[1]) / len(observed)
    rivals = {"held out": predictions, "no skill": np.broadcast_to(shares, predictions.shape)}
    return {
        name: label_scores(observed, values.argmax(axis=1))
        | {"auc": mean_auc(observed, values)}
        | probability_scores(observed, values)
        for name, values in rivals.items()
    }
