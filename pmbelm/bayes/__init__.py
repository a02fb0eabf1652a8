"""The PyMC and ArviZ side. Importing it loads both, so estimators import it only when asked."""

from pmbelm.bayes.compat import summary
from pmbelm.bayes.linear import LinearLayer
from pmbelm.bayes.observations import Observations
from pmbelm.bayes.options import SampleOptions
from pmbelm.bayes.pooled import PooledLayer
from pmbelm.bayes.stack import StackLayer
from pmbelm.bayes.terms import linear_term
from pmbelm.bayes.verdicts import CheckRow, CrossCheck

__all__ = [
    "CheckRow",
    "CrossCheck",
    "LinearLayer",
    "Observations",
    "PooledLayer",
    "SampleOptions",
    "StackLayer",
    "linear_term",
    "summary",
]
