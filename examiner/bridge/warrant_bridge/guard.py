"""What the library may do with an object that a test has handed to it.

It may use that object, and what the object gives out. No way leads from there to a frame, a module,
a global or the runner: each step is checked by the name that is asked for, by the class that has
that name, and by what it gives.
"""

from __future__ import annotations

import sys
import types
from functools import lru_cache
from typing import Any

from .channel import BridgeError

NEVER_HANDED = (types.FrameType, types.TracebackType, types.CodeType, types.CellType,
                types.ModuleType)
ARITHMETIC = "add sub mul matmul truediv floordiv mod divmod pow lshift rshift and xor or".split()
SPECIAL = {f"__{name}__" for name in [
    *ARITHMETIC, *(f"r{name}" for name in ARITHMETIC), *(f"i{name}" for name in ARITHMETIC),
    *"""neg pos abs invert int float complex index round trunc floor ceil bool eq ne lt le gt ge
    hash len length_hint iter next reversed contains getitem setitem delitem missing call enter exit
    aiter anext aenter aexit await get set delete set_name str repr bytes format fspath name
    qualname doc module""".split()]}
# All that is allowed on an object of the runner, or of any module that is not listed below.
TO_SHOW = {"__str__", "__repr__", "__fspath__", "__hash__", "__eq__", "__ne__", "__bool__"}
# The public methods of their classes work on the object itself, and open nothing.
OPEN_MODULES = {
    "builtins", "_io", "io", "abc", "collections", "collections.abc", "_collections", "itertools",
    "functools", "operator", "random", "_random", "re", "decimal", "fractions", "numbers", "types",
    "datetime", "enum", "_thread", "queue", "array", "typing", "contextlib", "codecs", "time",
    "threading"}
MOCK_MODULES = {"unittest.mock", "mock.mock"}
MOCKS_OWN = ("_mock_", "method_calls", "_spec_")


def is_mock(kind: type) -> bool:
    return any(base.__module__ in MOCK_MODULES for base in kind.__mro__)


class Guard:
    def __init__(self, test_folders: list[str]) -> None:
        self.test_folders = tuple(folder.rstrip("/") + "/" for folder in test_folders)
        self.has_shown_dict = False
        self.is_test_module = lru_cache(maxsize=None)(self.find_test_module)

    def find_test_module(self, name: str) -> bool:
        file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__") or ""
        return self.is_test_file(file)

    def is_test_file(self, file: str) -> bool:
        return file.startswith(self.test_folders) and "-packages" not in file

    def is_tests_class(self, kind: type) -> bool:
        return self.is_test_module(kind.__module__)

    def is_open(self, kind: type) -> bool:
        """A test case is the runner's, though a test has written its class."""
        return all(base.__module__ in OPEN_MODULES or base.__module__ in MOCK_MODULES or
                   self.is_tests_class(base) for base in kind.__mro__)

    def allows_entry(self, kind: type, name: str) -> bool:
        if not self.is_open(kind):
            return name in TO_SHOW
        if name.startswith("__") and name.endswith("__"):
            return name in SPECIAL or self.is_tests_own(kind, name)
        if name.startswith("_") and not self.is_tests_class(kind):
            return False
        owner = next((base for base in kind.__mro__ if name in vars(base)), None)
        if owner is None:
            return not name.startswith(MOCKS_OWN)
        # A string's `format` follows any attribute, and so does a mock's `configure_mock`.
        if name.startswith("format") and not self.is_tests_class(owner):
            return False
        return owner.__module__ not in MOCK_MODULES

    def is_tests_own(self, kind: type, name: str) -> bool:
        """A method of a protocol of the library's own, such as __html__."""
        owner = next((base for base in kind.__mro__ if name in vars(base)), object)
        return self.is_tests_class(owner) and isinstance(vars(owner)[name], types.FunctionType)

    def allows_get(self, target: Any, name: str) -> bool:
        if isinstance(target, type):
            return self.is_tests_class(target) and name != "mro" and self.allows_entry(target, name)
        kind = type(target)
        if name == "__dict__":
            self.has_shown_dict = True
            return self.is_tests_class(kind) and self.is_open(kind) and not is_mock(kind)
        return self.allows_entry(kind, name)

    def allows_set(self, target: Any, name: str) -> bool:
        """Only data: a new method could answer an assertion."""
        if isinstance(target, (type, types.FunctionType)) or name.startswith("__"):
            return False
        return self.allows_get(target, name) and not callable(getattr(type(target), name, None))

    def allows_call(self, target: Any) -> bool:
        if isinstance(target, type):
            return self.is_tests_class(target) and self.is_open(target)
        return self.is_open(type(target))

    def check_export(self, value: Any) -> None:
        if isinstance(value, NEVER_HANDED):
            raise BridgeError(f"a {type(value).__name__} is never handed to the library")
