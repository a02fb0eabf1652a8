"""The closed-form posterior of a linear-Gaussian layer's weights, and what follows from it."""

from dataclasses import dataclass

import numpy as np

from pmbelm.core.evidence import Boundary, maximise_evidence, ridge_bounds
from pmbelm.core.spectrum import Design, Spectrum, as_columns, row_blocks


@dataclass(frozen=True)
class OutputLayer:
    """The Gaussian posterior of the output weights, at the hyperparameters that the fit found.

    Attributes
    ----------
    mean : array of shape (n_nodes,) or (n_nodes, n_classes)
        ``m = V H'y / s2``.
    weight_precision : float
        ``alpha``, the precision of each weight's prior.
    noise_variance : float
        ``s2``.
    log_evidence : float
        The log marginal likelihood of the targets.
    history : structured array of shape (n_iter + 1,)
        The last three at each fixed-point update, from the start to the result.
    converged : bool
        Whether the updates settled, or reached a boundary.
    boundary : {"no noise", "no penalty", "no signal"} or None
        Set if the evidence is highest as ``s2`` goes to 0, or as ``alpha`` goes to 0 or infinity.
    spectrum : Spectrum
        The decomposition that all of this was computed from.
    """

    mean: np.ndarray
    weight_precision: float
    noise_variance: float
    log_evidence: float
    history: np.ndarray
    converged: bool
    boundary: Boundary | None
    spectrum: Spectrum

    @property
    def ridge(self) -> float:
        """``alpha * s2``: the penalty of the ridge regression that has the same mean."""
        return self.weight_precision * self.noise_variance

    @property
    def covariance(self) -> np.ndarray:
        """``V = (alpha I + H'H / s2)^-1``, of shape (n_nodes, n_nodes). Classes share it."""
        basis = self.spectrum.basis
        explained = (basis * _determined(self.spectrum, self.ridge)) @ basis.T
        return (np.eye(len(basis)) - explained) / self.weight_precision

    def variance(self, hidden: np.ndarray) -> np.ndarray:
        """Return ``h V h'`` for each row of `hidden` (n_bags, n_nodes), without the noise."""
        spectrum = self.spectrum
        explained = (hidden @ spectrum.basis) ** 2 @ _determined(spectrum, self.ridge)
        remaining = np.maximum(np.einsum("ij,ij->i", hidden, hidden) - explained, 0)
        return remaining / self.weight_precision

    def predict(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        """Return the latent mean, (n_bags,) or (n_bags, n_classes), and variance, (n_bags,)."""
        parts = [(hidden @ self.mean, self.variance(hidden)) for _, hidden in row_blocks(design)]
        means, variances = zip(*parts, strict=True)
        return np.concatenate(means), np.concatenate(variances)


def fit_output_layer(
    spectrum: Spectrum,
    *,
    start: tuple[float, float] | None = None,
    tol: float = 1e-9,
    max_iter: int = 10_000,
) -> OutputLayer:
    """Maximise the evidence, as `maximise_evidence` does, and return the posterior there."""
    path = maximise_evidence(spectrum, start=start, tol=tol, max_iter=max_iter)
    alpha, noise, evidence = path.history[-1].tolist()
    mean = spectrum.basis @ _rotated_mean(spectrum, alpha * noise)
    mean = mean[:, 0] if spectrum.n_targets == 1 else mean
    return OutputLayer(
        mean, alpha, noise, evidence, path.history, path.converged, path.boundary, spectrum
    )


def draw_weights(
    spectrum: Spectrum, alpha: np.ndarray, noise: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draw the weights exactly, once for each pair in `alpha` and `noise`, both (n_draws,).

    Returns
    -------
    array of shape (n_draws, n_nodes, n_targets)
    """
    ridge = alpha * noise
    spread = np.sqrt(noise[:, None] / (spectrum.eigenvalues + ridge[:, None]))
    rotated = rng.standard_normal((len(alpha), *spectrum.projections.shape)) * spread[..., None]
    return complete_weights(spectrum, rotated + _rotated_mean(spectrum, ridge), alpha, rng)


def complete_weights(
    spectrum: Spectrum, rotated: np.ndarray, alpha: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Turn draws of ``V' beta``, (n_draws, rank, n_targets), into draws of ``beta``.

    The directions outside the row space of ``H`` keep their prior. Leaving them out would make
    the predictive variance too small whenever nodes outnumber bags.
    """
    basis = spectrum.basis
    prior = rng.standard_normal((len(alpha), spectrum.n_targets, len(basis)))
    prior /= np.sqrt(alpha)[:, None, None]
    inside = rotated.swapaxes(1, 2) - np.tensordot(prior, basis, 1)
    return (prior + np.tensordot(inside, basis.T, 1)).swapaxes(1, 2)


def latent_draws(weights: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Apply each draw of `weights` to `hidden`, giving (n_draws, n_bags, n_targets)."""
    return np.tensordot(weights, hidden, (1, 1)).swapaxes(1, 2)


def leave_one_out(
    spectrum: Spectrum,
    hidden: np.ndarray,
    targets: np.ndarray,
    alpha: np.ndarray,
    noise: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Predict training bags from all the others, exactly, for given hyperparameters.

    With the leverage ``k = h V h' / s2``, a bag's target given the others is normal, with the
    mean ``y - (y - h m) / (1 - k)`` and the variance ``s2 / (1 - k)``.

    Parameters
    ----------
    spectrum : Spectrum
    hidden : array of shape (n_bags, n_nodes)
        Any rows of the ``H`` that was decomposed.
    targets : array of shape (n_bags,) or (n_bags, n_targets)
    alpha, noise : arrays of shape (n_draws,)

    Returns
    -------
    mean : array of shape (n_draws, n_bags, n_targets)
    variance : array of shape (n_draws, n_bags)
        It includes the noise.
    """
    ridge = np.maximum(alpha * noise, ridge_bounds(spectrum)[0])  # Below it, 1 - k is rounding.
    rotated = hidden @ spectrum.basis
    leverage = (1 / (spectrum.eigenvalues + ridge[:, None])) @ (rotated**2).T
    slack = 1 - leverage
    fitted = latent_draws(_rotated_mean(spectrum, ridge), rotated)
    Y = as_columns(targets)
    return Y - (Y - fitted) / slack[..., None], (ridge / alpha)[:, None] / slack


def _determined(spectrum: Spectrum, ridge: float) -> np.ndarray:
    """Return the share of each direction's prior variance that the data remove."""
    return spectrum.eigenvalues / (spectrum.eigenvalues + ridge)


def _rotated_mean(spectrum: Spectrum, ridge: float | np.ndarray) -> np.ndarray:
    """``V' m``, of shape (*ridge.shape, rank, n_targets)."""
    gain = np.sqrt(spectrum.eigenvalues) / (spectrum.eigenvalues + np.asarray(ridge)[..., None])
    return gain[..., None] * spectrum.projections
