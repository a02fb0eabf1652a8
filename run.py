"""Set up pmbelm in a virtual environment beside this file, then run it. Needs only python3.

python3 run.py demo      any pmbelm command, with its arguments
python3 run.py test      the tests, with any arguments for pytest

PMBELM_VENV names another place for the environment.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def prepare(extras: str) -> Path:
    """Install the project with `extras`, unless that is done, and return the interpreter."""
    home = Path(os.environ.get("PMBELM_VENV", ROOT / ".venv")).resolve()
    python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    wanted = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT}{extras}".encode()
    stamp = home / f"installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if not (stamp.exists() and python.exists()):
        print(f"Installing into {home}. This takes a minute or two, once.", file=sys.stderr)
        if not python.exists():
            venv.create(home, with_pip=True, symlinks=os.name != "nt")
        install = [python, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
        if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The installation failed; pip's message is above.")
        stamp.touch()
    return python


def main(arguments: list[str]) -> int:
    """Run the tests or a command, and return the exit status."""
    if arguments[:1] == ["test"]:
        return subprocess.call([prepare("[test]"), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([prepare(""), "-m", "pmbelm", *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("pmbelm needs Python 3.11 or later.")
    sys.exit(main(sys.argv[1:]))
