import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, RepeatedKFold, StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from pmbelm import BELMMIL, Bags, BayesianMILRegressor, InputError, compare_estimators
from pmbelm.datasets import make_bags
from tests.helpers import named_bags
from tests.study.methods import Guesser, on_maxima

BAGS, CODES = named_bags(40, separation=3)
Y = np.array(["no", "yes"])[CODES]
DATA = {"toy": (BAGS, Y)}


def test_scores_are_scikit_learns_on_the_same_folds():
    methods = {"logistic": on_maxima(), "svm": on_maxima(SVC()), "guess": Guesser()}
    study = compare_estimators(methods, DATA, n_splits=4, n_repeats=2, random_state=3)
    expected = []
    for repeat in range(2):
        folds = StratifiedKFold(4, shuffle=True, random_state=3 + repeat)
        p = cross_val_predict(on_maxima(), BAGS, Y, cv=folds, method="predict_proba")[:, 1]
        rows = study.predictions.query("method == 'logistic' and repeat == @repeat")
        np.testing.assert_allclose(rows.set_index("bag").loc[BAGS.ids, "probability"], p)
        by_label = (metrics.accuracy_score, metrics.balanced_accuracy_score)
        by_probability = (metrics.roc_auc_score, metrics.log_loss, metrics.brier_score_loss)
        expected.append(
            [f(CODES, p > 0.5) for f in by_label] + [f(CODES, p) for f in by_probability]
        )
    summary = study.summary().loc["toy"]
    np.testing.assert_allclose(summary.loc["logistic"][:5], np.mean(expected, axis=0))
    assert summary["auc"].notna().tolist() == [True, True, False]
    assert summary["log_loss"].notna().tolist() == [True, False, False]
    assert study.predictions.groupby("method")["bag"].agg(tuple).nunique() == 1
    assert study.scores["seed"].unique().tolist() == [3, 4]


def test_a_class_missing_from_a_fold_keeps_its_column():
    y = np.r_[["a"], Y[1:]]
    study = compare_estimators({"m": on_maxima()}, {"toy": (list(BAGS), y)}, cv=KFold(4))
    first = study.predictions.query("fold == 0")
    assert (first["probability_a"] == 0).all()
    np.testing.assert_allclose(first["probability_no"] + first["probability_yes"], 1)


@pytest.mark.filterwarnings("ignore::pmbelm.ExtrapolationWarning")
def test_regression_has_errors_and_coverage():
    y = CODES + 0.1 * BAGS.sizes
    methods = {"ours": BayesianMILRegressor(), "ridge": on_maxima(Ridge())}
    study = compare_estimators(methods, {"toy": (BAGS, y)}, 3, 1)
    ours, summary = study.predictions.query("method == 'ours'"), study.summary().loc["toy"]
    assert summary.loc["ours", "rmse"] == pytest.approx(
        metrics.root_mean_squared_error(ours["label"], ours["prediction"])
    )
    assert summary.loc["ours", "coverage"] == ours.eval("lower <= label <= upper").mean()
    assert np.isnan(summary.loc["ridge", "coverage"])


@pytest.mark.filterwarnings("ignore::pmbelm.BoundaryWarning")
def test_instances_are_scored_where_their_labels_are_known():
    bags, y, truth = make_bags(30, random_state=0, return_instance_labels=True)
    known = np.arange(len(truth)) % 3 > 0
    train, test = np.arange(0, 30, 2), np.arange(29, 0, -2)
    study = compare_estimators(
        {"m": BELMMIL()},
        {"toy": (bags, y)},
        cv=[(train, test)],
        instance_labels={"toy": np.where(known, truth, np.nan)},
    )
    scores = BELMMIL(random_state=0).fit(bags[train], y[train]).explain(bags[test])["score"]
    scores = scores[known[scores.index]]
    assert study.scores["instance_auc"][0] == pytest.approx(
        metrics.roc_auc_score(truth[scores.index], scores)
    )


def test_groups_stay_whole_and_copies_are_reported():
    twice = Bags(np.tile(BAGS.instances, (2, 1)), np.r_[0, np.tile(BAGS.sizes, 2).cumsum()])
    data, groups = {"twice": (twice, np.tile(Y, 2))}, {"twice": np.arange(80) % 20}
    with pytest.warns(UserWarning, match="twice: 40 of 80 bags repeat"):
        assert compare_estimators({"m": Guesser()}, data, 4, 1).notes
    rows = compare_estimators({"m": Guesser()}, data, 4, 2, groups=groups).predictions
    assert rows.groupby(["repeat", rows["bag"] % 20])["fold"].nunique().max() == 1
    with pytest.raises(InputError, match="'twice': cv trains on a test bag or on its group"):
        compare_estimators({"m": Guesser()}, data, cv=[(range(40), range(40, 80))], groups=groups)


def test_a_users_repeated_splitter_is_divided_into_repeats():
    cv = RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)
    scores = compare_estimators({"m": Guesser()}, DATA, cv=cv).scores
    assert scores[["repeat", "fold"]].to_numpy().tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_a_failure_is_recorded_and_scores_nothing():
    methods = {"frail": Guesser(fails_without="bag-3"), "sound": on_maxima()}
    with pytest.warns(UserWarning, match="frail failed on 2 of 8 folds of toy.*I need that bag"):
        study = compare_estimators(methods, DATA, 4, 2)
    summary = study.summary().loc["toy"]
    assert summary["failed_folds"].tolist() == [2, 0]
    assert summary["accuracy"].isna().tolist() == [True, False]
    assert study.pairwise()["n_folds"].tolist() == [6]


def test_jobs_change_nothing_and_have_one_thread_each(tmp_path):
    methods = {"guess": Guesser(log=str(tmp_path / "log")), "paper": BELMMIL(n_hidden=50)}
    one, two = (compare_estimators(methods, DATA, 3, 2, n_jobs) for n_jobs in (1, 2))
    pd.testing.assert_frame_equal(one.predictions, two.predictions, check_exact=True)
    processes, threads = np.loadtxt(tmp_path / "log").T
    assert len(set(processes)) > 1
    assert set(threads) == {1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"estimators": [Guesser()]}, "must be a dict"),
        ({"estimators": {"m": Guesser}}, "must be an instance"),
        ({"estimators": {"m": LogisticRegression(), "r": Ridge()}}, "cannot mix"),
        ({"datasets": {"toy": BAGS}}, "'toy': expected a pair"),
        ({"datasets": {"toy": (BAGS, Y[:5])}}, "'toy': y has 5 labels"),
        ({"n_splits": 50}, "Ask for fewer folds"),
        ({"groups": {"other": []}}, "no data set 'other'"),
        ({"instance_labels": {"toy": [1]}}, "for each of the"),
    ],
)
def test_bad_arguments_are_explained(change, message):
    with pytest.raises(InputError, match=message):
        compare_estimators(**{"estimators": {"m": Guesser()}, "datasets": DATA} | change)
