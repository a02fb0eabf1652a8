"""Method-comparison studies: shared folds, resumable runs and Bayesian answers."""

from pmbelm.study.compare import compare_estimators
from pmbelm.study.results import Study, load_study

__all__ = ["Study", "compare_estimators", "load_study"]
