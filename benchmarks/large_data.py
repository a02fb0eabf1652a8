"""Generated data for the benchmarks of scale, and the bare pass that they are measured against."""

import time
from pathlib import Path

import numpy as np

import pmbelm

SHIFT = 8.0


def fill(rows: np.ndarray, bag_size: int, y: np.ndarray, rng: np.random.Generator) -> None:
    """Draw standard normal instances, and shift every hundredth in a positive bag."""
    for start in range(0, len(rows), 2**16):
        rng.standard_normal(out=rows[start : start + 2**16], dtype=np.float32)
    bags = rows.reshape(len(y), bag_size, -1)
    bags[y == 1, ::100] += np.float32(SHIFT / np.sqrt(rows.shape[1]))


def memory_map(folder: Path, n_bags: int, bag_size: int, n_features: int, seed: int = 0) -> tuple:
    """Return bags over a float32 file, which is written unless it is there, and their labels."""
    path, y = folder / f"{n_bags}x{bag_size}x{n_features}-{seed}.npy", np.arange(n_bags) % 2
    if not path.exists():
        rows = np.lib.format.open_memmap(path, "w+", np.float32, (n_bags * bag_size, n_features))
        fill(rows, bag_size, y, np.random.default_rng(seed))
        rows.flush()
    return pmbelm.Bags(np.load(path, mmap_mode="r"), bag_size * np.arange(n_bags + 1)), y


def bag_files(folder: Path, n_bags: int, bag_size: int, n_features: int) -> tuple:
    """Return bags that are read from a .npy file each, and their labels."""
    folder, y, rng = folder / "slides", np.arange(n_bags) % 2, np.random.default_rng(0)
    if not folder.exists():
        folder.mkdir()
        rows = np.empty((bag_size, n_features), np.float32)
        for index in range(n_bags):
            fill(rows, bag_size, y[[index]], rng)
            np.save(folder / f"s{index}.npy", rows)
        lines = [f"s{index},{label}\n" for index, label in enumerate(y)]
        (folder / "labels.csv").write_text("".join(["slide,label\n", *lines]))
    return pmbelm.read_bags(folder)


def bare_pass(bags: pmbelm.Bags, n_nodes: int) -> float:
    """Time ``exp(rows @ weights)`` in float32 and in place, at the best of three chunk sizes."""
    weights = np.random.default_rng(0).standard_normal((bags.n_features, n_nodes), np.float32) / 100

    def run(rows: np.ndarray, step: int) -> float:
        nodes, start = np.empty((step, n_nodes), np.float32), time.perf_counter()
        for first in range(0, len(rows), step):
            chunk = rows[first : first + step]
            np.exp(np.matmul(chunk, weights, out=nodes[: len(chunk)]), out=nodes[: len(chunk)])
        return time.perf_counter() - start

    rows = np.asarray(bags.instances)
    return run(rows, min((128, 512, 2048), key=lambda step: run(rows[: 2**16], step)))
