from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit

import pmbelm
from pmbelm import Bags, BayesianMILClassifier, BayesianMILRegressor, InputError, blocks, passes
from pmbelm.core import cross_fitting, ensemble, standardising
from pmbelm.datasets import load_digit_bags, make_bags
from tests.helpers import named_bags

pytestmark = pytest.mark.filterwarnings("ignore::pmbelm.ExtrapolationWarning")
BAGS, Y = named_bags()


@dataclass(frozen=True)
class Tanh(blocks.Nodes):
    n_nodes: int = 20
    weights: np.ndarray = blocks.learned()

    def fit(self, sample, rng):
        return replace(self, weights=rng.normal(size=(sample.scaled.shape[1], self.n_nodes)))

    def __call__(self, instances):
        return np.tanh(instances.scaled @ self.weights)


@pytest.fixture(scope="module")
def model():
    return BayesianMILClassifier(random_state=0).fit(BAGS, Y)


@pytest.fixture(scope="module")
def regressor():
    bags, y = make_bags(200, task="regression", random_state=0)
    return BayesianMILRegressor(random_state=0).fit(bags, 100 + 20 * y)


def test_it_finds_the_nine():
    bags, y, nines = load_digit_bags(return_instance_labels=True)
    model = BayesianMILClassifier(random_state=0).fit(bags[:120], y[:120])
    explained = model.explain(bags[120:])
    assert model.score(bags[120:], y[120:]) >= 0.9
    assert metrics.roc_auc_score(nines[explained.index], explained["score"]) > 0.99
    assert metrics.roc_auc_score(nines[explained.index], explained["contribution"]) > 0.9
    assert model.summary().members["share"].idxmax() == "witness+"


@pytest.mark.parametrize("task", ["count", "proportion"])
def test_other_rules_are_learned(task):
    train, test = (make_bags(150, task=task, random_state=seed) for seed in (0, 1))
    assert BayesianMILClassifier(random_state=0).fit(*train).score(*test) > 0.82


def test_no_score_has_seen_its_bags_label():
    folds = list(KFold(3).split(Y))
    changed = np.r_[1 - Y[:20], Y[20:]]
    first, second = (
        BayesianMILClassifier(cv=folds, random_state=0).fit(BAGS, y).oof_scores_
        for y in (Y, changed)
    )
    assert_allclose(first[:20], second[:20], atol=1e-5)
    assert np.abs(first[20:] - second[20:]).max(axis=0).min() > 0.1


def test_the_probability_is_the_mean_of_wider_draws_than_the_stacks(model):
    new, _ = named_bags(seed=1)
    draws = model.predict_draws(new)
    assert_allclose(draws.mean(axis=0), model.predict_proba(new)[:, 1], atol=0.005)
    stack = model.ensemble_.draws
    alone = stack[:, :-1] @ model.member_scores(new).T + stack[:, -1:]
    assert_allclose(stats.logistic.cdf(alone).mean(axis=0), model.predict_proba(new)[:, 1])
    assert (model.predict_latent(new)[1] > alone.std(axis=0)).all()
    assert_allclose(stats.logistic.ppf(draws).std(axis=0), model.predict_latent(new)[1], rtol=0.15)


def test_regression_intervals_cover(regressor):
    bags, y = make_bags(1000, task="regression", random_state=1)
    y, (lower, upper) = 100 + 20 * y, regressor.predict_interval(bags).T
    assert 0.85 <= np.mean((lower < y) & (y < upper)) <= 0.95
    assert regressor.score(bags, y) > 0.8
    for kind in ("observation", "mean"):
        bounds = regressor.predict_interval(bags[:10], kind=kind)
        sampled = np.quantile(
            regressor.predict_draws(bags[:10], 8000, kind=kind), [0.05, 0.95], axis=0
        ).T
        assert_allclose(sampled, bounds, atol=0.05 * np.ptp(bounds[0]))


def test_a_regressors_contributions_add_up_to_its_prediction(regressor):
    bags, _ = make_bags(20, task="regression", random_state=1)
    frame = regressor.explain(bags)
    assert_allclose(
        frame.groupby("bag")["contribution"].sum() + frame.attrs["baseline"],
        regressor.predict(bags),
    )


def test_a_constant_target_is_returned():
    model = BayesianMILRegressor(random_state=0).fit(BAGS, np.full(60, 3.5))
    assert_allclose(model.predict_interval(BAGS), 3.5, atol=1e-5)


def test_any_class_can_be_explained():
    bags, y = named_bags(n_classes=3)
    model = BayesianMILClassifier(random_state=0).fit(bags, y + 10)
    frame = model.explain(bags, target_class=12)
    totals = frame.groupby("bag", sort=False)["contribution"].sum() + frame.attrs["baseline"][12]
    assert_allclose(totals, model.predict_latent(bags)[0][:, 2], atol=1e-6)
    assert model.oof_scores_.shape == (60, 5, 3)


