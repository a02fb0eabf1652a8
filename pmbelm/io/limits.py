"""The sizes past which a file is taken for damaged, and the guards that readers share."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pmbelm.exceptions import InputError, MissingExtraError

MOST_FEATURES = 10**7
LONGEST_LINE = 2**28
# Real features pack by a factor of 2 to 50, and zeros by 1,000. Below the allowance, any is fine.
EXPANSION_ALLOWANCE = 2**28
MOST_EXPANSION = 250


def check_expansion(source: object, packed: int, unpacked: int) -> None:
    """Refuse data that would take `unpacked` bytes, far more than the `packed` bytes on disk."""
    if unpacked > max(EXPANSION_ALLOWANCE, MOST_EXPANSION * packed):
        raise InputError(
            f"{source} expands from {packed:,} bytes to {unpacked:,} or more. The limit is "
            f"{MOST_EXPANSION} times, past {EXPANSION_ALLOWANCE // 2**20} MiB. If it is sound, "
            "save it without compression, or in a sparse format."
        )


def check_width(source: object, n_features: int) -> None:
    """Refuse more features than a model could keep a number for."""
    if n_features > MOST_FEATURES:
        raise InputError(
            f"{source} asks for {n_features:,} features, and the limit is {MOST_FEATURES:,}. "
            "Number the features that occur from 1, without gaps."
        )


def check_zip(path: Path) -> None:
    """Check the sizes of an archive's members. None can outgrow its stated size."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
    check_expansion(path, path.stat().st_size, sum(member.file_size for member in members))


@contextmanager
def parsing(path: object, kind: str) -> Iterator[None]:
    """Blame the file for whatever another library's parser raises.

    None of them documents what it raises on damaged input, and fuzzing shows that it is anything.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MissingExtraError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(
            f"{path} cannot be read as {kind} ({reason}). It may be cut short or damaged: "
            "fetch or save it again."
        ) from error
