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
from typing import Any

import joblib
import numpy as np

from pmbelm import __version__
from pmbelm.bags import chunks
from pmbelm.study.problems import Problem

_PLAIN = (str, bytes, int, float, bool, type(None))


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
    """Digest an estimator's parameters, and the code of its classes and functions."""
    try:
        return hashlib.sha256(repr([_outline(estimator), versions()]).encode()).hexdigest()
    except Exception:  # What cannot be told from its earlier self is fitted again.
        return uuid.uuid4().hex


def _outline(value: Any) -> Any:
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, list | tuple):
        return [_outline(each) for each in value]
    if isinstance(value, Mapping):
        return [(repr(key), _outline(each)) for key, each in value.items()]
    if isinstance(value, type):
        return _class_outline(value)
    if isinstance(value, types.FunctionType):
        return _function_outline(value)
    if isinstance(value, functools.partial):
        return _outline([value.func, value.args, value.keywords])
    if hasattr(value, "get_params"):
        return _outline([type(value), value.get_params(deep=False)])
    if dataclasses.is_dataclass(value):
        return _outline([type(value), vars(value)])
    return [_class_outline(type(value)), joblib.hash(value)]


def _class_outline(kind: type) -> Any:
    methods = [
        _function_outline(member)
        for base in kind.__mro__
        if _version_of(base) is None
        for member in vars(base).values()
        if inspect.isfunction(member)
    ]
    return [kind.__module__, kind.__qualname__, _version_of(kind), methods]


def _function_outline(function: Any) -> Any:
    """Describe a function by its package's version or, if it is the user's own, by its code."""
    if (release := _version_of(function)) is not None:
        return [function.__module__, function.__qualname__, release]
    used = inspect.getclosurevars(function)
    # Functions that it calls are followed one step, so that two that call each other end.
    values = {
        name: _code_outline(value.__code__) if inspect.isfunction(value) else _outline(value)
        for name, value in sorted({**used.globals, **used.nonlocals}.items())
        if not isinstance(value, type | types.ModuleType)
    }
    defaults = _outline([function.__defaults__, function.__kwdefaults__])
    return [_code_outline(function.__code__), defaults, values]


def _code_outline(code: Any) -> Any:
    if isinstance(code, types.CodeType):
        return [code.co_code, code.co_names, [_code_outline(each) for each in code.co_consts]]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else repr(code)


def _version_of(defined: Any) -> str | None:
    package = str(defined.__module__).partition(".")[0]
    if package in sys.stdlib_module_names:
        return "standard"
    return getattr(sys.modules.get(package), "__version__", None)
