"""Thin scikit-learn classes that compose the core."""

from pmbelm.estimators.belm import BELMClassifier, BELMRegressor
from pmbelm.estimators.belm_mil import BELMMIL
from pmbelm.estimators.default_classifier import BayesianMILClassifier
from pmbelm.estimators.default_regressor import BayesianMILRegressor
from pmbelm.estimators.elm import ELMClassifier, ELMRegressor
from pmbelm.estimators.stages import InstanceSelector, RandomHiddenLayer, WeightSelfLearner

__all__ = [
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
]
