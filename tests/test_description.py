import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score

from pmbelm import Bags, describe
from pmbelm.bags import reading


@pytest.fixture
def table(rng):
    sizes = rng.integers(2, 7, 90)
    return rng.normal(size=(sizes.sum(), 3)), np.r_[0, sizes.cumsum()], sizes


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_counts_do_not_depend_on_chunks(monkeypatch, store):
    monkeypatch.setattr(reading, "CHUNK_CELLS", 6)
    rows = np.array([[1, 5, 0], [2, 5, np.nan], [3, 5, 0], [4, 5, 1], [4, 5, 1]])
    bags = Bags(store(rows), [0, 3, 4, 5], ["a", "b", "c"], ["x", "five", "gap"])
    found = describe(bags, ["no", "yes", "yes"])
    assert found.constant.tolist() == ["five"]
    assert found.missing.to_dict() == {"gap": 1}
    assert [ids.tolist() for ids in found.duplicates] == [["b", "c"]]
    assert "no: 1 (33%), yes: 2 (67%)" in repr(found)
    assert "1 to 3, median 1" in repr(found)


@pytest.mark.parametrize("n_classes", [2, 3, 0])
def test_a_leaked_label_is_named_and_noise_is_not(table, rng, n_classes):
    rows, offsets, sizes = table
    y = rng.integers(n_classes, size=90) if n_classes else rng.normal(size=90)
    rows[:, 0] = 0.1  # Its means differ by rounding alone.
    assert not describe(Bags(rows, offsets), y, regression=not n_classes).warnings
    rows[:, 2] = -np.repeat(y, sizes)
    rows[offsets[:30], 2] = np.nan
    (warning,) = describe(Bags(rows, offsets), y, regression=not n_classes).warnings
    assert warning.startswith("Feature '2' alone")


def test_a_telling_size_is_given_with_its_strength(table, rng):
    rows, offsets, sizes = table
    y = sizes + rng.normal(size=90)
    (warning,) = describe(Bags(rows, offsets), y > 4).warnings
    assert f"AUC {roc_auc_score(y > 4, sizes):.2f}" in warning
    (warning,) = describe(Bags(rows, offsets), y, regression=True).warnings
    assert f"correlation {stats.spearmanr(y, sizes).statistic:.2f}" in warning


def test_few_bags_and_many_features_raise_no_false_alarm(rng):
    assert not describe(rng.normal(size=(8, 3, 2000)), [0, 1] * 4).warnings
