"""Compares the library's object with another value, without telling the library that value."""

from __future__ import annotations

import secrets
from collections import deque
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any

from . import containers, plain, proxies
from .channel import BridgeError

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure

EQUALITIES = ("__eq__", "__ne__")
SIZED = (list, tuple, set, frozenset, deque)
# A test may assert that its result differs from one of these by little or nothing.
SUBTRACTED = (int, float, complex, Decimal, Fraction, date, datetime, set, frozenset)


class Stranger:
    """Nothing that the library has made can be equal to one."""


def ask(member: proxies.Member, proxy: Any, other: Any) -> Any:
    if member.is_method:
        return member.call(proxy, other)
    return proxies.peer.ask("invoke", proxy, member.name, (other,), ())


def says_equal(member: proxies.Member, answer: Any) -> bool:
    return answer is not NotImplemented and bool(answer) == (member.name == "__eq__")


def check_with_decoy(member: proxies.Member, proxy: Any, decoy: Any) -> None:
    """An object that is equal to everything would pass any test of two handles."""
    try:
        is_always_equal = says_equal(member, ask(member, proxy, decoy))
    except BridgeError:
        raise
    except Exception:
        return
    if is_always_equal:
        raise proxies.peer.refuse(
            BridgeError(f"the library's {type(proxy).__name__} claims to be equal to anything"))


def compare_handles(member: proxies.Member, proxy: Any, other: Any) -> Any:
    """The second decoy exposes an object that is equal to all others of its class."""
    check_with_decoy(member, proxy, Stranger())
    answer = ask(member, proxy, other)
    # Such an answer may be an array or an expression of a query, which is neither a yes nor a no.
    is_librarys_object = id(answer) in proxies.peer.imports.numbers
    if other is None or other is proxy or is_librarys_object:
        return answer
    if not says_equal(member, answer):
        return answer
    decoy = proxies.peer.ask("decoy", proxy, other)
    if decoy is not None:
        check_with_decoy(member, proxy, decoy)
    return answer


def read(proxy: Any, way: str, kind: type) -> Any:
    """The library's side does the reading, in a way that leaves the object alone; see twins.py."""
    value = proxies.peer.ask("read", proxy, way)
    if type(value) is not kind:
        raise TypeError(f"the library's {type(proxy).__name__} gives no plain {kind.__name__}")
    return value


def copy_as(kind: type, proxy: Any) -> Any:
    """The object's own word for its value, as one of that kind; or None."""
    def has(method: str) -> bool:
        return any(method in vars(one) for one in type(proxy).__mro__)

    base = plain.base_of(type(proxy))
    if base:
        return base.join(base.kind, *base.split(proxy))
    if issubclass(kind, dict) and has("items"):
        return dict(read(proxy, "pairs", tuple))
    if kind in SIZED and has("__len__"):
        return kind(read(proxy, "items", tuple))
    if kind in (str, int, float, bytes) and has(f"__{kind.__name__}__"):
        return read(proxy, kind.__name__, kind)
    return None


def decoy_for(value: Any) -> Any:
    if type(value) in (int, float, bool):
        return secrets.randbits(48)
    word = secrets.token_hex(8)
    if type(value) in (str, bytes):
        return word if type(value) is str else word.encode()
    if type(value) in (*SIZED, dict):
        return type(value)({word: word})
    return Stranger()


def refuse_comparison(verb: str, proxy: Any, expected: Any) -> BridgeError:
    return proxies.peer.refuse(BridgeError(
        f"{verb} the library's {type(proxy).__name__} and a plain {type(expected).__name__} "
        "would tell it the expected value"))


def ask_in_place(member: proxies.Member, proxy: Any, stand_in: Any, expected: Any) -> Any:
    """What it raises for a stand-in says nothing of the test's own operand. So an ordering then
    gets that, and the test can go on only with an exception. An equality never does: its operand
    is the answer, which the library could give when the test tries again."""
    try:
        return ask(member, proxy, stand_in)
    except BridgeError:
        raise
    except Exception:
        pass
    if member.name not in EQUALITIES:
        ask(member, proxy, expected)
    raise refuse_comparison("comparing", proxy, expected)


def compare_for_equality(member: proxies.Member, proxy: Any, expected: Any) -> Any:
    """Both must hold: its copy is the expected value, and it says that it equals its copy."""
    try:
        copy = copy_as(type(expected), proxy)
    except (TypeError, ValueError):
        copy = None
    answer = ask_in_place(member, proxy, decoy_for(expected) if copy is None else copy, expected)
    if answer is NotImplemented:
        return answer
    if copy is None:
        raise refuse_comparison("comparing", proxy, expected)
    is_equal = says_equal(member, answer) and copy == expected
    if says_equal(member, answer) and not is_equal:
        check_with_decoy(member, proxy, decoy_for(expected))
    return is_equal == (member.name == "__eq__")


def compare_for_order(member: proxies.Member, proxy: Any, expected: Any) -> Any:
    if ask_in_place(member, proxy, decoy_for(expected), expected) is NotImplemented:
        return NotImplemented
    raise refuse_comparison("ordering", proxy, expected)


def look_for(member: proxies.Member, proxy: Any, expected: Any) -> bool:
    """Its items are taken before it learns what is looked for, and must bear out a yes."""
    base = plain.base_of(type(proxy))
    items = copy_as(base.kind if base else list, proxy)
    is_among_items = items is not None and expected in items
    if not ask(member, proxy, expected):
        return False
    if is_among_items:
        return True
    raise proxies.peer.refuse(BridgeError(
        f"`in` would take the word of the library's {type(proxy).__name__}, whose items do not "
        "bear it out"))


def subtract(member: proxies.Member, proxy: Any, other: Any) -> Any:
    if type(other) not in SUBTRACTED:
        return ask(member, proxy, other)
    raise proxies.peer.refuse(BridgeError(
        f"the difference of the library's {type(proxy).__name__} and a plain "
        f"{type(other).__name__} would tell it the expected value"))


def compare(member: proxies.Member, proxy: Any, other: Any) -> Any:
    if member.name == "__contains__":
        return look_for(member, proxy, other)
    if member.name in ("__sub__", "__rsub__"):
        return subtract(member, proxy, other)
    is_equality = member.name in EQUALITIES
    if other is None or id(other) in proxies.peer.imports.numbers:
        return compare_handles(member, proxy, other) if is_equality else ask(member, proxy, other)
    is_plain = type(other) in (bool, *plain.BY_KIND, *containers.KINDS)
    if not is_plain:
        # The test's own object may hold the answer, as pytest.approx does. It decides.
        if is_equality:
            check_with_decoy(member, proxy, Stranger())
        return NotImplemented
    if is_equality:
        return compare_for_equality(member, proxy, other)
    return compare_for_order(member, proxy, other)
