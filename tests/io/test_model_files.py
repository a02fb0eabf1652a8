import json
import subprocess
import sys
import uuid
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import pmbelm
from pmbelm import InputError, blocks
from tests.helpers import named_bags

BAGS, Y = named_bags()
LABELS = np.array(["no", "yes"])[Y]
MODELS = [
    pmbelm.BELMMIL(n_hidden=20, start=(1.0, 1.0), random_state=0),
    pmbelm.BayesianMILClassifier(blocks=blocks.DEFAULT_BLOCKS[::3], random_state=0),
]


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: type(model).__name__)
def model(request):
    return clone(request.param).fit(BAGS, LABELS)


@pytest.fixture
def path(model, tmp_path):
    pmbelm.save(model, tmp_path / "model.pmbelm")
    return tmp_path / "model.pmbelm"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


def test_a_loaded_model_does_all_that_it_did(model, path):
    loaded = pmbelm.load(path)
    assert loaded.get_params() == model.get_params()
    assert_array_equal(loaded.predict(BAGS), model.predict(BAGS))
    assert_array_equal(loaded.predict_interval(BAGS), model.predict_interval(BAGS))
    assert_frame_equal(loaded.explain(BAGS), model.explain(BAGS))
    assert str(loaded.loo()) == str(model.loo())
    ours, theirs = (
        each.sample(10, method="direct")["log_likelihood"]["y"] for each in (loaded, model)
    )
    assert ours.equals(theirs)


def test_another_process_predicts_the_same(model, path):
    code = "import sys, pmbelm; model = pmbelm.load(sys.argv[1]); "
    code += "print(model.predict_proba([[[2, 0, 1, 0]]]).tolist())"
    output = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert json.loads(output) == model.predict_proba([[[2, 0, 1, 0]]]).tolist()


@pytest.mark.parametrize(
    "kind", [pmbelm.ELMClassifier, pmbelm.ELMRegressor, pmbelm.BELMClassifier, pmbelm.BELMRegressor]
)
def test_matrix_models_with_sparse_rows_and_a_generator(kind, tmp_path):
    X = sparse.csr_array([np.maximum(bag.max(axis=0) - 1, 0) for bag in BAGS])
    model = kind(n_hidden=9, random_state=np.random.default_rng(0)).fit(X, Y)
    pmbelm.save(model, tmp_path / "m")
    loaded = pmbelm.load(tmp_path / "m")
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_array_equal(clone(loaded).fit(X, Y).predict(X), model.predict(X))


def test_training_data_can_be_left_out(model, path):
    assert b"bag-17" in path.read_bytes()
    pmbelm.save(model, path, training_data=False)
    assert b"bag-17" not in path.read_bytes()
    loaded = pmbelm.load(path)
    assert_array_equal(loaded.predict_interval(BAGS), model.predict_interval(BAGS))
    assert_frame_equal(loaded.explain(BAGS), model.explain(BAGS))
    with pytest.raises(InputError, match="saved without its training data"):
        loaded.sample()


def test_a_failed_save_leaves_the_old_file_whole(model, path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        pmbelm.save(model, path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_any_damage_is_reported_or_harmless(model, path, rng):
    whole, expected, refused = path.read_bytes(), model.predict_proba(BAGS[:2]), 0
    # The archive's directory, at its end, is where damage takes the most forms.
    for position in [*rng.integers(len(whole), size=30), *(len(whole) - rng.integers(1, 900, 60))]:
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :])
        try:
            assert_array_equal(pmbelm.load(path).predict_proba(BAGS[:2]), expected)
        except InputError:
            refused += 1
    assert refused > 30
    path.write_bytes(whole[:-40])
    with pytest.raises(InputError, match="truncated or altered"):
        pmbelm.load(path)


def test_an_edited_member_is_refused(path):
    rewrite(path, "model.json", lambda data: data.replace(b'"x1"', b'"x9"'))
    with pytest.raises(InputError, match=r"model\.json does not match its checksum"):
        pmbelm.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    rewrite(path, "header.json", lambda data: data.replace(b'"version": 1', b'"version": 99'))
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        pmbelm.load(path)


def test_what_cannot_be_saved_or_found_is_explained(model, tmp_path):
    with pytest.raises(NotFittedError, match="Fit it"):
        pmbelm.save(clone(model), tmp_path / "m")
    with pytest.raises(InputError, match="estimator of pmbelm, then a path"):
        pmbelm.save(tmp_path / "m", model)
    with pytest.raises(InputError, match="folder does not exist"):
        pmbelm.save(model, tmp_path / "absent" / "m")
    with pytest.raises(InputError, match="Cannot open the model file"):
        pmbelm.load(tmp_path / "m")


def test_unusual_ids_are_stored_as_text(tmp_path):
    bags = {uuid.UUID(int=index): bag for index, bag in enumerate(BAGS)}
    pmbelm.save(pmbelm.BELMMIL(n_hidden=9, random_state=0).fit(bags, Y), tmp_path / "m")
    assert pmbelm.load(tmp_path / "m").training_.ids.tolist() == list(map(str, bags))
