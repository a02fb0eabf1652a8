"""The command that shows the library at work, with no file and no download."""

import typer

from pmbelm.cli import options as o
from pmbelm.cli.output import print_cross_check, working

_TUMOURS = """\
BELM-MIL, the paper's method

The data: {n_bags} random bags of {size} breast-mass samples, from the Wisconsin diagnostic data
that scikit-learn ships. A bag is positive if one of its samples is malignant. The model sees
only the bags' labels.
"""
_NEXT = """
What to try next
  pmbelm fit DATA.csv --bag ID --label LABEL -o model.pmbelm   fit your own table
  pmbelm predict model.pmbelm NEW.csv                          predictions with intervals
  pmbelm check DATA.csv --nuts                                 this cross-check on your data
  model.sample() and model.to_pymc() in Python                 the posterior, in ArviZ and PyMC"""


def demo(seed: o.Seed = 0, nuts: o.Nuts = True) -> None:
    """See the library at work on data that scikit-learn ships."""
    passed = _paper(seed, nuts)
    print(_NEXT)
    raise typer.Exit(0 if passed else 1)


def _paper(seed: int, nuts: bool) -> bool:
    from sklearn.model_selection import StratifiedKFold, cross_validate

    from pmbelm import BELMMIL, datasets

    bags, y = datasets.load_tumour_bags(random_state=seed)
    print(_TUMOURS.format(n_bags=len(bags), size=bags.sizes[0]))
    model = BELMMIL(random_state=seed)
    folds = StratifiedKFold(10, shuffle=True, random_state=seed)
    scores = cross_validate(model, bags, y, cv=folds, scoring=["accuracy", "roc_auc"])
    accuracy, auc = scores["test_accuracy"].mean(), scores["test_roc_auc"].mean()
    print(f"10-fold cross-validation: accuracy {accuracy:.0%}, AUC {auc:.2f} (a coin: 50%, 0.50)\n")
    with working("Cross-checking against PyMC"):
        result = model.fit(bags, y).cross_check(nuts, random_state=seed, quiet=True)
    print_cross_check(result)
    return result.passed
