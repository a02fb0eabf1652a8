"""Posterior and prior draws for the paper's output layer."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pmbelm.bayes.compat import inference_data
from pmbelm.bayes.gaussian_draws import held_out_log_likelihood, replicate_targets
from pmbelm.bayes.linear_models import (
    HYPERPARAMETER_NAMES,
    linear_priors,
    marginal_model,
    rotated_model,
)
from pmbelm.bayes.nuts import Draws, in_chains, run_nuts, warn_of_faults
from pmbelm.bayes.observations import Observations
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.priors import draw_prior, log_density
from pmbelm.core.evidence import log_evidence
from pmbelm.core.posterior import OutputLayer, complete_weights, draw_weights
from pmbelm.core.quadrature import Grid, fit_grid
from pmbelm.core.spectrum import Design, Spectrum
from pmbelm.exceptions import InputError

DIRECT_ADVICE = "method='direct' draws from the same posterior without MCMC."


def hyperparameter_grid(spectrum: Spectrum, priors: Mapping[str, Any]) -> Grid:
    """Tabulate the posterior of x = log(alpha) and y = log(s2)."""
    alpha_prior, noise_prior = (log_density(priors[name]) for name in HYPERPARAMETER_NAMES)

    def log_posterior(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        alpha, noise = np.exp(x), np.exp(y)
        evidence = np.array([log_evidence(spectrum, each * noise[0], noise[0]) for each in alpha])
        return evidence + alpha_prior(alpha) + x + noise_prior(noise) + y

    try:
        return fit_grid(log_posterior, (-50, 60), (-50, 20))
    except ValueError as error:
        raise InputError(
            f"Quadrature cannot follow these priors: {error} Use method='nuts'."
        ) from error


def draw_hyperparameters(
    spectrum: Spectrum, options: SampleOptions, rng: np.random.Generator
) -> Draws:
    """Draw the weight precision and the noise variance, with the weights integrated out."""
    if not spectrum.projections.any():
        raise InputError(
            "The targets are constant, so their noise has no posterior to speak of. "
            "Use hyperparameters='fixed'."
        )
    priors = linear_priors(options.priors)
    if options.method == "nuts":
        return run_nuts(marginal_model(spectrum, priors), options)
    x, y = hyperparameter_grid(spectrum, priors).draw(options.total, rng)
    values = {"weight_precision": np.exp(x), "noise_variance": np.exp(y)}
    return Draws(in_chains(values, options.chains), {})


def sample_linear(
    layer: OutputLayer, design: Design, observed: Observations, options: SampleOptions
) -> Any:
    """Sample the layer, and return ArviZ's container."""
    rng, spectrum = np.random.default_rng(options.seed), layer.spectrum
    if options.fixed:
        alpha, noise = _fixed_values(layer, options.total)
        if options.method == "nuts":
            run = run_nuts(rotated_model(spectrum, alpha[0], noise[0]), options)
            weights = complete_weights(spectrum, run.flat("rotated"), alpha, rng)
        else:
            run, weights = Draws({}, {}), draw_weights(spectrum, alpha, noise, rng)
    else:
        run = draw_hyperparameters(spectrum, options, rng)
        alpha, noise = (run.flat(name) for name in HYPERPARAMETER_NAMES)
        weights = draw_weights(spectrum, alpha, noise, rng)

    groups = {
        "posterior": in_chains(_variables(weights, alpha, noise), options.chains),
        "observed_data": {"y": observed.scale.restore(observed.targets)},
    }
    if options.method == "nuts":
        warn_of_faults(run, DIRECT_ADVICE)
        groups["sample_stats"] = run.stats
    if options.log_likelihood:
        terms = held_out_log_likelihood(spectrum, design, observed, alpha, noise)
        groups["log_likelihood"] = in_chains({"y": terms}, options.chains)
    if options.posterior_predictive:
        replicas = replicate_targets(design, observed, weights, noise, rng)
        groups["posterior_predictive"] = in_chains({"y": replicas}, options.chains)
    if options.prior_predictive:
        groups |= _prior_groups(layer, design, observed, options, rng)
    coords = {**observed.coords, "node": np.arange(design.shape[1])}
    dims = {"beta": ("node", *observed.class_dims), "y": ("bag", *observed.class_dims)}
    return inference_data(groups, coords, dims)


def _prior_groups(
    layer: OutputLayer,
    design: Design,
    observed: Observations,
    options: SampleOptions,
    rng: np.random.Generator,
) -> dict[str, dict[str, np.ndarray]]:
    if options.fixed:
        alpha, noise = _fixed_values(layer, options.draws)
    else:
        priors = linear_priors(options.priors)
        alpha, noise = (
            draw_prior(priors[name], (options.draws,), rng) for name in HYPERPARAMETER_NAMES
        )
    shape = (options.draws, design.shape[1], layer.spectrum.n_targets)
    weights = rng.standard_normal(shape) / np.sqrt(alpha)[:, None, None]
    replicas = replicate_targets(design, observed, weights, noise, rng)
    return {
        "prior": in_chains(_variables(weights, alpha, noise), 1),
        "prior_predictive": in_chains({"y": replicas}, 1),
    }


def _fixed_values(layer: OutputLayer, n_draws: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full(n_draws, layer.weight_precision), np.full(n_draws, layer.noise_variance)


def _variables(weights: np.ndarray, alpha: np.ndarray, noise: np.ndarray) -> dict[str, np.ndarray]:
    beta = weights[..., 0] if weights.shape[2] == 1 else weights
    return {"beta": beta, "weight_precision": alpha, "noise_variance": noise}
