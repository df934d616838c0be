"""Lets `list`, `tuple` and `sorted` take many items of the library's generator with one message.

They alone ask for an iterator and then for a hint of its length, within one instruction, and they
go on to its end. Any other use takes one item at a time, since it may look at the effects.
"""

from __future__ import annotations

import sys
from itertools import islice
from typing import Any

from . import proxies

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure

BATCH = 256
# Each is its own iterator, and gives no hint.
NAMES = {("types", "GeneratorType"),
         *(("builtins", name) for name in ("map", "filter", "zip", "enumerate")),
         *(("itertools", name) for name in """accumulate chain combinations compress dropwhile
           filterfalse islice permutations product starmap takewhile zip_longest _tee""".split())}


def take(iterator: Any) -> tuple[Any, ...]:
    """On the workspace's side."""
    return tuple(islice(iterator, BATCH))


def notes(proxy: Any) -> dict[str, Any]:
    own: dict[str, Any] = object.__getattribute__(proxy, "__dict__")
    return own


def instruction() -> tuple[Any, int]:
    frame = sys._getframe(2)
    return frame.f_code, frame.f_lasti


def start(proxy: Any) -> Any:
    notes(proxy)["started"] = instruction()
    return proxy


def hint(proxy: Any) -> Any:
    own = notes(proxy)
    own["is_emptied"] = own.get("started") == instruction()
    return NotImplemented


def advance(proxy: Any) -> Any:
    own = notes(proxy)
    if not own.get("items") and own.pop("is_emptied", False):
        items = list(reversed(proxies.peer.ask("take", proxy)))
        own.update(items=items, is_emptied=len(items) == BATCH, has_ended=len(items) < BATCH)
    if own.get("items"):
        return own["items"].pop()
    if own.pop("has_ended", False):
        raise StopIteration
    return proxies.peer.ask("invoke", proxy, "__next__", (), ())


METHODS = {"__iter__": start, "__length_hint__": hint, "__next__": advance}
