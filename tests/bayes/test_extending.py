"""`linear_term` in a user's model, and the models in models/."""

import numpy as np
import pymc as pm
import pytest
from scipy import special

from models import counts, covariates_and_groups, joint_witness, linear_gaussian, probit
from pmbelm import InputError
from pmbelm.bayes import linear_term, summary


@pytest.mark.parametrize("shape", [(4, 9), (9, 3)])
def test_the_term_is_an_isotropic_prior_on_the_weights(shape, rng):
    H, new = rng.normal(size=shape), rng.normal(size=(5, shape[1]))
    with pm.Model():
        fixed = linear_term("fixed", H, dims=None, sd=2)
        term = linear_term("belm", pm.Data("H", H), dims=None, sd=2)
        samples = [(H, pm.draw(fixed, 20_000, random_seed=0))]
        pm.set_data({"H": new})
        samples.append((new, pm.draw(term, 20_000, random_seed=0)))
    for rows, draws in samples:
        expected = 4 / H.var(axis=0).sum() * rows @ rows.T
        np.testing.assert_allclose(np.cov(draws.T), expected, atol=0.04 * expected.max())


@pytest.mark.parametrize(
    ("H", "options", "message"),
    [
        ([1, 2, 3], {}, "must have the shape"),
        ([[1], [np.nan], [2]], {}, "row 1, column 0"),
        (np.ones((3, 2)), {}, "All rows of H are equal"),
        (np.eye(4), {}, "4 rows, but the dimension 'bag' has 3"),
        (np.eye(3), {"sd": -1}, "sd must be a positive number"),
    ],
)
def test_a_bad_term_is_explained(H, options, message):
    with pm.Model(coords={"bag": range(3)}), pytest.raises(InputError, match=message):
        linear_term("belm", H, **options)


@pytest.mark.parametrize(
    ("module", "options"),
    [
        (linear_gaussian, {}),
        (probit, {}),
        (covariates_and_groups, {"target_accept": 0.95}),
        (counts, {"target_accept": 0.95}),
        (joint_witness, {"init": "adapt_diag"}),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_model_recovers_its_parameters(module, options):
    data, truth = module.simulate()
    settings = {"chains": 2, "cores": 1, "progressbar": False, "compute_convergence_checks": False}
    idata = pm.sample(
        500, tune=500, model=module.build(**data), random_seed=0, **settings, **options
    )
    witness = truth.pop("witness", None)
    assert summary(idata, list(truth))["r_hat"].max() < 1.05
    for name, value in truth.items():
        draws = idata["posterior"][name].to_numpy()
        mean, sd = draws.mean(axis=(0, 1)), draws.std(axis=(0, 1))
        assert np.mean(((mean - value) / sd) ** 2) < (9 if np.size(value) == 1 else 2.5), name
        # A posterior as wide as the prior would cover the truth too.
        assert np.mean(sd) < 0.75 * np.sqrt(np.mean(np.square(value))), name
    if witness is not None:
        chance = idata["posterior"]["witness"].mean(("chain", "draw")).to_numpy()
        np.testing.assert_allclose(np.add.reduceat(chance, data["offsets"][:-1]), data["y"])
        scores = np.split(data["X"] @ truth["beta"], data["offsets"][1:-1])
        exact = np.concatenate([special.softmax(bag) for bag in scores])
        assert np.abs(chance - exact)[witness].mean() < 0.08


def test_the_joint_witness_likelihood_is_a_log_sum_exp_over_each_bag(rng):
    X, offsets, y = 30 * rng.normal(size=(7, 2)), np.array([0, 1, 5, 7]), np.array([1, 0, 1])
    model = joint_witness.build(X, offsets, y)
    point = model.initial_point() | {"beta": np.array([9.0, -4.0]), "intercept": np.array(0.5)}
    logits = [special.logsumexp(bag @ [9, -4] + 0.5) for bag in np.split(X, offsets[1:-1])]
    expected = special.log_expit((2 * y - 1) * np.array(logits)).sum()
    assert model.compile_logp(model.observed_RVs)(point) == pytest.approx(expected)
