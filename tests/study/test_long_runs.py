import signal
import subprocess
import sys
import time
import types
from pathlib import Path

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from pmbelm import Bags, compare_estimators
from pmbelm.study.identity import method_digest
from tests.helpers import named_bags
from tests.study.methods import Guesser, maxima, on_maxima

BAGS, Y = named_bags(30)
DATA = {"toy": (BAGS, Y)}


def test_only_folds_that_are_the_same_in_every_way_are_reused(tmp_path):
    def reused(model=None, data=(BAGS, Y), **options):
        study = compare_estimators(
            {"m": model or on_maxima()}, {"toy": data}, 3, 1, cache=tmp_path, **options
        )
        assert not study.faults()
        return study.settings["reused_folds"]

    def scaled(factor):
        return make_pipeline(
            FunctionTransformer(lambda X: factor * maxima(X)), LogisticRegression()
        )

    nudged = BAGS.instances.copy()
    nudged[-1, -1] += 1e-9
    assert (reused(), reused()) == (0, 3)
    assert reused(on_maxima(LogisticRegression(tol=0.1))) == 0
    assert reused(data=(Bags(nudged, BAGS.offsets, BAGS.ids, BAGS.feature_names), Y)) == 0
    assert reused(data=(BAGS, 1 - Y)) == 0
    assert reused(random_state=1) == 0
    assert (reused(scaled(2)), reused(scaled(2)), reused(scaled(3))) == (0, 3, 0)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-30])
    assert (reused(), reused()) == (0, 3)


def test_an_edited_class_is_fitted_again(tmp_path, monkeypatch):
    compare_estimators({"m": Guesser()}, DATA, 3, 1, cache=tmp_path)
    monkeypatch.setattr(Guesser, "predict", lambda self, X: [1] * len(X))
    study = compare_estimators({"m": Guesser()}, DATA, 3, 1, cache=tmp_path)
    assert (study.predictions["prediction"] == 1).all()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_study_resumes(tmp_path, how):
    script = f"""
import signal
from tests.study.test_long_runs import *
signal.signal(signal.SIGINT, signal.default_int_handler)
compare_estimators({{"m": Guesser(seconds=0.1)}}, DATA, 10, 3, cache={str(tmp_path)!r})
"""
    root = Path(__file__).parents[2]
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=root, stderr=subprocess.DEVNULL
    ) as process:
        while len(list(tmp_path.glob("*.npz"))) < 3 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(how)
    finished = len(list(tmp_path.glob("*.npz")))
    resumed = compare_estimators({"m": Guesser(seconds=0.1)}, DATA, 10, 3, cache=tmp_path)
    assert 3 <= resumed.settings["reused_folds"] == finished < 30
    fresh = compare_estimators({"m": Guesser()}, DATA, 10, 3)
    pd.testing.assert_frame_equal(resumed.predictions, fresh.predictions)


def test_a_cluster_that_loses_a_worker_gives_the_same_study(cluster, tmp_path):
    (tmp_path / "fuse").touch()
    methods = {"guess": Guesser(seconds=0.05, dies=str(tmp_path / "fuse")), "logistic": on_maxima()}
    remote = compare_estimators(methods, DATA, 4, 3, scheduler=cluster.scheduler_address)
    assert not (tmp_path / "fuse").exists()
    local = compare_estimators(methods, DATA, 4, 3)
    pd.testing.assert_frame_equal(remote.predictions, local.predictions, check_exact=True)


def test_an_estimator_that_workers_cannot_import_fails_alone(monkeypatch):
    local = types.ModuleType("only_here")
    local.Mine = type("Mine", (Guesser,), {"__module__": "only_here"})
    monkeypatch.setitem(sys.modules, "only_here", local)
    with pytest.warns(UserWarning, match="workers lack its code"):
        study = compare_estimators({"mine": local.Mine(), "guess": Guesser()}, DATA, 2, 1, 2)
    assert study.summary()["failed_folds"].tolist() == [2, 0]


@pytest.mark.parametrize("edit", ["A = 1", "b = 1", "c=1", "d = 1", "e = 1"])
def test_any_edit_to_a_users_code_changes_its_digest(edit):
    source = """
__version__ = "1"
A = 1
def helper(c=1): return sum(A * c for _ in "x")
class Net:
    def out(self): d = 1; return d
class Mine(Guesser):
    b = 1
    @staticmethod
    def rule(): e = 1; return e
    def predict(self, X): return helper() + Net().out()
"""

    def digest(text):
        names = {"__name__": "notebook", "Guesser": Guesser}
        exec(text, names)
        return method_digest(names["Mine"]())

    assert digest(source) == digest(source) != digest(source.replace(edit, edit.replace("1", "2")))
