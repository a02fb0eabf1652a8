import itertools

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from pmbelm import BELMMIL, Bags, BayesianMILClassifier, BayesianMILRegressor, InputError, plots
from tests.helpers import named_bags

AWKWARD = r"/a/long/path/with $\unknown{math}$ and_much_more_text/" * 3


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def awkward_bags(n_bags):
    bags, y = named_bags(n_bags)
    ids = [f"{AWKWARD}{index}" for index in range(n_bags)]
    return Bags(bags.instances, bags.offsets, ids, [AWKWARD + name for name in "abcd"]), y


@pytest.fixture(scope="module")
def paper():
    return BELMMIL(random_state=0).fit(*awkward_bags(60))


@pytest.fixture(scope="module")
def default():
    return BayesianMILClassifier(random_state=0).fit(*awkward_bags(60))


def marks(ax, label):
    (line,) = [line for line in ax.lines if line.get_label().startswith(label)]
    return line.get_xydata()


def assert_legible(ax):
    ax.figure.canvas.draw()
    page, names = ax.figure.bbox, [name.get_window_extent() for name in ax.get_yticklabels()]
    assert ax.bbox.width > 0.5 * page.width
    assert not any(a.overlaps(b) for a, b in itertools.pairwise(names))
    drawn = ax.get_tightbbox()
    assert page.padded(1).contains(*drawn.p0)
    assert page.padded(1).contains(*drawn.p1)


@pytest.mark.parametrize("n_bags", [10, 40, 10_000])
@pytest.mark.parametrize("plot", [plots.plot_predictions, plots.plot_instance_scores])
def test_bags_stay_legible(paper, plot, n_bags):
    assert_legible(plot(paper, awkward_bags(n_bags)[0]))


def test_the_path_the_fit_and_the_optimum_meet_among_the_draws(paper):
    idata = paper.sample(100, 2, method="direct")
    ax = plots.plot_evidence(paper, idata, start=(2, 3))
    fit = [paper.output_layer_.weight_precision, paper.output_layer_.noise_variance]
    assert marks(ax, "Fixed-point")[0].tolist() == [2, 3]
    for label in ("Fixed-point", "Type-II", "The fit"):
        np.testing.assert_allclose(marks(ax, label)[-1], fit, rtol=1e-3)
    assert np.array_equal(marks(ax, "Draws")[:, 1], np.ravel(idata.posterior["noise_variance"]))
    assert_legible(ax)


def test_weights_are_the_models_own(paper, default):
    ax = plots.plot_feature_weights(paper, top=3)
    assert [bar.get_width() for bar in ax.patches] == sorted(paper.feature_weights_)[:0:-1]
    assert ax.get_yticklabels()[0].get_text()[-1] == "abcd"[paper.feature_weights_.argmax()]
    assert "3 of 4" in ax.get_title()
    assert_legible(ax)

    summary = default.summary()
    ax = plots.plot_block_weights(default)
    drawn = {
        n.get_text(): b.get_width() for n, b in zip(ax.get_yticklabels(), ax.patches, strict=True)
    }
    assert drawn == summary.blocks["share"].to_dict()
    ax = plots.plot_member_weights(default)
    assert ax.lines[0].get_xdata().tolist() == summary.members["weight"].tolist()


def test_reliability_agrees_with_scikit_learn_on_the_given_axes(rng):
    stated = rng.random(500)
    y = np.where(rng.random(500) < stated**2, "yes", "no")
    given = plt.subplots()[1]
    assert plots.plot_reliability(y, stated, ax=given) is given
    found, mean = calibration_curve(y, stated, pos_label="yes", n_bins=10, strategy="uniform")
    np.testing.assert_allclose(marks(given, "A bin"), np.c_[mean, found])


def test_predictions_keep_each_name_with_its_value_and_mark_mistakes(default):
    bags, y = awkward_bags(12)
    labels = default.predict(bags)
    labels[3] = 1 - labels[3]
    ax = plots.plot_predictions(default, bags, labels)
    order = [int(name.get_text().rsplit("/")[-1]) for name in ax.get_yticklabels()]
    assert np.array_equal(marks(ax, "Prediction")[:, 0], default.predict_proba(bags)[order, 1])
    assert marks(ax, "Wrong")[:, 1].tolist() == [order.index(3)]
    bounds = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    np.testing.assert_allclose(bounds, default.predict_interval(bags)[order])

    regressor = BayesianMILRegressor(random_state=0).fit(bags, y + bags.sizes)
    ax = plots.plot_predictions(regressor, bags, y + bags.sizes)
    assert sorted(marks(ax, "Target")[:, 0]) == sorted(y + bags.sizes)


def test_instance_scores_say_when_they_show_a_part(paper):
    bags = awkward_bags(30)[0]
    ax = plots.plot_instance_scores(paper, bags, max_bags=4)
    assert ax.get_title() == "Instances within 4 of 30 bags"
    shown = [int(name.get_text().rsplit("/")[-1]) for name in ax.get_yticklabels()]
    assert len(marks(ax, "Instance")) == bags.sizes[shown].sum() - 4


def test_the_wrong_model_or_input_is_explained(paper, default):
    for call, message in [
        (lambda: plots.plot_evidence(default), "is for BELMMIL"),
        (lambda: plots.plot_member_weights(paper), "not for BELMMIL"),
        (lambda: plots.plot_predictions(paper, awkward_bags(5)[0], [0]), "5 in all"),
        (lambda: plots.plot_reliability([1, 1], [0.2, 0.3]), "pass classes="),
        (lambda: plots.plot_reliability([0, 1], [-2, 3]), "between 0 and 1"),
        (lambda: plots.plot_reliability([0, 2], [0.2, 0.3], classes=[0, 1]), "'2' is not among"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
