"""Finished folds on disk, a file each, so that a study can resume."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pmbelm.io.atomic import atomic_writer
from pmbelm.study.fitting import Outcome


@dataclass(frozen=True)
class FoldStore:
    """Outcomes by a key that says all that they depend on. With no `folder`, it keeps nothing."""

    folder: Path | None

    def get(self, key: str) -> Outcome | None:
        """Return a stored outcome, or None if it is absent or damaged and so must be run."""
        if self.folder is None:
            return None
        try:
            with (self.folder / f"{key}.npz").open("rb") as stream:
                arrays = dict(np.load(stream, allow_pickle=False))
            fit_time, predict_time = arrays.pop("times")
            warning = str(arrays.pop("warning"))
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            return None
        return Outcome(arrays, fit_time, predict_time, warning=warning)

    def put(self, key: str, outcome: Outcome) -> None:
        """Store an outcome, unless it failed: the next run should try that one again."""
        if self.folder is None or outcome.error:
            return
        arrays: dict[str, Any] = {
            "times": [outcome.fit_time, outcome.predict_time],
            "warning": outcome.warning,
            **outcome.arrays,
        }
        with atomic_writer(self.folder / f"{key}.npz") as stream:
            np.savez(stream, **arrays)
