"""Serves the library, in the workspace's cell. The library can change all of this, so nothing here
protects a test."""

from __future__ import annotations

import enum
import importlib
import importlib.metadata
import os
import pickle
import sys
import traceback
import types
from typing import Any

from . import decoys, errors, iterators, operations, output, settings, standard, twins
from .channel import Channel, Closed
from .peer import Peer


def subclass(name: str, bases: Any, body: Any, options: Any) -> type:
    def fill(namespace: Any) -> None:
        # One at a time, since an enum's namespace watches them.
        for key, value in body:
            namespace[key] = value

    made = types.new_class(name, bases, dict(options), fill)
    # pickle looks for a class in its module.
    module = made.__module__
    while module and module not in sys.modules:
        sys.modules[module] = types.ModuleType(module)
        module = module.rpartition(".")[0]
    setattr(sys.modules[made.__module__], name, made)
    return made


def exports(module: types.ModuleType) -> tuple[str, ...]:
    public = [name for name in vars(module) if not name.startswith("_")]
    return tuple(getattr(module, "__all__", public))


class WorkspaceSide(Peer):
    def __init__(self, channel: Channel) -> None:
        super().__init__(channel, is_tests_side=False)
        self.recorder = output.Recorder()
        self.follower = settings.Follower()
        self.loop: Any = None
        self.operations = {
            **operations.COMMON, "import": importlib.import_module, "exports": exports,
            "subclass": subclass, "own": lambda kind, name: vars(kind)[name],
            "pickle": pickle.dumps, "unpickle": pickle.loads, "await": self.wait_for,
            "take": iterators.take, "decoy": decoys.make,
            "read": lambda value, way: twins.read(value, way, self.imports.numbers),
            "metadata": lambda name: importlib.metadata.distribution(name).read_text("METADATA")}
        self.recognise_enums()

    def recognise_enums(self) -> None:
        """The proxy of a test's enum cannot derive from the real class, and only counts as one."""
        def is_subclass(kind: type, other: Any) -> bool:
            return type.__subclasscheck__(kind, other) or any(
                self.classes.standard.get(base) is kind for base in other.__mro__)

        setattr(enum.EnumMeta, "__subclasscheck__", is_subclass)
        setattr(enum.EnumMeta, "__instancecheck__",
                lambda kind, value: is_subclass(kind, type(value)))

    def wait_for(self, awaitable: Any) -> Any:
        # Importing it takes as long as a thousand calls.
        self.loop = self.loop or importlib.import_module("asyncio").new_event_loop()
        return self.loop.run_until_complete(awaitable)

    def serve(self) -> None:
        """The turn is free while a call runs, so that the library's threads can call back."""
        with self.turn:
            question = self.receive()
        while True:
            answer = [self.perform(*question)]
            with self.turn:
                self.send(*answer.pop())
                question = self.receive()

    def describe_raised(self, error: BaseException) -> tuple[Any, ...]:
        return error, errors.causes(error), errors.place(error)

    def take_events(self) -> list[tuple[Any, ...]]:
        return self.recorder.take_events()

    def follow_event(self, name: str, *parts: Any) -> None:
        getattr(self.follower, name)(*parts)

    def standard_name(self, value: Any) -> list[str] | None:
        is_harmless = issubclass(type(value), type) and value in standard.HARMLESS
        return standard.name_of(value) if is_harmless else None

    def read_standard(self, number: int, module: str, path: str) -> Any:
        value = standard.find(module, path)
        if not isinstance(value, types.ModuleType):
            self.imports.add(number, value, True)
        return value

    def find_class(self, name: list[str]) -> Any:
        return standard.find(*name) if name else None


def main() -> None:
    # What the library's own programs read and print must stay out of the messages.
    channel = Channel(os.dup(0), os.dup(1))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    side = WorkspaceSide(channel)
    try:
        side.serve()
    except Closed:
        pass
    except BaseException:
        os.write(2, traceback.format_exc().encode())
    os._exit(0)
