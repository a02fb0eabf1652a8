"""The files of this field as they circulate, and the downloader."""

import functools
import http.server
import threading

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score

from pmbelm import BayesianMILClassifier, InputError, datasets, read_bags
from pmbelm.cli import main

MUSK1 = (92, 476, 166, 47)
COUNTS = {
    "csv/musk1.csv": MUSK1,
    "c45/clean1.data": MUSK1,
    "c45/clean1.names": MUSK1,
    "c45/eastWest.data": (20, 213, 24, 10),
    "arff/musk1.arff": MUSK1,
    "arff/eastWest.arff": (20, 213, 24, 10),
    "arff/mutagenesis-atoms.arff": (188, 1618, 10, 125),
    "keel/eastWest-10-1tra.dat": (18, 188, 24, 9),
    "keel/eastWest-10-1tst.dat": (2, 25, 24, 1),
    "svmlight/musk1norm.svm": MUSK1,
    "mill/example.data": MUSK1,
    "mill/sparse_trec1.data": (400, 3224, 66552, 200),
    "mat/musk1+.mat": MUSK1,
    "mat/musk1norm_matlab.mat": MUSK1,
    "mat/musk1_prtools.mat": MUSK1,
}


def counts(bags, y):
    return len(bags), bags.n_instances, bags.n_features, np.sum(y == max(y))


@pytest.mark.parametrize("name", COUNTS)
def test_a_file_gives_its_counts(data_dir, name):
    assert counts(*read_bags(data_dir / "formats" / name)) == COUNTS[name]


def test_files_that_need_the_user(data_dir):
    for name, message in {
        "arff/toy.arff": "'label1', 'label2', 'label3', 'label4' could be the label",
        "mat/thrombin.mat": r"bag= \(--bag\) and label=",
        "mat/musk1_opaque.mat": "only MATLAB can open.*save",
    }.items():
        with pytest.raises(InputError, match=message):
            read_bags(data_dir / "formats" / name)
    bags, y = read_bags(data_dir / "formats/arff/toy.arff", label="label2")
    assert (bags.feature_names.tolist(), y.tolist()) == (["f1", "f2", "f3"], [0, 1])
    bags, y = read_bags(data_dir / "formats/mat/thrombin.mat", bag=0, label=8)
    assert (*counts(bags, y)[:3], y.dtype) == (40, 1128, 7, float)


def test_sparse_text_is_classified(data_dir):
    bags, y = read_bags(data_dir / "formats/mill/sparse_trec1.data")
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(BayesianMILClassifier(random_state=0), bags, y, cv=folds).mean() >= 0.9


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Serve a folder on loopback as the mirror, and list the paths that are asked for."""
    asked, servers = [], []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    def start(folder):
        server = http.server.HTTPServer(
            ("127.0.0.1", 0), functools.partial(Handler, directory=folder)
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        monkeypatch.setenv("PMBELM_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PMBELM_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("PMBELM_DATA", raising=False)
        return asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_fetch_downloads_once_and_mends_its_cache(data_dir, serve, tmp_path, capsys):
    asked = serve(data_dir / "miproblems")
    expected = {
        "musk1": 92,
        "musk2": 102,
        "elephant": 200,
        "fox": 200,
        "tiger": 200,
        "mutagenesis1": 188,
    }
    assert {name: len(datasets.fetch(name)[0]) for name in expected} == expected
    assert main(["info", "musk1"]) == 0
    assert "Dietterich" in capsys.readouterr().err
    assert len(asked) == 18
    (tmp_path / "cache/Musk1/labels.csv").write_text("0\n" * 476)
    assert counts(*datasets.fetch("musk1")) == MUSK1
    assert counts(*datasets.fetch("musk1", folder=data_dir)) == MUSK1
    assert asked[18:] == ["/Musk1/labels.csv"]


def test_fetch_refuses_what_it_cannot_verify(serve, tmp_path):
    (tmp_path / "Fox").mkdir()
    (tmp_path / "Fox/data.csv").write_text("1\t2\n")
    serve(tmp_path)
    for name, folder, message in [
        ("fox", None, "Cannot download fox.*SHA256"),
        ("tiger", None, "Cannot download tiger.*404"),
        ("fox", tmp_path, "another version"),
        ("zebra", None, "must be one of 'musk1'"),
    ]:
        with pytest.raises(InputError, match=message):
            datasets.fetch(name, folder=folder)
    assert not list((tmp_path / "cache").rglob("*.csv"))
