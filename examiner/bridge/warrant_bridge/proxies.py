"""What stands on this side for an object, a class or a module of the other.

A proxy has no attributes of its own. The peer knows its handle by its id.
"""

from __future__ import annotations

import sys
import types
from functools import partial
from typing import TYPE_CHECKING, Any, Callable

from .channel import BridgeError

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure

if TYPE_CHECKING:
    from .peer import Peer

peer: Peer  # a process has one, which sets this

COMPARISONS = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"}
# With these, too, a test compares: `in`, and the difference from what is almost equal.
WITH_EXPECTED = COMPARISONS | {"__contains__", "__sub__", "__rsub__"}
# What raising sets on an exception, and how the root of all proxies copies and pickles.
LOCAL = {"__traceback__", "__cause__", "__context__", "__suppress_context__", "with_traceback",
         "__deepcopy__", "__reduce_ex__", "__reduce__"}
ENDS_A_BLOCK = {"__exit__", "__aexit__"}
MODULES_OWN = {"__spec__", "__loader__", "__package__", "__path__", "__name__"}


def pairs(options: dict[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(options.items())


def get(target: Any, name: str) -> Any:
    # A runner that is writing a traceback looks at every module for such names.
    if not peer.may_ask_for(name) or (peer.broken and name.startswith("__")):
        raise AttributeError(name)
    return peer.ask("get", target, name)


class Member:
    """An entry of the other side's class, under the same name in the class of its proxies."""

    def __init__(self, owner: Any, name: str, is_method: bool) -> None:
        self.owner = owner
        self.name = name
        self.is_method = is_method
        self.replaced: Any = None  # what it stood for before a test has patched it

    def call(self, instance: Any, /, *arguments: Any, **options: Any) -> Any:
        return peer.ask("call_member", self.owner, self.name, instance, arguments, pairs(options))

    # Python calls a class's own __get__ without binding it.
    __call__ = call

    def __get__(self, instance: Any, kind: Any = None) -> Any:
        if self.name in ENDS_A_BLOCK:
            leave = partial(peer.leave, self)
            return leave if instance is None else partial(leave, instance)
        if instance is not None and self.name in WITH_EXPECTED:
            return partial(peer.compare, self, instance)
        if instance is not None and self.is_method:
            return partial(self.call, instance)
        return peer.ask("member", self.owner, self.name, instance, kind)


class Method:
    """Saves the round trip of getting a method that is only going to be called."""

    __slots__ = ("_warrant_instance", "_warrant_member")

    def __init__(self, instance: Any, member: Member) -> None:
        self._warrant_instance = instance
        self._warrant_member = member

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        name = self._warrant_member.name
        if name in peer.classes.patched:
            return resolve(self)(*arguments, **options)
        return peer.ask("invoke", self._warrant_instance, name, arguments, pairs(options))

    def __getattr__(self, name: str) -> Any:
        return getattr(resolve(self), name)

    def __eq__(self, other: object) -> Any:
        return resolve(self) == (resolve(other) if isinstance(other, Method) else other)

    def __hash__(self) -> int:
        return hash((id(self._warrant_instance), self._warrant_member.name))

    def __repr__(self) -> str:
        return repr(resolve(self))


def resolve(method: Method) -> Any:
    """As it was when it was taken. Its name had not been patched by then."""
    instance, member = method._warrant_instance, method._warrant_member
    if member.name not in peer.classes.patched:
        return get(instance, member.name)
    if member.replaced is not None:
        return types.MethodType(member.replaced, instance)
    return peer.ask("member", member.owner, member.name, instance, None)


def unpickle(data: bytes) -> Any:
    return peer.ask("unpickle", data)


class Proxy:
    """The root of every class of proxies."""

    def __getattribute__(self, name: str) -> Any:
        kind = type(self)
        if name == "__class__":
            return peer.classes.standard.get(kind, kind)
        if name in LOCAL:
            return object.__getattribute__(self, name)
        entry = find_entry(kind, name)
        if type(entry) is Member:
            if name in WITH_EXPECTED:
                return entry.__get__(self)
            if entry.is_method and name not in peer.classes.patched:
                return Method(self, entry)
        elif entry is not None and entry is peer.classes.plain_entry(kind, name):
            return object.__getattribute__(self, name)
        return get(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in LOCAL:
            object.__setattr__(self, name, value)
            return
        peer.classes.patched.add(name)
        peer.ask("set", self, name, value)

    def __delattr__(self, name: str) -> None:
        peer.ask("delete", self, name)

    def __dir__(self) -> list[str]:
        return list(peer.ask("dir", self))

    def __copy__(self) -> Any:
        """Only the class shows it, since `tee` would copy any iterator that has it."""
        return peer.ask("copy", self)

    def __deepcopy__(self, memo: object) -> Any:
        return peer.ask("deepcopy", self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """The other side's pickle stays bytes here, and goes back there to be loaded."""
        return unpickle, (peer.ask("pickle", self, protocol),)


def find_entry(kind: type, name: str) -> Any:
    for base in kind.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return None


def on_class(name: str) -> Callable[..., Any]:
    return lambda kind, *arguments: peer.ask("class_operator", kind, name, arguments)


class ProxyClass(type):
    """The type of every class of proxies, each of which is the proxy of the other side's class."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], /,
                **options: Any) -> Any:
        """A class statement. The class is made on the other side, and its methods call back."""
        cell = body.pop("__classcell__", None)
        body.pop("__classdictcell__", None)
        if not all(peer.can_derive_from(base) for base in bases):
            raise peer.refuse(BridgeError(f"{name} derives from classes of both sides"))
        made = peer.ask("subclass", name, bases, pairs(body), pairs(options))
        if cell is not None:
            cell.cell_contents = made
        return made

    def __init__(cls, /, *arguments: Any, **options: Any) -> None:
        pass

    def __call__(cls, /, *arguments: Any, **options: Any) -> Any:
        return peer.ask("call", cls, arguments, pairs(options))

    def __getattr__(cls, name: str) -> Any:
        return get(cls, name)

    def __setattr__(cls, name: str, value: Any) -> None:
        """mock.patch takes the entry from __dict__, and later sets that again."""
        entry = cls.__dict__.get(name)
        if type(entry) is Member:
            entry.replaced = peer.ask("own", cls, name)
        peer.ask("set", cls, name, value.replaced if type(value) is Member else value)
        peer.classes.add_member(cls, name, "other")
        peer.classes.patched.add(name)

    def __delattr__(cls, name: str) -> None:
        peer.ask("delete", cls, name)
        if name in cls.__dict__:
            type.__delattr__(cls, name)

    def __dir__(cls) -> list[str]:
        return list(peer.ask("dir", cls))

    def __instancecheck__(cls, value: Any) -> bool:
        return issubclass(type(value), cls)

    def __subclasscheck__(cls, other: Any) -> bool:
        if type.__subclasscheck__(cls, other):
            return True
        return cls in peer.classes.abstract and peer.ask("issubclass", other, cls) is True

    def __bool__(cls) -> bool:
        return True

    __getitem__ = on_class("__getitem__")
    __iter__ = on_class("__iter__")
    __len__ = on_class("__len__")
    __contains__ = on_class("__contains__")


def is_own_module(package: types.ModuleType, name: str) -> bool:
    """By the name under which it was imported, since the other side chooses its __name__."""
    return package.__spec__ is not None and f"{package.__spec__.name}.{name}" in peer.own_modules


class ProxyModule(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        caller = sys._getframe(1)
        if name == "__all__" and caller.f_code.co_name == "<module>":
            names = map(str.__str__, peer.ask("exports", self))
            return [name for name in names if peer.may_export(name, caller.f_locals)]
        if caller.f_globals.get("__name__") == "doctest":
            peer.doubts.append("doctests are in the library's source, and cannot cross")
        # A __path__ of the other side's choice would say where tests in the package come from.
        if name in MODULES_OWN or is_own_module(self, name):
            raise AttributeError(name)
        value = get(self, name)
        # These are seldom bound anew, except by a test, and that goes through __setattr__.
        if type(value) in (types.FunctionType, ProxyClass, ProxyModule):
            self.__dict__[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in MODULES_OWN or is_own_module(self, name):
            self.__dict__[name] = value
            return
        # `import` binds a submodule, which the package may have bound to something else since.
        if type(value) is ProxyModule and value.__name__ == f"{self.__name__}.{name}":
            return
        self.__dict__.pop(name, None)
        peer.ask("set", self, name, value)

    def __delattr__(self, name: str) -> None:
        self.__dict__.pop(name, None)
        peer.ask("delete", self, name)

    def __dir__(self) -> list[str]:
        """Whoever looks at every attribute would have all of Python's own classes described."""
        # The library's side freezes its own modules.
        if sys._getframe(1).f_globals.get("__name__") == "freezegun.api":
            return []
        return [name for name in peer.ask("dir", self) if name != "__builtins__"]
