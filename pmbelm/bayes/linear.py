"""The paper's output layer, as the estimators' Bayesian methods see it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pmbelm.bayes.linear_checks import check_linear
from pmbelm.bayes.linear_models import (
    HYPERPARAMETER_NAMES,
    linear_priors,
    marginal_model,
    weights_model,
)
from pmbelm.bayes.linear_sampling import sample_linear
from pmbelm.bayes.observations import Observations
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.verdicts import CrossCheck
from pmbelm.core.posterior import OutputLayer
from pmbelm.core.spectrum import Design


@dataclass(frozen=True)
class LinearLayer:
    """A fitted layer with one weight precision, its hidden features and what it was fitted to."""

    fit: OutputLayer
    design: Design
    observed: Observations

    def model(self, form: str, fixed: bool, priors: Mapping[str, Any] | None) -> Any:
        """Build the PyMC model."""
        fitted = {name: float(getattr(self.fit, name)) for name in HYPERPARAMETER_NAMES}
        hyperparameters = fitted if fixed else linear_priors(priors)
        if form == "marginal":
            return marginal_model(self.fit.spectrum, hyperparameters)
        return weights_model(np.asarray(self.design[:]), self.observed, hyperparameters)

    def sample(self, options: SampleOptions) -> Any:
        """Draw from the posterior, and return ArviZ's container."""
        return sample_linear(self.fit, self.design, self.observed, options)

    def cross_check(self, nuts: SampleOptions | None) -> CrossCheck:
        """Compare the fit with independent routes to it."""
        return check_linear(self.fit, self.design, self.observed.targets, nuts)
