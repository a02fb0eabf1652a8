"""What every bag classifier promises, and faults that users of other libraries have met."""

import os
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_info

import pmbelm
from pmbelm import Bags, InputError
from tests.helpers import named_bags

BAGS, Y = named_bags()
NEW, NEW_Y = named_bags(40, seed=1)
MODELS = [pmbelm.BELMMIL(n_hidden=80, random_state=0), pmbelm.BayesianMILClassifier(random_state=0)]
pytestmark = pytest.mark.filterwarnings("ignore::pmbelm.ExtrapolationWarning")


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: type(model).__name__)
def fitted(request):
    return clone(request.param).fit(BAGS, Y)


@pytest.fixture
def model(fitted):
    return clone(fitted)


def test_it_learns(fitted):
    assert fitted.score(NEW, NEW_Y) >= 0.85


def test_the_same_seed_gives_the_same_fit(fitted, model):
    assert_array_equal(model.fit(BAGS, Y).predict_proba(NEW), fitted.predict_proba(NEW))
    other = model.set_params(random_state=1).fit(BAGS, Y)
    assert not np.array_equal(other.predict_proba(NEW), fitted.predict_proba(NEW))


@pytest.mark.parametrize("method", ["predict_proba", "decision_function", "predict_interval"])
def test_a_bag_depends_on_neither_its_batch_nor_its_order(fitted, method, rng):
    bags = [NEW[0][:1], NEW[1][:3], *NEW[2:6]]
    together = getattr(fitted, method)(bags)
    alone = [getattr(fitted, method)([rng.permutation(bag)])[0] for bag in bags]
    assert_allclose(alone, together, atol=1e-5)


def test_scores_and_probabilities_rank_alike(fitted):
    order = np.argsort(fitted.decision_function(NEW))
    assert (np.diff(fitted.predict_proba(NEW)[order, 1]) >= 0).all()


@pytest.mark.parametrize("names", [(-1, 1), (1, 2), ("no", "yes"), (False, True), (0.0, 1.0)])
def test_labels_come_back_as_given(fitted, model, names):
    names = np.array(names)
    predicted = model.fit(BAGS, names[Y]).predict(NEW)
    assert predicted.dtype == names.dtype
    assert_array_equal(predicted, names[fitted.predict(NEW)])
    assert_array_equal(model.predict_proba(NEW), fitted.predict_proba(NEW))


def test_units_do_not_matter(fitted, model):
    model.fit([1000 * bag + 10_000 for bag in BAGS], Y)
    assert_array_equal(model.predict([1000 * bag + 10_000 for bag in NEW]), fitted.predict(NEW))


def test_sparse_bags_give_the_dense_result(model):
    def thin(bags):
        return [np.where(bag > 0.5, bag, 0) for bag in bags]

    dense = model.fit(thin(BAGS), Y).predict_proba(thin(NEW))
    model.fit(list(map(sparse.csr_matrix, thin(BAGS))), Y)
    assert_allclose(model.predict_proba(list(map(sparse.csr_array, thin(NEW)))), dense, atol=1e-3)


def test_features_are_matched_by_name(fitted):
    frames = [pd.DataFrame(bag, columns=NEW.feature_names).iloc[:, ::-1] for bag in NEW]
    assert_allclose(fitted.predict_proba(frames), fitted.predict_proba(NEW), atol=1e-6)


def test_nothing_outside_the_model_changes(model):
    instances = BAGS.instances.copy()
    instances.flags.writeable = False
    state, filters = np.random.get_state()[1].copy(), list(warnings.filters)  # noqa: NPY002
    bags = Bags(instances, BAGS.offsets)
    model.set_params(random_state=None).fit(bags, Y).predict_draws(bags, 5)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    assert warnings.filters == filters


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")
def test_identical_bags_give_even_odds(model):
    assert_allclose(model.fit([BAGS[0]] * 4, [0, 1, 0, 1]).predict_proba([BAGS[0]]), 0.5, atol=0.05)


def test_a_repeated_column_fits(model):
    model.fit([bag[:, [0, 0, 1]] for bag in BAGS], Y)
    assert model.score([bag[:, [0, 0, 1]] for bag in NEW], NEW_Y) >= 0.85


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.empty((0, 4)), "Bag '2' is empty"),
        (np.array([[0, np.nan, 0, 0]]), "Bag '2' has NaN.* feature 1"),
        (np.array([[0, 0, 0, -np.inf]]), "Bag '2' has infinity in feature 3"),
    ],
)
def test_a_bad_bag_is_named_and_a_failed_fit_never_predicts(model, bad, message):
    bags = list(BAGS)
    bags[2] = bad
    model.fit(BAGS, Y)
    with pytest.raises(InputError, match=message):
        model.predict(bags)
    with pytest.raises(InputError, match=message):
        model.fit(bags, Y)
    with pytest.raises(NotFittedError):
        model.predict(NEW)


