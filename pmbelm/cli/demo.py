"""The command that shows the library at work, with no file and no download."""

import warnings
from typing import Any

import typer

from pmbelm.cli import options as o
from pmbelm.cli.output import print_cross_check, working

_TUMOURS = """\
BELM-MIL, the paper's method

The data: {n_bags} random bags of {size} breast-mass samples, from the Wisconsin diagnostic data
that scikit-learn ships. A bag is positive if one of its samples is malignant. The model sees
only the bags' labels.
"""
_DIGITS = """
The default model

The data: {n_bags} bags of {size} handwritten digits, which scikit-learn ships too. A bag is
positive if it holds a 9. The paper's method picks its instance without looking at the labels, so
it fails here. The default model learns from the bags' labels what to look for.
"""
_NEXT = """
What to try next
  pmbelm fit DATA.csv --bag ID --label LABEL -o model.pmbelm   fit your own table
  pmbelm predict model.pmbelm NEW.csv                          predictions with intervals
  pmbelm explain model.pmbelm NEW.csv                          the instances behind them
  pmbelm check DATA.csv --nuts                                 this cross-check on your data
  model.sample() and model.to_pymc() in Python                 the posterior, in ArviZ and PyMC"""


def demo(seed: o.Seed = 0, nuts: o.Nuts = True) -> None:
    """See the library at work on data that scikit-learn ships."""
    passed = _paper(seed, nuts)
    _default(seed)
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


def _default(seed: int) -> None:
    from sklearn.model_selection import train_test_split

    from pmbelm import BELMMIL, BayesianMILClassifier, BoundaryWarning, datasets

    bags, y, nines = datasets.load_digit_bags(return_instance_labels=True, random_state=seed)
    print(_DIGITS.format(n_bags=len(bags), size=bags.sizes[0]))
    train, test, y_train, y_test = train_test_split(bags, y, stratify=y, random_state=seed)
    model = BayesianMILClassifier(random_state=seed).fit(train, y_train)
    with warnings.catch_warnings(action="ignore", category=BoundaryWarning):  # It finds no signal.
        paper = BELMMIL(random_state=seed).fit(train, y_train)
    ours, theirs = model.score(test, y_test), paper.score(test, y_test)
    print(f"Accuracy on {len(test)} new bags: {ours:.0%} (the paper's method: {theirs:.0%})")

    positive = test[y_test == 1]
    explained = model.explain(positive)
    found = nines[explained.index[explained["selected"]]]
    print(f"The highest score goes to a 9 in {found.sum()} of {len(found)} positive bags.")
    print("One of those bags, with each digit's score:\n")
    print(_draw_digits(positive[0], explained[: positive.sizes[0]]))


def _draw_digits(images: Any, explained: Any) -> str:
    shades = "  .:+*#@@"
    lines = [
        ["".join(shades[int(value) // 2] for value in image[start : start + 8]) for image in images]
        for start in range(0, 64, 8)
    ]
    lines.append([f"{score:^+8.1f}" for score in explained["score"]])
    lines.append(["^^^^^^^^" if chosen else " " * 8 for chosen in explained["selected"]])
    return "\n".join("|".join(line).rstrip() for line in lines)
