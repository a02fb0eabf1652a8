"""MKELM: a kernel extreme learning machine on a mixture of kernels between bags."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from pmbelm.bags import Bags
from pmbelm.baselines.base import Baseline
from pmbelm.baselines.forest import bag_summaries
from pmbelm.baselines.kernels import set_kernel
from pmbelm.estimators.base import check_positive
from pmbelm.exceptions import InputError


@dataclass(frozen=True)
class KernelMachine:
    """Training bags as `instances` and `offsets`, their `weights`, and the tuned settings."""

    instances: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray
    gamma: float
    balance: float
    C: float

    def score(self, bags: Bags) -> np.ndarray:
        """Return the fitted function at each bag."""
        kernels = _kernels(bags, Bags(self.instances, self.offsets), self.gamma)
        return _mixture(kernels, self.balance) @ self.weights


class MKELM(Baseline):
    """A multiple-kernel extreme learning machine for bags.

    The output weights are ``(K + I / C)^-1 t``. ``K`` mixes the two kernels of Gärtner, Flach,
    Kowalczyk and Smola (2002): the normalised radial set kernel, and a radial kernel on each
    bag's mean, minimum and maximum. The balance and `C` minimise the leave-one-out squared error
    on the training bags. No paper fixes the kernels, so they are this implementation's choice.

    Parameters
    ----------
    gamma : float, default=1
        As in `MILES`.
    balances : sequence of float, default=(0, 0.25, 0.5, 0.75, 1)
        The set kernel's shares to try.
    Cs : sequence of float, default=(1, 10, 100)
    missing
        As in `pmbelm.BELMMIL`.
    """

    def __init__(
        self,
        *,
        gamma: float = 1.0,
        balances: Sequence[float] = (0, 0.25, 0.5, 0.75, 1),
        Cs: Sequence[float] = (1, 10, 100),
        missing: str = "error",
    ) -> None:
        self.gamma = gamma
        self.balances = balances
        self.Cs = Cs
        self.missing = missing

    def _fit_binary(self, bags: Bags, positive: np.ndarray) -> KernelMachine:
        if np.ndim(self.Cs) != 1 or np.ndim(self.balances) != 1:
            raise InputError("Cs and balances are lists of values to try, such as [1, 10].")
        for name, value in [("gamma", self.gamma), *(("Cs", C) for C in self.Cs)]:
            check_positive(value, name)
        if not (len(self.Cs) and len(self.balances) and all(0 <= b <= 1 for b in self.balances)):
            raise InputError("Cs and balances need a value each, and balances lie from 0 to 1.")
        kernels, targets = _kernels(bags, bags, self.gamma), np.where(positive, 1.0, -1.0)
        trials = []
        for balance in self.balances:
            for C in self.Cs:
                inverse = np.linalg.inv(_mixture(kernels, balance) + np.eye(len(bags)) / C)
                weights = inverse @ targets
                trials.append((np.mean((weights / inverse.diagonal()) ** 2), weights, balance, C))
        _, weights, balance, C = min(trials, key=lambda trial: trial[0])
        return KernelMachine(bags.instances, bags.offsets, weights, self.gamma, balance, C)


def _kernels(first: Bags, second: Bags, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    ours, theirs = (bag_summaries(bags).astype(float) for bags in (first, second))
    return set_kernel(first, second, gamma), rbf_kernel(ours, theirs, gamma=gamma / ours.shape[1])


def _mixture(kernels: tuple[np.ndarray, np.ndarray], balance: float) -> np.ndarray:
    return balance * kernels[0] + (1 - balance) * kernels[1]