@pytest.mark.parametrize("width", [1, 5])
def test_a_wrong_width_gives_both_numbers(fitted, width):
    with pytest.raises(InputError, match=f"has {width} features, but .* expecting 4"):
        fitted.predict([np.ones((3, width))])


@pytest.mark.parametrize("bags", [BAGS, list(BAGS)], ids=["Bags", "list"])
def test_model_selection_works_on_ragged_bags(model, bags):
    scoring = ["roc_auc", "neg_log_loss"]
    search = GridSearchCV(
        Pipeline([("mil", model)]),
        {"mil__random_state": [0, 1]},
        scoring=scoring,
        refit="roc_auc",
        cv=2,
    )
    assert search.fit(bags, Y).best_score_ > 0.85
    assert (search.cv_results_["mean_test_neg_log_loss"] > -np.log(2)).all()


def test_parallel_folds_do_not_multiply_threads(model, monkeypatch):
    def threads(estimator, bags, y):
        estimator.predict(bags)
        return max(pool["num_threads"] for pool in threadpool_info())

    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    assert cross_val_score(model, BAGS, Y, cv=2, scoring=threads, n_jobs=2).sum() <= max(
        2, os.cpu_count()
    )


def test_parallel_folds_give_the_serial_scores(model):
    serial, parallel = (
        cross_val_score(model, BAGS, Y, cv=2, scoring="neg_log_loss", n_jobs=jobs)
        for jobs in (1, 2)
    )
    assert_allclose(parallel, serial, atol=1e-3)


def test_three_classes(model):
    (bags, y), (new, new_y) = (named_bags(120, seed, n_classes=3, separation=6) for seed in (0, 1))
    names = np.array(["a", "b", "c"])
    probabilities = model.fit(bags, names[y]).predict_proba(new)
    assert model.score(new, names[new_y]) > 0.85
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(names[probabilities.argmax(axis=1)], model.predict(new))
    assert_allclose(model.predict_draws(new, 7).sum(axis=2), np.ones((7, 120)))
    assert model.predict_interval(new).shape == (120, 3, 2)
    assert_array_equal(model.explain(new).query("selected")["class"], model.predict(new))


def test_intervals_bound_the_draws(fitted):
    draws, (lower, upper) = (
        fitted.predict_draws(NEW, 2000, random_state=5),
        fitted.predict_interval(NEW, 0.8).T,
    )
    assert_allclose((draws < lower).mean(axis=0), 0.1, atol=0.04)
    assert_allclose((draws > upper).mean(axis=0), 0.1, atol=0.04)


def test_contributions_add_up_to_the_linear_predictor(fitted):
    frame = fitted.explain(NEW)
    assert frame.columns.tolist() == [
        "bag",
        "instance",
        "score",
        "score_std",
        "contribution",
        "selected",
    ]
    assert frame["instance"].tolist() == [row for bag in NEW for row in range(len(bag))]
    totals = frame.groupby("bag", sort=False)[["contribution", "selected"]].sum()
    assert totals.index.tolist() == NEW.ids.tolist()
    assert (totals["selected"] == 1).all()
    assert_allclose(
        totals["contribution"] + frame.attrs["baseline"], fitted.predict_latent(NEW)[0], atol=1e-4
    )


LEAN_FIT = """
import sys, tracemalloc, numpy as np, pmbelm
rng = np.random.default_rng(0)
bags, y = rng.standard_normal((1200, 100, 100), dtype=np.float32), np.arange(1200) % 2
bags[y == 1, 0] += 3
model = getattr(pmbelm, sys.argv[1])(random_state=0)
tracemalloc.start()
assert model.fit(bags, y).score(bags[:100], y[:100]) > 0.9
assert tracemalloc.get_traced_memory()[1] < 1e9
assert not {"pymc", "pytensor", "arviz", "matplotlib"} & set(sys.modules)
"""


def test_a_large_fit_is_lean_and_imports_no_sampler(model):
    run = subprocess.run(
        [sys.executable, "-c", LEAN_FIT, type(model).__name__], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
