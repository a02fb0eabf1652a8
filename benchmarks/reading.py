"""Read a 1 GB CSV file, beside pandas: python -m benchmarks.reading [GIGABYTES]."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pmbelm
from benchmarks.measuring import in_fresh_process

N_FEATURES, BAG_SIZE, BLOCK_ROWS = 100, 50, 10_000


def write_table(path: Path, n_bytes: float) -> None:
    """Write text ids, labels and six-digit features until the file has `n_bytes`."""
    values = np.random.default_rng(0).normal(size=(BLOCK_ROWS, N_FEATURES))
    lines = pd.DataFrame(values).to_csv(float_format="%.6f", header=False, index=False).split()
    with path.open("w") as file:
        print("bag", "label", *(f"x{at}" for at in range(N_FEATURES)), sep=",", file=file)
        row = 0
        while file.tell() < n_bytes:
            for line in lines:
                file.write(f"slide-{row // BAG_SIZE},{row // BAG_SIZE % 2},{line}\n")
                row += 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bags.csv"
        write_table(path, 1e9 * float(sys.argv[1] if sys.argv[1:] else 1))
        readers = {"pandas.read_csv": pd.read_csv, "pmbelm.read_bags": pmbelm.read_bags}
        runs = [
            (name, *in_fresh_process(read, path))
            for _ in range(3)
            for name, read in readers.items()
        ]
    table = pd.DataFrame(runs, columns=["reader", "seconds", "GB"]).groupby("reader").min()
    table.loc["ratio"] = table.iloc[1] / table.iloc[0]
    print(table.round(2))
