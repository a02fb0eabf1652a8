import baycomp
import numpy as np
import pandas as pd
import pytest
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import integrate, stats

from pmbelm import InputError, Study
from pmbelm.bayes.comparison import hierarchical_model


def study_of(differences, metric="accuracy"):
    """A study of 10-fold repeats in which `a` less `b` is as given, a row a data set."""
    rows = [
        {"dataset": f"set {index}", "method": method, "repeat": at // 10, "fold": at % 10}
        | {"n_train": 90, "n_test": 10, metric: 0.5 + gap * (method == "a")}
        for index, own in enumerate(differences)
        for method in "ab"
        for at, gap in enumerate(own)
    ]
    return Study(pd.DataFrame(rows), pd.DataFrame(), pd.DataFrame(), {}, ())


@pytest.mark.parametrize(("repeats", "rope"), [(1, 0.01), (5, 0.01), (3, 0.03)])
def test_the_correlated_t_test_is_baycomps(rng, repeats, rope):
    gaps = rng.normal(0.015, 0.04, 10 * repeats)
    theirs = baycomp.two_on_single(0.5 + gaps, np.full(len(gaps), 0.5), rope, runs=repeats)
    columns = ["a_better", "equivalent", "b_better"]
    np.testing.assert_allclose(study_of([gaps]).pairwise(rope=rope)[columns].iloc[0], theirs)
    losses = study_of([gaps], "log_loss").pairwise("log_loss", rope, against="b")
    np.testing.assert_allclose(losses[columns].iloc[0], theirs)
    assert losses["difference"][0] == pytest.approx(-gaps.mean())


def test_identical_and_absent_scores():
    table = study_of([np.zeros(10), np.full(10, 0.1), np.full(10, np.nan)]).pairwise(across=False)
    assert table["verdict"].tolist() == ["equivalent", "a is better", "no scores"]
    with pytest.raises(InputError, match="metric must be one of 'accuracy'"):
        study_of([np.zeros(10)]).pairwise("rmse")


def test_the_hierarchical_density_is_the_papers(rng):
    """The paper's model, with dense covariances and each true difference integrated out."""
    differences, rho = [rng.normal(0.3, 1, 6), rng.normal(-0.5, 1, 4)], np.array([0.1, 0.25])
    model = hierarchical_model(differences, rho)
    model.rvs_to_initial_values = dict.fromkeys(model.free_RVs)
    logp = remove_value_transforms(model).compile_logp()

    def ours(centre, between, within, nu):
        point = {"mean_difference": centre, "between_sd": between, "within_sd": np.array(within)}
        point |= {"nu_less_one": nu - 1, "shape": 1.5, "rate": 0.05}
        grid = np.linspace(-9, 5, 45)
        values = [[np.exp(logp(point | {"z": np.array([a, b])})) for a in grid] for b in grid]
        return np.log(np.sum(values)) - stats.gamma.logpdf(nu - 1, 1.5, scale=20)

    def papers(centre, between, within, nu):
        total = 0
        for x, sd, r in zip(differences, within, rho, strict=True):
            folds = stats.multivariate_normal(
                np.zeros(len(x)), sd**2 * (r + (1 - r) * np.eye(len(x)))
            )
            grid = np.linspace(-8, 8, 4001)
            joint = folds.pdf(x - grid[:, None]) * stats.t.pdf(grid, nu, centre, between)
            total += np.log(integrate.trapezoid(joint, grid))
        return total

    points = [(0.1, 0.5, [1.0, 0.8], 5.0), (-0.4, 1.5, [0.6, 2.0], 12.0), (0.6, 0.1, [1.4, 1], 3.0)]
    np.testing.assert_allclose(
        *(np.diff([f(*point) for point in points]) for f in (ours, papers)), atol=2e-3
    )


def test_the_answer_across_data_sets_is_baycomps():
    rng = np.random.default_rng(0)
    gaps = rng.normal(0.012, 0.02, (8, 1)) + rng.normal(0, 0.03, (8, 30))
    row = study_of(gaps).pairwise().iloc[-1]
    # baycomp 1.0.3 with PyStan 3 and 40,000 draws, which take minutes to install and compile:
    # two_on_multiple(0.5 + gaps, np.full_like(gaps, 0.5), rope=0.01, runs=3)
    np.testing.assert_allclose(
        row[["a_better", "equivalent", "b_better"]].tolist(), [0.936, 0.062, 0.002], atol=0.03
    )
    assert (row["dataset"], row["divergences"]) == ("(all)", 0)
    assert row["r_hat"] < 1.01
