"""Digests that change whenever a fold's result could: with its data, its method or their code."""

import dataclasses
import functools
import hashlib
import inspect
import sys
import types
import uuid
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from pmbelm._version import __version__
from pmbelm.bags import chunks
from pmbelm.study.problems import Problem

# What Python and scikit-learn add to a class by themselves.
_BOOKKEEPING = ("__", "_abc_", "set_")
_PLAIN = (str, bytes, int, float, bool, type(None), type(...), complex)
_PARTS: dict[type, tuple[str, ...]] = {
    types.CodeType: ("co_code", "co_names", "co_consts"),
    types.MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    functools.partial: ("func", "args", "keywords"),
}


def versions() -> dict[str, str]:
    """Return the versions that a study's numbers depend on."""
    packages = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "pymc", "arviz")}
    return {"pmbelm": __version__, "python": sys.version.split()[0], **packages}


def data_digest(problem: Problem) -> str:
    """Digest every value, label, group and name."""
    bags, digest = problem.bags, hashlib.sha256()
    for chunk in chunks(bags, bags.n_instances if bags.is_sparse else None, allow_missing=True):
        rows = chunk.rows
        for part in (rows.data, rows.indices, rows.indptr) if bags.is_sparse else (rows,):
            digest.update(np.ascontiguousarray(part))
    rest = problem.y, problem.groups, problem.instance_labels, bags.sizes, bags.feature_names
    lists = [None if values is None else values.tolist() for values in (*rest, bags.ids)]
    digest.update(repr([lists, bags.n_features, problem.classes is None]).encode())
    return digest.hexdigest()


def method_digest(estimator: Any) -> str:
    """Digest an estimator's parameters, and all of the user's own code that it can reach."""
    try:
        outline = _Outliner().outline(estimator)
    except Exception:  # What cannot be told from its earlier self is fitted again.
        return uuid.uuid4().hex
    return hashlib.sha256(repr([outline, versions()]).encode()).hexdigest()


class _Outliner:
    """Describes installed code by its version, and the user's own by its content."""

    def __init__(self) -> None:
        self._seen: set[Any] = set()

    def outline(self, value: Any) -> Any:
        if isinstance(value, _PLAIN):
            return value
        if isinstance(value, list | tuple):
            return [self.outline(each) for each in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(self.outline(each)) for each in value)
        if isinstance(value, Mapping):
            return [(repr(key), self.outline(each)) for key, each in value.items()]
        if isinstance(value, type | types.FunctionType | types.ModuleType):
            return self._definition(value)
        for kind, attributes in _PARTS.items():
            if isinstance(value, kind):
                return [self.outline(getattr(value, name)) for name in attributes]
        if hasattr(value, "get_params"):
            return self.outline([type(value), value.get_params(deep=False)])
        if dataclasses.is_dataclass(value):
            return self.outline([type(value), vars(value)])
        return [self.outline(type(value)), joblib.hash(value)]

    def _definition(self, value: Any) -> Any:
        module = value.__name__ if inspect.ismodule(value) else str(value.__module__)
        name = [module, getattr(value, "__qualname__", ""), release := _release(module)]
        if release is not None or value in self._seen:
            return name
        self._seen.add(value)
        if inspect.isfunction(value):
            used = sorted(_names_in(value.__code__) & value.__globals__.keys())
            closed = [cell.cell_contents for cell in value.__closure__ or ()]
            parts = [value.__code__, value.__defaults__, value.__kwdefaults__, closed]
            return [name, self.outline([*parts, {key: value.__globals__[key] for key in used}])]
        members = {
            key: member
            for key, member in vars(value).items()
            if inspect.isfunction(member) or not key.startswith(_BOOKKEEPING)
        }
        return [name, self.outline([getattr(value, "__bases__", ()), members])]


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*inner)


def _release(module: str) -> str | None:
    """Return the version of an installed package. A user's own code changes without one."""
    package = module.partition(".")[0]
    home = sys.modules.get(package)
    if package == "pmbelm" or (package in sys.stdlib_module_names and package != "__main__"):
        return "as in versions()"
    if {"site-packages", "dist-packages"} & set(Path(getattr(home, "__file__", "") or "").parts):
        return str(
            getattr(home, "__version__", None) or Path(str(home and home.__file__)).stat().st_mtime
        )
    return None
