"""Write a file so that it is either whole or as it was before."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pmbelm.exceptions import InputError


@contextmanager
def atomic_writer(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary stream whose content replaces `path` once the block ends without error."""
    target = Path(path).resolve()  # Write through a link, not over it.
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file. Name a file instead.")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(
            f"Cannot write {path}: its folder does not exist. Create it first."
        ) from error
    finally:
        if draft.exists():
            draft.unlink()
