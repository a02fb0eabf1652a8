"""The paper's output layer as PyMC models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from pmbelm.bayes.observations import Observations
from pmbelm.bayes.priors import add_variable, noise_prior, resolve_priors
from pmbelm.core.spectrum import Spectrum

HYPERPARAMETER_NAMES = ("weight_precision", "noise_variance")


def linear_priors(given: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return the priors of the weight precision and the noise variance."""
    defaults = {"weight_precision": pm.LogNormal.dist(0, 5), "noise_variance": noise_prior()}
    return resolve_priors(defaults, given)


def weights_model(
    hidden: np.ndarray, observed: Observations, hyperparameters: Mapping[str, Any]
) -> Any:
    """Build the layer as it is written, from priors or fixed values for its hyperparameters."""
    coords = {**observed.coords, "node": np.arange(hidden.shape[1])}
    with pm.Model(coords=coords, model=None) as model:
        alpha, noise = _add_hyperparameters(hyperparameters)
        H = pm.Data("H", hidden, dims=("bag", "node"))
        beta = pm.Normal("beta", 0, alpha**-0.5, dims=("node", *observed.class_dims))
        add_normal_likelihood(H @ beta, noise, observed.targets, ("bag", *observed.class_dims))
    return model


def marginal_model(spectrum: Spectrum, hyperparameters: Mapping[str, Any]) -> Any:
    """Build the layer with its weights integrated out.

    Along the singular directions of ``H`` the targets are independent, so a gradient costs
    O(rank), and NUTS meets no funnel between the weights and their precision.
    """
    with pm.Model(model=None) as model:
        alpha, noise = _add_hyperparameters(hyperparameters)
        # As data, not constants, the arrays stay out of the compiled code, which is then reused.
        eigenvalues = pm.Data("eigenvalues", spectrum.eigenvalues)
        projections = pm.Data("projections", spectrum.projections)
        spread = pt.sqrt(eigenvalues / alpha + noise)[:, None]
        pm.Normal("rotated_y", 0, spread, observed=projections)
        add_residual(spectrum.n_residuals, spectrum.residual, noise)
    return model


def rotated_model(spectrum: Spectrum, alpha: float, noise: float) -> Any:
    """Build the layer at fixed hyperparameters, over ``V' beta``, which the data touch."""
    singular_values = np.sqrt(spectrum.eigenvalues)[:, None]
    with pm.Model(model=None) as model:
        rotated = pm.Normal("rotated", 0, alpha**-0.5, shape=spectrum.projections.shape)
        pm.Normal("rotated_y", singular_values * rotated, noise**0.5, observed=spectrum.projections)
    return model


def add_normal_likelihood(
    mean: Any, noise: Any, targets: np.ndarray, dims: tuple[str, ...]
) -> None:
    """Add ``latent`` and the observed ``y``, which follows ``latent`` to any number of bags."""
    latent = pm.Deterministic("latent", mean, dims=dims)
    data = pm.Data("targets", targets, dims=dims)
    pm.Normal("y", latent, pt.sqrt(noise), observed=data, shape=latent.shape, dims=dims)


def add_residual(count: int, squares: float, noise: Any) -> None:
    """Add the density of `count` values that are pure noise, given their sum of `squares`."""
    residual = pm.Data("residual_statistics", np.array([count, squares], dtype=float))
    pm.Potential("residual", -0.5 * (residual[0] * pt.log(2 * np.pi * noise) + residual[1] / noise))


def _add_hyperparameters(given: Mapping[str, Any]) -> list[Any]:
    return [add_variable(name, given[name]) for name in HYPERPARAMETER_NAMES]
