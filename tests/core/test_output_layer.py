import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import BayesianRidge

from pmbelm.core import spectrum as spectrum_module
from pmbelm.core.evidence import fixed_point_update, log_evidence
from pmbelm.core.posterior import draw_weights, fit_output_layer, leave_one_out
from pmbelm.core.quadrature import fit_grid
from pmbelm.core.spectrum import decompose
from tests.helpers import linear_problem

SHAPES = {
    "tall": {"n_bags": 40, "n_nodes": 8},
    "wide": {"n_bags": 20, "n_nodes": 45},
    "deficient-tall": {"n_bags": 30, "n_nodes": 12, "rank": 4},
    "deficient-wide": {"n_bags": 10, "n_nodes": 20, "rank": 4},
    "three-targets": {"n_bags": 25, "n_nodes": 10, "n_targets": 3},
}


@pytest.fixture(params=SHAPES)
def problem(request, monkeypatch):
    monkeypatch.setattr(spectrum_module, "_BLOCK_ROWS", 7)
    return linear_problem(**SHAPES[request.param])


def explicit_posterior(H, y, alpha, noise):
    V = np.linalg.inv(alpha * np.eye(H.shape[1]) + H.T @ H / noise)
    return V @ H.T @ y / noise, V


@pytest.mark.parametrize(("alpha", "noise"), [(0.5, 0.2), (40.0, 3.0), (0.01, 0.001)])
def test_evidence_is_the_gaussian_density(problem, alpha, noise):
    H, y = problem
    density = stats.multivariate_normal(cov=H @ H.T / alpha + noise * np.eye(len(H)))
    assert_allclose(log_evidence(decompose(H, y), alpha * noise, noise), density.logpdf(y.T).sum())


def test_posterior_is_the_explicit_inverse(problem, rng):
    H, y = problem
    layer = fit_output_layer(decompose(H, y))
    m, V = explicit_posterior(H, y, layer.weight_precision, layer.noise_variance)
    new = rng.normal(size=(9, H.shape[1]))
    mean, variance = layer.predict(new)
    assert_allclose(layer.mean, m, atol=1e-9)
    assert_allclose(layer.covariance, V, atol=1e-9)
    assert_allclose(mean, new @ m)
    assert_allclose(variance, np.diag(new @ V @ new.T))


def test_an_update_is_the_papers():
    H, y = linear_problem(20, 45)
    m, V = explicit_posterior(H, y, 2.0, 0.3)
    gamma = 45 - 2.0 * np.trace(V)
    expected = gamma / (m @ m), np.sum((y - H @ m) ** 2) / (20 - gamma)
    assert_allclose(fixed_point_update(decompose(H, y), 0.6), expected)


@pytest.mark.parametrize("shape", ["tall", "wide", "deficient-tall"])
def test_the_fixed_point_is_bayesian_ridges(shape):
    H, y = linear_problem(**SHAPES[shape])
    layer = fit_output_layer(decompose(H, y))
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    ridge = BayesianRidge(fit_intercept=False, tol=1e-13, max_iter=10_000, **flat).fit(H, y)
    assert layer.converged
    assert layer.boundary is None
    assert_allclose(
        [layer.weight_precision, layer.noise_variance], [ridge.lambda_, 1 / ridge.alpha_], 1e-6
    )


def test_history_runs_from_the_start_to_the_result():
    layer = fit_output_layer(decompose(*linear_problem(40, 8)), start=(100.0, 5.0))
    assert layer.history[0].tolist()[:2] == (100.0, 5.0)
    assert layer.history[-1].tolist() == (
        layer.weight_precision,
        layer.noise_variance,
        layer.log_evidence,
    )
    assert layer.log_evidence > layer.history["log_evidence"][0]


def test_running_out_of_updates_is_recorded():
    assert not fit_output_layer(decompose(*linear_problem(40, 8)), max_iter=2).converged


def test_the_scan_finds_the_higher_of_two_maxima():
    # One strong and three weak directions with signal: each group has a maximum of its own.
    H = np.vstack([np.diag([100.0, 0.1, 0.1, 0.1]), np.zeros((20, 4))])
    y = np.r_[10, 6, 6, 6, np.tile([1.0, -1.0], 10)]
    spectrum = decompose(H, y)
    local = fit_output_layer(spectrum, start=(100.0, 5.0))
    assert local.converged
    assert local.boundary is None
    assert fit_output_layer(spectrum).log_evidence > local.log_evidence + 1


@pytest.mark.parametrize("start", [None, (1.0, 1.0)])
@pytest.mark.parametrize("boundary", ["no signal", "no noise"])
def test_a_boundary_is_a_finite_result(boundary, start):
    H, y = linear_problem(30, 5)
    explained = H @ (np.ones(5) if boundary == "no noise" else np.linalg.lstsq(H, y)[0])
    layer = fit_output_layer(
        decompose(H, explained if boundary == "no noise" else y - explained), start=start
    )
    assert (layer.boundary, layer.converged) == (boundary, True)
    assert np.isfinite([layer.log_evidence, layer.weight_precision]).all()
    assert_allclose(H @ layer.mean, explained * (boundary == "no noise"), atol=1e-5)


def test_leave_one_out_equals_refits(problem):
    H, y = problem
    alpha, noise = np.array([0.5, 3.0]), np.array([0.2, 0.05])
    mean, variance = leave_one_out(decompose(H, y), H, y, alpha, noise)
    for draw, bag in np.ndindex(2, len(H)):
        m, V = explicit_posterior(
            np.delete(H, bag, 0), np.delete(y, bag, 0), alpha[draw], noise[draw]
        )
        assert_allclose(mean[draw, bag], H[bag] @ m, atol=1e-9)
        assert_allclose(variance[draw, bag], noise[draw] + H[bag] @ V @ H[bag])


def test_weight_draws_have_the_posteriors_moments(rng):
    H, y = linear_problem(4, 7)
    n = 40_000
    draws = draw_weights(decompose(H, y), np.full(n, 2.0), np.full(n, 0.1), rng)[..., 0]
    m, V = explicit_posterior(H, y, 2.0, 0.1)
    whitened = np.linalg.solve(np.linalg.cholesky(V), (draws - m).T)
    assert_allclose(whitened.mean(axis=1), 0, atol=4 / np.sqrt(n))
    assert_allclose(np.cov(whitened), np.eye(7), atol=4 * np.sqrt(2 / n))


def test_the_grid_finds_a_narrow_density(rng):
    grid = fit_grid(
        lambda x, y: stats.norm.logpdf(x, 3, 0.002) + stats.gumbel_r.logpdf(y), (-50, 50), (-20, 60)
    )
    assert_allclose(grid.mean(), [3, np.euler_gamma], atol=1e-6)
    x, y = grid.draw(5000, rng)
    assert stats.kstest(x, stats.norm(3, 0.002).cdf).pvalue > 0.01
    assert stats.kstest(y, stats.gumbel_r.cdf).pvalue > 0.01
