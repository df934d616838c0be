"""Classes and functions of Python's own library cross by name, since both sides have them."""

from __future__ import annotations

import builtins
import collections.abc
import datetime
import decimal
import importlib
import io
import json
import numbers
import re
import sys
import sysconfig
import types
from functools import lru_cache
from typing import Any

from . import containers, plain

LIBRARY = sysconfig.get_path("stdlib")
# Such as that of generators, which its own module does not name.
UNLISTED = {kind: name for name, kind in vars(types).items() if isinstance(kind, type)}
NAMED = (type, types.FunctionType, types.BuiltinFunctionType, types.MethodDescriptorType,
         types.WrapperDescriptorType)


def classes_in(*modules: types.ModuleType) -> list[type]:
    return [kind for module in modules for name, kind in vars(module).items()
            if isinstance(kind, type) and not name.startswith("_")]


# A proxy's class cannot derive from these, and only counts as one of theirs.
ABSTRACT: dict[str, Any] = {kind.__name__: kind for kind in [
    collections.abc.Sequence, collections.abc.MutableSequence, collections.abc.Mapping,
    collections.abc.MutableMapping, collections.abc.Set, collections.abc.MutableSet,
    collections.abc.KeysView, collections.abc.ItemsView, collections.abc.ValuesView,
    numbers.Number, numbers.Complex, numbers.Real, numbers.Rational, numbers.Integral,
    io.IOBase, io.RawIOBase, io.BufferedIOBase, io.TextIOBase]}
ERRORS = {kind for kind in [*classes_in(builtins, decimal, io), json.JSONDecodeError, re.error]
          if issubclass(kind, BaseException)}
# All that the library may name to a test. Calling one of these runs no code of the caller's choice.
HARMLESS = {object, bool, type(None), datetime.tzinfo, *ERRORS, *plain.BY_KIND, *containers.KINDS,
            *ABSTRACT.values(), types.GeneratorType}


@lru_cache(maxsize=None)
def is_standard_module(name: str) -> bool:
    if name in sys.builtin_module_names:
        return True
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or ""
    return file.startswith(LIBRARY) and "-packages" not in file


def find(module: str, path: str) -> Any:
    found: Any = importlib.import_module(module)
    for part in path.split(".") if path else []:
        found = getattr(found, part)
    return found


def name_of(value: Any) -> list[str] | None:
    """The module and the path in it, if it belongs to Python's library."""
    kind = type(value)
    if issubclass(kind, types.ModuleType) and kind.__module__ == "builtins":
        return [value.__name__, ""] if is_standard_module(value.__name__) else None
    if not issubclass(kind, NAMED):
        return None
    if kind is type and value in UNLISTED:
        return ["types", UNLISTED[value]]
    module = getattr(getattr(value, "__objclass__", value), "__module__", None)
    if type(module) is not str or not is_standard_module(module):
        return None
    try:
        return [module, value.__qualname__] if find(module, value.__qualname__) is value else None
    except AttributeError:
        return None


HARMLESS_BY_NAME = {tuple(name_of(kind) or ()): kind for kind in HARMLESS if name_of(kind)}
