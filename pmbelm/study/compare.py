"""Cross-validate several methods on several data sets."""

import hashlib
import itertools
import os
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import is_classifier, is_regressor

from pmbelm.checks import check_scalar
from pmbelm.exceptions import InputError, InputTypeError, listing, warn
from pmbelm.progress import tracked
from pmbelm.study.fitting import Outcome, seeded
from pmbelm.study.identity import data_digest, method_digest, versions
from pmbelm.study.problems import Fold, Problem, make_folds, make_problem
from pmbelm.study.results import Study
from pmbelm.study.running import Job, run_jobs
from pmbelm.study.scoring import prediction_rows, score
from pmbelm.study.store import FoldStore


def compare_estimators(
    estimators: Mapping[str, Any],
    datasets: Mapping[str, tuple[Any, Any]],
    n_splits: int = 10,
    n_repeats: int = 5,
    n_jobs: int | None = 1,
    *,
    cv: Any = None,
    groups: Mapping[str, Any] | None = None,
    instance_labels: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progressbar: bool | None = None,
    random_state: int = 0,
) -> Study:
    """Cross-validate every estimator on every data set, on the same folds.

    A fit that fails is recorded and warned of, and the study goes on.

    Parameters
    ----------
    estimators : dict
        By name: all classifiers or all regressors, with ``fit`` and ``predict``. Any of
        ``predict_proba``, ``decision_function``, ``predict_interval`` and ``explain`` is used too.
    datasets : dict
        By name: pairs of bags and labels of shape (n_bags,). Estimators get a list of matrices
        if that is what you give, and otherwise `Bags`.
    n_splits, n_repeats : int, default 10 and 5
        The folds are shuffled, stratified for classes, and never split a group.
    n_jobs : int, default 1
        Processes, with one thread each. The results do not depend on it.
    cv : splitter or list of (train, test), optional
        Your own folds, in place of `n_splits` and `n_repeats`.
    groups : dict, optional
        By data set: an array of shape (n_bags,). The default is the bags' own ``groups``.
    instance_labels : dict, optional
        By data set: 0, 1 or NaN for each instance, against which ``explain`` is scored.
    cache : path, optional
        A folder for finished folds. Another run reuses those whose data, parameters, code and
        library versions are the same.
    scheduler : str or distributed.Client, optional
        Run the folds on this Dask cluster.
    progressbar : bool, optional
        By default, a long study shows one in a terminal or a notebook.
    random_state : int, default 0
        Repeat ``r`` has the seed ``random_state + r``, for its folds and for every estimator
        whose own ``random_state`` is None.

    Returns
    -------
    Study
    """
    check_scalar(n_splits, "n_splits", Integral, min_val=2)
    check_scalar(n_repeats, "n_repeats", Integral, min_val=1)
    seed = int(check_scalar(random_state, "random_state", Integral, min_val=0))
    groups, instance_labels = groups or {}, instance_labels or {}
    _check_names(estimators, datasets, [*groups, *instance_labels])
    regression = _are_regressors(estimators)
    cv = cv if cv is None or hasattr(cv, "split") or isinstance(cv, Integral) else list(cv)

    problems, folds = {}, {}
    for name, data in datasets.items():
        try:
            problems[name] = make_problem(
                data, regression, groups.get(name), instance_labels.get(name)
            )
            folds[name] = make_folds(problems[name], cv, n_splits, n_repeats, seed)
        except InputError as error:
            raise type(error)(f"Data set {name!r}: {error}") from error
    notes = _notes_on_copies(problems)

    keys, jobs = _plan(estimators, problems, folds, seed)
    store = FoldStore(None if cache is None else Path(cache))
    if store.folder is not None:
        store.folder.mkdir(parents=True, exist_ok=True)
    outcomes = {key: found for key in jobs if (found := store.get(key)) is not None}
    todo = {key: job for key, job in jobs.items() if key not in outcomes}
    for key, outcome in tracked(run_jobs(todo, n_jobs, scheduler), len(todo), "Folds", progressbar):
        store.put(key, outcome)
        outcomes[key] = outcome

    runs = {pair: [(jobs[key].fold, outcomes[key]) for key in own] for pair, own in keys.items()}
    settings = {
        "estimators": {name: " ".join(repr(each).split()) for name, each in estimators.items()},
        "folds": f"{n_repeats} x {n_splits}-fold" if cv is None else "the user's own",
        "random_state": seed,
        "reused_folds": len(jobs) - len(todo),
        "versions": versions(),
    }
    study = Study(*_tabulate(problems, runs, seed), settings, notes)
    for message in study.faults("error"):
        warn(message)
    return study


