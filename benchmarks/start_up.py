"""Time the command's start beside PyMC's import: python -m benchmarks.start_up."""

import subprocess
import sys
import time

COMMANDS = {"pmbelm --help": ["-m", "pmbelm", "--help"], "import pymc": ["-c", "import pymc"]}


def seconds(arguments: list[str]) -> float:
    """Time one run of the interpreter."""
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    best = {name: min(seconds(each) for _ in range(5)) for name, each in COMMANDS.items()}
    print(*(f"{name}: {time:.2f} s" for name, time in best.items()), sep="\n")
    print(f"Ratio: {best['pmbelm --help'] / best['import pymc']:.2f}")
