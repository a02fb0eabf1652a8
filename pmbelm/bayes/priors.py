"""Priors that users may replace, used alike by PyMC models, quadrature and prior draws."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.shape_utils import change_dist_size
from pytensor.graph.traversal import ancestors
from pytensor.tensor.random.op import RandomVariable

from pmbelm.exceptions import InputError, InputTypeError, listing

# These graphs are evaluated a few times on whole arrays, so compiling them would never pay.
UNCOMPILED = "FAST_COMPILE"


def noise_prior() -> Any:
    """Return the prior of a noise variance whose root is half-normal(1)."""
    return pm.Gamma.dist(alpha=0.5, beta=0.5)


def resolve_priors(
    defaults: Mapping[str, Any], given: Mapping[str, Any] | None, signed: Collection[str] = ()
) -> dict[str, Any]:
    """Overlay the user's priors on `defaults`. Only those named in `signed` may go below 0."""
    if unknown := [name for name in given or {} if name not in defaults]:
        raise InputError(
            f"priors names {listing(unknown)}, but this layer's priors are {listing(defaults)}."
        )
    chosen = {name: _distribution(name, prior) for name, prior in (given or {}).items()}
    for name in chosen.keys() - signed:
        if np.isfinite(log_density(chosen[name])(np.array([-1.0, -1e-9]))).any():
            raise InputError(
                f"The prior of {name!r} allows negative values. Use a positive distribution, such "
                "as pm.Gamma.dist or pm.LogNormal.dist."
            )
    return {**defaults, **chosen}


def add_variable(name: str, prior: Any, dims: str | None = None) -> Any:
    """Add `prior` to the current model, leaving it reusable. A number or array becomes data."""
    if not isinstance(prior, pt.TensorVariable):
        return pm.Data(name, prior, dims=dims)
    model = pm.modelcontext(None)
    size = () if dims is None else (len(model.coords[dims]),)
    return model.register_rv(change_dist_size(prior, size), name, dims=dims and (dims,))


def log_density(prior: Any) -> Callable[[np.ndarray], np.ndarray]:
    """Return the log density of `prior` as a function of arrays, entry by entry."""
    value = pt.dmatrix()
    function = pytensor.function([value], pm.logp(prior, value), mode=UNCOMPILED)

    def evaluate(values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):  # PyMC computes both branches outside the support.
            return function(np.atleast_2d(values)).reshape(values.shape)

    return evaluate


def draw_prior(prior: Any, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Draw an array of `shape` from `prior`. A number or array is repeated."""
    if not isinstance(prior, pt.TensorVariable):
        return np.broadcast_to(prior, shape).copy()
    return pm.draw(change_dist_size(prior, shape), random_seed=rng, mode=UNCOMPILED)


def _distribution(name: str, prior: Any) -> Any:
    if callable(prior) and not isinstance(prior, pt.TensorVariable):
        with pm.Model(model=None):
            prior = prior(name)
    if not _is_random(prior) or prior.ndim:
        raise InputTypeError(
            f"The prior of {name!r} must be a scalar PyMC distribution, such as "
            f"pm.Gamma.dist(2, 1), or a function of the name that returns one; got {prior!r}."
        )
    hierarchical = any(map(_is_random, ancestors([pm.logp(prior, 1.0)])))
    if hierarchical or isinstance(prior.owner.op, pm.Flat | pm.HalfFlat):
        raise InputError(
            f"The prior of {name!r} must be proper, and its parameters plain numbers. For a "
            "hierarchical prior, write the model in PyMC, starting from to_pymc()."
        )
    return prior


def _is_random(variable: Any) -> bool:
    operation = getattr(getattr(variable, "owner", None), "op", None)
    return isinstance(operation, RandomVariable | SymbolicRandomVariable)