def _check_names(estimators: Any, datasets: Any, mentioned: list[str]) -> None:
    for option, named in {"estimators": estimators, "datasets": datasets}.items():
        if not (isinstance(named, Mapping) and named and all(isinstance(n, str) for n in named)):
            raise InputTypeError(f"{option} must be a dict, with a text name for each.")
    if unknown := [name for name in mentioned if name not in datasets]:
        raise InputError(f"There is no data set {listing(unknown)}; they are {listing(datasets)}.")
    for name, estimator in estimators.items():
        if isinstance(estimator, type) or not all(
            hasattr(estimator, m) for m in ("fit", "predict")
        ):
            raise InputTypeError(f"Estimator {name!r} must be an instance with fit and predict.")


def _are_regressors(estimators: Mapping[str, Any]) -> bool | None:
    tagged = [each for each in estimators.values() if hasattr(each, "__sklearn_tags__")]
    kinds = {is_regressor(each) for each in tagged if is_regressor(each) or is_classifier(each)}
    if len(kinds) > 1:
        raise InputError("A study cannot mix classifiers and regressors. Run one for each.")
    return next(iter(kinds), None)


def _notes_on_copies(problems: Mapping[str, Problem]) -> tuple[str, ...]:
    notes = tuple(
        f"{name}: {count} of {len(problem.bags)} bags repeat another, so a test bag's copy can be "
        "in training, which flatters every method. Give copies one group to prevent that."
        for name, problem in problems.items()
        if (count := problem.n_copies())
    )
    for note in notes:
        warn(note)
    return notes


def _plan(
    estimators: Mapping[str, Any],
    problems: Mapping[str, Problem],
    folds: Mapping[str, list[Fold]],
    seed: int,
) -> tuple[dict[tuple[str, str], list[str]], dict[str, Job]]:
    """Return the keys of each data set and method's folds, and the job for each key."""
    keys: dict[tuple[str, str], list[str]] = {}
    jobs = {}
    for dataset, problem in problems.items():
        data = data_digest(problem)
        for method, estimator in estimators.items():
            for repeat, own in itertools.groupby(folds[dataset], lambda fold: fold.repeat):
                model = seeded(estimator, seed + repeat)
                shared = [data, method_digest(model), repeat]
                for fold in own:
                    parts = [*shared, fold.number, fold.train.tolist(), fold.test.tolist()]
                    key = hashlib.sha256(repr(parts).encode()).hexdigest()[:40]
                    jobs[key] = Job(model, problem, fold)
                    keys.setdefault((dataset, method), []).append(key)
    return keys, jobs


def _tabulate(
    problems: Mapping[str, Problem],
    runs: Mapping[tuple[str, str], list[tuple[Fold, Outcome]]],
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    by_fold, by_repeat, predictions = [], [], []
    for (dataset, method), own in runs.items():
        problem, names = problems[dataset], {"dataset": dataset, "method": method}
        for fold, outcome in own:
            place = {"repeat": fold.repeat, "fold": fold.number, "seed": seed + fold.repeat}
            sizes = {"n_train": len(fold.train), "n_test": len(fold.test)}
            faults = {"error": outcome.error, "warning": outcome.warning}
            by_fold.append(names | place | sizes | score(problem, [(fold, outcome)]) | faults)
            if not outcome.error:
                rows = prediction_rows(problem, fold, outcome)
                predictions.append(rows.assign(**names)[[*names, *rows]])
        for repeat, pooled in itertools.groupby(own, lambda run: run[0].repeat):
            by_repeat.append(names | {"repeat": repeat} | score(problem, list(pooled)))
    all_predictions = pd.concat(predictions, ignore_index=True) if predictions else pd.DataFrame()
    return pd.DataFrame(by_fold), pd.DataFrame(by_repeat), all_predictions
