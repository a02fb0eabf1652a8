"""`to_pymc`, `sample` and `loo` for the paper's models."""

import arviz as az
import numpy as np
import pymc as pm
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from models import linear_gaussian
from pmbelm import BELMMIL, BELMRegressor, InputError, SamplingWarning
from pmbelm.bayes import summary
from tests.helpers import named_bags

BAGS, Y = named_bags(16)
NAMES = ["weight_precision", "noise_variance"]


@pytest.fixture(scope="module")
def model():
    return BELMMIL(n_hidden=20, link="probit", random_state=0).fit(BAGS, Y)


def logp(pymc_model, point):
    return pymc_model.compile_logp(jacobian=False, mode="FAST_COMPILE")(point)


def assert_same_mean(draws, expected):
    assert abs(draws.mean() - expected) < 4 * float(np.squeeze(az.mcse(draws)))


def test_the_textbook_model_has_the_librarys_logp(model, rng):
    textbook = linear_gaussian.build(model.hidden_features(BAGS), 2.0 * Y - 1)
    for _ in range(3):
        point = {f"{name}_log__": rng.normal() for name in NAMES} | {"beta": rng.normal(size=20)}
        assert_allclose(logp(model.to_pymc(), point), logp(textbook, point))


def test_the_marginal_form_is_the_weights_form_integrated(model):
    layer = model.output_layer_
    point = {f"{name}_log__": np.log(getattr(layer, name)) for name in NAMES}
    joint = logp(model.to_pymc("weights"), point | {"beta": layer.mean})
    peak = stats.multivariate_normal(cov=layer.covariance).logpdf(np.zeros(20))
    assert_allclose(logp(model.to_pymc("marginal"), point), joint - peak)


def test_models_do_not_leak_into_an_enclosing_one(model):
    with pm.Model() as outer:
        model.to_pymc("weights", priors={"noise_variance": lambda name: pm.HalfNormal(name)})
        model.to_pymc("marginal")
    assert not outer.named_vars


def test_the_weights_form_predicts_any_number_of_bags(model):
    pymc_model = model.to_pymc(hyperparameters="fixed")
    for n_bags in (18, 1):
        H = model.hidden_features(named_bags(n_bags, seed=1)[0])
        pm.set_data({"H": H}, coords={"bag": range(n_bags)}, model=pymc_model)
        assert pm.draw(pymc_model["y"], mode="FAST_COMPILE").shape == (n_bags,)


@pytest.mark.parametrize("method", ["nuts", "direct"])
def test_both_methods_reach_the_posterior_under_the_users_priors(model, method):
    priors = {
        "weight_precision": pm.Gamma.dist(3, 6),
        "noise_variance": lambda name: pm.Uniform(name, 0.1, 0.9),
    }
    idata = (
        model.sample(700, 2, method, priors=priors, tune=500, quiet=True)
        if method == "nuts"
        else model.sample(method=method, priors=priors)
    )
    H = model.hidden_features(BAGS)
    axes = np.linspace(0.005, 3, 80), np.linspace(0.1, 0.9, 17)
    density = (
        np.array(
            [
                [
                    stats.multivariate_normal(cov=H @ H.T / a + s * np.eye(16)).pdf(2 * Y - 1)
                    for s in axes[1]
                ]
                for a in axes[0]
            ]
        )
        * stats.gamma(3, scale=1 / 6).pdf(axes[0])[:, None]
    )
    for index, name in enumerate(NAMES):
        marginal = integrate.simpson(density, axis=1 - index)
        expected = integrate.simpson(marginal * axes[index]) / integrate.simpson(marginal)
        assert_same_mean(idata["posterior"][name].to_numpy(), expected)


@pytest.mark.parametrize("method", ["nuts", "direct"])
@pytest.mark.filterwarnings(
    "ignore::pmbelm.SamplingWarning"
)  # The worst R-hat of many, in a short run.
def test_fixed_hyperparameters_give_the_closed_form(model, method):
    posterior = model.sample(600, 2, method, "fixed", quiet=True)["posterior"]
    latent = posterior["beta"].to_numpy() @ model.hidden_features(BAGS).T
    mean, std = model.predict_latent(BAGS)
    assert_same_mean(latent[..., 0], mean[0])
    assert_allclose(latent.std(axis=(0, 1)), std, rtol=0.15)
    assert (posterior["weight_precision"] == model.output_layer_.weight_precision).all()


def test_a_sample_is_labelled_and_scores_bags(model):
    idata = model.sample(500, method="direct")
    assert idata["posterior"]["beta"].dims == ("chain", "draw", "node")
    for group in ("log_likelihood", "posterior_predictive", "observed_data"):
        assert idata[group]["y"].coords["bag"].to_numpy().tolist() == BAGS.ids.tolist()
    assert summary(idata, NAMES).index.tolist() == NAMES

    alpha, noise = (idata["posterior"][name][0, 0].item() for name in NAMES)
    H, t = model.hidden_features(BAGS), 2 * Y - 1
    C = H @ H.T / alpha + noise * np.eye(16)
    given_the_rest = stats.multivariate_normal(cov=C).logpdf(t) - stats.multivariate_normal(
        cov=C[1:, 1:]
    ).logpdf(t[1:])
    assert_allclose(idata["log_likelihood"]["y"][0, 0, 0], given_the_rest)


def test_a_regressors_sample_is_in_the_users_units(rng):
    X = rng.uniform(size=(40, 2))
    y = X[:, 0] + 0.2 * rng.normal(size=40)
    small, large = (
        BELMRegressor(n_hidden=10, random_state=0).fit(X, target).sample(50, method="direct")
        for target in (y, 100 * y + 7)
    )
    assert_allclose(large["observed_data"]["y"], 100 * y + 7)
    assert_allclose(
        large["posterior_predictive"]["y"], 100 * small["posterior_predictive"]["y"] + 7, atol=1e-4
    )
    assert_allclose(large["log_likelihood"]["y"], small["log_likelihood"]["y"] - np.log(100))


def test_a_narrow_prior_pins_only_its_own_variable(model):
    wide, narrow = (
        model.sample(method="direct", priors={"weight_precision": pm.LogNormal.dist(0, sd)})[
            "posterior"
        ]["noise_variance"]
        for sd in (1e-2, 1e-5)
    )
    assert_allclose([narrow.mean(), narrow.std()], [wide.mean(), wide.std()], rtol=0.1)


def test_a_short_run_warns_with_a_remedy(model):
    with pytest.warns(SamplingWarning, match=r"effective sample size .* \(raise draws\)"):
        model.sample(20, 2, tune=20, quiet=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "gibbs"}, "method must be one of 'nuts', 'direct'"),
        ({"layer": "stack"}, "layer must be one of 'output'"),
        ({"priors": {"alpha": None}}, "this layer's priors are 'weight_precision'"),
        ({"priors": {"noise_variance": pm.HalfFlat.dist()}}, "must be proper"),
        ({"priors": {"noise_variance": pm.Gamma.dist(2, pm.HalfNormal.dist())}}, "plain numbers"),
        ({"priors": {"noise_variance": 1.0}}, "scalar PyMC distribution"),
        ({"priors": {"noise_variance": pm.Normal.dist()}}, "allows negative values"),
        (
            {"priors": {"noise_variance": pm.HalfNormal.dist()}, "hyperparameters": "fixed"},
            "no priors",
        ),
    ],
)
def test_bad_arguments_are_explained(model, arguments, message):
    with pytest.raises(InputError, match=message):
        model.sample(**arguments)
