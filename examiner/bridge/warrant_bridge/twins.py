"""Reads, on the library's side, a twin of an object: a second one with the same state.

To check a comparison, the bridge reads an object in ways that the test has not asked for. That
could change it, as a cache drops what has expired, and so hide the very fault that the test looks
for. The bridge reads a twin instead. `copy.deepcopy` would run the library's own hooks, and fail at
a lock.
"""

from __future__ import annotations

import enum
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Container
from types import MemberDescriptorType
from typing import Any

from .decoys import state_of

MAPPINGS = (dict, OrderedDict, defaultdict)
SEQUENCES = (list, deque)

# `iter` keeps `tuple` from asking for the length, which the test has not asked for either.
WAYS: dict[str, Callable[[Any], Any]] = {
    "items": lambda value: tuple(iter(value)),
    "pairs": lambda value: tuple((key, item) for key, item in value.items()),
    "str": lambda value: str.__str__(str(value)),
    "int": int, "float": float, "bytes": bytes}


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
    def __init__(self, tests_objects: Container[int]) -> None:
        self.tests_objects = tests_objects
        self.made: dict[int, Any] = {}
        self.originals: dict[int, Any] = {}  # by the twin's id
        self.unfinished: list[tuple[Any, Any]] = []

    def of(self, value: Any) -> Any:
        if id(value) in self.tests_objects:
            return value
        if id(value) not in self.made:
            twin = start_twin(value)
            if twin is None:
                return value
            self.made[id(value)] = twin
            self.originals[id(twin)] = value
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

    def make(self, value: Any) -> Any:
        twin = self.of(value)
        # A list, since a chain of links may be longer than the stack is deep.
        while self.unfinished:
            self.finish(*self.unfinished.pop())
        return twin

    def restore(self, value: Any) -> Any:
        """Puts the originals back into what was read, since a test may know them by identity."""
        if id(value) in self.originals:
            return self.originals[id(value)]
        if type(value) in (tuple, list):
            return type(value)(map(self.restore, value))
        return value


def read(value: Any, way: str, tests_objects: Container[int]) -> Any:
    """A twin can be unreadable, as when the code knows one of the object's parts by its identity.
    The object itself is then read, as is one that can have no twin."""
    twins = Twins(tests_objects)
    try:
        return twins.restore(WAYS[way](twins.make(value)))
    except Exception:
        return WAYS[way](value)
