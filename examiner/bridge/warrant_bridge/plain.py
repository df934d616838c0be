"""The values that cannot change, and so cross as copies."""

from __future__ import annotations

import re
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from pathlib import PosixPath, PurePosixPath, PureWindowsPath
from typing import Any, Callable, Iterable, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

DAY = ("year", "month", "day")
CLOCK = ("hour", "minute", "second", "microsecond", "tzinfo", "fold")


class Plain(NamedTuple):
    """`join` takes the class to make, which may derive from `kind`, and the parts."""

    kind: type
    split: Callable[[Any], Iterable[Any]]
    join: Callable[..., Any]


def fields(kind: type, *names: str) -> Callable[[Any], Iterable[Any]]:
    """Reads them through the class itself, whatever a subclass has made of those names."""
    members = [getattr(kind, name) for name in names]
    return lambda value: [member.__get__(value) for member in members]


def with_fold(kind: Any) -> Callable[..., Any]:
    return lambda made, *parts: kind.__new__(made, *parts[:-1], fold=parts[-1])


def called(made: Any, *parts: Any) -> Any:
    return made(*parts)


def as_text(kind: type) -> Plain:
    return Plain(kind, lambda value: [str(value)], lambda made, text: made(str.__str__(text)))


# A library's class may derive from these. Its instances then carry their plain value too.
BASES = [
    Plain(str, lambda text: [str.__str__(text)], str.__new__),
    Plain(int, lambda whole: [hex(whole)], lambda made, digits: int.__new__(made, digits, 16)),
    Plain(float, lambda number: [float.__float__(number)], float.__new__),
    Plain(complex, fields(complex, "real", "imag"), complex.__new__),
    Plain(bytes, lambda data: [bytes.decode(data, "latin-1")],
          lambda made, text: bytes.__new__(made, text, "latin-1")),
    Plain(tuple, tuple.__iter__, lambda made, *items: tuple.__new__(made, items)),
    Plain(frozenset, frozenset.__iter__, lambda made, *items: frozenset.__new__(made, items)),
    Plain(Decimal, lambda number: [Decimal.__str__(number)], Decimal.__new__),
    Plain(datetime, fields(datetime, *DAY, *CLOCK), with_fold(datetime)),
    Plain(date, fields(date, *DAY), date.__new__),
    Plain(time, fields(time, *CLOCK), with_fold(time)),
    Plain(timedelta, fields(timedelta, "days", "seconds", "microseconds"), timedelta.__new__),
]
OTHERS = [
    Plain(range, attrgetter("start", "stop", "step"), called),
    Plain(slice, attrgetter("start", "stop", "step"), called),
    Plain(type(...), lambda _: [], called),
    Plain(type(NotImplemented), lambda _: [], called),
    Plain(Fraction, attrgetter("numerator", "denominator"), called),
    Plain(timezone, lambda zone: tuple(zone.__getinitargs__()), called),
    Plain(ZoneInfo, lambda zone: [zone.key], called),
    Plain(re.Pattern, attrgetter("pattern", "flags"), lambda _, *parts: re.compile(*parts)),
    Plain(property, attrgetter("fget", "fset", "fdel", "__doc__"), called),
    Plain(classmethod, lambda method: [method.__func__], called),
    Plain(staticmethod, lambda method: [method.__func__], called),
    *map(as_text, [UUID, PosixPath, PurePosixPath, PureWindowsPath]),
]
BASE_BY_KIND = {plain.kind: plain for plain in BASES}
BY_KIND = {plain.kind: plain for plain in BASES + OTHERS}
BY_NAME = {plain.kind.__name__: plain for plain in BASES + OTHERS}
UNFROZEN: dict[str, type] = {"FakeDatetime": datetime, "FakeDate": date}


def base_of(kind: type) -> Plain | None:
    for base in kind.__mro__:
        if base in BASE_BY_KIND:
            return BASE_BY_KIND[base]
    return None
