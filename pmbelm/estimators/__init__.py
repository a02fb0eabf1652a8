"""Thin scikit-learn classes that compose the core."""

from pmbelm.estimators.belm import BELMClassifier, BELMRegressor
from pmbelm.estimators.belm_mil import BELMMIL
from pmbelm.estimators.elm import ELMClassifier, ELMRegressor
from pmbelm.estimators.stages import InstanceSelector, RandomHiddenLayer, WeightSelfLearner

__all__ = [
    "BELMMIL",
    "BELMClassifier",
    "BELMRegressor",
    "ELMClassifier",
    "ELMRegressor",
    "InstanceSelector",
    "RandomHiddenLayer",
    "WeightSelfLearner",
]
