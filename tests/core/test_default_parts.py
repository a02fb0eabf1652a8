"""The default model's formulas, each against an oracle that shares no code with it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, special, stats
from sklearn import metrics as sklearn_metrics
from sklearn.metrics.pairwise import rbf_kernel

from pmbelm import Bags, blocks
from pmbelm.bags import fingerprints
from pmbelm.core import metrics
from pmbelm.core.block_variances import BlockEvidence, prior_means, tune_variances
from pmbelm.core.folds import deal_units, growing_stages, linked_units
from pmbelm.core.importance import importance_sample
from pmbelm.core.pooling import attend
from pmbelm.core.predictive import held_out_predictions
from pmbelm.core.radial import fit_radial_basis
from pmbelm.core.ridge import fit_ridge, moments_of, solve_moments
from pmbelm.core.stacking import StackData, fit_stack, weigh_stack
from pmbelm.core.standardising import fit_standardiser, sample_rows
from pmbelm.passes import Runner
from tests.helpers import linear_problem

SIZES = st.lists(st.integers(1, 4), min_size=1, max_size=8)


@given(SIZES)
def test_poolings_equal_loops(sizes):
    rng, offsets = np.random.default_rng(0), np.r_[0, np.cumsum(sizes)]
    hidden, attention = rng.normal(size=(sum(sizes), 3)), rng.normal(size=(3, 2))
    bags = np.split(hidden, offsets[1:-1])
    for pooling, oracle in [
        (blocks.Mean(), np.mean),
        (blocks.Sum(), np.sum),
        (blocks.Max(), np.max),
        (blocks.Min(), np.min),
    ]:
        pooled = pooling.finish(pooling.reduce(hidden, offsets), np.array(sizes))
        assert_allclose(pooled, [oracle(bag, axis=0) for bag in bags])
    expected = [special.softmax(bag @ attention, axis=0).T @ bag for bag in bags]
    assert_allclose(
        attend(np.hsplit(hidden, [1]), offsets, attention).pooled(), expected, atol=1e-6
    )


def test_softmax_pieces_merge_into_the_whole(rng):
    hidden, attention = rng.normal(size=(9, 3)), 40 * rng.normal(size=(3, 2))
    first, second = (
        attend([part], np.array([0, len(part)]), attention) for part in (hidden[:4], hidden[4:])
    )
    assert_allclose(
        first.merge(second).pooled()[0],
        special.softmax(hidden @ attention, axis=0).T @ hidden,
        atol=1e-6,
    )


def test_whitened_radial_nodes_give_the_nystroem_kernel(rng):
    centres, rows = rng.normal(size=(2, 12, 3)).astype(np.float32)
    distances = np.sum((centres[:, None] - centres) ** 2, axis=2)
    gamma = 2 / np.median(distances[distances > 0])
    basis, cross = fit_radial_basis(centres, 2), rbf_kernel(rows, centres, gamma)
    features = basis(rows) @ basis.whitening
    assert_allclose(basis(rows), cross, atol=1e-5)
    assert_allclose(
        features @ features.T,
        cross @ np.linalg.solve(rbf_kernel(centres, gamma=gamma) + 0.01 * np.eye(12), cross.T),
        atol=1e-4,
    )


def test_a_kernel_heads_gradient_is_its_slope(rng):
    rows, weights = (
        rng.normal(size=(30, 3)).astype(np.float32) * [1, 2, 3],
        rng.normal(size=(1, 30)),
    )
    head, point = blocks.Kernel(emphasis=True).fit(rows, blocks.Inputs(), rng), rows[:1] / 2
    slopes = [
        np.sum((head(point + step) - head(point - step)) * weights) / 0.02
        for step in 0.01 * np.eye(3)
    ]
    assert_allclose(head.gradient(point, weights)[0], slopes, atol=0.01)


def test_standardising_ignores_constants_and_resists_an_outlier(rng):
    X = np.column_stack([rng.normal(5, 2, 1000), np.full(1000, 7), rng.normal(size=1000)])
    X[0, 2] = 1e9
    scaled = fit_standardiser(Bags(X, [0, 1000]), X, Runner())(X).scaled
    assert_allclose(scaled[:, 0], stats.zscore(X[:, 0]), atol=1e-5)
    assert scaled.shape[1] == 2
    assert scaled[0, 1] == 10
    assert scaled[1:, 1].std() > 0.8


def test_sampled_rows_weigh_bags_alike(rng):
    bags = Bags(np.r_[np.zeros(1000), np.ones(9000)][:, None], [0, 1000, 10_000])
    assert 0.4 < sample_rows(bags, 300, rng).mean() < 0.6


@pytest.mark.parametrize("route", ["dual", "primal", "streamed"])
def test_ridge_is_the_explicit_posterior(route, rng):
    n_bags, n_columns, n_draws = *((8, 12) if route == "dual" else (30, 5)), 20_000
    H, Y = linear_problem(n_bags, n_columns, 2)
    H, gain, shocks = (
        (H + 1).astype(np.float32),
        rng.uniform(1, 20, n_columns),
        rng.standard_normal((n_bags, n_draws), dtype=np.float32),
    )
    if route == "streamed":
        readout = solve_moments(
            moments_of(H[:9], Y[:9], shocks[:9]) + moments_of(H[9:], Y[9:], shocks[9:]),
            2,
            gain,
            rng,
        )
    else:
        readout = fit_ridge(H, Y, gain, shocks, rng)
    A, centred = np.column_stack([H, np.ones(n_bags)]), Y - Y.mean(axis=0)
    V = np.linalg.inv(A.T @ A + np.diag(np.append(1 / gain, 0)))
    mean = V @ A.T @ centred
    covariance = V * np.sum(centred * (centred - A @ mean)) / (2 * (n_bags - 1))
    assert_allclose(np.vstack([readout.weights, readout.intercept]), mean, atol=1e-3)
    units = np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    assert_allclose(
        readout.deviations @ readout.deviations.T / units,
        covariance / units,
        atol=4 * np.sqrt(2 / n_draws),
    )


@pytest.mark.parametrize("n_targets", [1, 3])
def test_block_variances_maximise_the_posterior(n_targets, rng):
    parts = [rng.normal(size=(40, width)) / np.sqrt(width) for width in (3, 60, 5)]
    Y = parts[0] @ rng.normal(size=(3, n_targets)) + 0.3 * rng.normal(size=(40, n_targets))
    grams, means = np.array([part @ part.T for part in parts]), prior_means(3, 0.1)

    def loss(logs):
        v = np.exp(logs)
        covariance = (
            sum(each * gram for each, gram in zip(v, grams, strict=False)) + 1 + v[-1] * np.eye(40)
        )
        evidence = np.sum(stats.multivariate_normal(cov=covariance).logpdf(Y.T))
        return -evidence - np.sum(stats.gamma.logpdf(v, 2, scale=means / 2) + logs)

    expected = np.exp(optimize.minimize(loss, np.log(means), jac="3-point").x)
    assert_allclose(tune_variances(BlockEvidence(grams, Y), means, 1e-12), expected, rtol=1e-3)


def test_importance_sampling_adapts_from_a_poor_guess(rng):
    target = stats.multivariate_normal([4, -3], [[1, 0.9], [0.9, 1]])
    found = importance_sample(target.logpdf, np.zeros(2), np.eye(2), 4000, rng)
    mean, error = found.mean()
    assert found.effective_size > 2000
    assert (np.abs(mean - [4, -3]) < 4 * error).all()
    assert_allclose(np.cov(found.resample(4000, rng).T), target.cov, atol=0.1)


def one_member_stack(scores, y):
    return StackData(scores[:, None, None], y, np.array([1.5]), np.array([0.75]), np.ones(len(y)))


def stack_on_a_grid(scores, y):
    w, b = (
        axis.ravel() for axis in np.meshgrid(np.linspace(0.005, 12, 400), np.linspace(-5, 5, 100))
    )
    p = special.expit(np.outer(w, scores) + b[:, None])
    mass = (
        stats.bernoulli.pmf(y, p).prod(axis=1)
        * stats.gamma.pdf(w, 1.5, scale=1 / 0.75)
        * stats.norm.pdf(b, 0, 2)
    )
    return w, b, mass / mass.sum()


def test_the_stack_and_its_leave_one_out_match_quadrature(rng):
    scores = rng.normal(size=25)
    y = rng.binomial(1, special.expit(1.5 * scores - 0.5))
    w, b, mass = stack_on_a_grid(scores, y)
    data = one_member_stack(scores, y)
    mean, error = weigh_stack(data, 4000, rng).mean()
    assert (np.abs(mean - [mass @ w, mass @ b]) < 4 * error).all()
    refits = [
        stack_on_a_grid(np.delete(scores, bag), np.delete(y, bag))[2]
        @ special.expit(w * scores[bag] + b)
        for bag in range(5)
    ]
    assert_allclose(held_out_predictions(data, fit_stack(data, rng))[0][:5, 1], refits, atol=0.02)


def test_fingerprints_see_values_but_not_order_or_storage():
    X = np.array([[1, 0], [0, 2], [0, 2], [1, -0.0], [0, 1], [2, 0], [1, 0], [0, 2], [0, 0]])
    offsets = [0, 2, 4, 6, 9]
    found = fingerprints(Bags(X, offsets))
    assert found[0] == found[1]
    assert len(set(found)) == 3
    assert_array_equal(fingerprints(Bags(sparse.csr_array(X.astype(int)), offsets)), found)


def test_twins_and_groups_chain_into_units():
    assert linked_units(np.array([5, 5, 6, 7, 8]), np.array(list("abbcd"))).tolist() == [
        0,
        0,
        0,
        1,
        2,
    ]


def test_stages_double_and_keep_units_and_class_shares(rng):
    units = np.arange(4000) // 2
    y = (units % 10 == 0).astype(int)
    stages = growing_stages(deal_units(units, y, rng), 500)
    assert [len(stage) for stage in stages] == [500, 500, 1000, 2000]
    assert sum(len(set(units[stage])) for stage in stages) == 2000
    assert_allclose([y[stage].mean() for stage in stages], 0.1, atol=0.01)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_metrics_equal_scikit_learns(n_classes, rng):
    y, p = rng.integers(n_classes, size=200), rng.dirichlet(np.ones(n_classes), 200)
    found = metrics.scores_beside_no_skill(y, p)["held out"]
    expected = {
        "accuracy": sklearn_metrics.accuracy_score(y, p.argmax(axis=1)),
        "balanced_accuracy": sklearn_metrics.balanced_accuracy_score(y, p.argmax(axis=1)),
        "auc": sklearn_metrics.roc_auc_score(
            y, p[:, 1] if n_classes == 2 else p, multi_class="ovr"
        ),
        "log_loss": sklearn_metrics.log_loss(y, p),
        "brier": sklearn_metrics.brier_score_loss(y, p[:, 1] if n_classes == 2 else p),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_calibration_error_by_hand():
    p = np.array([0.12, 0.18, 0.95, 1.0])
    found = metrics.probability_scores(np.array([0, 1, 1, 1]), np.column_stack([1 - p, p]))
    assert found["calibration_error"] == pytest.approx((abs(0.15 - 0.5) + abs(0.975 - 1)) / 2)
