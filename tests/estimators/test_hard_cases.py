"""Inputs that break naive versions of the default model. Figures are means over several seeds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score, log_loss, roc_auc_score

from pmbelm import BayesianMILClassifier, ExtrapolationWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::pmbelm.ExtrapolationWarning")


def gaussian(rng, n, features=10, shift=4):
    """Bags of ten standard normal instances. One of each positive bag is shifted in feature 0."""
    X, y = rng.normal(size=(n, 10, features)), np.arange(n) % 2
    X[y == 1, 0, 0] += shift
    return X, y


def noise(rng, n):
    return gaussian(rng, n, shift=0)


def changed(change):
    def make(rng, n):
        X, y = gaussian(rng, n)
        return change(X, rng), y

    return make


def measure(train, test=None, n=100, seeds=3, **settings):
    results = []
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        model = BayesianMILClassifier(random_state=seed, **settings).fit(*train(rng, n))
        X, y = (test or train)(rng, 200)
        p = model.predict_proba(X)[:, 1]
        results.append([np.mean((p > 0.5) == y), log_loss(y, p), roc_auc_score(y, p)])
    return dict(zip(["accuracy", "log_loss", "auc"], np.mean(results, axis=0), strict=True))


def one_binary_feature(rng, n):
    X, y = np.zeros((n, 10, 1)), np.arange(n) % 2
    X[:, 0, 0] = y
    return X, y


def one_huge_cell(X, _):
    X[2, 3, 0] = 1e6
    return X


def exactly_one_concept(rng, n):
    X, present = rng.normal(size=(n, 10, 10)), rng.integers(2, size=(2, n))
    X[:, 0, 0] += 4 * present[0]
    X[:, 1, 1] += 4 * present[1]
    return X, present[0] ^ present[1]


@pytest.mark.parametrize(
    ("train", "test", "least"),
    [
        pytest.param(gaussian, None, 0.92, id="plain"),
        pytest.param(
            changed(lambda X, _: X * (np.arange(10) < 2)[:, None]),
            None,
            0.9,
            id="identical instances",
        ),
        pytest.param(one_binary_feature, None, 0.9, id="one 0/1 feature"),
        pytest.param(changed(one_huge_cell), gaussian, 0.85, id="one huge cell"),
        pytest.param(changed(lambda X, _: np.exp(3 * X)), None, 0.85, id="heavy tails"),
        pytest.param(exactly_one_concept, None, 0.8, id="exclusive or"),
        pytest.param(
            lambda rng, n: gaussian(rng, n, features=510), None, 0.85, id="noise features"
        ),
    ],
)
def test_accuracy_holds(train, test, least):
    assert measure(train, test)["accuracy"] >= least


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda X, _: X * 1e-13, id="tiny"),
        pytest.param(lambda X, _: X * np.r_[1e-13, np.ones(9)], id="one tiny feature"),
        pytest.param(lambda X, _: X * 1e160, id="huge"),
        pytest.param(lambda X, _: X.astype(np.float16), id="float16"),
        pytest.param(lambda X, _: X * 1000 + 10_000, id="shifted"),
    ],
)
def test_units_change_nothing(change):
    assert (
        measure(changed(change), seeds=1)["accuracy"]
        >= measure(gaussian, seeds=1)["accuracy"] - 0.02
    )


def twins(rng, n):
    X, y = noise(rng, n // 2)
    return np.r_[X, X[:, ::-1]], np.r_[y, y]


def similar_groups(rng, n):
    (X, y), groups = noise(rng, 30), np.repeat(np.arange(30), 4)
    return X[groups] + 0.1 * rng.normal(size=X[groups].shape), y[groups], groups


@pytest.mark.parametrize(
    ("train", "test", "n", "most"),
    [
        pytest.param(
            changed(lambda X, rng: X[0] + 1e-6 * rng.normal(size=X.shape)),
            gaussian,
            100,
            0.75,
            id="bags alike",
        ),
        pytest.param(
            changed(lambda X, _: X - X.mean(axis=1, keepdims=True)),
            gaussian,
            100,
            0.75,
            id="bags centred",
        ),
        pytest.param(twins, noise, 100, 0.78, id="twins"),
        pytest.param(similar_groups, noise, 120, 0.75, id="groups"),
        pytest.param(noise, noise, 10, 0.75, id="five against five"),
    ],
)
def test_no_confidence_without_grounds(train, test, n, most):
    assert measure(train, test, n, seeds=5)["log_loss"] <= most


@pytest.mark.parametrize(("train", "grouped"), [(twins, False), (similar_groups, True)])
def test_loo_does_not_see_through_twins_or_groups(train, grouped, rng):
    model = BayesianMILClassifier(random_state=0).fit(*train(rng, 100))
    assert model.summary().scores.loc["log_loss", "held out"] > 0.55
    if grouped:
        leaky = BayesianMILClassifier(random_state=0).fit(*train(rng, 100)[:2])
        assert leaky.summary().scores.loc["log_loss", "held out"] < 0.3


def test_class_names_change_nothing(rng):
    (X, y), (new, _) = gaussian(rng, 100), gaussian(rng, 50)
    presence, absence = (
        BayesianMILClassifier(random_state=0).fit(X, labels) for labels in (y, 1 - y)
    )
    assert_allclose(absence.predict_proba(new), presence.predict_proba(new)[:, ::-1], atol=1e-4)
    assert (presence.witness_class_, absence.witness_class_) == (1, 0)
    ours, theirs = presence.explain(new), absence.explain(new)
    assert_allclose(theirs["score"], ours["score"], atol=1e-3)
    assert_allclose(theirs["contribution"], -ours["contribution"], atol=1e-3)


def test_real_duplicates_with_few_features_fit():
    def coarse(rng, n):
        X, y = gaussian(rng, n, features=2)
        return np.round(X[:, :2] / 3), y

    assert measure(coarse)["accuracy"] > 0.85


@pytest.mark.parametrize("y", [[0, 1] * 2, [0, 1] * 3, [0, 1] * 4, [0, 0, 0, 1], [0, 0, 1, 1, 2]])
def test_a_handful_of_bags_fit(y, rng):
    model = BayesianMILClassifier(random_state=0).fit(gaussian(rng, len(y))[0], y)
    assert model.predict_proba(gaussian(rng, 20)[0]).min() > 0.005


def test_too_few_bags_says_how_many(rng):
    with pytest.raises(InputError, match="at least 4 bags"):
        BayesianMILClassifier().fit(*gaussian(rng, 3))


@pytest.mark.filterwarnings("error::pmbelm.ExtrapolationWarning")
def test_far_bags_are_named_and_others_are_not(rng):
    model, (new, _) = (
        BayesianMILClassifier(random_state=0).fit(*gaussian(rng, 100)),
        gaussian(rng, 200),
    )
    near = model.predict(new)
    new[[3, 7]] += 5
    with pytest.warns(ExtrapolationWarning, match="Bag '3', '7' has"):
        assert_array_equal(model.predict(new)[8:], near[8:])


def test_the_witness_assumption_ignores_bag_size():
    def sized(rng, n):
        X, y = gaussian(rng, n)
        return [bag if label else bag[:5] for bag, label in zip(X, y, strict=True)], y

    assert measure(sized, gaussian, assumption="witness", seeds=5)["accuracy"] >= 0.9


def test_the_witness_assumption_never_inverts():
    def marked(label):
        def make(rng, n):
            X, y = gaussian(rng, n)
            X[y == label, 1, 1] -= 10
            return X, y

        return make

    assert measure(marked(0), marked(1), assumption="witness")["auc"] >= 0.5


def test_class_weight_evens_out_the_recalls(rng):
    (X, y), (new, truth) = gaussian(rng, 80), gaussian(rng, 400)
    kept = (y == 0) | (np.arange(80) < 10)
    scores = [
        balanced_accuracy_score(
            truth,
            BayesianMILClassifier(class_weight=weight, random_state=0)
            .fit(X[kept], y[kept])
            .predict(new),
        )
        for weight in (None, "balanced", {0: 1, 1: 8})
    ]
    assert scores[1] == scores[2] > scores[0]
