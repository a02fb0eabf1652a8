"""Time and private memory on large data: python -m benchmarks.scale FOLDER [CASE...].

FOLDER receives about 12 GB of generated data, which later runs reuse. Each fit has a process to
itself, and one thread unless the case says otherwise.
"""

import multiprocessing
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.large_data import bag_files, bare_pass, memory_map
from benchmarks.measuring import measured
from pmbelm.catalogue import make_model

# The default model's two sets of radial nodes. Its 1,024 boxes need no product, and do not count.
N_NODES = 1024
# A case is (n_bags, bag_size, n_features).
CASES = {
    "small": (10_000, 100, 100),
    "large": (100_000, 100, 100),
    "long-bags": (10_000, 1000, 100),
    "single-instances": (100_000, 1, 100),
    "slides": (300, 10_000, 512),
}


def step(name: str, function, *arguments, **options):
    """Call a function, and print what it cost."""
    with measured() as cost:
        result = function(*arguments, **options)
    print(f"  {name:<28}{cost.seconds:8.1f} s{cost.gigabytes:7.2f} GB", flush=True)
    return result, cost.seconds


def run(folder: Path, case: str, name: str) -> None:
    """Fit and predict; in the large case, beside a bare pass and on two threads too."""
    warnings.simplefilter("ignore", UserWarning)
    threadpool_limits(1)
    n_bags, bag_size, n_features = CASES[case]
    bags, y = (bag_files if case == "slides" else memory_map)(folder, *CASES[case])
    if case != "slides":
        bags.instances.max()  # So that the first step to be timed does not wait for the disk.
    new, truth = memory_map(folder, min(5000, 10**6 // bag_size), bag_size, n_features, seed=1)
    print(f"{name} on {n_bags:,} bags of {bag_size:,} with {n_features} features", flush=True)
    model, fit = step("fit", make_model(name, 0).fit, bags, y)
    _, predict = step("predict", model.predict, bags)
    print(f"  accuracy on {len(new):,} new bags: {model.score(new, truth):.1%}", flush=True)
    if case != "large":
        return
    bare = bare_pass(bags, N_NODES)
    print(f"  a bare pass takes {bare:.1f} s: a fit is {fit / bare:.2f} of them, and prediction")
    print(f"  runs at {bare / predict:.0%} of its speed", flush=True)
    model.set_params(n_jobs=2)
    threadpool_limits(2)  # For the linear algebra between the passes.
    _, two = step("predict, n_jobs=2", model.predict, bags)
    _, both = step("fit, n_jobs=2", model.fit, bags, y)
    print(f"  two threads predict {predict / two:.2f} and fit {fit / both:.2f} times as fast")


def run_methods(folder: Path, name: str) -> None:
    """Use the Bayesian methods, and explain every instance, at 100,000 bags."""
    warnings.simplefilter("ignore", UserWarning)
    threadpool_limits(1)
    bags, y = memory_map(folder, *CASES["large"])
    model = make_model(name, 0).fit(bags, y)
    print(f"{name}, after a fit to 100,000 bags", flush=True)
    step("loo", model.loo)
    step("sample, direct", model.sample, method="direct")
    check, _ = step("cross_check", model.cross_check)
    print(f"  the cross-check {check.verdict}")
    step("explain", model.explain, bags)


def run_giant(folder: Path, name: str) -> None:
    """Predict and explain one bag of a million instances."""
    warnings.simplefilter("ignore", UserWarning)
    threadpool_limits(1)
    model = make_model(name, 0).fit(*memory_map(folder, 500, 100, 100))
    giant, _ = memory_map(folder, 1, 10**6, 100)
    print(f"{name} on one bag of 1,000,000")
    step("predict", model.predict, giant)
    step("explain", model.explain, giant)


OTHERS = {"giant": run_giant, "methods": run_methods}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for case in sys.argv[2:] or [*CASES, *OTHERS]:
        for name in ("belm-mil", "auto"):
            job = (OTHERS[case], folder, name) if case in OTHERS else (run, folder, case, name)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(*job).result()
