"""Every difference between PyMC 5 with ArviZ 0.23, and PyMC 6 with ArviZ 1."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr


@contextmanager
def without_stack_notices() -> Iterator[None]:
    """Hide the older stack's notices: ArviZ's refactor, and a BLAS that these models do without."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing", FutureWarning)
        warnings.filterwarnings("ignore", "PyTensor could not link to a BLAS", UserWarning)
        yield


with without_stack_notices():
    import arviz as az

_OLD_ARVIZ = az.__version__.startswith("0.")


def inference_data(
    groups: Mapping[str, Mapping[str, np.ndarray]],
    coords: Mapping[str, Any],
    dims: Mapping[str, Sequence[str]],
) -> Any:
    """Pack arrays into the installed ArviZ's own container."""
    labels = {"coords": dict(coords), "dims": {name: list(axes) for name, axes in dims.items()}}
    with warnings.catch_warnings():
        # ArviZ guesses that the axes were swapped whenever chains outnumber draws.
        warnings.filterwarnings("ignore", "More chains", UserWarning)
        return az.from_dict(**groups, **labels) if _OLD_ARVIZ else az.from_dict(groups, **labels)


def group_arrays(idata: Any, group: str) -> dict[str, np.ndarray]:
    """Return the variables of one group of an ArviZ container as arrays."""
    return {str(name): variable.to_numpy() for name, variable in idata[group].data_vars.items()}


def summary(idata: Any, var_names: Sequence[str] | None = None, prob: float = 0.9) -> pd.DataFrame:
    """Call `arviz.summary` in the same way on either stack.

    Parameters
    ----------
    idata : DataTree or InferenceData
        The result of an estimator's ``sample``.
    var_names : sequence of str, optional
        The variables to summarise; all by default.
    prob : float
        The mass of the highest-density interval.

    Returns
    -------
    DataFrame
        A row a scalar, unrounded, in the installed ArviZ's own columns.
    """
    interval = {"hdi_prob": prob} if _OLD_ARVIZ else {"ci_prob": prob, "ci_kind": "hdi"}
    names = None if var_names is None else list(var_names)
    return pd.DataFrame(az.summary(idata, var_names=names, round_to="none", **interval))


def elpd_data(held_out: np.ndarray, in_sample: np.ndarray, ids: np.ndarray) -> Any:
    """Build ArviZ's leave-one-out result from each bag's log predictive, (n_bags,).

    No importance sampling is involved, so every Pareto k is reported as 0.
    """
    pointwise = xr.DataArray(held_out, coords={"bag": ids}, dims="bag")
    elpd, p = float(held_out.sum()), float(np.sum(in_sample - held_out))
    se = float(np.sqrt(len(held_out) * held_out.var()))
    counts = {"n_samples": 1, "n_data_points": len(held_out), "warning": False}
    rest = {"pareto_k": xr.zeros_like(pointwise), "scale": "log", "good_k": 0.7}
    if _OLD_ARVIZ:  # It prints its fields by position.
        return az.ELPDData(
            {"elpd_loo": elpd, "se": se, "p_loo": p, **counts, "loo_i": pointwise, **rest}
        )
    from arviz_stats.utils import ELPDDataLOO

    return ELPDDataLOO(elpd=elpd, se=se, p=p, elpd_i=pointwise, **counts, **rest)
