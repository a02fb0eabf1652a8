"""Fit bags that stay on disk, a file each. Memory use does not grow with the files' size."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import pmbelm

N_SLIDES, N_PATCHES, N_FEATURES = 60, 500, 32  # Raise them as far as your disk allows.

with tempfile.TemporaryDirectory() as folder:
    # A stand-in for a pathology pipeline's output. A positive slide has a few unusual patches.
    rng, names = np.random.default_rng(0), [f"slide-{number}" for number in range(N_SLIDES)]
    labels = np.arange(N_SLIDES) % 2
    for name, label in zip(names, labels, strict=True):
        patches = rng.standard_normal((N_PATCHES, N_FEATURES), dtype=np.float32)
        patches[:5, :8] += 3 * label
        np.save(Path(folder, f"{name}.npy"), patches)
    pd.DataFrame({"slide": names, "label": labels}).to_csv(Path(folder, "labels.csv"), index=False)

    bags, y = pmbelm.read_bags(folder)  # It reads each file's shape, and none of its values.
    print(bags)
    train, test = slice(0, 2 * N_SLIDES // 3), slice(2 * N_SLIDES // 3, None)
    model = pmbelm.BayesianMILClassifier(n_jobs=2, random_state=0).fit(bags[train], y[train])
    print(f"Accuracy on new slides: {model.score(bags[test], y[test]):.0%}")
    print("The last slide's highest-scoring patches:")
    print(model.explain(bags[-1:]).nlargest(5, "score").round(2))
