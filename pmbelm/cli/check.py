"""The command that cross-checks a fit."""

from typing import Annotated

import typer

from pmbelm.cli import options as o
from pmbelm.cli.inputs import read
from pmbelm.cli.output import print_cross_check, working
from pmbelm.exceptions import InputError


def check(
    data: o.Data,
    model: o.Model = "belm-mil",
    missing: o.Missing = "error",
    nuts: o.Nuts = False,
    layer: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --model auto: stack or pooled.")
    ] = None,
    task: o.Task = "auto",
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    label_file: o.LabelFile = None,
    seed: o.Seed = 0,
) -> None:
    """Fit a model and cross-check it against PyMC; exit 1 unless it passes."""
    from pmbelm.catalogue import is_regression, make_model

    columns = {"bag": bag, "label": label, "group": group, "drop": drop}
    table = read(
        data, labelled=True, format=format, label_file=label_file, missing=missing, **columns
    )
    estimator = make_model(model, seed, is_regression(table.y, task), missing)
    if not hasattr(estimator, "cross_check"):
        raise InputError(f"{model} is not Bayesian. Check --model belm-mil or --model auto.")
    with working(f"Fitting and checking {model}"):
        result = estimator.fit(table.bags, table.y).cross_check(
            nuts, layer=layer, random_state=seed, quiet=True
        )
    print_cross_check(result)
    raise typer.Exit(0 if result.passed else 1)
