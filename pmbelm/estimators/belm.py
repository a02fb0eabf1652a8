"""The Bayesian extreme learning machine on ordinary matrices."""

from pmbelm.estimators.base import RandomState
from pmbelm.estimators.hidden import ScaledMatrixEstimator
from pmbelm.estimators.output_layer import OutputLayerClassifier, OutputLayerRegressor


class BELMClassifier(OutputLayerClassifier, ScaledMatrixEstimator):
    """Random sigmoid nodes and a Bayesian output layer that finds its own regularisation.

    Parameters
    ----------
    n_hidden, link, start, tol, max_iter, missing, random_state
        As in `BELMMIL`.
    scale : "auto" or bool, default="auto"
        Min-max scale the features. ``"auto"`` does so unless they already lie in [0, 1] and use
        that range, as they do after an `InstanceSelector`.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    output_layer_ : OutputLayer
        The posterior, its hyperparameters and the history of their updates.
    """

    def __init__(
        self,
        *,
        n_hidden: int = 1000,
        link: str = "sigmoid",
        scale: bool | str = "auto",
        start: tuple[float, float] | None = None,
        tol: float = 1e-9,
        max_iter: int = 10_000,
        missing: str = "error",
        random_state: RandomState = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.link = link
        self.scale = scale
        self.start = start
        self.tol = tol
        self.max_iter = max_iter
        self.missing = missing
        self.random_state = random_state


class BELMRegressor(OutputLayerRegressor, ScaledMatrixEstimator):
    """Random sigmoid nodes and a Bayesian output layer, fitted to the standardised target.

    Parameters
    ----------
    n_hidden, scale, start, tol, max_iter, missing, random_state
        As in `BELMClassifier`.

    Attributes
    ----------
    output_layer_ : OutputLayer
        The posterior and its hyperparameters, in the units of the standardised target.
    target_scale_ : TargetScale
        The ``offset`` and ``scale`` that lead back to the user's units.
    """

    def __init__(
        self,
        *,
        n_hidden: int = 1000,
        scale: bool | str = "auto",
        start: tuple[float, float] | None = None,
        tol: float = 1e-9,
        max_iter: int = 10_000,
        missing: str = "error",
        random_state: RandomState = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.scale = scale
        self.start = start
        self.tol = tol
        self.max_iter = max_iter
        self.missing = missing
        self.random_state = random_state
