"""Turns values into JSON and back. All but a string, a number, a truth value and None is a list
that starts with its form."""

from __future__ import annotations

import enum
from types import CoroutineType, FunctionType, MethodType, ModuleType, TracebackType
from typing import Any, Callable

from . import classes, containers, errors, functions, plain, proxies
from .channel import Broken
from .handles import Exports, Imports

DEEPEST = 100
AS_THEY_ARE = {str, float, bool, type(None)}
JSON_SCALARS = AS_THEY_ARE | {int}
LARGEST_NUMBER = 1 << 63


class Codec:
    """A side derives from it, and overrides the questions at its end."""

    def __init__(self, is_tests_side: bool) -> None:
        self.is_tests_side = is_tests_side
        self.exports = Exports()
        self.imports = Imports()
        self.containers = containers.Containers(first_number=int(is_tests_side))
        self.classes = classes.Classes(self.may_ask_for, is_tests_side)
        self.described: set[int] = set()
        self.depth = 0
        self.operations: dict[str, Callable[..., Any]] = {}
        self.readers: dict[str, Callable[..., Any]] = {
            "plain": self.read_plain, "container": self.read_container, "kept": self.read_kept,
            "tuple": self.read_tuple, "standard": self.read_standard, "class": self.read_class,
            "function": self.read_function, "module": self.read_module, "error": self.read_error,
            "object": self.read_object, "coroutine": self.read_coroutine,
            "attribute": self.read_attribute}

    def go_deeper(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            raise Broken(f"a value is nested more than {DEEPEST} deep")

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in AS_THEY_ARE or (kind is int and -LARGEST_NUMBER < value < LARGEST_NUMBER):
            return value
        if kind is tuple and AS_THEY_ARE.issuperset(map(type, value)):
            return ["tuple", *value]
        number = self.imports.numbers.get(id(value))
        if number is not None:
            return ["yours", number]
        self.go_deeper()
        try:
            if kind is tuple:
                return ["tuple", *map(self.encode, value)]
            if kind.__module__ == "freezegun.api":
                kind = plain.UNFROZEN.get(kind.__name__, kind)
            if kind in plain.BY_KIND:
                return ["plain", kind.__name__, *map(self.encode, plain.BY_KIND[kind].split(value))]
            if kind in containers.KINDS:
                return self.encode_container(value)
            return self.encode_by_handle(value, kind)
        finally:
            self.depth -= 1

    def encode_container(self, container: Any) -> list[Any]:
        number = self.containers.numbers.get(id(container))
        if number is not None:
            return ["kept", number]
        number = next(self.containers.fresh_numbers)
        kind = containers.KINDS[type(container)]
        items = self.containers.keep(number, container).items = kind.items(container)
        return ["container", number, type(container).__name__,
                [*map(self.encode, kind.settings(container))], *map(self.encode, items)]

    def encode_by_handle(self, value: Any, kind: type) -> list[Any] | None:
        if kind is proxies.Method:
            return self.encode_method(value._warrant_instance, value._warrant_member)
        name = self.standard_name(value)
        if name:
            return ["standard", self.exports.add(value, False), *name]
        if issubclass(kind, enum.Enum) and self.standard_name(kind) and value._name_ in vars(kind):
            return ["attribute", self.encode(kind), value._name_]
        if kind is TracebackType:
            return None  # as `with` hands to __exit__
        if not self.may_hand_over(value):
            return None
        if issubclass(kind, type):
            self.exports.add(value, True)
            return self.encode_class(value)
        if kind in errors.COPIED:
            return ["error", self.exports.add(value, False),
                    *map(self.encode, errors.split(value, self.is_tests_side))]
        number = self.exports.add(value, True)
        if kind is FunctionType or (kind is MethodType and self.is_tests_side):
            return self.encode_function(number, value)
        if issubclass(kind, ModuleType):
            return ["module", number, value.__name__, "__path__" in vars(value)]
        if kind is CoroutineType:
            return ["coroutine", number]
        base = plain.base_of(kind)
        parts = base.split(value) if base else ()
        return ["object", number, self.encode_class(kind), *map(self.encode, parts)]

    def encode_method(self, instance: Any, member: proxies.Member) -> list[Any]:
        """Once its name is patched, it is the method of the class that had it."""
        owner = [self.encode(member.owner)] if member.name in self.classes.patched else []
        return ["attribute", self.encode(instance), member.name, *owner]

    def is_new(self, number: int) -> bool:
        is_new = number not in self.described
        self.described.add(number)
        return is_new

    def encode_function(self, number: int, function: Any) -> list[Any]:
        if not self.is_new(number):
            return ["function", number]
        names, is_async, *rest = functions.describe(function, not self.is_tests_side)
        return ["function", number, is_async, *map(self.encode, (names, *rest))]

    def encode_class(self, kind: type) -> list[Any]:
        number = self.exports.add(kind, False)
        if not self.is_new(number):
            return ["class", number]
        bases = [self.encode_class(base) for base in kind.__bases__]
        return ["class", number, bases, classes.describe(kind, self.may_show)]

    def decode(self, form: Any) -> Any:
        if type(form) is not list:
            if type(form) is dict:
                raise TypeError("no value is a JSON object")
            return form
        if form[0] == "yours":
            return self.read_yours(form[1])
        if form[0] == "tuple" and JSON_SCALARS.issuperset(map(type, form)):
            return tuple(form[1:])
        self.go_deeper()
        try:
            return self.readers[form[0]](*form[1:])
        finally:
            self.depth -= 1

    def read_tuple(self, *items: Any) -> tuple[Any, ...]:
        return tuple(map(self.decode, items))

    def read_plain(self, name: str, *parts: Any) -> Any:
        row = plain.BY_NAME[name]
        return row.join(row.kind, *map(self.decode, parts))

    def read_container(self, number: int, name: str, settings: list[Any], *items: Any) -> Any:
        container = containers.make(name, [*map(self.decode, settings)])
        kept = self.containers.keep(number, container)
        self.containers.fill(kept, [*map(self.decode, items)])
        return container

    def read_kept(self, number: int) -> Any:
        return self.containers.kept[number].container

    def read_yours(self, number: int) -> Any:
        return self.exports.by_number[number].value

    def read_attribute(self, instance: Any, name: str, owner: Any = None) -> Any:
        if owner is None:
            return self.operations["get"](self.decode(instance), name)
        return self.operations["member"](self.decode(owner), name, self.decode(instance), None)

    def read_class(self, number: int, bases: Any = None, description: Any = None) -> Any:
        if bases is not None:
            real = self.find_class(description[4])
            kind = self.classes.make([*map(self.decode, bases)], description, real)
            self.classes.by_number[number] = kind
            self.imports.add(number, kind, True)
        return self.classes.by_number[number]

    def read_function(self, number: int, is_async: Any = None, *description: Any) -> Any:
        if is_async is not None:
            # It lasts, since decorators leave their marks on it.
            self.imports.add(number, functions.make(is_async), True)
            functions.fill(self.imports.lasting[number], *map(self.decode, description))
        return self.imports.lasting[number]

    def read_module(self, number: int, name: str, is_package: bool) -> Any:
        module = self.imports.find(number)
        if module is None:
            module = proxies.ProxyModule(name)
            if is_package:
                module.__path__ = []
            self.imports.add(number, module, True)
        return module

    def read_error(self, number: int, *parts: Any) -> Any:
        error = errors.join(*map(self.decode, parts))
        self.imports.add_copy(number, error)
        return error

    def read_coroutine(self, number: int) -> Any:
        async def awaited() -> Any:
            return proxies.peer.ask("await", handle)

        handle = Handle()
        self.imports.add(number, handle, False)
        return awaited()

    def read_object(self, number: int, kind: Any, *parts: Any) -> Any:
        proxy_class, values = self.decode(kind), [*map(self.decode, parts)]
        if type(proxy_class) is not proxies.ProxyClass:
            raise TypeError("an object's class is not the other side's")
        proxy = self.imports.find(number)
        if proxy is None:
            proxy = self.classes.instantiate(proxy_class, values)
            self.imports.add(number, proxy, False)
        return proxy

    def standard_name(self, value: Any) -> list[str] | None:
        """The name by which the other side will take it for its own."""
        raise NotImplementedError

    def read_standard(self, number: int, module: str, path: str) -> Any:
        raise NotImplementedError

    def find_class(self, name: list[str]) -> Any:
        """This side's class of that name, or None."""
        raise NotImplementedError

    def may_hand_over(self, value: Any) -> bool:
        return True

    def may_show(self, kind: type, name: str) -> bool:
        return True

    def may_ask_for(self, name: str) -> bool:
        return True


class Handle:
    """Stands for something that is only ever sent back."""
