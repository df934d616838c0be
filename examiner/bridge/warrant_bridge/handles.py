"""The objects that this side has handed over, and its proxies for those of the other."""

from __future__ import annotations

import weakref
from typing import Any

from .channel import Broken

MOST_HANDLES = 1 << 20
MOST_COPIES = 8


class Exported:
    __slots__ = ("value", "times_sent", "is_usable")

    def __init__(self, value: Any) -> None:
        self.value = value
        self.times_sent = 0
        # If not, it has crossed only as a copy, by name or as the class of something else.
        self.is_usable = False


class Exports:
    def __init__(self) -> None:
        self.by_number: dict[int, Exported] = {}
        self.numbers: dict[int, int] = {}  # by id
        self.last_number = 0

    def add(self, value: Any, is_usable: bool) -> int:
        number = self.numbers.get(id(value))
        if number is None:
            if len(self.by_number) >= MOST_HANDLES:
                raise Broken(f"more than {MOST_HANDLES} objects are in use across the bridge")
            number = self.last_number = self.numbers[id(value)] = self.last_number + 1
            self.by_number[number] = Exported(value)
        exported = self.by_number[number]
        exported.times_sent += 1
        exported.is_usable |= is_usable
        return number

    def release(self, number: int, times: int) -> None:
        """By count, since the handle may have been sent again while its proxy was ending."""
        exported = self.by_number[number]
        exported.times_sent -= times
        if exported.times_sent <= 0:
            del self.numbers[id(exported.value)], self.by_number[number]

    def is_usable(self, value: Any) -> bool:
        number = self.numbers.get(id(value))
        return number is not None and self.by_number[number].is_usable


class Imported(weakref.ref):  # type: ignore[type-arg]
    __slots__ = ("number", "identity", "times_received")
    number: int
    identity: int
    times_received: int


class Imports:
    def __init__(self) -> None:
        self.weak: dict[int, Imported] = {}
        self.lasting: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}  # by the proxy's id
        self.copies: list[Any] = []
        self.released: list[list[int]] = []

    def find(self, number: int) -> Any:
        """The proxy, or None."""
        imported = self.weak.get(number)
        if imported is None:
            return self.lasting.get(number)
        proxy = imported()
        imported.times_received += proxy is not None
        return proxy

    def add(self, number: int, proxy: Any, is_lasting: bool) -> None:
        if len(self.numbers) >= MOST_HANDLES:
            raise Broken(f"more than {MOST_HANDLES} objects are in use across the bridge")
        self.numbers[id(proxy)] = number
        if is_lasting or not type(proxy).__weakrefoffset__:
            self.lasting[number] = proxy
            return
        imported = self.weak[number] = Imported(proxy, self.end)
        imported.number, imported.identity, imported.times_received = number, id(proxy), 1

    def add_copy(self, number: int, copy: Any) -> None:
        """For a while, it goes back as the original. It can have no weak reference."""
        self.copies.append(copy)
        self.numbers[id(copy)] = number
        if len(self.copies) > MOST_COPIES:
            self.released.append([self.numbers.pop(id(self.copies.pop(0))), 1])

    def end(self, imported: Any) -> None:
        self.numbers.pop(imported.identity, None)
        if self.weak.get(imported.number) is imported:
            del self.weak[imported.number]
        self.released.append([imported.number, imported.times_received])
