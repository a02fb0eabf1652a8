"""Figures and the HTML report. Each ``plot_*`` function takes and returns matplotlib axes."""

from pmbelm.plots.differences import plot_differences
from pmbelm.plots.evidence import plot_evidence
from pmbelm.plots.instances import plot_instance_scores
from pmbelm.plots.predictions import plot_predictions, plot_reliability
from pmbelm.plots.report import write_report
from pmbelm.plots.weights import plot_block_weights, plot_feature_weights, plot_member_weights

__all__ = [
    "plot_block_weights",
    "plot_differences",
    "plot_evidence",
    "plot_feature_weights",
    "plot_instance_scores",
    "plot_member_weights",
    "plot_predictions",
    "plot_reliability",
    "write_report",
]
