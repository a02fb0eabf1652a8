"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[
    str, Argument(metavar="DATA", help="A file or folder of bags, or a name such as musk1.")
]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that 'pmbelm fit' wrote.")]
Bag = Annotated[str | None, Option(metavar="COLUMN", help="The column of bag ids.")]
Label = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of labels, or '' for none.")
]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="The column of groups, which folds never split.")
]
Drop = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="A column to leave out. May be repeated.")
]
Format = Annotated[
    str | None, Option("--format", metavar="NAME", help="The format, if it is not detected.")
]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, metavar="N", help="The seed of all randomness.")]
MODEL_NAMES = (
    "auto, the default model; belm-mil, the paper's; or a baseline: forest, miles, mi-svm, mkelm, "
    "elm-mil or apr."
)
Model = Annotated[str, Option(metavar="NAME", help=MODEL_NAMES)]
Task = Annotated[
    str, Option(metavar="KIND", help="classification or regression, if the labels do not say.")
]
Nuts = Annotated[bool, Option("--nuts/--no-nuts", help="Also check the posterior against NUTS.")]
Folds = Annotated[int, Option(min=2, metavar="N", help="The number of folds.")]
LabelFile = Annotated[
    Path | None, Option(metavar="FILE", help="The table of labels for a folder of bag files.")
]
Missing = Annotated[
    str, Option(metavar="RULE", help="error; or median, to impute from the training data.")
]
