import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from pmbelm import (
    BELMMIL,
    BELMClassifier,
    BELMRegressor,
    BoundaryWarning,
    ELMClassifier,
    InstanceSelector,
)
from tests.helpers import named_bags

BAGS, Y = named_bags()


def test_links_change_probabilities_and_not_labels():
    sigmoid, probit = (
        BELMMIL(n_hidden=50, link=link, random_state=0).fit(BAGS, Y)
        for link in ("sigmoid", "probit")
    )
    H, layer = sigmoid.hidden_features(BAGS), sigmoid.output_layer_
    mean, std = H @ layer.mean, np.sqrt(layer.noise_variance + np.diag(H @ layer.covariance @ H.T))
    assert_allclose(sigmoid.predict_latent(BAGS, include_noise=True), [mean, std])
    assert_allclose(sigmoid.predict_proba(BAGS)[:, 1], 1 / (1 + np.exp(-mean)))
    assert_allclose(probit.predict_proba(BAGS)[:, 1], stats.norm.cdf(mean / std))
    assert_allclose(
        probit.predict_draws(BAGS, 4000).mean(axis=0), stats.norm.cdf(mean / std), atol=0.01
    )
    assert_array_equal(sigmoid.predict(BAGS), probit.predict(BAGS))


def test_explain_marks_the_selected_instance():
    model = BELMMIL(n_hidden=20, random_state=0).fit(BAGS, Y)
    frame = model.explain(BAGS)
    assert_array_equal(frame.query("selected")["instance"], model.select(BAGS))
    assert_array_equal(
        frame.query("selected").index, frame.groupby("bag", sort=False)["score"].idxmax()
    )


def test_the_plain_elm_is_the_pseudo_inverse(rng):
    X, y = rng.normal(size=(30, 8)), np.arange(30) % 2
    model = ELMClassifier(n_hidden=12, random_state=0).fit(X, y)
    assert_allclose(model.output_weights_, np.linalg.pinv(model.hidden_features(X)) @ (2 * y - 1))


def test_no_signal_warns_and_stays_finite():
    with pytest.warns(BoundaryWarning, match="no signal") as caught:
        model = BELMMIL(random_state=0).fit([BAGS[0]] * 4, [0, 1, 0, 1])
    assert caught[0].filename == __file__
    with pytest.warns(BoundaryWarning, match="too narrow"):
        assert np.isfinite(model.predict_interval(BAGS)).all()


def test_too_few_updates_warn():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        BELMMIL(n_hidden=20, max_iter=1, random_state=0).fit(BAGS, Y)


@pytest.mark.parametrize(
    "setting", [{"n_hidden": 0}, {"link": "logit"}, {"start": (1, 0)}, {"start": 1}, {"tol": 0}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        BELMMIL(**setting).fit(BAGS, Y)


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")
def test_a_constant_target_is_returned(rng):
    X = rng.normal(size=(20, 3))
    model = BELMRegressor(random_state=0).fit(X, np.full(20, 0.1))
    assert_allclose(model.predict(X + 1), 0.1)
    assert_allclose(model.predict_interval(X + 1), 0.1)


def test_spread_grows_away_from_uncentred_data(rng):
    x = rng.uniform(80, 100, (50, 1))
    model = BELMRegressor(random_state=0).fit(x, x[:, 0] + rng.normal(size=50))
    _, (inside, outside) = model.predict([[90], [0]], return_std=True)
    assert inside < outside / 2


@pytest.mark.parametrize("kind", ["observation", "mean"])
def test_regression_intervals_cover(kind, rng):
    X = rng.uniform(size=(2300, 2))
    truth = 500 + 40 * X[:, 0]
    y = truth + rng.normal(0, 8, len(X))
    model = BELMRegressor(n_hidden=50, random_state=0).fit(X[:300], y[:300])
    bounds = model.predict_interval(X[300:], kind=kind)
    sampled = np.quantile(model.predict_draws(X[300:310], 8000, kind=kind), [0.05, 0.95], axis=0).T
    assert_allclose(sampled, bounds[:10], atol=0.04 * np.ptp(bounds[0]))
    covered = np.mean((bounds[:, 0] < y[300:]) & (y[300:] < bounds[:, 1]))
    assert 0.86 < covered < 0.94 if kind == "observation" else covered < 0.3


def test_belm_beats_elm_where_nodes_match_bags(benchmark):
    bags, y = benchmark("musk1")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    belm, elm = (
        cross_val_score(
            make_pipeline(InstanceSelector(), kind(n_hidden=100, random_state=0)), bags, y, cv=folds
        ).mean()
        for kind in (BELMClassifier, ELMClassifier)
    )
    assert belm >= elm + 0.1


@pytest.mark.parametrize("units", [1e-6, 0.01, np.array([1e-4, 1, 1])])
def test_small_units_are_not_taken_for_scaled_data(units, rng):
    X = rng.uniform(size=(200, 3))
    y = np.sin(6 * X[:, 0]) + 0.1 * rng.normal(size=200)
    assert BELMRegressor(n_hidden=100, random_state=0).fit(X * units, y).score(X * units, y) > 0.9
