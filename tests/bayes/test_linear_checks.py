"""The cross-check passes a sound fit, and each of its rows fails a fit that is corrupted."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import BayesianRidge

from pmbelm import BELMMIL, BELMRegressor, BoundaryWarning
from pmbelm.core.posterior import OutputLayer
from tests.helpers import named_bags

SHORT = {"draws": 600, "chains": 2, "tune": 500, "quiet": True}


@pytest.fixture(scope="module")
def model():
    return BELMMIL(n_hidden=30, random_state=0).fit(*named_bags(150))


def corrupted(model, **changes):
    broken = copy.copy(model)
    broken.output_layer_ = replace(model.output_layer_, **changes)
    return broken


def rows_with(result, status):
    return result.to_frame().query("status == @status")["check"].tolist()


def test_a_sound_fit_passes(model):
    result = model.cross_check(nuts=True, **SHORT)
    assert result.passed
    assert len(rows_with(result, "pass")) == 9
    assert str(result).startswith("Cross-check passed\n  pass")


def test_nuts_rows_are_skipped_unless_asked_for(model):
    result = model.cross_check()
    assert result.passed
    assert len(rows_with(result, "skipped")) == 2


@pytest.mark.parametrize("n_bags", [90, 1100])
def test_three_classes_and_many_bags_pass(n_bags):
    assert (
        BELMMIL(n_hidden=15, random_state=0)
        .fit(*named_bags(n_bags, n_classes=3))
        .cross_check()
        .passed
    )


@pytest.mark.parametrize(
    ("field", "factor", "row"),
    [
        ("mean", 1.01, "posterior mean: numpy vs dense solve"),
        ("log_evidence", 1.001, "evidence: numpy vs PyMC logp"),
        ("log_evidence", 1.001, "evidence: numpy vs dense Gaussian"),
        ("log_evidence", 1.001, "highest evidence: fixed point vs type-II ML"),
        ("weight_precision", 1.001, "weight_precision: fixed point vs type-II ML"),
        ("noise_variance", 1.001, "noise_variance: fixed point vs type-II ML"),
    ],
)
def test_a_corrupted_result_fails_its_row(model, field, factor, row):
    result = corrupted(model, **{field: getattr(model.output_layer_, field) * factor}).cross_check()
    assert row in rows_with(result, "fail")
    assert not result.passed


def test_a_corrupted_decomposition_fails_the_evidence_and_nuts_rows(model):
    spectrum = model.output_layer_.spectrum
    wrong = replace(
        spectrum, eigenvalues=1.3 * spectrum.eigenvalues, residual=1.3 * spectrum.residual
    )
    failed = rows_with(corrupted(model, spectrum=wrong).cross_check(nuts=True, **SHORT), "fail")
    assert [row.split(" vs ")[1] for row in failed] == [
        "PyMC logp",
        "dense Gaussian",
        "dense solve",
        "quadrature",
        "quadrature",
    ]


def test_a_wrong_variance_fails_its_row(model, monkeypatch):
    right = OutputLayer.variance
    monkeypatch.setattr(OutputLayer, "variance", lambda self, hidden: 1.1 * right(self, hidden))
    assert rows_with(model.cross_check(), "fail") == ["predictive variance: numpy vs dense solve"]


def test_a_misspelt_option_does_not_skip_nuts_silently(model):
    with pytest.raises(TypeError, match="nut"):
        model.cross_check(nut=True)


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")
def test_a_constant_target_passes(rng):
    assert (
        BELMRegressor(n_hidden=20, random_state=0)
        .fit(rng.random((50, 3)), np.ones(50))
        .cross_check()
        .passed
    )


def test_a_poor_run_is_inconclusive_and_not_passed(model):
    result = model.cross_check(nuts=True, draws=20, chains=2, tune=20, quiet=True)
    assert len(rows_with(result, "inconclusive")) == 2
    assert not result.passed


def test_a_boundary_compares_predictions():
    bags, _ = named_bags(10)
    with pytest.warns(BoundaryWarning):
        model = BELMMIL(n_hidden=30, random_state=0).fit([*bags, *bags], [0] * 10 + [1] * 10)
    row = "predictions at the 'no signal' boundary: fixed point vs type-II ML"
    assert row in rows_with(model.cross_check(), "pass")
    assert row in rows_with(corrupted(model, mean=np.full(30, 0.01)).cross_check(), "fail")


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")
def test_a_start_that_ends_on_a_lower_maximum_is_caught(rng):
    X = rng.uniform(size=(60, 1))
    y = np.cos(3 * np.pi * X[:, 0]) + 0.3 * rng.normal(size=60)
    result = BELMRegressor(n_hidden=30, start=(1e4, 1), random_state=0).fit(X, y).cross_check()
    assert "stopped short of the highest maximum" in str(result)
    assert not result.passed


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")
@pytest.mark.parametrize(
    "name",
    ["musk1", "musk2", "elephant", "fox", "tiger", "eastwest"]
    + [f"mutagenesis_{part}" for part in ("atoms", "bonds", "chains")],
)
def test_public_data_pass_and_agree_with_bayesian_ridge(benchmark, name):
    bags, y = benchmark(name)
    model = BELMMIL(random_state=0).fit(bags, y)
    assert model.cross_check().passed
    if (layer := model.output_layer_).boundary is None:
        flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
        ridge = BayesianRidge(fit_intercept=False, tol=1e-10, max_iter=5000, **flat)
        ridge.fit(model.hidden_features(bags), np.where(y == y.max(), 1, -1))
        assert_allclose(
            [layer.weight_precision, layer.noise_variance], [ridge.lambda_, 1 / ridge.alpha_], 1e-4
        )


@pytest.mark.parametrize("n_hidden", [100, 1000])
def test_nuts_is_healthy_with_the_defaults(benchmark, n_hidden):
    result = (
        BELMMIL(n_hidden=n_hidden, random_state=0)
        .fit(*benchmark("musk1"))
        .cross_check(True, quiet=True)
    )
    assert result.passed  # A divergence, or an R-hat above 1.01, would make it inconclusive.
