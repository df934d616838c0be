"""Starts the workspace's side, and makes `import` give proxies for the library's modules."""

from __future__ import annotations

import functools
import importlib.metadata
import os
import pkgutil
import random
import subprocess
import sys
import unittest.mock
from importlib.machinery import ModuleSpec
from typing import Any, Callable

from .channel import BridgeError, Broken, Channel
from .check_side import CheckSide
from .guard import Guard
from .inner_tests import InnerTests
from .proxies import ProxyModule

SECONDS_FOR_A_CALL = 60


class Record(importlib.metadata.Distribution):
    """The project's name and version, which are the builder's to change."""

    def __init__(self, side: CheckSide, project: str) -> None:
        self.side = side
        self.project = project

    def read_text(self, filename: str) -> str | None:
        return str(self.side.ask("metadata", self.project)) if filename == "METADATA" else None

    def locate_file(self, path: Any) -> Any:
        raise BridgeError("the project's files are not in the tests' cell")


class Importer:
    def __init__(self, side: CheckSide, inner: InnerTests, project: str | None) -> None:
        self.side = side
        self.inner = inner
        self.project = project
        self.loaded: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: object = None) -> Any:
        if name.partition(".")[0] not in self.inner.packages or self.inner.has(name):
            return None
        module = self.side.ask("import", name)
        if type(module) is not ProxyModule:
            raise self.side.refuse(BridgeError(f"the library's {name} is no module"))
        loader: Any = self
        spec = ModuleSpec(name, loader, loader_state=module)
        if "__path__" in vars(module):
            spec.submodule_search_locations = self.inner.folders.get(name, [])
            module.__path__ = spec.submodule_search_locations
        return spec

    def create_module(self, spec: ModuleSpec) -> Any:
        return spec.loader_state

    def exec_module(self, module: Any) -> None:
        """It has run already, on the other side."""
        if module.__spec__.name in self.loaded:
            self.side.doubts.append("the test loads a module of the library a second time")
        self.loaded.add(module.__spec__.name)

    def find_distributions(self, context: Any) -> list[Record]:
        if not context.name or not self.project:
            return []
        is_own = context.name.lower().replace("_", "-") == self.project.lower().replace("_", "-")
        return [Record(self.side, self.project)] if is_own else []


class Finders(list):  # type: ignore[type-arg]
    """For sys.meta_path. One that came before the first could load an installed copy."""

    def insert(self, index: Any, finder: Any) -> None:
        super().insert(index or 1, finder)


def call_first(kind: Any, name: str, first: Callable[..., None]) -> None:
    method = getattr(kind, name)

    @functools.wraps(method)
    def both(*arguments: Any, **options: Any) -> Any:
        first(*arguments, **options)
        return method(*arguments, **options)

    setattr(kind, name, both)


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def open_bridge(command: list[str], variables: dict[str, str], packages: list[str], folder: str,
                project: str | None) -> CheckSide:
    """The command runs workspace_side.main where the library is. The tests are in the folder."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               env=variables)
    if not process.stdin or not process.stdout:
        raise BridgeError("the library's process has no pipes")
    channel = Channel(process.stdout.fileno(), process.stdin.fileno())
    side = CheckSide(channel, Guard([folder]), SECONDS_FOR_A_CALL)
    side.close = functools.partial(stop, process)
    inner = InnerTests(folder, packages)
    side.own_modules = inner.modules
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]
    sys.meta_path = Finders([Importer(side, inner, project), *sys.meta_path])
    forked = Broken("a process that a test has forked cannot use the library")
    os.register_at_fork(after_in_child=lambda: setattr(side, "broken", forked))
    call_first(getattr(unittest.mock, "_patch"), "__enter__",
               lambda patch: side.watch_patch(patch.getter(), patch.attribute))
    call_first(random, "seed", side.watcher.note_seed)
    return side


def watch_monkeypatch(side: CheckSide, kind: type) -> None:
    def watch(_: Any, target: Any, name: Any = None, *rest: Any, **options: Any) -> None:
        if isinstance(target, str):
            path, _, name = target.rpartition(".")
            target = pkgutil.resolve_name(path) if path else None
        side.watch_patch(target, name)

    call_first(kind, "setattr", watch)
    call_first(kind, "delattr", watch)


def name_parameter(value: Any) -> str | None:
    """What pytest calls a parameter of the library's, where it would not know that of a proxy."""
    bases = type(value).__mro__
    is_member = any((base.__module__, base.__name__) == ("enum", "Enum") for base in bases)
    return str(value) if is_member and not isinstance(value, (str, int)) else None
