"""The commands that fit a model and use it: fit, predict and explain."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pmbelm.cli import options as o
from pmbelm.cli.inputs import read
from pmbelm.cli.output import check_writable, print_csv, say, working
from pmbelm.exceptions import InputError


def fit(
    data: o.Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    model: o.Model = "auto",
    missing: o.Missing = "error",
    task: o.Task = "auto",
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    label_file: o.LabelFile = None,
    seed: o.Seed = 0,
    training_data: Annotated[
        bool, Option(help="Store the training data, which sampling and checking need.")
    ] = True,
) -> None:
    """Fit a model to labelled bags and save it."""
    from pmbelm.catalogue import is_regression, make_model
    from pmbelm.io import save

    check_writable(output, data)
    columns = {"bag": bag, "label": label, "group": group, "drop": drop}
    table = read(
        data, labelled=True, format=format, label_file=label_file, missing=missing, **columns
    )
    estimator = make_model(model, seed, is_regression(table.y, task), missing)
    with working(f"Fitting {model}"):
        estimator.fit(table.bags, table.y)
    save(estimator, output, training_data=training_data, columns=table.columns)
    if hasattr(estimator, "summary"):
        print(estimator.summary())
    say(f"Saved {output}.")


def predict(
    model: o.ModelPath,
    data: o.Data,
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    label_file: o.LabelFile = None,
    seed: o.Seed = 0,
    prob: Annotated[float, Option(metavar="P", help="The mass of the intervals.")] = 0.9,
) -> None:
    """Predict each bag, with an interval, as CSV. It repeats exactly, whatever the seed."""
    from pmbelm.estimators.predictions import prediction_frame

    columns = {"bag": bag, "label": label, "group": group, "drop": drop}
    estimator, bags = _open(model, data, "predict", format=format, label_file=label_file, **columns)
    frame = prediction_frame(estimator, bags, prob)
    if "probability" in frame:
        classes = estimator.classes_
        subject = f"class {classes[1]}" if len(classes) == 2 else "the predicted class"
        say(f"probability is that of {subject}.")
    print_csv(frame)


def explain(
    model: o.ModelPath,
    data: o.Data,
    bag: o.Bag = None,
    label: o.Label = None,
    group: o.Group = None,
    drop: o.Drop = None,
    format: o.Format = None,
    label_file: o.LabelFile = None,
    seed: o.Seed = 0,
) -> None:
    """Score each instance's part in its bag's prediction, as CSV."""
    columns = {"bag": bag, "label": label, "group": group, "drop": drop}
    estimator, bags = _open(model, data, "explain", format=format, label_file=label_file, **columns)
    frame = estimator.explain(bags)
    if hasattr(estimator, "witness_class_"):
        say(f"A high score speaks for class {estimator.witness_class_}.")
    baseline = frame.attrs["baseline"]
    say(f"A bag's linear predictor is its contributions plus the baseline, {baseline}.")
    print_csv(frame.assign(row=frame.index))


def _open(model: Path, data: str, method: str, **options: Any) -> tuple[Any, Any]:
    from pmbelm.io.model_file import read_model_file

    stored = read_model_file(model)
    if not hasattr(stored.model, method):
        raise InputError(f"{model} holds a {type(stored.model).__name__}, which cannot {method}.")
    estimator, like = stored.model, stored.columns
    return estimator, read(
        data, labelled=False, missing=estimator.missing, like=like, **options
    ).bags
