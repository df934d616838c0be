"""Makes, on the library's side, an object that no honest comparison takes for a given one."""

from __future__ import annotations

from types import MemberDescriptorType
from typing import Any


def slots_of(kind: type) -> list[MemberDescriptorType]:
    return [entry for base in kind.__mro__ for entry in vars(base).values()
            if type(entry) is MemberDescriptorType]


def state_of(value: Any) -> dict[Any, Any]:
    """Its attributes by their names, and the slots that are set by their descriptors."""
    state = dict(getattr(value, "__dict__", {}))
    for slot in slots_of(type(value)):
        try:
            state[slot] = slot.__get__(value)
        except AttributeError:
            pass
    return state


def can_have_decoy(kind: type) -> bool:
    """A dataclass may say that none of its fields counts, as a syntax tree does of its lines."""
    fields = getattr(kind, "__dataclass_fields__", {}).values()
    compares_nothing = bool(fields) and not any(field.compare for field in fields)
    return not compares_nothing and not hasattr(kind, "__del__")


def make(result: Any, expected: Any) -> Any:
    """One of the expected object's class with none of its state. It is None if the two have the
    same state, since that bears out their equality, or if there can be no such object."""
    try:
        state = state_of(expected)
        if not state or not can_have_decoy(type(expected)) or state == state_of(result):
            return None
        decoy = object.__new__(type(expected))
        for key in state:
            if type(key) is MemberDescriptorType:
                key.__set__(decoy, object())
            else:
                vars(decoy)[key] = object()
        return decoy
    except Exception:
        return None
