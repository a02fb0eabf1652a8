"""Cross-check the stack against PyMC, SciPy and NUTS."""

from typing import Any

import numpy as np
from scipy import special, stats

from pmbelm.bayes.direct import importance_faults, nuts_row
from pmbelm.bayes.nuts import Draws, sampling_faults
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.references import multi_start_maximum, pymc_objective
from pmbelm.bayes.verdicts import (
    CheckRow,
    CrossCheck,
    compare,
    compare_densities,
    compare_means,
    skip_nuts,
)
from pmbelm.core.stacking import LEAST_SQUARED_ERROR, StackData, stack_mode

_NUTS_CHECK = "posterior means: NUTS vs importance sampling"
_PROPOSALS = 8000
# The fit's draws were resampled from weighted ones, and are worth about this share of as many.
_EFFICIENCY = 0.3


def check_stack(layer: Any, nuts: SampleOptions | None) -> tuple[CrossCheck, Draws | None]:
    """Run every comparison of a `StackLayer`; with NUTS, return its draws too."""
    data, rng = layer.data, np.random.default_rng(0)
    model = layer.model("marginal", False, None)
    points = layer.draws[:5]
    ours, likelihood = data.log_likelihood(points), pymc_objective(model)
    weighted = layer.weigh(SampleOptions(), _PROPOSALS, rng)
    mean, error = weighted.mean()
    error = np.hypot(
        error,
        np.sqrt(
            weighted.weights @ (weighted.points - mean) ** 2 / (_EFFICIENCY * len(layer.draws))
        ),
    )
    rows = [
        compare_densities(
            "likelihood: numpy vs PyMC logp",
            ours,
            [likelihood(_unconstrained(data, each))[0] for each in points],
        ),
        compare_densities(
            "likelihood: numpy vs SciPy", ours, [_scipy_likelihood(data, each) for each in points]
        ),
        _mode_row(data, model, points),
        compare_means(
            "posterior means: the fit's draws vs a fresh sample",
            layer.draws.mean(axis=0),
            mean,
            error,
            importance_faults(weighted),
        ),
    ]
    if nuts is None:
        return CrossCheck((*rows, skip_nuts(_NUTS_CHECK))), None
    run, chains = layer.run_nuts(nuts)
    reference = layer.weigh(nuts, _PROPOSALS, rng) if nuts.priors else weighted
    return CrossCheck((*rows, nuts_row(_NUTS_CHECK, chains, reference, sampling_faults(run)))), run


def _unconstrained(data: StackData, point: np.ndarray) -> np.ndarray:
    return np.log(point, out=point.copy(), where=data.positive)


def _scipy_likelihood(data: StackData, point: np.ndarray) -> float:
    weights, intercepts, noise = data.split(point)
    latent = np.einsum("nmt,m->nt", data.scores, weights) + intercepts
    if data.regression:
        terms = stats.norm.logpdf(
            data.observed, latent[:, 0], np.sqrt(noise)
        ) - LEAST_SQUARED_ERROR / (2 * noise)
    else:
        logits = latent if latent.shape[1] > 1 else np.pad(latent, ((0, 0), (1, 0)))
        terms = logits[np.arange(len(logits)), data.observed] - special.logsumexp(logits, axis=1)
    return float(terms @ data.bag_weights)


def _mode_row(data: StackData, model: Any, starts: np.ndarray) -> CheckRow:
    posterior = pymc_objective(model, with_priors=True)
    bounds = [(-60, 10)] * starts.shape[1]
    _, height = multi_start_maximum(
        posterior, [_unconstrained(data, each) for each in starts[:3]], bounds
    )
    ours = posterior(_unconstrained(data, stack_mode(data)[0]))[0]
    return compare(
        "highest posterior density: Newton vs PyTensor's gradients", ours, height, 1e-3, "nats"
    )
