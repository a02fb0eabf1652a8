"""The classic methods that a study compares against, as scikit-learn estimators."""

from pmbelm.baselines.apr import APR
from pmbelm.baselines.elm_mil import ELMMIL
from pmbelm.baselines.forest import SummaryForest, SummaryForestRegressor
from pmbelm.baselines.mi_svm import MISVM
from pmbelm.baselines.miles import MILES
from pmbelm.baselines.mkelm import MKELM

__all__ = ["APR", "ELMMIL", "MILES", "MISVM", "MKELM", "SummaryForest", "SummaryForestRegressor"]
