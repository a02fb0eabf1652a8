"""The results of a study, and their file."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pmbelm.exceptions import InputError, check_choice
from pmbelm.io.atomic import atomic_writer
from pmbelm.study.exports import export
from pmbelm.study.pairwise import hierarchy, pairwise_table
from pmbelm.study.scoring import DIRECTIONS

FORMAT_VERSION = 1
_FILE = "study.json"
_TABLES = ("scores", "repeats", "predictions")


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """What `compare_estimators` found. A metric that a method cannot give is NaN.

    Attributes
    ----------
    scores : DataFrame
        A row for each ``dataset``, ``method``, ``repeat`` and ``fold``, with its ``seed``, sizes,
        metrics and times, and any ``error`` or first ``warning``.
    repeats : DataFrame
        The metrics of each repeat's pooled predictions, which are NaN if one of its folds failed.
    predictions : DataFrame
        A row for each held-out bag, with its ``label`` and ``prediction`` and, where offered, the
        ``probability`` or ``score`` of the second class (of more, a column each), or the
        ``lower`` and ``upper`` ends of a 90% interval.
    settings : dict
        The estimators, the seed and the libraries' versions.
    notes : tuple of str
        Cautions about the data.
    """

    scores: pd.DataFrame
    repeats: pd.DataFrame
    predictions: pd.DataFrame
    settings: dict[str, Any]
    notes: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        """Average `repeats` by data set and method, and count the ``failed_folds``."""
        names = ["dataset", "method"]
        metrics = [name for name in self.repeats if name in DIRECTIONS]
        failed = self.scores.assign(failed_folds=self.scores["error"] != "")
        means = self.repeats.groupby(names, sort=False)[metrics].mean()
        return means.join(failed.groupby(names)["failed_folds"].sum())

    def pairwise(
        self,
        metric: str = "accuracy",
        rope: float = 0.01,
        *,
        against: str | None = None,
        across: bool = True,
        random_state: int = 0,
    ) -> pd.DataFrame:
        """Give the probabilities that one method is better than another, equivalent, or worse.

        On a data set, they come from the Bayesian correlated t-test. Across data sets, in the
        row ``(all)``, each is the probability that its outcome is the likeliest on a new data
        set, by the hierarchical model, which takes PyMC some seconds for each pair.

        Parameters
        ----------
        metric : str, default "accuracy"
            A column of `scores`. For losses and times, less is better.
        rope : float, default 0.01
            The largest difference that does not matter, in the metric's units.
        against : str, optional
            Compare only this method with each of the others.
        across : bool, default True
            Whether to add the hierarchical rows.
        random_state : int, default 0

        Returns
        -------
        DataFrame
            A row for each ``dataset`` and pair ``a``, ``b``: the mean ``difference``, a less b,
            within a 95% interval (``lower``, ``upper``); the probabilities ``a_better``,
            ``equivalent`` and ``b_better``; the ``verdict`` if one reaches 95%; the ``n_folds``
            that both finished; and for ``(all)``, ArviZ's ``r_hat``, ``ess`` and ``divergences``.
        """
        return pairwise_table(self.scores, metric, rope, against, across, random_state)

    def hierarchical(
        self, a: str, b: str, metric: str = "accuracy", *, random_state: int = 0, **sampler: Any
    ) -> Any:
        """Return the hierarchical model's draws for `a` less `b`, as ArviZ data.

        They hold ``mean_difference``, ``between_sd``, ``nu`` and each data set's ``within_sd``.
        `sampler` goes to ``pm.sample``.
        """
        return hierarchy(self.scores, a, b, metric, random_state, **sampler).draws

    def faults(self, kind: str = "error") -> list[str]:
        """Describe the folds with an ``"error"`` or a ``"warning"``, by data set and method."""
        check_choice("kind", kind, ["error", "warning"])
        verb = "failed" if kind == "error" else "warned"
        return [
            f"{method} {verb} on {len(found)} of {len(own)} folds of {dataset}. "
            f"The first: {found[0]}"
            for (dataset, method), own in self.scores.groupby(["dataset", "method"], sort=False)
            if (found := [text for text in own[kind] if text])
        ]

    def save(self, folder: str | os.PathLike[str], pairwise: pd.DataFrame | None = None) -> None:
        """Write the study for `load_study`, and as CSV, Markdown, LaTeX and an HTML page.

        A table from `pairwise` is written too, with its forest plot, and its metric is the one
        that the Markdown and LaTeX tables show.
        """
        Path(folder).mkdir(parents=True, exist_ok=True)
        content = {name: getattr(self, name).to_dict("list") for name in _TABLES}
        content |= {"settings": self.settings, "notes": self.notes}
        with atomic_writer(Path(folder) / _FILE) as stream:
            header = {"format": "pmbelm study", "version": FORMAT_VERSION}
            stream.write(json.dumps(header | content, default=str).encode())
        export(self, pairwise, Path(folder))

    def __repr__(self) -> str:
        return (
            self.summary()
            .dropna(axis=1, how="all")
            .to_string(float_format="{:.3f}".format, na_rep="")
        )


def load_study(folder: str | os.PathLike[str]) -> Study:
    """Read the study that `Study.save` or ``pmbelm compare`` wrote to a folder."""
    path = Path(folder) / _FILE
    try:
        content = json.loads(path.read_bytes())
        if content["version"] <= FORMAT_VERSION:
            scores, repeats, predictions = (pd.DataFrame(content[name]) for name in _TABLES)
            return Study(scores, repeats, predictions, content["settings"], tuple(content["notes"]))
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Run the study again.") from error
    raise InputError(f"{path} is in a newer format than this pmbelm reads. Upgrade pmbelm.")
