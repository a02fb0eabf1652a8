import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import pmbelm
from pmbelm.cli import main
from tests.helpers import named_bags

BAGS, Y = named_bags()


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(BAGS.instances, columns=BAGS.feature_names)
    table["molecule"] = np.repeat(["=1+1", *BAGS.ids[1:]], BAGS.sizes)
    table["active"] = np.repeat(np.array(["no", "yes"])[Y], BAGS.sizes)
    table.to_csv("train.csv", index=False)
    table.drop(columns="active").iloc[:, ::-1].to_csv("new.csv", index=False)

    def run(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("name", ["auto", "belm-mil"])
def test_fit_predict_and_explain(run, name):
    status, _, err = run(f"fit train.csv --bag molecule --label active --model {name} -o m")
    assert status == 0
    assert "60 bags" in err

    predictions = pd.read_csv(io.StringIO(run("predict m new.csv")[1]))
    assert predictions.columns.tolist() == ["bag", "prediction", "probability", "lower", "upper"]
    assert predictions["bag"].tolist() == ["'=1+1", *BAGS.ids[1:]]
    assert_allclose(
        predictions["probability"], pmbelm.load("m").predict_proba(BAGS)[:, 1], atol=1e-6
    )
    assert np.mean((predictions["prediction"] == "yes") == Y) > 0.85

    explained = pd.read_csv(io.StringIO(run("explain m train.csv")[1]))
    assert explained["row"].tolist() == list(range(BAGS.n_instances))
    assert explained["selected"].sum() == 60


def test_check_prints_its_rows(run):
    status, out, _ = run("check train.csv --bag molecule --label active")
    assert (status, out.splitlines()[0]) == (0, "Cross-check passed")


def test_demo(run):
    status, out, err = run("demo")
    assert status == 0
    for part in (
        "cross-validation: accuracy",
        "Cross-check passed",
        "r_hat",
        "goes to a 9 in",
        "What to try next",
    ):
        assert part in out
    assert "Warning" not in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit absent.csv -o m", "absent.csv"),
        ("fit train.csv", "Missing option"),
        ("fit train.csv --bag molecule --label active -o train.csv", "overwrite its data"),
        (
            "fit train.csv --bag molecule --label active --model x -o m",
            "--model must be one of",
        ),
        ("fit train.csv --bag nothing --label active -o m", "nothing"),
        ("fit new.csv --bag molecule -o m", "--label"),
        ("predict train.csv new.csv", "not a pmbelm model file"),
        ("frobnicate", "No such command"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(run, line, message):
    status, out, err = run(line)
    assert (status, out) == (2, "")
    assert err.splitlines()[-1].startswith("Error: ")
    assert message in err.splitlines()[-1]


def test_help_loads_no_numerical_library():
    code = "import sys, pmbelm.cli; pmbelm.cli.main(['--help']); assert 'numpy' not in sys.modules"
    assert "predict" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_musk1_from_file_to_predictions(run, data_dir):
    musk = data_dir / "formats" / "csv" / "musk1.csv"
    assert run(f"fit {musk} --model belm-mil -o m")[0] == 0
    predictions = pd.read_csv(io.StringIO(run(f"predict m {musk}")[1]))
    assert np.mean(predictions["prediction"] == pmbelm.read_bags(musk)[1]) > 0.9


def test_real_targets_are_regressed_and_ambiguous_ones_refused(run):
    table = pd.read_csv("train.csv").assign(active=np.repeat(np.arange(60), BAGS.sizes))
    table.to_csv("counts.csv", index=False)
    line = "fit counts.csv --bag molecule --label active -o m"
    assert "--task regression" in run(line)[2]
    assert "rmse" in run(f"{line} --task regression")[1]
    assert run("predict m new.csv")[1].startswith("bag,prediction,lower,upper\n")


def test_info_and_missing_values(run):
    table = pd.read_csv("train.csv").assign(leak=lambda table: table["active"] == "yes")
    table.loc[3, "x1"] = None
    table.to_csv("gaps.csv", index=False)
    columns = "gaps.csv --bag molecule --label active"
    status, out, _ = run(f"info {columns}")
    assert status == 0
    assert "Features with missing values  1 ('x1')" in out
    assert "Warning: Feature 'leak' alone" in out

    status, _, err = run(f"fit {columns} --drop leak -o m")
    assert status == 2
    assert "line 5, column 'x1'" in err
    assert "--missing median" in err
    assert run(f"fit {columns} --drop leak --missing median -o m")[0] == 0
    assert len(run("predict m gaps.csv")[1].splitlines()) == 61
    options = "--drop leak --missing median --model belm-mil --no-nuts --folds 2"
    assert run(f"report {columns} {options} -o r.html")[0] == 0


def test_report(run, tmp_path):
    command = "report train.csv --bag molecule --label active --model belm-mil --no-nuts --folds 3"
    assert "does not exist" in run(f"{command} -o nowhere/r.html")[2]
    assert run(f"{command} -o r.html")[0] == 0
    assert "Report on train.csv" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    "model",
    [
        "belm-mil:n_hidden=1e3",
        "mi-svm:C=0",
        "mkelm:Cs=10",
        "auto:n_jobs=0",
        "forest:n_estimators=0",
    ],
)
def test_a_bad_setting_is_one_line(run, model):
    status, _, err = run(f"fit train.csv --bag molecule --label active -o m --model {model}")
    assert status == 2
    assert model.split(":")[1].split("=")[0] in err.splitlines()[-1]


def test_a_study_does_not_write_over_its_data(run):
    assert "could overwrite train.csv" in run("compare train.csv -o .")[2]
