"""The methods that hand a fit over to PyMC and ArviZ."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from pmbelm.estimators.base import RandomState, seed_from
from pmbelm.exceptions import InputError, check_choice, warn

if TYPE_CHECKING:
    from pmbelm.bayes import CrossCheck

_MOST_POINTWISE = 2**26


class BayesianMixin(ABC):
    """`to_pymc`, `sample`, `cross_check` and `loo`. Only these import PyMC and ArviZ."""

    _layer_names: ClassVar[tuple[str, ...]]
    training_: Any

    @abstractmethod
    def _bayes_layer(self, name: str) -> Any:
        """Return the `pmbelm.bayes` object for one of `_layer_names`."""

    @abstractmethod
    def _pointwise_log_predictive(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the training bags' held-out and in-sample log predictives, each (n_bags,)."""

    def to_pymc(
        self,
        form: str = "weights",
        *,
        layer: str | None = None,
        hyperparameters: str = "integrate",
        priors: Mapping[str, Any] | None = None,
    ) -> Any:
        """Return a layer of the fit as a PyMC model.

        Parameters
        ----------
        form : {"weights", "marginal"}
            ``"weights"`` is the layer as it is written, to read and extend: it has `pymc.Data`,
            a ``bag`` dimension and a ``latent`` variable. ``"marginal"`` integrates the weights
            out. NUTS is far more reliable on it, so it is what `sample` runs.
        layer, hyperparameters, priors
            As in `sample`.

        Returns
        -------
        pymc.Model
        """
        chosen = self._layer(layer, hyperparameters, priors)
        check_choice("form", form, ["weights", "marginal"])
        return chosen.model(form, hyperparameters == "fixed", priors)

    def sample(
        self,
        draws: int = 1000,
        chains: int = 4,
        method: str = "nuts",
        hyperparameters: str = "integrate",
        priors: Mapping[str, Any] | None = None,
        random_state: RandomState = 0,
        *,
        layer: str | None = None,
        log_likelihood: bool | None = None,
        posterior_predictive: bool | None = None,
        prior_predictive: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Draw from a layer's posterior.

        Parameters
        ----------
        draws, chains : int
            Draws in each chain, and chains.
        method : {"nuts", "direct"}
            The algorithm only: ``"direct"`` reaches the same posterior without MCMC.
        hyperparameters : {"integrate", "fixed"}
            Give the variances priors, or hold them at the fit's values, where they appear in the
            posterior as constants.
        priors : dict, optional
            Replacements by variable name, such as ``{"noise_variance": pm.Gamma.dist(2, 4)}``.
            A regressor's variables are on the scale of its standardised targets.
        random_state : int, RandomState, Generator or None
        layer : str, optional
            ``"output"`` for the paper's models; ``"stack"`` (the default) or ``"pooled"`` for
            the default model.
        log_likelihood, posterior_predictive, prior_predictive : bool
            Which groups to add, each with a value for every draw and bag. By default the first
            two are added, unless each would pass half a gigabyte: then a warning says so.
        **kwargs
            Passed to `pymc.sample`: ``tune``, ``target_accept``, ``nuts_sampler``, ``cores``,
            ``progressbar`` and so on.

        Returns
        -------
        xarray.DataTree, or arviz.InferenceData before ArviZ 1
            Its ``bag`` coordinate holds the training bags' ids. ``log_likelihood`` is the layer's
            own: for a Gaussian layer under a classifier, a density of the -1/+1 targets. To
            compare one estimator with another, use `loo`, which is on the labels' scale.

        Warns
        -----
        SamplingWarning
            On divergences, a high R-hat or a low effective sample size.
        """
        from pmbelm.bayes.options import SampleOptions

        chosen = self._layer(layer, hyperparameters, priors)
        n_values = draws * chains * len(chosen.observed.ids)
        fits = n_values <= _MOST_POINTWISE
        if not fits and None in (log_likelihood, posterior_predictive):
            warn(
                f"log_likelihood and posterior_predictive would take {8e-9 * n_values:.1f} GB "
                "each, so they are left out. Pass them as True, take fewer draws, or use loo()."
            )
        options = SampleOptions(
            draws=draws,
            chains=chains,
            method=method,
            fixed=hyperparameters == "fixed",
            priors=priors,
            seed=seed_from(random_state),
            log_likelihood=fits if log_likelihood is None else log_likelihood,
            posterior_predictive=fits if posterior_predictive is None else posterior_predictive,
            prior_predictive=prior_predictive,
            sampler=kwargs,
        )
        return chosen.sample(options)

    def cross_check(
        self,
        nuts: bool = False,
        *,
        layer: str | None = None,
        draws: int = 1000,
        chains: int = 4,
        priors: Mapping[str, Any] | None = None,
        random_state: RandomState = 0,
        **kwargs: Any,
    ) -> "CrossCheck":
        """Recompute a layer by independent routes, and compare like with like.

        Parameters
        ----------
        nuts : bool
            Also run NUTS, and hold its means to those found without MCMC.
        layer, draws, chains, priors, random_state, **kwargs
            As in `sample`.

        Returns
        -------
        CrossCheck
            With ``passed``, ``to_frame()`` and a readable ``str()``.
        """
        from pmbelm.bayes.options import SampleOptions

        chosen = self._layer(layer)
        if not nuts and (
            unused := sorted(set(kwargs) - {"progressbar", "quiet"}) + ["priors"] * bool(priors)
        ):
            raise TypeError(f"cross_check takes {unused} only with nuts=True.")
        seed = seed_from(random_state)
        options = SampleOptions(draws, chains, priors=priors, seed=seed, sampler=kwargs)
        return chosen.cross_check(options if nuts else None)

    def loo(self) -> Any:
        """Score each training bag with a prediction that did not see its label.

        A classifier's term is the log of the probability of the observed label, and a
        regressor's the log density in the user's units, so `arviz.compare` can rank any two
        estimators that were fitted to the same bags.

        Returns
        -------
        arviz.ELPDData
            One term a bag. It is computed without sampling; the class's notes say how.
        """
        from pmbelm.bayes.compat import elpd_data
        from pmbelm.bayes.observations import as_coordinate

        self._require_training_data()
        return elpd_data(*self._pointwise_log_predictive(), as_coordinate(self.training_.ids))

    def _layer(
        self,
        name: str | None,
        hyperparameters: str = "integrate",
        priors: Mapping[str, Any] | None = None,
    ) -> Any:
        self._require_training_data()
        name = self._layer_names[0] if name is None else name
        check_choice("layer", name, self._layer_names)
        check_choice("hyperparameters", hyperparameters, ["integrate", "fixed"])
        if priors and hyperparameters == "fixed":
            raise InputError("Fixed hyperparameters have no priors. Drop priors=, or integrate.")
        return self._bayes_layer(name)

    def _require_training_data(self) -> None:
        check_is_fitted(self)
        if self.training_ is None:
            raise InputError(
                "This model was saved without its training data, so it can only predict and "
                "explain. Fit it again, or save it with training_data=True."
            )
