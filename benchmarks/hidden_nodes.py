"""The paper's study, accuracy against the number of nodes: python -m benchmarks.hidden_nodes."""

from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.pipeline import make_pipeline

import pmbelm

NODES = [10, 25, 50, 80, 100, 200, 400, 1000]
METHODS = {
    "BELM-MIL": lambda n: pmbelm.BELMMIL(n_hidden=n),
    "ELM-MIL": lambda n: pmbelm.baselines.ELMMIL(n_hidden=n),
    "BELM-MIL's selection, then a plain ELM": lambda n: make_pipeline(
        pmbelm.InstanceSelector(), pmbelm.ELMClassifier(n_hidden=n)
    ),
}
FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "hidden-nodes.png"


def draw(accuracy: pd.DataFrame) -> plt.Figure:
    """Plot a panel for each data set, from a row for each of them and each method."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.6), sharey=True, layout="constrained")
    for ax, (name, own) in zip(axes, accuracy.groupby(level=0), strict=True):
        ax.set_prop_cycle(color=["#0072B2", "#D55E00", "0.55"], marker=list("os^"))
        for (_, method), values in own.iterrows():
            ax.plot(NODES, values, ms=4, label=method)
        ax.set(xscale="log", xlabel="Hidden nodes", title=name.capitalize())
        ax.xaxis.set_major_formatter("{x:g}")
    axes[0].set_ylabel("Accuracy, %")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


if __name__ == "__main__":
    data = {name: pmbelm.datasets.fetch(name) for name in ("musk1", "musk2")}
    columns = {}
    for n_nodes in NODES:
        models = {name: make(n_nodes) for name, make in METHODS.items()}
        columns[n_nodes] = 100 * pmbelm.compare_estimators(models, data).summary()["accuracy"]
    table = pd.DataFrame(columns)
    print(table.round(1).to_string())
    draw(table).savefig(FIGURE, dpi=110)
