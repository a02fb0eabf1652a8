"""Cross-check the pooled member against PyMC, dense algebra and NUTS."""

from typing import Any

import numpy as np

from pmbelm.bayes.direct import nuts_row
from pmbelm.bayes.nuts import Draws, sampling_faults
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.references import DenseGaussian, multi_start_maximum, pymc_objective
from pmbelm.bayes.verdicts import CrossCheck, compare, compare_densities, skip_nuts
from pmbelm.core.block_variances import LEAST_NOISE

_NUTS_CHECK = "mean log variances: NUTS vs importance sampling"
_PROPOSALS = 8000


def check_pooled(layer: Any, nuts: SampleOptions | None) -> tuple[CrossCheck, Draws | None]:
    """Run every comparison of a `PooledLayer`; with NUTS, return its draws too."""
    fit, evidence, rng = layer.fit, layer.evidence, np.random.default_rng(0)
    model = layer.model("marginal", False, None)
    likelihood, posterior = pymc_objective(model), pymc_objective(model, with_priors=True)
    starts = np.log(fit.prior_means) + rng.normal(size=(3, len(fit.prior_means)))
    points = [fit.variances, *np.exp(starts)]
    ours = [evidence.log_evidence(point) for point in points]

    def design(variances: np.ndarray) -> np.ndarray:
        parts = [part * np.sqrt(each) for part, each in zip(fit.features, variances, strict=False)]
        return np.column_stack([*parts, np.ones(len(evidence.targets))])

    dense = [DenseGaussian(design(point), evidence.targets) for point in points]
    fitted = design(fit.variances) @ dense[0].mean(fit.variances[-1])
    bounds = [(-30.0, 10.0)] * len(fit.names) + [(np.log(LEAST_NOISE), 10.0)]
    best, height = multi_start_maximum(posterior, starts, bounds)
    versus = "Newton vs PyTensor's gradients"
    rows = [
        compare_densities(
            "evidence: numpy vs PyMC logp", ours, [likelihood(np.log(point))[0] for point in points]
        ),
        compare_densities(
            "evidence: numpy vs dense Gaussian",
            ours,
            [each.log_evidence(1, point[-1]) for each, point in zip(dense, points, strict=True)],
        ),
        compare(
            "posterior mean: numpy vs dense solve",
            layer.scores,
            fitted,
            1e-3,
            "(worst bag's latent mean)",
        ),
        compare(
            f"highest posterior density: {versus}",
            posterior(np.log(fit.variances))[0],
            height,
            1e-3,
            "nats",
        ),
        compare(
            f"variances: {versus}",
            fit.variances,
            np.exp(best),
            1e-3,
            "(relative, worst)",
            fit.variances,
        ),
    ]
    if nuts is None:
        return CrossCheck((*rows, skip_nuts(_NUTS_CHECK))), None
    run, chains = layer.run_nuts(nuts)
    row = nuts_row(
        _NUTS_CHECK, np.log(chains), layer.weigh(nuts, _PROPOSALS, rng), sampling_faults(run)
    )
    return CrossCheck((*rows, row)), run
