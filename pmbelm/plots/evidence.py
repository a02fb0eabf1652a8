"""The evidence of the paper's output layer, and three routes to its peak."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pmbelm.core.evidence import log_evidence, maximise_evidence
from pmbelm.plots.style import BLUE, ORANGE, axes_or_new, legend_below, part_of

_LEVELS = [-300, -100, -30, -10, -3, -1, 0]
_MARGINS = (4.0, 2.0)
_GRID_POINTS = 80


def plot_evidence(
    model: Any,
    draws: Any = None,
    *,
    start: tuple[float, float] = (1.0, 1.0),
    ax: Axes | None = None,
) -> Axes:
    """Draw the evidence surface with the fixed-point path, the type-II optimum and NUTS draws.

    The optimum comes from maximising PyMC's density, so a fit that lies on it is a check.

    Parameters
    ----------
    model : BELMMIL, BELMClassifier or BELMRegressor
        Fitted.
    draws : ArviZ data, optional
        From ``model.sample()`` or ``model.cross_check(nuts=True).draws``.
    start : (float, float), default (1, 1)
        The weight precision and noise variance at which the path starts. The fit itself starts
        from a scan, so it finds the highest peak even where this path climbs a lower one.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    from pmbelm.bayes.compat import group_arrays
    from pmbelm.bayes.linear_checks import marginal_likelihood, type_two_optimum
    from pmbelm.bayes.linear_models import HYPERPARAMETER_NAMES

    layer = part_of(model, "output_layer_", "BELMMIL, BELMClassifier and BELMRegressor")
    spectrum = layer.spectrum
    history = maximise_evidence(spectrum, start=start).history
    path = np.array([history[name] for name in HYPERPARAMETER_NAMES])
    *optimum, peak = type_two_optimum(spectrum, marginal_likelihood(spectrum))
    cloud = np.empty((2, 0))
    if draws is not None:
        posterior = group_arrays(draws, "posterior")
        cloud = np.array([posterior[name].ravel() for name in HYPERPARAMETER_NAMES])

    ax = axes_or_new(ax, 5)
    shown = np.column_stack([path, optimum, cloud])
    alphas, noises = (
        np.geomspace(values.min() / margin, values.max() * margin, _GRID_POINTS)
        for values, margin in zip(shown, _MARGINS, strict=True)
    )
    surface = np.array([log_evidence(spectrum, alphas * noise, noise) for noise in noises])
    shades = [str(shade) for shade in np.linspace(1, 0.62, len(_LEVELS))]
    bands = ax.contourf(
        alphas, noises, np.minimum(surface - peak, 0), _LEVELS, colors=shades, extend="min"
    )
    ax.figure.colorbar(bands, ax=ax, label="Log evidence, relative to its peak")
    if cloud.size:
        ax.plot(*cloud, ".", ms=3, mew=0, color=BLUE, alpha=0.4, rasterized=True, label="Draws")
    ax.plot(*path, "o-", ms=4, lw=1.2, color=ORANGE, label="Fixed-point path")
    ax.plot(layer.weight_precision, layer.noise_variance, "D", ms=4, color="black", label="The fit")
    ax.plot(*optimum, "*", ms=17, mfc="none", mec="black", label="Type-II optimum")
    ax.set(xscale="log", yscale="log", xlabel="Weight precision", ylabel="Noise variance")
    limit = "" if layer.boundary is None else f", highest at the {layer.boundary!r} boundary"
    ax.set_title(f"The evidence{limit}")
    legend_below(ax)
    return ax