def test_linear_blocks_go_to_the_instances_that_made_them():
    own = [
        blocks.Block("mean", blocks.Inputs()),
        blocks.Block("max", blocks.Inputs(), blocks.Max()),
    ]
    model = BayesianMILClassifier(blocks=own, random_state=0).fit(BAGS, Y)
    model.ensemble_ = replace(model.ensemble_, draws=np.array([[1, 0, 0, 1e-12, 1e-12, 0]]))
    members, bag = model.ensemble_.members, BAGS[0]
    z, (mean, most) = members.scanner.standardiser(bag).scaled, members.blocks[:2]
    on_mean, on_max = np.split(members.terms[0].readout.weights[:, 0], 2)
    expected = (z - mean.centre) @ on_mean * mean.balance.factor / len(z)
    for feature, row in enumerate(z.argmax(axis=0)):
        expected[row] += (
            (z[row, feature] - most.centre[feature]) * on_max[feature] * most.balance.factor
        )
    assert_allclose(model.explain([bag])["contribution"], expected, atol=1e-5)


def test_identical_instances_share_alike(model):
    shares = model.explain([np.tile(BAGS[1], (2, 1))])["contribution"].to_numpy().reshape(2, -1)
    assert_allclose(shares[0], shares[1], atol=1e-5)


def test_the_summary_is_honest_and_readable(model):
    summary = model.summary()
    assert_allclose(
        -60 * summary.scores.loc["log_loss", "held out"], sum(model._pointwise_log_predictive()[0])
    )
    assert_allclose(
        summary.scores.loc[["accuracy", "auc", "log_loss"], "no skill"], [0.5, 0.5, np.log(2)]
    )
    for word in ("held out", "no skill", "witness+", "embedding"):
        assert word in str(summary)


def test_a_users_own_block_fits_and_is_saved_on_trust(tmp_path):
    own = [blocks.Block("tanh", Tanh(), (blocks.Mean(), blocks.Max()))]
    model = BayesianMILClassifier(blocks=own, cv=GroupKFold(3), random_state=0).fit(BAGS, Y)
    assert model.block_names_ == ["tanh"]
    assert metrics.roc_auc_score(Y, model.oof_scores_[:, 0]) > 0.9
    with pytest.raises(InputError, match="trusted="):
        pmbelm.save(model, tmp_path / "m")
    pmbelm.save(model, tmp_path / "m", trusted=[Tanh])
    with pytest.raises(InputError, match=r"user\.Tanh.*trusted="):
        pmbelm.load(tmp_path / "m")
    assert_allclose(
        pmbelm.load(tmp_path / "m", trusted=[Tanh]).predict_proba(BAGS), model.predict_proba(BAGS)
    )


@pytest.mark.parametrize(
    ("settings", "groups", "message"),
    [
        ({"assumption": "count"}, None, "assumption must be one of"),
        ({"blocks": [blocks.Inputs()]}, None, "list of pmbelm.blocks.Block"),
        ({"blocks": blocks.DEFAULT_BLOCKS * 2}, None, "repeats the name"),
        ({"blocks": [blocks.Block("b", blocks.Inputs(), warp="log")]}, None, "Block 'b' gives NaN"),
        ({"blocks": blocks.DEFAULT_BLOCKS, "assumption": "witness"}, None, "no pooled member"),
        ({"cv": ShuffleSplit(2, random_state=0)}, None, "exactly once"),
        ({"cv": KFold(3)}, np.arange(60) % 7, "held-out bag's group"),
        ({"class_weight": {"yes": 2}}, None, "class_weight names 'yes'"),
        ({}, np.zeros(60), "one group"),
        ({}, np.zeros(7), "one value for each bag"),
    ],
)
def test_bad_settings_are_explained(settings, groups, message):
    with pytest.raises(InputError, match=message):
        BayesianMILClassifier(**settings).fit(BAGS, Y, groups)


def test_chunked_and_whole_results_agree(model, monkeypatch):
    expected, explained = model.predict_interval(BAGS), model.explain(BAGS)
    monkeypatch.setattr(standardising, "_CHUNK_ROWS", 5)
    monkeypatch.setattr(passes, "_BATCH_BAGS", 25)
    monkeypatch.setattr(cross_fitting, "_CACHE_BYTES", 0)
    chunked = BayesianMILClassifier(random_state=0).fit(BAGS, Y)
    assert_allclose(chunked.oof_scores_, model.oof_scores_, atol=1e-3)
    assert_allclose(model.predict_interval(BAGS), expected, atol=1e-5)
    for column in ("score", "score_std", "contribution"):
        assert_allclose(model.explain(BAGS)[column], explained[column], atol=1e-4)


@pytest.mark.parametrize("kind", [BayesianMILClassifier, BayesianMILRegressor])
def test_streamed_bags_improve_the_fit_and_are_scored_unseen(kind, monkeypatch):
    monkeypatch.setattr(ensemble, "TUNING_BAGS", 50)
    task, separation = ("regression", 1.5) if kind is BayesianMILRegressor else ("witness", 3.5)
    bags, y = make_bags(1600, task=task, separation=separation, n_features=60, random_state=0)
    # Off the axes, 50 bags are too few to find the witnesses.
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(60, 60)))[0]
    bags = Bags(bags.instances @ rotation, bags.offsets)
    (bags, y), test = (bags[:800], y[:800]), (bags[800:], y[800:])
    small, large = (kind(random_state=0).fit(bags[:n], y[:n]) for n in (50, 800))
    assert large.score(*test) > small.score(*test) + 0.02
    shuffled = kind(random_state=0).fit(bags, y[::-1])
    assert np.abs(np.corrcoef(shuffled.oof_scores_.T, y[::-1])[-1, :-1]).max() < 0.15
