"""Programs and files made with one release keep working in the next."""

import inspect
import json
from pathlib import Path

import numpy as np
import pytest
import typer

import pmbelm
from pmbelm.cli.app import app

HERE = Path(__file__).parent
MODULES = ["", ".baselines", ".bayes", ".blocks", ".datasets", ".io", ".plots"]


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def public_api():
    for suffix in MODULES:
        module = getattr(pmbelm, suffix[1:]) if suffix else pmbelm
        for name in module.__all__:
            value, path = getattr(module, name), f"pmbelm{suffix}.{name}"
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            yield path + (signature(value) if callable(value) and not is_error else "")
            for attribute, member in inspect.getmembers(value) if inspect.isclass(value) else ():
                function = inspect.unwrap(getattr(member, "fget", member))
                is_ours = inspect.isfunction(function) and function.__module__.startswith("pmbelm")
                if is_ours and not attribute.startswith("_"):
                    yield f"{path}.{attribute}" + (signature(function) if callable(member) else "")
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"pmbelm {name} {' '.join(option.opts)}" for option in command.params)


def test_the_public_names_and_signatures_are_pinned():
    assert sorted(public_api()) == (HERE / "public_api.txt").read_text().splitlines()


@pytest.mark.parametrize("name", ["belm-mil", "classifier", "regressor"])
def test_a_version_1_model_opens_whole(name):
    model = pmbelm.load(HERE / "fixtures" / f"{name}-v1.pmbelm")
    expected = json.loads((HERE / "fixtures" / "expected-v1.json").read_text())
    bags, own = expected["bags"], expected[name]
    np.testing.assert_allclose(model.predict_latent(bags), own["latent"], atol=1e-4)
    np.testing.assert_allclose(model.explain(bags)["contribution"], own["contribution"], atol=1e-4)
    idata = model.sample(100, 2, method="direct")
    assert idata["log_likelihood"]["y"].shape == (2, 100, 16)
    loo = model.loo()
    assert (loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo) == pytest.approx(
        own["loo"], abs=1e-3
    )


def test_a_version_1_study_opens_whole():
    study = pmbelm.load_study(HERE / "fixtures" / "study-v1")
    hits = study.predictions.eval("label == prediction").groupby(study.predictions["method"]).mean()
    assert study.summary()["accuracy"]["toy"].to_dict() == pytest.approx(hits.to_dict())
    assert study.pairwise()["n_folds"].tolist() == [2]
