import itertools

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.svm import SVC

import pmbelm
from pmbelm import Bags, baselines
from pmbelm.baselines import apr, kernels
from tests.helpers import named_bags

CLASSIFIERS = [name for name in baselines.__all__ if "Regressor" not in name]


def summaries(bags):
    return np.array([np.r_[bag.mean(axis=0), bag.min(axis=0), bag.max(axis=0)] for bag in bags])


def standardised(bags):
    return Bags(stats.zscore(bags.instances), bags.offsets)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_baseline_learns_clones_and_is_stored(name, tmp_path, rng):
    bags, codes = named_bags(100)
    if name == "APR":  # It grows its box without the negatives, so witnesses must lie close.
        rows = rng.uniform(-5, 5, (100, 4, 4))
        rows[codes == 1, 0] = rng.uniform(1, 1.5, (codes.sum(), 4))
        bags = Bags(rows.reshape(-1, 4), 4 * np.arange(101))
    y = np.array(["no", "yes"])[codes]
    model = getattr(baselines, name)()
    model.set_params(**{key: 0 for key in model.get_params() if key == "random_state"})
    with pytest.raises(NotFittedError):
        model.predict(bags)
    predicted = clone(model).fit(bags[:70], y[:70]).predict(bags[70:])
    assert np.mean(predicted == y[70:]) >= 0.8

    packed = Bags(sparse.csr_array(bags.instances), bags.offsets)
    pmbelm.save(model.fit(packed[:70], y[:70]), tmp_path / "model")
    again = pmbelm.load(tmp_path / "model")
    assert [again.predict([bag])[0] for bag in bags[70:]] == predicted.tolist()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_more_classes_go_one_against_the_rest(name, rng):
    y = np.arange(45) % 3
    bags = rng.normal(size=(45, 2, 3)) + 6 * np.eye(3)[y, None]
    assert getattr(baselines, name)().fit(bags[:36], y[:36]).score(bags[36:], y[36:]) > 0.75


def test_the_forests_are_scikit_learns():
    bags, y = named_bags(50, separation=2)
    X, options = summaries(bags), {"n_estimators": 20, "random_state": 0}
    ours = baselines.SummaryForest(**options).fit(bags[:35], y[:35]).predict_proba(bags)
    np.testing.assert_allclose(
        ours, RandomForestClassifier(**options).fit(X[:35], y[:35]).predict_proba(X)
    )
    ours = baselines.SummaryForestRegressor(**options).fit(bags[:35], X[:35, 0]).predict(bags)
    np.testing.assert_allclose(
        ours, RandomForestRegressor(**options).fit(X[:35], X[:35, 0]).predict(X)
    )


def test_mi_svm_on_bags_of_one_is_an_svm(rng):
    X, y = stats.zscore(rng.normal(size=(40, 3))), np.arange(40) % 2
    ours = baselines.MISVM(gamma=2, C=3).fit(X[:, None], y).decision_function(X[:, None])
    np.testing.assert_allclose(
        ours, SVC(gamma=2 / 3, C=3).fit(X, y).decision_function(X), atol=5e-3
    )


def test_mkelm_is_the_best_kernel_ridge_by_real_refits(monkeypatch):
    monkeypatch.setattr(kernels, "_BLOCK_CELLS", 500)
    bags, y = named_bags(20, separation=3)
    scaled, targets = standardised(bags), 2.0 * y - 1
    sums = np.array([[rbf_kernel(a, b, gamma=1 / 4).sum() for a in scaled] for b in scaled])
    sets, boxes = sums / np.sqrt(np.outer(*[sums.diagonal()] * 2)), rbf_kernel(summaries(scaled))
    trials = []
    for balance, C in itertools.product((0.2, 0.9), (1, 30)):
        K, ridge = balance * sets + (1 - balance) * boxes, KernelRidge(1 / C, kernel="precomputed")
        error = np.mean((cross_val_predict(ridge, K, targets, cv=LeaveOneOut()) - targets) ** 2)
        trials.append((error, ridge.fit(K, targets).predict(K)))
    ours = baselines.MKELM(balances=(0.2, 0.9), Cs=(1, 30)).fit(bags, y).decision_function(bags)
    np.testing.assert_allclose(ours, min(trials)[1], atol=1e-5)


def test_miles_scores_by_the_nearest_instance_to_a_few_concepts():
    bags, y = named_bags(30)
    model = baselines.MILES(gamma=2, random_state=0).fit(bags, y)
    (kept,) = model.models_
    similarity = [
        rbf_kernel(bag, kept.centres, gamma=2 / 4).max(axis=0) for bag in standardised(bags)
    ]
    np.testing.assert_allclose(
        model.decision_function(bags), similarity @ kept.weights + kept.intercept
    )
    assert len(kept.centres) < bags.n_instances / 5


def test_elm_mil_scores_the_picked_instance_or_the_highest():
    bags, y = named_bags(30)
    picked, highest = (
        baselines.ELMMIL(rule=rule, n_networks=1, random_state=0).fit(bags, y)
        for rule in ("picked", "max")
    )
    each = np.split(picked.decision_function(bags.instances[:, None]), bags.offsets[1:-1])
    np.testing.assert_allclose(highest.decision_function(bags), [scores.max() for scores in each])
    for scores, score in zip(each, picked.decision_function(bags), strict=True):
        assert np.isclose(scores, score).any()


def test_the_box_finds_a_planted_concept(rng):
    bags = rng.uniform(-5, 5, (8, 4, 3))
    bags[:, 2] = 1 + rng.uniform(-0.1, 0.1, (8, 3))
    assert sorted(apr.grow(list(bags)).tolist()) == sorted(bags[:, 2].tolist())
    outside = np.array([[3, 2, -1], [-1, 2, 0.1], [-1, 0.1, 0.2], [-1, -1, -1]])
    assert apr.discriminate(outside, margin=1).tolist() == [1, 2]


def test_widened_bounds_leave_epsilon_outside(rng):
    values = rng.normal(size=30)
    low, high = apr.widen(values, tau=0.95, epsilon=0.02)
    density = stats.gaussian_kde(values, np.ptp(values) / 2 / 1.959964 / values.std(ddof=1))
    tails = density.integrate_box_1d(-np.inf, low), density.integrate_box_1d(high, np.inf)
    np.testing.assert_allclose(tails, 0.01, rtol=1e-4)


@pytest.mark.parametrize("kind", [baselines.APR, baselines.MISVM])
def test_the_witness_class_can_be_named(kind):
    bags, y = named_bags(30)
    names = np.array(["inactive", "active"])[y]
    with pytest.warns(UserWarning, match="labelled 'inactive'"):
        kind().fit(bags, names)
    scores = kind(pos_label="active").fit(bags, names).decision_function(bags)
    np.testing.assert_allclose(scores, -kind().fit(bags, y).decision_function(bags))
