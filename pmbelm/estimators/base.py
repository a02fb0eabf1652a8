"""What every estimator does at its edges: seeds, input, and fitting all or nothing."""

import functools
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pmbelm.bags import Bags, BagsLike, as_bags, match_features
from pmbelm.checks import check_scalar
from pmbelm.core.imputation import feature_medians
from pmbelm.exceptions import check_choice
from pmbelm.passes import Runner

RandomState: TypeAlias = int | np.random.RandomState | np.random.Generator | None
_Fit = TypeVar("_Fit", bound=Callable[..., Any])


def seed_from(random_state: RandomState) -> int:
    """Reduce any kind of `random_state` to a seed, without touching NumPy's global state."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31 - 1))
    return int(check_scalar(random_state, "random_state", Integral, min_val=0))


def check_positive(value: float, name: str) -> None:
    """Raise unless the parameter `name` is a finite number above zero."""
    check_scalar(value, name, Real, min_val=0, max_val=np.inf, include_boundaries="neither")


def all_or_nothing(fit: _Fit) -> _Fit:
    """Make a ``fit`` start from nothing and, if it fails, leave the estimator unfitted."""

    def forget(estimator: BaseEstimator) -> None:
        for name in [name for name in vars(estimator) if name.endswith("_")]:
            delattr(estimator, name)

    @functools.wraps(fit)
    def wrapper(self: BaseEstimator, *args: Any, **kwargs: Any) -> Any:
        forget(self)
        try:
            return fit(self, *args, **kwargs)
        except BaseException:
            forget(self)
            raise

    return cast(_Fit, wrapper)


class _Estimator(BaseEstimator):
    """What all do about missing values."""

    missing: str = "error"

    def _complete(self, bags: Bags, reset: bool) -> Bags:
        if reset:
            check_choice("missing", self.missing, ["error", "median"])
            self.medians_ = feature_medians(bags) if self.missing == "median" else None
        return bags if self.medians_ is None else bags.filled(self.medians_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing == "median"
        return tags


class BagEstimator(_Estimator):
    """An estimator whose samples are bags."""

    n_jobs: int | None = None
    progressbar: bool | None = None

    def _runner(self) -> Runner:
        return Runner(self.n_jobs, self.progressbar)

    def _read(self, X: BagsLike, *, reset: bool = False) -> Bags:
        """Return `X` as bags; record their features if `reset`, else hold them to the record."""
        if reset:
            bags = as_bags(X)
            self.n_features_in_: int = bags.n_features
            if bags.feature_names is not None:
                self.feature_names_in_ = bags.feature_names
        else:
            check_is_fitted(self)
            names = getattr(self, "feature_names_in_", None)
            bags = match_features(as_bags(X), self.n_features_in_, names, type(self).__name__)
        return self._complete(bags, reset)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


class MatrixEstimator(_Estimator):
    """An estimator whose samples are the rows of a matrix."""

    def _read(self, X: Any, *, reset: bool = False) -> Bags:
        """Validate `X` in scikit-learn's way, and return each row as a bag of one."""
        if not reset:
            check_is_fitted(self)
        finite = "allow-nan" if self.missing == "median" else True
        rows = validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=float, ensure_all_finite=finite
        )
        return self._complete(Bags(rows, np.arange(rows.shape[0] + 1)), reset)
