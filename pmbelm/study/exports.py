"""A study's tables for a paper, its forest plot and its page."""

import io
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from pmbelm.io.atomic import atomic_writer
from pmbelm.io.results import write_results
from pmbelm.study.markup import latex_table, markdown_table

if TYPE_CHECKING:
    from pmbelm.study.results import Study

_PERCENTAGES = ("accuracy", "balanced_accuracy", "auc", "instance_auc", "coverage")
_PAIRWISE_FILES = ("pairwise.csv", "pairwise.md", "pairwise.tex", "differences.svg")


def metric_table(study: "Study", metric: str) -> pd.DataFrame:
    """Return text with a row a data set and a column a method: the mean ± sd over repeats."""
    factor, digits = (100, ".1f") if metric in _PERCENTAGES else (1, "#.3g")
    methods = study.repeats["method"].unique()

    def cell(values: pd.Series) -> str:
        known = factor * values.dropna()
        text = f"{known.mean():{digits}}" if len(known) else ""
        text += f" ± {known.std():{'.1f' if factor > 1 else '#.2g'}}" if len(known) > 1 else ""
        return text + f" ({len(known)} of {len(values)} repeats)" * (0 < len(known) < len(values))

    rows = [
        [dataset, *(cell(own[metric][own["method"] == method]) for method in methods)]
        for dataset, own in study.repeats.groupby("dataset", sort=False)
    ]
    return pd.DataFrame(rows, columns=[metric.replace("_", " ") + ", %" * (factor > 1), *methods])


def verdict_table(pairwise: pd.DataFrame) -> pd.DataFrame:
    """Return the main columns of `Study.pairwise` as text, with the four of names first."""
    table = pairwise[["dataset", "a", "b", "verdict"]].copy()
    table["a less b"] = pairwise["difference"].map("{:+.3f}".format, na_action="ignore")
    for name in ("a_better", "equivalent", "b_better"):
        table[f"P({name.replace('_', ' ')})"] = pairwise[name].map(
            "{:.3f}".format, na_action="ignore"
        )
    return table.astype(object).fillna("")


def export(study: "Study", pairwise: pd.DataFrame | None, folder: Path) -> None:
    """Write all but the study's own file, and remove comparisons that an earlier run left."""
    from pmbelm.plots.differences import height_of, plot_differences
    from pmbelm.plots.page import picture, write_page

    summary = study.summary().dropna(axis=1, how="all").reset_index()
    metric = "accuracy" if "accuracy" in study.scores else "rmse"
    frames = {"scores": study.scores, "predictions": study.predictions, "summary": summary}
    texts, pictures, verdicts = {}, [], None
    if pairwise is None or pairwise.empty:
        pairwise = None
        for name in _PAIRWISE_FILES:
            (folder / name).unlink(missing_ok=True)
    else:
        metric, frames["pairwise"] = pairwise.attrs.get("metric", metric), pairwise
        verdicts = verdict_table(pairwise)
        texts["pairwise.md"] = markdown_table(verdicts, 4)
        texts["pairwise.tex"] = latex_table(verdicts, 4)
        caption = "Mean differences with 95% intervals. Those in the grey band do not matter."
        pictures.append(picture(partial(plot_differences, pairwise), caption, height_of(pairwise)))
        texts["differences.svg"] = pictures[0].svg.decode()
    main = metric_table(study, metric)
    texts |= {"summary.md": markdown_table(main, 1), "summary.tex": latex_table(main, 1)}
    for name, frame in frames.items():
        write_results(frame, stream := io.StringIO())
        texts[f"{name}.csv"] = stream.getvalue()
    for name, text in texts.items():
        with atomic_writer(folder / name) as file:
            file.write(text.encode())

    settings = study.settings
    write_page(
        folder / "report.html",
        "study.html",
        title="Comparison of methods",
        warnings=[*study.faults("error"), *study.notes, *study.faults("warning")],
        main=main,
        summary=summary.rename(columns=lambda name: name.replace("_", " ")),
        pairwise=pairwise,
        verdicts=verdicts,
        diagnostics=None if pairwise is None else _diagnostics(pairwise),
        pictures=pictures,
        settings=settings,
        methods=pd.DataFrame(settings["estimators"].items(), columns=["method", "estimator"]),
    )


def _diagnostics(pairwise: pd.DataFrame) -> pd.DataFrame | None:
    if "r_hat" not in pairwise:
        return None
    table = pairwise[["a", "b", "r_hat", "ess", "divergences"]].dropna()
    return table.astype({"divergences": int}).assign(r_hat=table["r_hat"].map("{:.3f}".format))
