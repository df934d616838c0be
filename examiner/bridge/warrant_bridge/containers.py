"""Lists, dicts and sets cross as copies, which are kept alike for as long as both sides use them.

Each side remembers the items that a container had when it last crossed. Every message brings those
that have changed since, and names those that its sender no longer holds.
"""

from __future__ import annotations

from argparse import Namespace
from collections import Counter, OrderedDict, defaultdict, deque
from itertools import count
from operator import is_
from sys import getrefcount
from typing import Any, Callable, NamedTuple

# Each message looks at all of them, so older ones become plain copies when a new call starts.
MOST_KEPT = 64
# The table's own reference, and the argument of getrefcount.
UNUSED = 2


class Kind(NamedTuple):
    items: Callable[[Any], list[Any]]
    add: Callable[[Any, list[Any]], object]
    settings: Callable[[Any], list[Any]] = lambda container: []
    clear: Callable[[Any], object] = lambda container: container.clear()


def keys_and_values(mapping: Any) -> list[Any]:
    return [*mapping, *mapping.values()]


def add_pairs(mapping: Any, items: list[Any]) -> None:
    for key, value in zip(items, items[len(items) // 2:]):
        mapping[key] = value


def add_attributes(namespace: Namespace, items: list[Any]) -> None:
    """A name such as __deepcopy__ would let the other side answer for the copy."""
    if any(type(name) is not str or name.endswith("__") for name in items[:len(items) // 2]):
        raise TypeError("a namespace has a special attribute")
    add_pairs(vars(namespace), items)


KINDS: dict[type, Kind] = {
    list: Kind(list, list.extend),
    set: Kind(list, set.update),
    bytearray: Kind(list, bytearray.extend),
    deque: Kind(list, deque.extend, lambda queue: [queue.maxlen]),
    dict: Kind(keys_and_values, add_pairs),
    OrderedDict: Kind(keys_and_values, add_pairs),
    Counter: Kind(keys_and_values, add_pairs),
    defaultdict: Kind(keys_and_values, add_pairs, lambda mapping: [mapping.default_factory]),
    Namespace: Kind(lambda namespace: keys_and_values(vars(namespace)), add_attributes,
                    clear=lambda namespace: vars(namespace).clear()),
}
BY_NAME = {kind.__name__: kind for kind in KINDS}


def make(name: str, settings: list[Any]) -> Any:
    """An empty one. A constructor would iterate over whatever else the other side named."""
    kind = BY_NAME[name]
    if kind is deque:
        return deque((), *settings)
    return defaultdict(settings[0]) if kind is defaultdict else kind()


class Kept:
    __slots__ = ("container", "items")

    def __init__(self, container: Any) -> None:
        self.container = container
        self.items: list[Any] | None = None  # while it is being filled


class Containers:
    def __init__(self, first_number: int) -> None:
        self.fresh_numbers = count(first_number, 2)
        self.kept: dict[int, Kept] = {}
        self.numbers: dict[int, int] = {}  # by id
        self.dropped: list[int] = []
        self.items_compared = 0

    def keep(self, number: int, container: Any) -> Kept:
        self.forget(number)
        kept = self.kept[number] = Kept(container)
        self.numbers[id(container)] = number
        return kept

    def forget(self, number: int) -> None:
        if number in self.kept:
            del self.numbers[id(self.kept.pop(number).container)]

    def drop(self, number: int) -> None:
        self.forget(number)
        self.dropped.append(number)

    def drop_oldest(self) -> None:
        while len(self.kept) > MOST_KEPT:
            self.drop(next(iter(self.kept)))

    def fill(self, kept: Kept, items: list[Any]) -> None:
        kind = KINDS[type(kept.container)]
        kept.items = None
        kind.clear(kept.container)
        kind.add(kept.container, items)
        kept.items = kind.items(kept.container)

    def take_changes(self, encode: Callable[[Any], Any]) -> list[Any]:
        changes = []
        for number in list(self.kept):
            kept = self.kept[number]
            if kept.items is None:
                continue
            if kept.items or kept.container:
                items = KINDS[type(kept.container)].items(kept.container)
                self.items_compared += len(items)
                if len(items) != len(kept.items) or not all(map(is_, items, kept.items)):
                    kept.items = items
                    changes.append([number, *map(encode, items)])
            if getrefcount(kept.container) <= UNUSED:
                self.drop(number)
        return changes
