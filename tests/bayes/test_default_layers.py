"""`to_pymc`, `sample` and `cross_check` for the default model's two layers."""

import copy
from dataclasses import replace

import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pmbelm import BayesianMILClassifier, BayesianMILRegressor, InputError, blocks
from pmbelm.bayes import stack_checks
from pmbelm.core.block_variances import BlockEvidence
from pmbelm.core.stacking import StackData
from tests.helpers import named_bags

BLOCKS = [
    blocks.Block("mean", blocks.Inputs()),
    blocks.Block("max", blocks.Radial(8), blocks.Max()),
]
SHORT = {"draws": 700, "chains": 2, "tune": 500, "quiet": True}


def fitted(kind, data, **settings):
    return kind(blocks=BLOCKS, random_state=0, **settings).fit(*data)


@pytest.fixture(scope="module")
def models():
    return {
        "binary": fitted(BayesianMILClassifier, named_bags(30, separation=3), class_weight={0: 2}),
        "three": fitted(BayesianMILClassifier, named_bags(30, n_classes=3)),
        "real": fitted(BayesianMILRegressor, named_bags(30, task="regression")),
    }


def failed(result):
    return " | ".join(result.to_frame().query("status == 'fail'")["check"])


@pytest.mark.parametrize("layer", ["stack", "pooled"])
@pytest.mark.parametrize("name", ["binary", "three", "real"])
def test_a_sound_fit_passes(models, name, layer):
    result = models[name].cross_check(layer=layer)
    assert result.passed, result


@pytest.mark.parametrize(("name", "layer"), [("binary", "stack"), ("real", "pooled")])
def test_nuts_agrees_with_importance_sampling_under_a_users_prior(models, name, layer):
    priors = {"member_weight" if layer == "stack" else "block_variance": pm.Gamma.dist(3, 4)}
    result = models[name].cross_check(True, layer=layer, priors=priors, **SHORT)
    assert result.passed, result
    assert result.rows[-1].status == "pass"


@pytest.mark.parametrize(
    ("kind", "method", "layer", "name", "rows"),
    [
        (
            StackData,
            "log_likelihood",
            "stack",
            "binary",
            ["PyMC logp", "SciPy", "fresh sample", "NUTS"],
        ),
        (BlockEvidence, "log_evidence", "pooled", "real", ["PyMC logp", "dense Gaussian", "NUTS"]),
    ],
)
def test_a_wrong_density_fails_its_rows(models, monkeypatch, kind, method, layer, name, rows):
    right = getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda self, point: 0.3 * right(self, point))
    priors = {"member_weight" if layer == "stack" else "block_variance": pm.Gamma.dist(3, 4)}
    found = failed(models[name].cross_check(True, layer=layer, priors=priors, **SHORT))
    assert [row for row in rows if row in found] == rows


def test_a_wrong_mode_fails_its_row(models, monkeypatch):
    right = stack_checks.stack_mode
    monkeypatch.setattr(stack_checks, "stack_mode", lambda data: (1.1 * right(data)[0], None))
    assert failed(models["binary"].cross_check()).startswith("highest posterior density")


def test_wrong_block_variances_fail_their_rows(models):
    model = copy.copy(models["real"])
    pooled = model.training_.pooled
    model.training_ = replace(
        model.training_, pooled=replace(pooled, variances=pooled.variances * [1.3, 1, 1])
    )
    found = failed(model.cross_check(layer="pooled"))
    assert [row.split(":")[0] for row in found.split(" | ")] == [
        "posterior mean",
        "highest posterior density",
        "variances",
    ]


@pytest.mark.parametrize("name", ["real", "three"])
def test_the_pooled_forms_are_one_model(models, name):
    model = models[name]
    weights, marginal = (
        model.to_pymc(form, layer="pooled", hyperparameters="fixed")
        for form in ("weights", "marginal")
    )
    latent = pm.draw(weights["y"], 1500, random_seed=0, mode="FAST_COMPILE").reshape(1500, 30, -1)[
        ..., 0
    ]
    rotated = pm.draw(marginal["centred_y"], 1500, random_seed=0, mode="FAST_COMPILE")[:, 0]
    assert_allclose(latent.std(axis=0), rotated.std(axis=0), rtol=0.12)
    assert_allclose(np.corrcoef(latent.T), np.corrcoef(rotated.T), atol=0.15)


def test_pooled_draws_are_the_gaussian_conditionals(models):
    model = models["real"]
    idata = model.sample(1000, layer="pooled", hyperparameters="fixed")
    layer, scale = model._bayes_layer("pooled"), model.target_scale_
    *variances, noise = layer.fit.variances
    K = (
        sum(
            v * part.astype(float) @ part.T
            for v, part in zip(variances, layer.fit.features, strict=True)
        )
        + 1
    )
    C, t = K + noise * np.eye(30), layer.observed.targets
    given_the_rest = stats.multivariate_normal(cov=C).logpdf(t) - stats.multivariate_normal(
        cov=C[1:, 1:]
    ).logpdf(t[1:])
    assert_allclose(
        idata["log_likelihood"]["y"][0, 0, 0], given_the_rest - np.log(scale.scale), 1e-5
    )
    replicas = scale.standardise(idata["posterior_predictive"]["y"].to_numpy().reshape(-1, 30))
    std = np.sqrt(np.diag(K - K @ np.linalg.solve(C, K)) + noise)
    assert_allclose(
        (replicas.mean(axis=0) - K @ np.linalg.solve(C, t)) / std, 0, atol=4 / np.sqrt(4000)
    )
    assert_allclose(replicas.std(axis=0), std, rtol=0.05)


@pytest.mark.parametrize("name", ["binary", "three"])
def test_stack_replicates_follow_its_probabilities(models, name):
    idata = models[name].sample(method="direct")
    matches = (idata["posterior_predictive"]["y"] == idata["observed_data"]["y"]).mean(
        ["chain", "draw"]
    )
    assert_allclose(
        matches, np.exp(idata["log_likelihood"]["y"]).mean(["chain", "draw"]), atol=0.035
    )
    assert (
        idata["posterior"]["member_weight"].coords["member"].to_numpy().tolist()
        == models[name].member_names_
    )
    assert idata["posterior"]["member_weight"].min() >= 0


def test_a_regressors_noise_can_be_fixed(models):
    noise = models["real"].sample(50, method="direct", hyperparameters="fixed")["posterior"][
        "noise_variance"
    ]
    assert_allclose(noise, models["real"].ensemble_.draws[:, -1].mean())


def test_the_witness_assumption_has_no_pooled_layer():
    model = BayesianMILClassifier(assumption="witness", random_state=0).fit(*named_bags(20))
    assert model.cross_check().passed
    with pytest.raises(InputError, match="no pooled layer"):
        model.to_pymc(layer="pooled")
