"""Priors that users may replace, used alike by PyMC models, quadrature and prior draws."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.shape_utils import change_dist_size

from pmbelm.exceptions import InputError, InputTypeError, listing

# These graphs are evaluated a few times on whole arrays, so compiling them would never pay.
UNCOMPILED = "FAST_COMPILE"


def noise_prior() -> Any:
    """Return the prior under which the noise's standard deviation is half-normal(1)."""
    return pm.Gamma.dist(alpha=0.5, beta=0.5)


def resolve_priors(defaults: Mapping[str, Any], given: Mapping[str, Any] | None) -> dict[str, Any]:
    """Overlay the user's priors on `defaults`, and return unnamed scalar distributions."""
    if unknown := [name for name in given or {} if name not in defaults]:
        raise InputError(
            f"priors names {listing(unknown)}, but this layer's priors are {listing(defaults)}."
        )
    return {
        name: _distribution(name, prior) for name, prior in {**defaults, **(given or {})}.items()
    }


def add_variable(name: str, prior: Any, dims: str | None = None) -> Any:
    """Add independent copies of `prior` to the current model, leaving `prior` reusable."""
    model = pm.modelcontext(None)
    size = () if dims is None else (len(model.coords[dims]),)
    return model.register_rv(change_dist_size(prior, size), name, dims=dims)


def log_density_of_log(prior: Any) -> Callable[[np.ndarray], np.ndarray]:
    """Return the log density of ``log x``, for ``x ~ prior``, as a function of any array."""
    u = pt.dvector()
    function = pytensor.function([u], pm.logp(prior, pt.exp(u)) + u, mode=UNCOMPILED)

    def evaluate(values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):  # PyMC computes both branches outside the support.
            return function(values.ravel()).reshape(values.shape)

    return evaluate


def draw_prior(prior: Any, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Draw an array of `shape` from `prior`."""
    return pm.draw(change_dist_size(prior, shape), random_seed=rng, mode=UNCOMPILED)


def _distribution(name: str, prior: Any) -> Any:
    if callable(prior) and not isinstance(prior, pt.TensorVariable):
        with pm.Model(model=None):
            prior = prior(name)
    if not isinstance(prior, pt.TensorVariable) or prior.owner is None or prior.ndim:
        raise InputTypeError(
            f"The prior of {name!r} must be a scalar PyMC distribution, such as "
            f"pm.Gamma.dist(2, 1), or a function of the name that returns one; got {prior!r}."
        )
    return prior


def require_positive(name: str, prior: Any) -> None:
    """Raise unless `prior` keeps to positive values."""
    with np.errstate(all="ignore"):
        density = pm.logp(prior, np.array([-1.0, -1e-9])).eval(mode=UNCOMPILED)
    if np.isfinite(density).any():
        raise InputError(
            f"The prior of {name!r} allows negative values. Use a positive distribution, such as "
            "pm.Gamma.dist or pm.LogNormal.dist."
        )
