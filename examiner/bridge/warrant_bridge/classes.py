"""Describes a class to the other side, and makes the class of proxies from such a description.

The proxies' classes have the same bases in the same order as the real ones, so that `isinstance`,
`except` and `super()` work here without asking.
"""

from __future__ import annotations

import datetime
import types
from typing import Any, Callable

from . import iterators, plain, standard
from .proxies import COMPARISONS, LOCAL, Member, Proxy, ProxyClass

METHODS = (types.FunctionType, types.WrapperDescriptorType, types.MethodDescriptorType)
# Python itself uses these on a class, or Proxy has them.
NOT_FORWARDED = LOCAL | {
    "__class__", "__dict__", "__weakref__", "__slots__", "__module__", "__doc__", "__qualname__",
    "__copy__", "__del__", "__getattribute__", "__getattr__", "__setattr__", "__delattr__",
    "__dir__", "__init_subclass__", "__subclasshook__", "__class_getitem__", "__classcell__",
    "__abstractmethods__", "_abc_impl", "__classdictcell__", "__name__", "__annotations__",
    "__text_signature__"}
NOT_FORWARDED |= {name for name, entry in vars(type).items() if hasattr(entry, "__set__")}
# Functions that are written in C insist on the real class, so a proxy's derives from it. Not from
# `set`, whose items they would read directly, and find none.
REAL_BASES = {list, dict, datetime.tzinfo, *plain.BASE_BY_KIND, *standard.ERRORS}
# An abstract class questions each class that is registered with it, so only these are.
MARKS = {name: base.register(type(name, (), {})) for name, base in standard.ABSTRACT.items()}


def sort_of(entry: Any) -> str:
    if entry is None:
        return "none"
    return "method" if issubclass(type(entry), METHODS) else "other"


def describe(kind: type, may_show: Callable[[type, str], bool]) -> tuple[Any, ...]:
    entries = [(name, sort_of(entry)) for name, entry in vars(kind).items()
               if type(name) is str and name not in NOT_FORWARDED and may_show(kind, name)]
    abstract = [name for name, base in standard.ABSTRACT.items() if issubclass(kind, base)]
    doc = kind.__doc__ if type(kind.__doc__) is str else None
    return (kind.__name__, kind.__qualname__, str(kind.__module__), doc,
            tuple(standard.name_of(kind) or ()), type(kind) is not type, tuple(abstract),
            tuple(entries))


class Classes:
    def __init__(self, may_ask_for: Callable[[str], bool], is_tests_side: bool) -> None:
        self.is_tests_side = is_tests_side
        self.may_ask_for = may_ask_for
        self.by_number: dict[int, Any] = {}
        self.standard: dict[type, type] = {}  # this side's own class of the same name
        self.plain_bases: dict[type, plain.Plain] = {}
        self.abstract: set[type] = set()  # whose metaclass may count others as subclasses
        self.patched: set[str] = set()  # names that may no longer be methods

    def plain_entry(self, kind: type, name: str) -> Any:
        base = self.plain_bases.get(kind)
        return getattr(base.kind, name, None) if base else None

    def add_member(self, kind: type, name: str, sort: str) -> None:
        if name in NOT_FORWARDED or not self.may_ask_for(name):
            return
        is_turned_off = sort == "none" and name.startswith("__")
        member = None if is_turned_off else Member(kind, name, sort == "method")
        type.__setattr__(kind, name, member)

    def make(self, bases: list[type], description: Any, real: Any) -> Any:
        """`real` is this side's class of the same name, or None."""
        name, qualified, module, doc, standard_name, has_metaclass, abstract, entries = description
        if not all(type(base) is ProxyClass for base in bases):
            raise TypeError("a base is no class of the other side")
        body = {"__qualname__": qualified, "__module__": module, "__doc__": doc}
        own = [real] if real in REAL_BASES else []
        if real in plain.BASE_BY_KIND:
            # The value is here, so its methods run here.
            body.update({key: entry for key, entry in vars(real).items()
                         if key not in NOT_FORWARDED and key != "__new__"})
            entries = ()
        own += [MARKS[base] for base in abstract
                if not any(type.__subclasscheck__(MARKS[base], one) for one in bases)]
        kind = type.__new__(ProxyClass, name, (*(bases or [Proxy]), *own), body)
        for entry, sort in entries:
            is_identity = entry in COMPARISONS or entry == "__hash__"
            if bases or not is_identity:
                self.add_member(kind, entry, sort)
        if self.is_tests_side and tuple(standard_name) in iterators.NAMES:
            for entry, method in iterators.METHODS.items():
                type.__setattr__(kind, entry, method)
        self.note(kind, real, has_metaclass)
        return kind

    def note(self, kind: type, real: Any, has_metaclass: bool) -> None:
        base = plain.base_of(kind)
        if base:
            self.plain_bases[kind] = base
        if real is not None:
            self.standard[kind] = real
        if has_metaclass:
            self.abstract.add(kind)

    def instantiate(self, kind: Any, parts: list[Any]) -> Any:
        if kind in self.plain_bases:
            return self.plain_bases[kind].join(kind, *parts)
        real: Any = next(base for base in kind.__mro__ if base in REAL_BASES or base is object)
        proxy = real.__new__(kind)
        # Python 3.11 crashes on one whose `value` was never set.
        if issubclass(real, StopIteration):
            StopIteration.__init__(proxy)
        return proxy
