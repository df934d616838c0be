"""The proxy of a function is a real function, since `inspect` and methods need one."""

from __future__ import annotations

import inspect
from typing import Any

from . import proxies

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure

NAMES = ("__name__", "__qualname__", "__module__", "__doc__")
EMPTY = inspect.Parameter.empty


def describe_parameters(function: Any, shows_values: bool) -> tuple[Any, ...] | None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError, AttributeError):
        return None
    described = []
    for parameter in parameters:
        default = parameter.default if shows_values else ...
        defaults = () if parameter.default is EMPTY else (default,)
        described.append((parameter.name, int(parameter.kind), *defaults))
    return tuple(described)


def describe(function: Any, shows_values: bool) -> tuple[Any, ...]:
    """A test's function shows no values, since a default may be the expected answer."""
    return (tuple(getattr(function, name, "") for name in NAMES),
            inspect.iscoroutinefunction(function),
            describe_parameters(function, shows_values),
            proxies.pairs(vars(function)) if shows_values else ())


def make(is_async: bool) -> Any:
    def function(*arguments: Any, **options: Any) -> Any:
        return proxies.peer.ask("call", function, arguments, proxies.pairs(options))

    async def async_function(*arguments: Any, **options: Any) -> Any:
        return await proxies.peer.ask("call", async_function, arguments, proxies.pairs(options))

    return async_function if is_async else function


def make_parameter(name: str, kind: Any, default: Any = EMPTY) -> inspect.Parameter:
    return inspect.Parameter(name, kind, default=default)


def fill(function: Any, names: Any, parameters: Any, attributes: Any) -> None:
    for name, value in zip(NAMES, names):
        setattr(function, name, value)
    for name, value in attributes:
        if proxies.peer.may_ask_for(name):
            vars(function)[name] = value
    if parameters is not None:
        function.__signature__ = inspect.Signature([make_parameter(*one) for one in parameters])
