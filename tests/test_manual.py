"""The examples, and the code in the README and the manual, run as they are written."""

import re
import runpy
import shlex
import sys
import types
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from pmbelm.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]
# Each example with something that its story depends on.
EXAMPLES = {
    "deciding_digit": lambda names: names["found"].mean() > 0.85,
    "diagnostics": lambda names: Path("evidence.png").exists(),
    "larger_than_memory": lambda names: names["model"].summary().scores["held out"]["auc"] > 0.9,
    "own_model": lambda names: abs(names["idata"]["posterior"]["age"].mean() - 0.7) < 0.2,
    "own_table": lambda names: names["result"].eval("lower <= upper").all(),
    "paper_method": lambda names: names["model"].score(names["test"], names["y_test"]) > 0.8,
    "study": lambda names: not names["study"].faults(),
}


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_an_example_tells_its_story(path):
    assert EXAMPLES[path.stem](runpy.run_path(str(path)))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs(page, monkeypatch, capsys):
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)  # Dataclasses look their module up.
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), vars(module))
        else:
            for line in code.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert (program, main(arguments)) == ("pmbelm", 0), line
    assert capsys.readouterr().out
