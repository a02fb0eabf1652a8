"""The command that runs a method-comparison study."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from pmbelm.cli import options as o
from pmbelm.cli.inputs import read
from pmbelm.cli.output import say, working
from pmbelm.exceptions import InputError, check_choice, listing


def compare(
    data: Annotated[
        list[str], Argument(metavar="DATA...", help="Files, folders or names such as musk1.")
    ],
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help=f"{o.MODEL_NAMES} Repeat it for each. Settings may follow, as in "
            "belm-mil:n_hidden=100,link=probit. [default: auto and forest]",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FOLDER", help="For the results, and to resume from."),
    ] = None,
    folds: o.Folds = 10,
    repeats: Annotated[
        int, Option(min=1, metavar="N", help="How often to reshuffle the folds.")
    ] = 5,
    metric: Annotated[
        str | None, Option(metavar="NAME", help="What to compare. [default: accuracy, or rmse]")
    ] = None,
    rope: Annotated[
        float, Option(min=0, metavar="X", help="The largest difference that does not matter.")
    ] = 0.01,
    against: Annotated[
        str | None, Option(metavar="NAME", help="Compare only this model with the others.")
    ] = None,
    jobs: Annotated[int, Option(min=1, metavar="N", help="Folds to run at once.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the folds on this Dask cluster.")
    ] = None,
    missing: o.Missing = "error",
    task: o.Task = "auto",
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    label_file: o.LabelFile = None,
    seed: o.Seed = 0,
) -> None:
    """Cross-validate models on the same folds, and say which is better; exit 1 if a fit failed."""
    from pmbelm.catalogue import is_regression, make_model
    from pmbelm.study import compare_estimators
    from pmbelm.study.exports import metric_table, verdict_table
    from pmbelm.study.scoring import comparable_metrics

    for path in map(Path, data):
        own = (path, path.parent) if path.exists() else (path,)
        if output is not None and output.resolve() in [each.resolve() for each in own]:
            raise InputError(f"The results could overwrite {path}. Give -o a folder of its own.")
    columns = {"bag": bag, "label": label, "group": group, "drop": drop, "label_file": label_file}
    tables = {
        name: read(source, labelled=True, format=format, missing=missing, **columns)
        for name, source in _named(data).items()
    }
    real = [name for name, table in tables.items() if is_regression(table.y, task)]
    if 0 < len(real) < len(tables):
        raise InputError(
            f"{listing(real)} has real targets and the rest have classes. Run a study for each."
        )
    models = {
        name: make_model(name, None, bool(real), missing) for name in model or ["auto", "forest"]
    }
    metric = metric or ("rmse" if real else "accuracy")
    check_choice("--metric", metric, comparable_metrics(regression=bool(real)))
    if against is not None:
        check_choice("--against", against, models)

    study = compare_estimators(
        models,
        {name: (table.bags, table.y) for name, table in tables.items()},
        folds,
        repeats,
        jobs,
        instance_labels={name: table.instance_labels for name, table in tables.items()},
        cache=None if output is None else output / "folds",
        scheduler=scheduler,
        progressbar=True,
        random_state=seed,
    )
    if reused := study.settings["reused_folds"]:
        say(f"Reused {reused} finished folds.")
    for message in study.faults("warning"):
        say(message)
    print(metric_table(study, metric).to_string(index=False))
    with working("Comparing"):
        pairwise = study.pairwise(metric, rope, against=against, random_state=seed)
    if len(pairwise):
        print(f"\n{verdict_table(pairwise).to_string(index=False)}")
    if output is not None:
        study.save(output, pairwise)
        say(f"Wrote {output / 'report.html'}, and the tables beside it.")
    raise typer.Exit(1 if study.faults() else 0)


def _named(sources: list[str]) -> dict[str, Any]:
    """Call each source by its file's name or, if two share one, by its path."""
    stems = [Path(source).stem for source in sources]
    return {
        stem if stems.count(stem) == 1 else source: source
        for stem, source in zip(stems, sources, strict=True)
    }
