"""Keeps a test from running code that the library may have written: text that it evaluates, a
pickle that it loads, or a module in the shared folder. Python tells of each before it happens."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any, Callable

from . import proxies, standard
from .channel import BridgeError
from .check_side import CheckSide

LOADERS = {"importlib._bootstrap_external", "_frozen_importlib_external", "zipimport", "runpy"}
# A pickle can set the attributes of whatever it names, unless that is written in C.
HEAP_TYPE = 1 << 9
IN_PICKLES = {name for name, kind in standard.HARMLESS_BY_NAME.items()
              if not kind.__flags__ & HEAP_TYPE}
IN_PICKLES |= {("__builtin__", name) for module, name in IN_PICKLES if module == "builtins"}
IN_PICKLES |= {(proxies.__name__, "unpickle"), ("_codecs", "encode")}


class Execution:
    def __init__(self, side: CheckSide, packages: list[str], shared: str) -> None:
        self.side = side
        self.packages = packages
        self.shared = os.path.join(shared, "")

    def is_of_tests(self, caller: FrameType) -> bool:
        return self.side.guard.is_test_file(caller.f_code.co_filename)

    def is_shared(self, path: Any) -> bool:
        return isinstance(path, str) and os.path.realpath(path).startswith(self.shared)

    def compiles(self, caller: FrameType, source: Any, filename: Any) -> bool:
        return self.is_of_tests(caller) or self.is_shared(filename)

    def unpickles(self, caller: FrameType, module: str, name: str) -> bool:
        if not self.is_of_tests(caller) or (module, name) in IN_PICKLES:
            return False
        is_own = any(f"{module}.".startswith(f"{own}.") for own in self.side.own_modules)
        is_librarys = module.partition(".")[0] in self.packages and not is_own
        return not is_librarys or "." in name or name.startswith("__")

    def opens(self, caller: FrameType, path: Any, *_: Any) -> bool:
        return caller.f_globals.get("__name__") in LOADERS and self.is_shared(path)

    def imports(self, caller: FrameType, module: str, filename: Any, *_: Any) -> bool:
        """Only a compiled extension has a filename."""
        return self.is_shared(filename)

    def watch(self) -> None:
        checks: dict[str, Callable[..., bool]] = {
            "compile": self.compiles, "pickle.find_class": self.unpickles, "open": self.opens,
            "import": self.imports}

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event in checks and checks[event](sys._getframe(1), *arguments):
                raise self.side.refuse(
                    BridgeError("the test would run code that the library may have written"))

        sys.addaudithook(hear)
