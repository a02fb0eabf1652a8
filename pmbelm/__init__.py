"""Bayesian multiple-instance learning: labels belong to bags, not to their instances."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pmbelm._version import __version__ as __version__

# Names load on first use, so that `import pmbelm` and `pmbelm --help` pay for no dependency.
_EXPORTS = {
    "bags": ["Bags"],
    "passes": ["on_cluster"],
    "description": ["describe"],
    "estimators": [
        "BELMMIL",
        "BELMClassifier",
        "BELMRegressor",
        "BayesianMILClassifier",
        "BayesianMILRegressor",
        "ELMClassifier",
        "ELMRegressor",
        "InstanceSelector",
        "RandomHiddenLayer",
        "WeightSelfLearner",
    ],
    "exceptions": ["BoundaryWarning", "ExtrapolationWarning", "InputError", "SamplingWarning"],
    "io": ["bags_from_frame", "load", "read_bags", "save", "write_bags"],
    "study": ["Study", "compare_estimators", "load_study"],
}
_SUBPACKAGES = ["baselines", "bayes", "blocks", "datasets", "io", "plots", "study"]
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_HOME)

if TYPE_CHECKING:
    from pmbelm.bags import Bags as Bags
    from pmbelm.description import describe as describe
    from pmbelm.estimators import *  # noqa: F403
    from pmbelm.exceptions import *  # noqa: F403
    from pmbelm.io import *  # noqa: F403
    from pmbelm.passes import on_cluster as on_cluster
    from pmbelm.study import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return import_module(f"pmbelm.{name}")
    if name in _HOME:
        return getattr(import_module(f"pmbelm.{_HOME[name]}"), name)
    raise AttributeError(f"module 'pmbelm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_SUBPACKAGES, "__version__"]
