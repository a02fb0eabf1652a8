"""However the passes over the data are run, they give one result."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pmbelm
from pmbelm import BELMMIL, Bags, BayesianMILClassifier, passes
from pmbelm.core.nodes import Boxes
from pmbelm.core.pooling import Max, Mean, Min, reduce_all
from pmbelm.core.standardising import Instances
from pmbelm.estimators import bayesian
from tests.helpers import named_bags

BAGS, Y = named_bags(60)


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(passes, "_BATCH_BAGS", 16)


@pytest.fixture
def folders(tmp_path):
    for name in ("files", "parts"):
        (tmp_path / name).mkdir()
    for name, bag in zip(BAGS.ids, BAGS, strict=True):
        np.save(tmp_path / "files" / f"{name}.npy", bag)
    keys = pd.DataFrame({"bag": BAGS.ids, "label": Y})
    keys.to_csv(tmp_path / "files" / "labels.csv", index=False)
    table = (
        pd.DataFrame(BAGS.instances)
        .add_prefix("x")
        .join(keys.loc[keys.index.repeat(BAGS.sizes)].reset_index(drop=True))
    )
    for part, start in enumerate(range(0, len(table), 100)):
        table[start : start + 100].to_parquet(
            tmp_path / "parts" / f"{part}.parquet", row_group_size=32
        )
    return tmp_path / "files", tmp_path / "parts"


@pytest.mark.parametrize("kind", [BELMMIL, BayesianMILClassifier])
def test_threads_and_files_give_the_same_model(kind, folders, capsys):
    expected = kind(random_state=0).fit(BAGS, Y).predict_proba(BAGS)
    assert not capsys.readouterr().err
    for folder in folders:
        bags, y = pmbelm.read_bags(folder)
        model = kind(random_state=0, n_jobs=2, progressbar=True).fit(bags, y)
        np.testing.assert_allclose(model.predict_proba(bags), expected, atol=1e-4)
        assert "4/4" in capsys.readouterr().err


def test_a_cluster_gives_the_local_fit(cluster, folders, monkeypatch):
    monkeypatch.setattr("pmbelm.core.ensemble.TUNING_BAGS", 30)  # The rest are streamed.
    models = [BELMMIL(random_state=0), BayesianMILClassifier(random_state=0)]
    expected = [model.fit(BAGS, Y).predict_proba(BAGS) for model in models]
    with cluster.get_client() as client, pmbelm.on_cluster(client):
        for data in [*map(pmbelm.read_bags, folders), (BAGS, Y)]:
            for model, local in zip(models, expected, strict=True):
                np.testing.assert_allclose(
                    model.fit(*data).predict_proba(data[0]), local, atol=1e-4
                )
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(done.values()) > 10


def test_a_batch_travels_without_the_other_bags(folders):
    for bags in (BAGS, pmbelm.read_bags(folders[0])[0]):
        sent = pickle.dumps(bags[[7, 3]].detached())
        assert len(sent) < len(pickle.dumps(bags)) / 3
        assert np.array_equal(pickle.loads(sent).instances, np.vstack([BAGS[7], BAGS[3]]))


@given(st.lists(st.integers(1, 140), min_size=1, max_size=6), st.floats(0, 1))
def test_boolean_nodes_pool_like_numbers(sizes, share):
    flags, offsets = (
        np.random.default_rng(0).random((sum(sizes), 5)) < share,
        np.cumsum([0, *sizes]),
    )
    found = [*reduce_all(flags, offsets, [Mean(), Max()]), *reduce_all(flags, offsets, [Min()])]
    for pooled, reduce in zip(found, (np.sum, np.max, np.min), strict=True):
        assert np.array_equal(
            pooled, [reduce(bag, axis=0) for bag in np.split(flags, offsets[1:-1])]
        )


def test_boxes_are_the_sides_of_their_cuts(rng):
    rows = rng.integers(-10, 11, (50, 3)).astype(np.float32)  # With many ties.
    boxes = Boxes(300).fit(Instances(rows, np.ones(50)), rng)
    sides = (rows[:, boxes.columns] > boxes.cuts / 3000) != boxes.flipped
    expected = np.column_stack([sides[:, box::300].all(axis=1) for box in range(300)])
    assert np.array_equal(boxes(Instances(rows, np.ones(50))), expected)


def test_huge_groups_of_draws_are_left_out_unless_asked_for(monkeypatch):
    monkeypatch.setattr(bayesian, "_MOST_POINTWISE", 1000)
    model = BELMMIL(random_state=0).fit(Bags(BAGS.instances, BAGS.offsets), Y)
    with pytest.warns(UserWarning, match="left out"):
        idata = model.sample(50, 1, method="direct", log_likelihood=True)
    assert hasattr(idata, "log_likelihood")
    assert not hasattr(idata, "posterior_predictive")
