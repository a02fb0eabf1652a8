import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from pmbelm import Bags

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("PMBELM_DATA"):
        pytest.skip("PMBELM_DATA does not name a folder with the public benchmark data")
    return Path(os.environ["PMBELM_DATA"])


@pytest.fixture(scope="session")
def benchmark(data_dir):
    def load(name):
        with np.load(data_dir / "benchmarks" / f"{name}.npz") as data:
            return Bags(data["X"], np.r_[0, np.bincount(data["bag"]).cumsum()]), data["y"]

    return load


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cluster():
    """Two Dask worker processes, on loopback."""
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        **options,
    ) as cluster:
        yield cluster
