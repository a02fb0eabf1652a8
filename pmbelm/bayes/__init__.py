"""The PyMC and ArviZ side. Importing it loads both, so estimators import it only when asked."""

from pmbelm.bayes.compat import summary
from pmbelm.bayes.terms import linear_term
from pmbelm.bayes.verdicts import CheckRow, CrossCheck

__all__ = [
    "CheckRow",
    "CrossCheck",
    "linear_term",
    "summary",
]
