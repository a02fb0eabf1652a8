"""Cross-check the paper's output layer against PyMC, dense algebra and quadrature."""

from dataclasses import replace

import numpy as np

from pmbelm.bayes.compat import inference_data
from pmbelm.bayes.linear_models import HYPERPARAMETER_NAMES, linear_priors, marginal_model
from pmbelm.bayes.linear_sampling import draw_hyperparameters, hyperparameter_grid
from pmbelm.bayes.nuts import monte_carlo_error, sampling_faults
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.references import DenseGaussian, Objective, multi_start_maximum, pymc_objective
from pmbelm.bayes.verdicts import (
    CheckRow,
    CrossCheck,
    compare,
    compare_densities,
    compare_means,
    skip_nuts,
)
from pmbelm.core.evidence import log_evidence, ridge_bounds
from pmbelm.core.posterior import OutputLayer
from pmbelm.core.quadrature import Grid
from pmbelm.core.spectrum import Design, Spectrum, as_columns, decompose

_NUTS_CHECKS = [f"mean log {name}: NUTS vs quadrature" for name in HYPERPARAMETER_NAMES]
_PROBE_BAGS = 2000


def check_linear(
    layer: OutputLayer, design: Design, targets: np.ndarray, nuts: SampleOptions | None
) -> CrossCheck:
    """Run every comparison, with NUTS if its options are given."""
    # PyMC gets a decomposition of its own, so that a fault in the fit's shows as a disagreement.
    fresh = decompose(design, targets)
    likelihood = marginal_likelihood(fresh)
    dense = DenseGaussian(design, targets)
    probe = np.asarray(design[:_PROBE_BAGS])
    rows = [
        *_evidence_rows(layer, likelihood, dense),
        _prediction_row("posterior mean: numpy vs dense solve", layer, dense, layer.ridge, probe),
        _variance_row(layer, dense, probe),
        *_optimum_rows(layer, fresh, likelihood, dense, probe),
    ]
    if nuts is None:
        return CrossCheck((*rows, *map(skip_nuts, _NUTS_CHECKS)))

    run = draw_hyperparameters(fresh, nuts, np.random.default_rng(nuts.seed))
    grid = hyperparameter_grid(layer.spectrum, linear_priors(nuts.priors))
    faults = sampling_faults(run)
    for check, name, exact in zip(_NUTS_CHECKS, HYPERPARAMETER_NAMES, grid.mean(), strict=True):
        logs = np.log(run.values[name])
        rows.append(compare_means(check, logs.mean(), exact, monte_carlo_error(logs), faults))
    draws = inference_data({"posterior": run.values, "sample_stats": run.stats}, {}, {})
    return CrossCheck((*rows, *_plug_in_rows(layer, grid)), draws)


def _evidence_rows(
    layer: OutputLayer, likelihood: Objective, dense: DenseGaussian
) -> list[CheckRow]:
    spectrum = layer.spectrum
    # A dense factor loses its digits where the ridge is tiny, so the points keep clear of that.
    ridges = np.array([1e-6, 1e-4, 1e-2, 1, 1e2]) * spectrum.scale
    noises = np.array([0.1, 0.3, 0.5, 1, 2])
    ours = log_evidence(spectrum, ridges, noises)
    if layer.ridge >= ridges[0] and spectrum.projections.any():
        ridges, noises = np.append(ridges, layer.ridge), np.append(noises, layer.noise_variance)
        ours = np.append(ours, layer.log_evidence)
    points = np.column_stack([ridges / noises, noises])
    references = {
        "PyMC logp": [likelihood(np.log(point))[0] for point in points],
        "dense Gaussian": [dense.log_evidence(*point) for point in points],
    }
    return [
        compare_densities(f"evidence: numpy vs {name}", ours, theirs)
        for name, theirs in references.items()
    ]


def _variance_row(layer: OutputLayer, dense: DenseGaussian, probe: np.ndarray) -> CheckRow:
    # Reversed rows lie outside the row space of H, where only the prior speaks.
    hidden = np.vstack([probe[:100], probe[:100, ::-1]])
    noise = layer.noise_variance
    ours, theirs = layer.variance(hidden), noise * dense.leverage(hidden, layer.ridge)
    check = "predictive variance: numpy vs dense solve"
    return compare(check, ours, theirs, 1e-3, "(relative to it plus the noise)", theirs + noise)


def _optimum_rows(
    layer: OutputLayer,
    fresh: Spectrum,
    likelihood: Objective,
    dense: DenseGaussian,
    probe: np.ndarray,
) -> list[CheckRow]:
    alpha, noise, height = type_two_optimum(fresh, likelihood)
    versus = "fixed point vs type-II ML"
    evidence = compare(f"highest evidence: {versus}", layer.log_evidence, height, 1e-3, "nats")
    if evidence.status == "fail" and layer.log_evidence < height:
        advice = "nats; the fit stopped short of the highest maximum (leave start=None)"
        evidence = replace(evidence, note=advice)
    if layer.boundary is not None:
        # The evidence is flat there, so the hyperparameters mean nothing; what they predict does.
        check = f"predictions at the {layer.boundary!r} boundary: {versus}"
        return [evidence, _prediction_row(check, layer, dense, alpha * noise, probe, 1e-3)]
    pairs = zip(HYPERPARAMETER_NAMES, (alpha, noise), strict=True)
    return [
        evidence,
        *(
            compare(f"{name}: {versus}", getattr(layer, name), best, 1e-4, "(relative)", best)
            for name, best in pairs
        ),
    ]


def marginal_likelihood(spectrum: Spectrum) -> Objective:
    """Return PyMC's log evidence, as a function of the logs of the hyperparameters."""
    return pymc_objective(marginal_model(spectrum, linear_priors()))


def type_two_optimum(spectrum: Spectrum, likelihood: Objective) -> tuple[float, float, float]:
    """Maximise PyMC's likelihood from starts blind to the fit; return alpha, s2 and its height."""
    to_logs = np.array([[1.0, -1.0], [0.0, 1.0]])

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = likelihood(to_logs @ point)
        return value, to_logs.T @ slope

    low, high = np.log(ridge_bounds(spectrum))
    starts = [
        np.array([log_ridge, min(0, log_ridge - np.log(spectrum.scale) + 10)])
        for log_ridge in np.linspace(low, high, 13)
    ]
    point, height = multi_start_maximum(objective, starts, [(low, high), (np.log(1e-30), 10)])
    alpha, noise = np.exp(to_logs @ point)
    return alpha, noise, height


def _prediction_row(
    check: str,
    layer: OutputLayer,
    dense: DenseGaussian,
    ridge: float,
    probe: np.ndarray,
    tolerance: float = 1e-4,
) -> CheckRow:
    ours, theirs = probe @ as_columns(layer.mean), probe @ dense.mean(ridge)
    return compare(check, ours, theirs, tolerance, "(worst bag's latent mean)")


def _plug_in_rows(layer: OutputLayer, grid: Grid) -> list[CheckRow]:
    rows = []
    for name, log_mean in zip(HYPERPARAMETER_NAMES, grid.mean(), strict=True):
        value, centre = getattr(layer, name), float(np.exp(log_mean))
        note = "the fit's value, and the posterior's geometric mean"
        rows.append(CheckRow(f"{name}: plug-in vs full Bayes", "info", value, centre, note=note))
    return rows
