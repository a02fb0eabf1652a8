"""The output layer as one term of the user's own PyMC model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from pmbelm.bayes.priors import add_variable, resolve_priors
from pmbelm.core.spectrum import decompose
from pmbelm.exceptions import InputError


def linear_term(name: str, H: Any, dims: str | None = "bag", *, sd: Any = None) -> Any:
    """Add ``H @ beta``, with ``beta ~ N(0, I / weight_precision)``, to the current PyMC model.

    No likelihood is added. The weights are sampled along the singular directions of `H`, and
    apart from their scale, which suits NUTS far better than ``beta`` itself does.

    Parameters
    ----------
    name : str
        The term's name, and the prefix of its variables: ``{name}_sd``,
        ``{name}_weight_precision``, and the standard normal ``{name}_z`` and ``{name}_unseen``.
    H : array or pymc.Data of shape (n_bags, n_nodes)
        Hidden features, such as ``BELMMIL.hidden_features(bags)``. Centre its columns if the
        model has an intercept. An array is faster, and `pymc.Data` lets `pymc.set_data` swap in
        new bags.
    dims : str or None, default="bag"
        The dimension of the rows. It is added to the model if it is not there.
    sd : float or PyMC distribution, default=``pm.HalfNormal.dist(1)``
        How much the term is expected to vary between bags, or the prior of that.

    Returns
    -------
    TensorVariable of shape (n_bags,)

    Examples
    --------
    >>> with pm.Model(coords={"bag": bags.ids}):  # doctest: +SKIP
    ...     term = linear_term("belm", H - H.mean(axis=0))
    ...     pm.Poisson("y", pm.math.exp(pm.Normal("intercept") + term), observed=y, dims="bag")
    """
    model = pm.modelcontext(None)
    symbolic = isinstance(H, pt.Variable)
    values = _checked(H.eval() if symbolic else H)
    if dims is not None and dims not in model.dim_lengths:
        model.add_coord(dims, length=len(values))
    if dims is not None and (length := int(model.dim_lengths[dims].eval())) != len(values):
        raise InputError(f"H has {len(values)} rows, but the dimension {dims!r} has {length}.")

    scale = add_variable(f"{name}_sd", _sd_prior(sd)) / np.sqrt(values.var(axis=0).sum())
    pm.Deterministic(f"{name}_weight_precision", scale**-2)
    basis = decompose(values, np.zeros(len(values))).basis
    z = pm.Normal(f"{name}_z", shape=basis.shape[1])
    if not symbolic:
        return pm.Deterministic(name, scale * (values @ basis @ z), dims=dims)
    weights = basis @ z
    if basis.shape[1] < len(basis):  # New bags reach directions that these rows do not.
        unseen = pm.Normal(f"{name}_unseen", shape=len(basis))
        weights += unseen - basis @ (unseen @ basis)
    return pm.Deterministic(name, scale * (H @ weights), dims=dims)


def _checked(H: Any) -> np.ndarray:
    values = np.asarray(H, dtype=float)
    if values.ndim != 2:
        raise InputError(f"H must have the shape (n_bags, n_nodes); got {values.shape}.")
    if len(faults := np.argwhere(~np.isfinite(values))):
        raise InputError("H is NaN or infinite in row {}, column {}.".format(*faults[0]))
    if not values.size or not np.ptp(values, axis=0).any():
        raise InputError("All rows of H are equal, so the term could only be an intercept.")
    return values


def _sd_prior(sd: Any) -> Any:
    if not isinstance(sd, int | float):
        return resolve_priors({"sd": pm.HalfNormal.dist(1)}, {} if sd is None else {"sd": sd})["sd"]
    if not 0 < sd < np.inf:
        raise InputError(f"sd must be a positive number or a PyMC distribution; got {sd!r}.")
    return float(sd)
