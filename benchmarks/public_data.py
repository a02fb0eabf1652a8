"""Load the public benchmark sets from the folder that PMBELM_DATA names.

Its benchmarks/NAME.npz files hold X (instances, grouped by bag), bag (each instance's bag) and y.
Some also hold yi, the instances' labels, and yi_known, which says where those can be trusted.
"""

import os
import sys
from pathlib import Path

import numpy as np

import pmbelm

CLASSIC = ("musk1", "musk2", "elephant", "fox", "tiger")


def path_of(name: str) -> Path:
    """Return the file of one set."""
    if not os.environ.get("PMBELM_DATA"):
        sys.exit("Set PMBELM_DATA to the folder that holds benchmarks/NAME.npz.")
    return Path(os.environ["PMBELM_DATA"]) / "benchmarks" / f"{name}.npz"


def load(name: str) -> tuple[pmbelm.Bags, np.ndarray, np.ndarray | None]:
    """Return a set's bags, their labels, and any instance labels, NaN where unknown."""
    with np.load(path_of(name)) as data:
        bags = pmbelm.Bags(data["X"], np.r_[0, np.bincount(data["bag"]).cumsum()])
        if "yi" not in data:
            return bags, data["y"], None
        return bags, data["y"], np.where(data.get("yi_known", True), data["yi"], np.nan)
