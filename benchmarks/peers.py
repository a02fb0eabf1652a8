"""Time fits beside the peers, on one thread: python -m benchmarks.peers PEER_PYTHON.

The methods take turns on each fold of the first repeat, so all meet the same load on the machine.
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import pmbelm
from pmbelm.catalogue import make_model

# How many of the ten folds to fit. The peers take minutes for each of Musk2, so it is only timed.
FOLDS = {"musk1": 10, "musk2": 1, "elephant": 10, "fox": 10, "tiger": 10}
OURS = {"default model": "auto", "BELMMIL": "belm-mil", "summary forest": "forest"}
PEERS = ["torchmil", "mikit-learn"]
FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "peers.png"


def fits(peer: subprocess.Popen, name: str, path: Path, n_folds: int) -> list[dict]:
    """Fit every method to the first `n_folds` of a data set's ten folds."""
    bags, y = pmbelm.datasets.fetch(name)
    pmbelm.write_bags(path, bags, y)
    rows = []
    for train, test in list(StratifiedKFold(10, shuffle=True, random_state=0).split(y, y))[
        :n_folds
    ]:
        for method in [*OURS, *PEERS]:
            if method in OURS:
                start = time.perf_counter()
                model = make_model(OURS[method], 0).fit(bags[train], y[train])
                seconds, predicted = time.perf_counter() - start, model.predict(bags[test])
            else:
                job = {"method": method, "path": str(path), "train": train.tolist()}
                print(json.dumps(job | {"test": test.tolist()}), file=peer.stdin, flush=True)
                seconds, predicted = json.loads(peer.stdout.readline())
            scores = {"right": np.sum(predicted == y[test]), "tested": len(test)}
            rows.append({"set": name, "method": method, "seconds": seconds, **scores})
    return rows


def draw(seconds: pd.DataFrame, accuracy: pd.DataFrame) -> plt.Figure:
    """Plot each method's mean accuracy against the geometric mean of its times."""
    figure, ax = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    for method in seconds:
        place = np.exp(np.log(seconds[method]).mean()), accuracy[method].mean()
        ax.plot(*place, "o", ms=9, color="#0072B2" if method in list(OURS)[:2] else "0.5")
        ax.annotate(method, place, (0, 8), textcoords="offset points", ha="center")
    ax.set(xscale="log", xlabel="Seconds for a fit, on one thread", ylabel="Mean accuracy, %")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.margins(0.15)
    ax.spines[["top", "right"]].set_visible(False)
    return figure


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    command = [sys.argv[1], str(Path(__file__).with_name("peer_fits.py"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, **pipes) as peer,
        threadpool_limits(1),
    ):
        path = Path(folder, "bags.npz")
        rows = [row for name, n_folds in FOLDS.items() for row in fits(peer, name, path, n_folds)]
    groups = pd.DataFrame(rows).groupby(["set", "method"], sort=False)
    seconds = groups["seconds"].median().unstack(sort=False)
    accuracy = (
        (100 * groups["right"].sum() / groups["tested"].sum()).unstack(sort=False).drop("musk2")
    )
    print("Median seconds", seconds.round(3), sep="\n")
    print(
        "Times faster than torchmil", seconds.rdiv(seconds["torchmil"], axis=0).round(1), sep="\n"
    )
    print("Accuracy", accuracy.round(1), accuracy.mean().round(1).to_dict(), sep="\n")
    draw(seconds.loc[accuracy.index], accuracy).savefig(FIGURE, dpi=110)
