"""The commands that describe a data set, and report on a model of it."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pmbelm.cli import options as o
from pmbelm.cli.inputs import read
from pmbelm.cli.output import check_writable, say, working


def info(
    data: o.Data,
    task: o.Task = "auto",
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    label_file: o.LabelFile = None,
) -> None:
    """Describe a data set, and warn of what gives its labels away."""
    from pmbelm.catalogue import is_regression
    from pmbelm.description import describe

    columns = {"bag": bag, "label": label, "group": group, "drop": drop}
    table = read(
        data, labelled=False, format=format, label_file=label_file, missing="median", **columns
    )
    regression = table.y is not None and is_regression(table.y, task)
    print(describe(table.bags, table.y, regression=regression))


def report(
    data: o.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The page to write.")],
    model: o.Model = "auto",
    missing: o.Missing = "error",
    folds: o.Folds = 10,
    nuts: o.Nuts = True,
    task: o.Task = "auto",
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    label_file: o.LabelFile = None,
    seed: o.Seed = 0,
) -> None:
    """Cross-validate and check a model, and write one HTML page."""
    from pmbelm.catalogue import is_regression, make_model
    from pmbelm.plots import write_report

    check_writable(output, data)
    columns = {"bag": bag, "label": label, "group": group, "drop": drop}
    table = read(
        data, labelled=True, format=format, label_file=label_file, missing=missing, **columns
    )
    assert table.y is not None
    estimator = make_model(model, seed, is_regression(table.y, task), missing)
    with working(f"Cross-validating and checking {model}"):
        write_report(
            estimator,
            table.bags,
            table.y,
            output,
            title=f"Report on {Path(data).name}",
            notes=tuple(table.notes),
            n_splits=folds,
            nuts=nuts,
            random_state=seed,
        )
    say(f"Wrote {output}.")
