import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import pmbelm
from pmbelm.estimators.base import MatrixEstimator


class OneInstanceBags:
    """Reads each row of a matrix as a bag, so that scikit-learn's checks reach a bag estimator."""

    _read = MatrixEstimator._read

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = True, False
        return tags


class RowBELMMIL(OneInstanceBags, pmbelm.BELMMIL):
    pass


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")  # Many checks fit pure noise.
@parametrize_with_checks(
    [
        pmbelm.ELMClassifier(),
        pmbelm.ELMRegressor(),
        pmbelm.BELMClassifier(n_hidden=60),
        pmbelm.BELMRegressor(n_hidden=60),
        pmbelm.RandomHiddenLayer(n_hidden=10),
        RowBELMMIL(n_hidden=60, link="probit"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
