"""Makes, on the library's side, a second object with the same state as a given one.

To check a comparison, the bridge reads an object in ways that the test has not asked for. That
could change it, as a cache drops what has expired, and so hide the very fault that the test looks
for. The bridge reads a twin instead. `copy.deepcopy` would run the library's own hooks, and fail at
a lock.
"""

from __future__ import annotations

import enum
from collections import OrderedDict, defaultdict, deque
from collections.abc import Container
from types import MemberDescriptorType
from typing import Any

from .decoys import state_of

MAPPINGS = (dict, OrderedDict, defaultdict)
SEQUENCES = (list, deque)


def start_twin(value: Any) -> Any:
    """A twin that still has the value's own parts, or none of them; None if it is to be shared."""
    kind = type(value)
    if kind in (*MAPPINGS, *SEQUENCES, set, bytearray):
        return value.copy()
    # A finalizer would close what the two share. The others are told apart by their identity.
    if hasattr(kind, "__del__") or issubclass(kind, (type, enum.Enum)):
        return None
    try:
        return object.__new__(kind) if state_of(value) else None
    except Exception:  # it is a class of a C extension's, or its `__getattr__` raises
        return None


class Twins:
    def __init__(self, *shared: Container[int]) -> None:
        self.shared = shared
        self.made: dict[int, Any] = {}
        self.unfinished: list[tuple[Any, Any]] = []

    def of(self, value: Any) -> Any:
        if id(value) not in self.made and any(id(value) in ids for ids in self.shared):
            return value
        return self.start(value)

    def start(self, value: Any) -> Any:
        if id(value) not in self.made:
            twin = start_twin(value)
            if twin is None:
                return value
            self.made[id(value)] = twin
            self.unfinished.append((value, twin))
        return self.made[id(value)]

    def finish(self, value: Any, twin: Any) -> None:
        """Keys and the members of sets stay shared, since they must not change anyway."""
        if type(value) in MAPPINGS:
            twin.update((key, self.of(item)) for key, item in value.items())
        elif type(value) in SEQUENCES:
            twin.clear()
            twin.extend(map(self.of, value))
        elif type(value) not in (set, bytearray):
            for key, item in state_of(value).items():
                if type(key) is MemberDescriptorType:
                    key.__set__(twin, self.of(item))
                else:
                    vars(twin)[key] = self.of(item)


def make(value: Any, held_by_tests: Container[int], tests_objects: Container[int]) -> Any:
    """The twin shares with the value every object that the tests hold, since the expected value may
    contain any of them, and the library must not be told which. It is the value itself if that can
    have no twin, as an object of a C extension cannot."""
    twins = Twins(held_by_tests, tests_objects)
    twin = twins.start(value)
    # A list, since a chain of links may be longer than the stack is deep.
    while twins.unfinished:
        twins.finish(*twins.unfinished.pop())
    return twin
