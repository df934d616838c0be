"""What either side does for the other. The check's side asks its guard first."""

from __future__ import annotations

import copy
from types import MethodType
from typing import Any, Callable


def call(target: Any, arguments: Any, options: Any) -> Any:
    # Unpacking anything else would read an object that the guard has not been asked about.
    if type(arguments) is not tuple or type(options) is not tuple:
        raise TypeError("a call's arguments are no tuple")
    if options and any(type(pair) is not tuple for pair in options):
        raise TypeError("a call's options are no pairs")
    return target(*arguments, **dict(options))


def invoke(target: Any, name: str, arguments: Any, options: Any) -> Any:
    return call(getattr(target, name), arguments, options)


def member(owner: type, name: str, instance: Any, kind: Any) -> Any:
    """The entry of that very class, as `super()` finds it."""
    if name not in vars(owner):
        raise AttributeError(name)
    entry = vars(owner)[name]
    bind = getattr(type(entry), "__get__", None)
    return bind(entry, instance, kind if instance is None else type(instance)) if bind else entry


def call_member(owner: type, name: str, instance: Any, arguments: Any, options: Any) -> Any:
    return call(member(owner, name, instance, None), arguments, options)


def class_operator(kind: Any, name: str, arguments: Any) -> Any:
    if name == "__getitem__":
        return call(lambda key: kind[key], arguments, ())
    if not hasattr(type(kind), name):
        raise TypeError(f"the class {kind.__name__} has no {name}")
    return call(MethodType(getattr(type(kind), name), kind), arguments, ())


COMMON: dict[str, Callable[..., Any]] = {
    "call": call, "invoke": invoke, "member": member, "call_member": call_member,
    "get": getattr, "set": setattr, "delete": delattr, "dir": lambda target: tuple(dir(target)),
    "copy": copy.copy, "deepcopy": copy.deepcopy, "class_operator": class_operator,
    "issubclass": issubclass}
