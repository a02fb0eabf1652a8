import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale

from pmbelm import (
    BELMMIL,
    Bags,
    BELMClassifier,
    InstanceSelector,
    RandomHiddenLayer,
    WeightSelfLearner,
)
from pmbelm.bags import reading
from tests.helpers import named_bags

BAGS, Y = named_bags()


@pytest.mark.parametrize(("rate", "seed"), [(None, 0), (None, 1), (1e-5, 2), (1e-3, 3)])
def test_weights_reach_their_closed_form(rate, seed):
    roots = np.sqrt(minmax_scale(BAGS.instances).sum(axis=0))
    learner = WeightSelfLearner(learning_rate=rate, random_state=seed).fit(BAGS)
    assert_allclose(learner.feature_weights_, roots / roots.sum(), 1e-8)


def test_a_step_is_the_papers():
    with pytest.warns(ConvergenceWarning, match="after 1 steps"):
        first = WeightSelfLearner(learning_rate=1e-4, max_iter=1).fit(BAGS).feature_weights_
    with pytest.warns(ConvergenceWarning):
        second = WeightSelfLearner(learning_rate=1e-4, max_iter=2).fit(BAGS).feature_weights_
    step = first + 1e-4 * sum(row / first for row in minmax_scale(BAGS.instances))
    assert_allclose(second, step / step.sum())


def test_a_constant_column_has_no_weight():
    bags = [np.column_stack([bag, np.full(len(bag), 5.0)]) for bag in BAGS]
    assert WeightSelfLearner().fit(bags).feature_weights_[-1] == 0


@pytest.mark.parametrize("cells", [8, 2**19])
def test_selection_equals_a_loop(cells, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_CELLS", cells)
    selector = InstanceSelector().fit(BAGS)
    scaled = np.split(minmax_scale(BAGS.instances), BAGS.offsets[1:-1])
    best = [np.argmax(bag @ selector.feature_weights_) for bag in scaled]
    assert_array_equal(selector.select(BAGS), best)
    assert_allclose(
        selector.transform(BAGS),
        [bag[row] for bag, row in zip(scaled, best, strict=True)],
        atol=1e-15,
    )


@given(arrays(float, (12, 3), elements=st.sampled_from([0, 1])), st.permutations(range(6)))
def test_ties_depend_on_neither_order_nor_storage(values, order):
    selector = InstanceSelector().fit([np.eye(3)])
    expected = [max(bag.tolist(), key=lambda row: (sum(row), row)) for bag in np.split(values, 2)]
    shuffled = values.reshape(2, 6, 3)[:, order].reshape(12, 3)
    assert_array_equal(selector.transform(Bags(shuffled, [0, 6, 12])), expected)
    assert_array_equal(
        selector.transform(Bags(sparse.csr_array(shuffled), [0, 6, 12])).toarray(), expected
    )


def test_the_hidden_layer_is_sigmoids_of_uniform_weights(rng):
    X = rng.random((5, 4))
    stage = RandomHiddenLayer(n_hidden=500, random_state=0).fit(X)
    weights, biases = stage.layer_.weights, stage.layer_.biases
    assert_allclose(stage.transform(X), 1 / (1 + np.exp(-X @ weights - biases)))
    for values in (weights.ravel(), biases):
        assert stats.kstest(values, stats.uniform(-1, 2).cdf).pvalue > 0.01


@pytest.mark.parametrize("first", [[WeightSelfLearner()], []])
def test_a_pipeline_of_the_stages_is_the_method(first):
    new, _ = named_bags(seed=1)
    model = BELMMIL(n_hidden=50, random_state=3).fit(BAGS, Y)
    features = make_pipeline(
        *first, InstanceSelector(), RandomHiddenLayer(n_hidden=50, random_state=3)
    )
    whole = make_pipeline(*first, InstanceSelector(), BELMClassifier(n_hidden=50, random_state=3))
    assert_allclose(features.fit(BAGS).transform(new), model.hidden_features(new))
    assert_allclose(whole.fit(BAGS, Y).predict_proba(new), model.predict_proba(new))


def test_a_pipeline_takes_resampled_bags_and_gives_named_tables():
    pipeline = make_pipeline(WeightSelfLearner(), InstanceSelector()).set_output(transform="pandas")
    assert pipeline.fit_transform(BAGS[[0, 0, 1]]).columns.tolist() == ["x0", "x1", "x2", "x3"]
