import json
import warnings
from pathlib import Path

import pandas as pd
import pytest

from pmbelm import InputError, compare_estimators, load_study, write_bags
from pmbelm.cli import main
from tests.helpers import named_bags
from tests.pages import Page, in_chromium
from tests.study.methods import Guesser, on_maxima

NAME = r"=<b>a_b & 50% $x$ | \y"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    study = compare_estimators(
        {NAME: on_maxima(), "guess": Guesser()}, {"[set]": named_bags(30)}, 3, 2
    )
    folder = tmp_path_factory.mktemp("study")
    study.save(folder, study.pairwise())
    return study, folder


def test_names_stay_text_in_every_format(saved):
    study, folder = saved
    assert pd.read_csv(folder / "summary.csv")["method"][0] == f"'{NAME}"
    latex, markdown = ((folder / f"summary.{kind}").read_text() for kind in ("tex", "md"))
    assert r"=\textless{}b\textgreater{}a\_b \& 50\% \$x\$ \textbar{} \textbackslash{}y" in latex
    assert "\n{[}set] & " in latex
    assert r"| =&lt;b&gt;a_b &amp; 50% \$x\$ \| \\y | guess |" in markdown
    page = Page((folder / "report.html").read_text())
    assert "b" not in page.tags
    assert page.tables["main"][0][1] == NAME
    accuracy = 100 * study.summary()["accuracy"].iloc[0]
    assert all(f"{accuracy:.1f} ±" in text for text in (latex, markdown, page.text))


def test_chromium_shows_the_names(saved, tmp_path):
    page = Page(in_chromium(saved[1] / "report.html", tmp_path, "--dump-dom"))
    assert page.tables["pairwise"][1][:3] == ["[set]", NAME, "guess"]


def test_a_study_is_loaded_whole(saved, tmp_path):
    study, folder = saved
    again = load_study(folder)
    for name in ("scores", "repeats", "predictions"):
        pd.testing.assert_frame_equal(
            getattr(again, name), getattr(study, name), check_dtype=False, check_exact=True
        )
    assert again.settings == study.settings
    content = (folder / "study.json").read_text()
    for text, message in [(content[:-9], "damaged"), (json.dumps({"version": 2}), "newer format")]:
        (tmp_path / "study.json").write_text(text)
        with pytest.raises(InputError, match=message):
            load_study(tmp_path)


def test_the_command_runs_resumes_and_reports_failures(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_bags("toy.npz", *named_bags(30))
    command = (
        "compare toy.npz --folds 3 --repeats 1 -o out --model miles --model belm-mil:n_hidden=30"
    )
    assert main(command.split()) == 0
    assert "P(equivalent)" in capsys.readouterr().out
    assert "BELMMIL(n_hidden=30)" in Path("out/report.html").read_text()
    with warnings.catch_warnings(action="default", category=UserWarning):
        assert main([*command.split(), "--model", "apr:tau=2"]) == 1
    said = capsys.readouterr().err
    assert "apr:tau=2 failed on 3 of 3" in said
    assert "Reused 6 finished folds" in said
    for mistake in ("--metric rmse", "--model apr:size=1", "--against nobody"):
        assert main(f"{command} {mistake}".split()) == 2
