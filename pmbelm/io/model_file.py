"""Model files: a zip archive of JSON and NumPy arrays, with no pickle."""

import copy
import functools
import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from pmbelm._version import __version__
from pmbelm.exceptions import InputError, InputTypeError
from pmbelm.io.atomic import atomic_writer
from pmbelm.io.codec import Encoder, decode
from pmbelm.io.records import Columns
from pmbelm.io.storable import storable_classes

FORMAT_VERSION = 1
_FORMAT_NAME = "pmbelm model"
# What zipfile, json, NumPy and the records raise on bytes that `save` did not write.
_DAMAGE = (
    zipfile.BadZipFile,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class ModelFile:
    """A stored estimator, and the columns of its training table if they were stored too."""

    model: Any
    columns: Columns | None


def save(
    model: Any,
    path: str | os.PathLike[str],
    *,
    training_data: bool = True,
    columns: Columns | None = None,
    trusted: Iterable[type] = (),
) -> None:
    """Write a fitted estimator to a file. If that fails, a file already there is left whole.

    Parameters
    ----------
    model : estimator
        Any fitted estimator of pmbelm.
    path : path-like
        By convention it ends in ``.pmbelm``.
    training_data : bool, default=True
        Keep the training bags' ids, labels and features, which `sample`, `loo`, `to_pymc` and
        `cross_check` need. Without them the model still predicts and explains.
    columns : Columns, optional
        How the training table was read, so that ``pmbelm predict`` reads others in that way.
    trusted : iterable of classes
        Dataclasses of your own that the model holds.
    """
    classes = storable_classes(trusted)
    if type(model) not in classes.values():
        raise InputTypeError(
            f"save takes an estimator of pmbelm, then a path; got a {type(model).__name__}."
        )
    try:
        check_is_fitted(model)
    except NotFittedError as error:
        raise NotFittedError(
            f"This {type(model).__name__} is not fitted. Fit it, then save it."
        ) from error
    encoder = Encoder({kind: name for name, kind in classes.items()})
    content = {"model": _stored_copy(model, training_data), "columns": columns}
    nodes = {name: encoder.encode(value) for name, value in content.items()}

    with atomic_writer(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        digests = {"model.json": _add(archive, "model.json", json.dumps(nodes).encode())}
        for position, array in enumerate(encoder.arrays):
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            digests[_array_name(position)] = _add(archive, _array_name(position), buffer.getvalue())
        header = {"format": _FORMAT_NAME, "version": FORMAT_VERSION, "pmbelm": __version__}
        _add(archive, "header.json", json.dumps(header | {"sha256": digests}, indent=1).encode())


def load(path: str | os.PathLike[str], *, trusted: Iterable[type] = ()) -> Any:
    """Read an estimator that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : path-like
    trusted : iterable of classes
        The classes of your own that were listed when the model was saved.

    Returns
    -------
    estimator

    Raises
    ------
    InputError
        If the file is missing, truncated, altered or in a newer format.
    """
    return read_model_file(path, trusted=trusted).model


def read_model_file(path: str | os.PathLike[str], *, trusted: Iterable[type] = ()) -> ModelFile:
    """Read all that `save` wrote."""
    try:
        with zipfile.ZipFile(path) as archive:
            digests = _read_header(archive, path)["sha256"]

            def verified(name: str) -> bytes:
                data = _member(archive, name)
                if hashlib.sha256(data).hexdigest() != digests[name]:
                    raise ValueError(f"{name} does not match its checksum")
                return data

            @functools.cache
            def array(position: int) -> np.ndarray:
                return np.lib.format.read_array(
                    io.BytesIO(verified(_array_name(position))), allow_pickle=False
                )

            nodes, classes = json.loads(verified("model.json")), storable_classes(trusted)
            return ModelFile(
                *(decode(nodes[name], array, classes) for name in ("model", "columns"))
            )
    except InputError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot open the model file {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a pmbelm model file, or it is truncated or altered ({error}). "
            "Restore a copy, or fit and save the model again."
        ) from error


def _stored_copy(model: Any, training_data: bool) -> Any:
    stored = copy.copy(model)
    if not training_data and hasattr(model, "training_"):
        stored.training_ = None
    if isinstance(
        getattr(model, "random_state", None), np.random.RandomState | np.random.Generator
    ):
        stored.random_state = getattr(model, "seed_", None)  # The seed that it gave this fit.
    return stored


def _read_header(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> dict[str, Any]:
    header = json.loads(_member(archive, "header.json"))
    if header["format"] != _FORMAT_NAME or header["version"] < 1:
        raise ValueError("its header names another format")
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} is in format version {header['version']}, newer than the {FORMAT_VERSION} "
            f"that pmbelm {__version__} reads. Upgrade pmbelm."
        )
    return header


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # Members are stored plainly, so a small file can never expand to fill the memory.
    if archive.getinfo(name).compress_type != zipfile.ZIP_STORED:
        raise ValueError(f"{name} was recompressed")
    return archive.read(name)


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> str:
    archive.writestr(zipfile.ZipInfo(name), data)  # No timestamp: equal models give equal files.
    return hashlib.sha256(data).hexdigest()


def _array_name(position: int) -> str:
    return f"arrays/{position:d}.npy"
