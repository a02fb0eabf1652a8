"""The command that cross-checks a fit."""

import typer

from pmbelm.cli import options as o
from pmbelm.cli.inputs import read
from pmbelm.cli.output import print_cross_check, working


def check(
    data: o.Data,
    model: o.Model = "belm-mil",
    nuts: o.Nuts = False,
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    seed: o.Seed = 0,
) -> None:
    """Fit a model and cross-check it against PyMC; exit 1 unless it passes."""
    from pmbelm.catalogue import make_model

    table = read(data, labelled=True, bag=bag, label=label, group=group, drop=drop, format=format)
    estimator = make_model(model, seed)
    with working(f"Fitting and checking {model}"):
        result = estimator.fit(table.bags, table.y).cross_check(nuts, random_state=seed, quiet=True)
    print_cross_check(result)
    raise typer.Exit(0 if result.passed else 1)
