"""Every estimator's draws go into ArviZ's usual tools."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_predict

import pmbelm
from pmbelm import (
    BELMMIL,
    BayesianMILClassifier,
    BayesianMILRegressor,
    BELMClassifier,
    BELMRegressor,
)
from tests.helpers import named_bags

OLD = az.__version__.startswith("0.")
pytestmark = pytest.mark.filterwarnings("ignore:Estimated shape parameter of Pareto:UserWarning")


def pointwise(loo):
    return np.asarray(loo.loo_i if OLD else loo.elpd_i)


def fitted(name):
    bags, y = named_bags(40, separation=7 if name == "BELMMIL" else 3)
    means = np.array([bag.mean(axis=0) for bag in bags])
    amounts = 5 + 3 * means[:, 0] + np.random.default_rng(0).normal(size=40)
    kind, X, target = {
        "BELMMIL": (BELMMIL, bags, y),
        "BELMClassifier": (BELMClassifier, means, amounts > 5),
        "BELMRegressor": (BELMRegressor, means, amounts),
        "default": (BayesianMILClassifier, bags, y),
        "three classes": (BayesianMILClassifier, bags, np.array(list("abc"))[y + (bags.sizes > 5)]),
        "regressor": (BayesianMILRegressor, bags, amounts),
    }[name]
    ids = bags.ids if X is bags else np.arange(40)
    return kind(random_state=0).fit(X, target), ids


@pytest.mark.parametrize(
    "name", ["BELMMIL", "BELMClassifier", "BELMRegressor", "default", "three classes", "regressor"]
)
def test_draws_go_into_arviz(name, tmp_path):
    model, ids = fitted(name)
    idata = model.sample(200, 2, method="direct", prior_predictive=True)
    for group in ("log_likelihood", "posterior_predictive", "prior_predictive", "observed_data"):
        assert idata[group]["y"]["bag"].to_numpy().tolist() == ids.tolist()
    variables = idata["posterior"].data_vars
    assert not [dim for each in variables.values() for dim in each.dims if "_dim_" in dim]
    assert np.isfinite(az.summary(idata)["mean"].astype(float)).all()
    assert pointwise(az.loo(idata, pointwise=True)).shape == (40,)

    shown = [next(name for name in ("noise_variance", "intercept") if name in variables)]
    for plot in (az.plot_trace, az.plot_rank, az.plot_forest):
        plot(idata, var_names=shown)
    if OLD:
        az.plot_ppc(idata, num_pp_samples=10)
    elif name in ("default", "three classes"):
        az.plot_ppc_pava(idata, data_type="binary" if name == "default" else "categorical")
    else:
        az.plot_ppc_dist(idata, num_samples=10)
    assert len(plt.get_fignums()) == 4
    plt.close("all")

    idata.to_netcdf(tmp_path / "draws.nc")
    again = az.from_netcdf(tmp_path / "draws.nc")
    for group in ("posterior", "log_likelihood", "posterior_predictive"):
        for variable, values in idata[group].data_vars.items():
            assert again[group][variable].equals(values)


def test_compare_ranks_the_default_model_above_the_papers():
    bags, y = pmbelm.datasets.load_tumour_bags(random_state=0)
    models = {"paper": BELMMIL(random_state=0), "default": BayesianMILClassifier(random_state=0)}
    results = {name: model.fit(bags, y).loo() for name, model in models.items()}
    assert az.compare(results).index.tolist() == ["default", "paper"]
    assert all((pointwise(result) <= 0).all() for result in results.values())


@pytest.mark.parametrize("kind", [BELMMIL, BayesianMILClassifier])
def test_loo_is_close_to_real_refits(kind):
    bags, y = named_bags(120, separation=4)
    model = kind(random_state=0)
    folds = KFold(20, shuffle=True, random_state=0)
    given = cross_val_predict(model, bags, y, cv=folds, method="predict_proba")[np.arange(120), y]
    ours = pointwise(clone(model).fit(bags, y).loo())
    assert ours.mean() == pytest.approx(np.log(given).mean(), abs=0.05)
    assert stats.pearsonr(np.exp(ours), given).statistic > 0.85


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")
@pytest.mark.parametrize("kind", [BELMMIL, BayesianMILClassifier])
def test_loo_does_not_beat_a_coin_without_signal(kind, rng):
    gains = [
        pointwise(kind(random_state=0).fit(rng.normal(size=(60, 5, 8)), [0, 1] * 30).loo()).mean()
        - np.log(0.5)
        for _ in range(12)
    ]
    assert -0.06 < np.mean(gains) < 0.01


def test_another_sampler_is_passed_through():
    pytest.importorskip("nutpie")
    model, _ = fitted("BELMRegressor")
    theirs = model.sample(500, 2, nuts_sampler="nutpie", quiet=True)["posterior"]
    ours = model.sample(2000, 1, method="direct")["posterior"]
    assert float(theirs["noise_variance"].mean()) == pytest.approx(
        float(ours["noise_variance"].mean()), rel=0.06
    )
