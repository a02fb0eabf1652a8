"""What a user asks of `sample`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from pmbelm.checks import check_scalar
from pmbelm.exceptions import check_choice


@dataclass(frozen=True)
class SampleOptions:
    """The arguments of an estimator's ``sample``. `sampler` holds those for `pymc.sample`."""

    draws: int = 1000
    chains: int = 4
    method: str = "nuts"
    fixed: bool = False
    priors: Mapping[str, Any] | None = None
    seed: int = 0
    log_likelihood: bool = True
    posterior_predictive: bool = True
    prior_predictive: bool = False
    sampler: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_scalar(self.draws, "draws", Integral, min_val=1)
        check_scalar(self.chains, "chains", Integral, min_val=1)
        check_choice("method", self.method, ["nuts", "direct"])
        # These two only say how much to print, so a script may switch method and keep them.
        unused = sorted(set(self.sampler) - {"progressbar", "quiet"})
        if self.method == "direct" and unused:
            raise TypeError(f"method='direct' runs no sampler that could take {unused}.")

    @property
    def total(self) -> int:
        """Draws in all chains."""
        return self.chains * self.draws
