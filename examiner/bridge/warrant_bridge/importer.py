"""Starts the workspace's side, and makes `import` give proxies for the library's modules."""

from __future__ import annotations

import functools
import subprocess
import sys
import unittest.mock
from importlib.machinery import ModuleSpec
from typing import Any, Callable

from .channel import BridgeError, Channel
from .check_side import CheckSide
from .guard import Guard
from .proxies import ProxyModule

SECONDS_FOR_A_CALL = 60


class Importer:
    def __init__(self, side: CheckSide, packages: list[str]) -> None:
        self.side = side
        self.packages = packages

    def find_spec(self, name: str, path: object = None, target: object = None) -> Any:
        if name.partition(".")[0] not in self.packages:
            return None
        module = self.side.ask("import", name)
        if type(module) is not ProxyModule:
            raise self.side.refuse(BridgeError(f"the library's {name} is no module"))
        loader: Any = self
        return ModuleSpec(name, loader, loader_state=module, is_package="__path__" in vars(module))

    def create_module(self, spec: ModuleSpec) -> Any:
        return spec.loader_state

    def exec_module(self, module: ProxyModule) -> None:
        """It has run already, on the other side."""


def call_first(kind: type, name: str, first: Callable[..., None]) -> None:
    method = getattr(kind, name)

    @functools.wraps(method)
    def both(*arguments: Any, **options: Any) -> Any:
        first(*arguments, **options)
        return method(*arguments, **options)

    setattr(kind, name, both)


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def open_bridge(command: list[str], packages: list[str], test_folders: list[str]) -> CheckSide:
    """The command runs workspace_side.main where the library is."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    if not process.stdin or not process.stdout:
        raise BridgeError("the library's process has no pipes")
    channel = Channel(process.stdout.fileno(), process.stdin.fileno())
    side = CheckSide(channel, Guard(test_folders), SECONDS_FOR_A_CALL)
    side.close = functools.partial(stop, process)
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]
    sys.meta_path.insert(0, Importer(side, packages))
    call_first(getattr(unittest.mock, "_patch"), "__enter__",
               lambda patch: side.watcher.watch(patch.getter(), patch.attribute))
    return side


def watch_monkeypatch(side: CheckSide, kind: type) -> None:
    def watch(_: Any, target: Any, name: Any = None, *rest: Any, **options: Any) -> None:
        if isinstance(target, str):
            module, _, name = target.rpartition(".")
            target = sys.modules.get(module)
        side.watcher.watch(target, name)

    call_first(kind, "setattr", watch)


def name_parameter(value: Any) -> str | None:
    """What pytest calls a parameter of the library's, where it would not know that of a proxy."""
    bases = type(value).__mro__
    is_member = any((base.__module__, base.__name__) == ("enum", "Enum") for base in bases)
    return str(value) if is_member and not isinstance(value, (str, int)) else None
