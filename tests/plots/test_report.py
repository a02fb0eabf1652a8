import base64
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score

from pmbelm import (
    BELMMIL,
    Bags,
    BayesianMILClassifier,
    BayesianMILRegressor,
    BELMClassifier,
    BoundaryWarning,
    InputError,
)
from pmbelm.estimators.held_out import hold_out
from pmbelm.plots import plot_predictions, write_report
from tests.helpers import named_bags
from tests.pages import Page, in_chromium

SCRIPT = "<script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    bags, y = named_bags(24)
    ids = [f"{SCRIPT}{index}" for index in range(24)]
    bags = Bags(bags.instances, bags.offsets, ids, ["<img src=x>", "a&b", '"', "细胞"])
    path = tmp_path_factory.mktemp("report") / "report.html"
    labels = np.array(["<b>no", "<i>yes"])[y]
    model = BELMMIL(random_state=0)
    write_report(
        model, bags, labels, path, title="<u>Title", notes=(SCRIPT,), n_splits=3, nuts=False
    )
    return path


def assert_text_stayed_text(page):
    assert not {"script", "b", "i", "u"} & set(page.tags)
    assert all(row[0].startswith(SCRIPT) for row in page.tables["most-certain"][1:])
    assert len(page.tags["img"]) == 5


def test_the_page_is_self_contained_and_escaped(marked_up):
    page = Page(marked_up.read_text())
    assert_text_stayed_text(page)
    assert not {"a", "link", "iframe"} & set(page.tags)
    for image in page.tags["img"]:
        svg = base64.b64decode(image["src"].removeprefix("data:image/svg+xml;base64,"))
        assert not ElementTree.fromstring(svg).findall(".//{*}script")
    assert [row[0] for row in page.tables["posterior"][1:]] == [
        "weight_precision",
        "noise_variance",
    ]
    assert "Verdict: passed" in page.text


def test_chromium_shows_text_and_figures(marked_up, tmp_path):
    dom = in_chromium(marked_up, tmp_path / "profile", "--dump-dom")
    assert_text_stayed_text(Page(dom))
    assert "<title>&lt;u&gt;Title</title>" in dom
    in_chromium(marked_up, tmp_path / "profile", f"--screenshot={tmp_path / 'page.png'}")
    pixels = plt.imread(tmp_path / "page.png")[..., :3] * 255
    # Only the figures are blue.
    assert np.all(np.abs(pixels - [0, 114, 178]) < 3, axis=-1).sum() > 200


@pytest.mark.filterwarnings("ignore::pmbelm.ExtrapolationWarning")  # Folds of 18 bags are small.
@pytest.mark.parametrize("task", ["classes", "amounts"])
def test_the_default_models_tables_are_held_out_results(tmp_path, task):
    bags, y = named_bags(36)
    model = (BayesianMILClassifier if task == "classes" else BayesianMILRegressor)(random_state=0)
    y = np.where(bags.sizes > 6, 2, y) if task == "classes" else y + 0.1 * bags.sizes
    write_report(model, bags, y, tmp_path / "r.html", n_splits=2, nuts=False)
    tables = Page((tmp_path / "r.html").read_text()).tables
    held = hold_out(model, bags, y, 2, 0)
    frame = held.predictions.set_index("bag")
    if task == "classes":
        score, doubt = accuracy_score(y, frame["prediction"]), -frame["probability"]
    else:
        score, doubt = (
            np.mean((y - frame["prediction"]) ** 2) ** 0.5,
            frame["upper"] - frame["lower"],
        )
    assert float(tables["scores"][1][1]) == pytest.approx(score, rel=0.01)
    assert tables["most-certain"][1][0] == doubt.idxmin()
    bag, *_, instance, row, _ = tables["least-certain"][1]
    assert bag == doubt.idxmax()
    assert int(row) == bags.offsets[list(bags.ids).index(bag)] + int(instance)


def test_folds_split_neither_groups_nor_copies():
    bags, y = named_bags(40)
    twice = Bags(np.tile(bags.instances, (2, 1)), np.r_[0, np.tile(bags.sizes, 2).cumsum()])
    twice = Bags(
        twice.instances, twice.offsets, groups=np.r_[np.arange(40) // 2, np.arange(40, 80)]
    )
    folds = hold_out(BELMMIL(random_state=0), twice, np.tile(y, 2), 4, 0).predictions["fold"]
    assert folds.nunique() == 4
    assert np.ptp(folds.to_numpy().reshape(2, 20, 2), axis=(0, 2)).max() == 0


def test_a_warning_reaches_the_page_and_the_caller(tmp_path):
    bags = Bags(np.repeat(np.eye(6), 2, axis=0), np.arange(13))  # Each bag's twin contradicts it.
    with pytest.warns(BoundaryWarning) as caught:
        write_report(BELMMIL(random_state=0), bags, [0, 1] * 6, tmp_path / "r.html", nuts=False)
    text = Page((tmp_path / "r.html").read_text()).text
    assert str(caught[0].message) in text
    assert "identical copy with another label" in text


def test_what_cannot_be_reported_is_explained(tmp_path):
    bags, y = named_bags(20)
    with pytest.raises(InputError, match="Bayesian model of bags"):
        write_report(BELMClassifier(), bags, y, tmp_path / "r.html")
    with pytest.raises(InputError, match="class '2' is all in one bag"):
        hold_out(BELMMIL(), bags, np.r_[2, y[1:]], 20, 0)


def test_labels_in_another_order_than_their_bags_are_refused(tmp_path):
    bags, y = named_bags()
    model, by_id = BELMMIL(random_state=0).fit(bags, y), pd.Series(y, bags.ids).sort_index()
    with pytest.raises(InputError, match="another order"):
        write_report(model, bags, by_id, tmp_path / "r.html")
    with pytest.raises(InputError, match="another order"):
        plot_predictions(model, bags, by_id)
