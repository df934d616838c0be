"""What a test sets for the whole process goes with its next message: variables, the working folder,
the seed of `random`, a frozen clock, and patches of Python's own library."""

from __future__ import annotations

import os
import random
import sys
from functools import partial
from importlib import import_module
from os import environ, getcwd
from typing import Any

from . import standard

# They would tell the library who is calling, or are true of the check's cell alone.
WITHHELD = (b"WARRANT_", b"PYTEST_", b"PYTHONPATH")
ABSENT = object()


def variables() -> dict[bytes, bytes]:
    """os.environ's own table, which takes a hundredth of the time to compare."""
    table: dict[bytes, bytes] = getattr(environ, "_data")
    return table


def frozen_time() -> tuple[Any, ...]:
    """freezegun's, with its offset from UTC; or nothing."""
    api = sys.modules.get("freezegun.api")
    if not api or not getattr(api, "freeze_factories", None):
        return ()
    return api.freeze_factories[-1].time_to_freeze, api.tz_offsets[-1]


class Watched:
    def __init__(self, owner: Any, name: str) -> None:
        self.owner = owner
        self.name = name
        self.look = partial(vars(owner).get, name, ABSENT)
        self.original = self.last = self.look()


class Watcher:
    """The check's side."""

    def __init__(self) -> None:
        self.variables = dict(variables())
        self.folder = getcwd()
        self.watched: dict[tuple[int, str], Watched] = {}
        self.clock: tuple[Any, ...] = ()
        self.seeds: list[tuple[Any, ...]] = []
        for name in ("argv", "stdin", "platform"):
            self.watch(sys, name)

    def watch(self, owner: Any, name: str) -> bool:
        """Call it before a patch. Tells whether the library will follow that."""
        if not standard.name_of(owner):
            return False
        is_stream = owner is sys and name in ("stdout", "stderr")
        if (id(owner), name) not in self.watched and not is_stream:
            self.watched[id(owner), name] = Watched(owner, name)
        return True

    def note_seed(self, a: Any = None, version: int = 2) -> None:
        self.seeds = [("seed", a, version)]

    def changed_variables(self) -> list[tuple[Any, ...]]:
        earlier, now = self.variables, dict(variables())
        self.variables = now
        return [("variable", name, now.get(name)) for name in earlier.keys() | now.keys()
                if earlier.get(name) != now.get(name) and not name.startswith(WITHHELD)]

    def take_events(self) -> list[tuple[Any, ...]]:
        events = self.changed_variables() if variables() != self.variables else []
        if self.seeds:
            events.append(self.seeds.pop())
        if frozen_time() != self.clock:
            self.clock = frozen_time()
            events.append(("clock", *self.clock))
        try:
            folder = getcwd()
        except FileNotFoundError:
            folder = self.folder
        if folder != self.folder:
            self.folder = folder
            events.append(("folder", folder))
        for watched in self.watched.values():
            now = watched.look()
            if now is not watched.last:
                watched.last = now
                is_undone = now is watched.original or now is ABSENT
                events.append(("patch", watched.owner, watched.name, () if is_undone else (now,)))
        return events


class Follower:
    """The workspace's side."""

    def __init__(self) -> None:
        self.first_folder = getcwd()
        self.freezer: Any = None
        self.originals: dict[tuple[int, str], Any] = {}

    def variable(self, name: bytes, value: bytes | None) -> None:
        if value is None:
            os.environb.pop(name, None)
        else:
            os.environb[name] = value

    def folder(self, path: str) -> None:
        """The tests' own folder is not in this cell, and the workspace stands for it."""
        os.chdir(path if os.path.isdir(path) else self.first_folder)

    def seed(self, value: Any, version: int) -> None:
        random.seed(value, version)

    def clock(self, *frozen: Any) -> None:
        if self.freezer:
            self.freezer.stop()
        self.freezer = import_module("freezegun").freeze_time(*frozen) if frozen else None
        if self.freezer:
            self.freezer.start()

    def patch(self, owner: Any, name: str, values: tuple[Any, ...]) -> None:
        original = self.originals.setdefault((id(owner), name), vars(owner).get(name, ABSENT))
        value = values[0] if values else original
        if value is not ABSENT:
            setattr(owner, name, value)
        elif name in vars(owner):
            delattr(owner, name)
