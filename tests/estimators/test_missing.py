import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.impute import SimpleImputer

import pmbelm
from pmbelm import BELMMIL, Bags, BayesianMILClassifier, BELMClassifier, InputError
from tests.helpers import named_bags


@pytest.mark.filterwarnings("ignore::pmbelm.ExtrapolationWarning")
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("kind", [BELMMIL, BayesianMILClassifier])
def test_gaps_are_filled_with_the_training_medians(kind, store, rng, tmp_path):
    bags, y = named_bags()
    rows = np.c_[bags.instances, rng.random(bags.n_instances) < 0.1]
    rows[rng.random(rows.shape) < 0.05] = np.nan
    rows[bags.offsets[45] :, 0] += 1  # It would move the median if the new bags were seen.
    filled = SimpleImputer(strategy="median").fit(rows[: bags.offsets[45]]).transform(rows)
    gappy, whole = (Bags(store(each), bags.offsets, None, list("abcde")) for each in (rows, filled))

    plain = kind(random_state=0)
    with pytest.raises(InputError, match="missing='median'"):
        plain.fit(gappy, y)
    pmbelm.save(clone(plain).set_params(missing="median").fit(gappy[:45], y[:45]), tmp_path / "m")
    reordered = gappy[45:].take_features(np.arange(5)[::-1])
    np.testing.assert_allclose(
        pmbelm.load(tmp_path / "m").predict_proba(reordered),
        plain.fit(whole[:45], y[:45]).predict_proba(whole[45:]),
        atol=1e-4,
    )


def test_a_feature_with_no_values_or_an_infinity_is_refused(rng):
    rows, model = rng.normal(size=(10, 2)), BELMClassifier(missing="median")
    rows[:, 1] = np.nan
    with pytest.raises(InputError, match="Feature '1' has no values"):
        model.fit(rows, [0, 1] * 5)
    rows[0, 1] = np.inf
    with pytest.raises(InputError, match="infinity"):
        BELMMIL(missing="median").fit(rows[:, None], [0, 1] * 5)
