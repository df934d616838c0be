"""The tests' end of the bridge. It takes every message for hostile."""

from __future__ import annotations

import builtins
import sys
from functools import partial
from threading import get_ident
from time import monotonic
from types import FunctionType, MethodType, ModuleType
from typing import Any, Callable

from . import comparisons, errors, operations, output, proxies, settings, standard
from .channel import BridgeError, Broken, Channel
from .failures import Failures
from .guard import Guard
from .peer import Peer

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure

# A runner looks for these in a test's module and on its objects, and obeys what it finds.
RUNNERS_NAMES = ("pytest", "_pytest", "__pytest", "__test__", "__unittest", "__tracebackhide__",
                 "load_tests", "collect_ignore", "setUpModule", "tearDownModule", "_repr_compare")
# A test that gets its mock back from the library may have been given something else.
MOCKS_ASSERTIONS = ("assert_called", "assert_not_called", "assert_any_call", "assert_has_calls",
                    "assert_awaited", "assert_not_awaited", "assert_any_await", "assert_has_awaits")
NEVER_ASKED_FOR = RUNNERS_NAMES + MOCKS_ASSERTIONS
SETUP_NAMES = {f"{step}{scope}" for step in ("setup", "teardown")
               for scope in ("", "_module", "_function")}
# A test may catch the exception that is to stop it, and must be able to undo its patches.
MESSAGES_TO_STOP = 500
# Comparing so many items of containers takes as long as a message.
ITEMS_FOR_A_MESSAGE = 1000
# With these a runner skips a test or ends the run.
ENDINGS = {"SkipTest", "Skipped", "XFailed", "Exit", "KeyboardInterrupt", "_ShouldStop"}


class LibraryExit(SystemExit, Exception):
    """A test can expect it as an exit, and a runner takes it for an error."""


class ClassOf:
    """A class that the library knows only as that of an object. It can ask for its methods."""

    def __init__(self, kind: type) -> None:
        self.kind = kind


class CheckSide(Peer):
    def __init__(self, channel: Channel, guard: Guard, seconds_for_a_call: float) -> None:
        super().__init__(channel, is_tests_side=True)
        self.guard = guard
        self.seconds_for_a_call = seconds_for_a_call
        self.watcher = settings.Watcher()
        self.named: set[int] = set()
        self.warnings: list[tuple[Any, ...]] = []
        self.last_traceback = ""
        self.failures = Failures(guard)
        self.handed_tests: set[tuple[str, str]] = set()
        self.on_fault: Callable[[BridgeError], None] = lambda fault: None
        self.begin_test(sys.maxsize)
        self.close: Callable[[], None] = lambda: None
        self.operations = {name: partial(self.guarded, check, operations.COMMON[name])
                           for name, check in self.checks().items()}
        self.operations["await"] = self.finish_coroutine

    def begin_test(self, most_messages: int) -> None:
        self.messages = self.containers.items_compared = 0
        self.most_messages = self.next_stop = most_messages
        self.only_thread = None if most_messages == sys.maxsize else get_ident()
        self.doubts = []

    def count_message(self) -> None:
        self.messages += 1
        work = self.messages + self.containers.items_compared // ITEMS_FOR_A_MESSAGE
        if work > self.next_stop:
            self.next_stop = work + MESSAGES_TO_STOP
            raise self.refuse(BridgeError(
                f"the test takes more than {self.most_messages} messages, and would be far slower"))

    def refuse(self, fault: BridgeError) -> BridgeError:
        self.on_fault(fault)
        return super().refuse(fault)

    def take_faults(self) -> list[BridgeError]:
        faults, self.faults = self.faults, []
        return faults + self.failures.take_faults()

    def is_tests_own(self, test: Any) -> bool:
        """The library's decorator or base class would decide whether the test runs at all."""
        if type(test) is MethodType:
            is_of_proxy = id(test.__self__) in self.imports.numbers
            return not is_of_proxy and self.is_tests_own(test.__func__)
        if type(test) is not FunctionType or id(test) in self.imports.numbers:
            return False
        if (test.__module__, test.__qualname__) in self.handed_tests:
            return False
        return "__wrapped__" not in vars(test) or self.is_tests_own(vars(test)["__wrapped__"])

    def watch_patch(self, owner: Any, name: str) -> None:
        """Call it before a patch."""
        if id(owner) in self.imports.numbers or self.watcher.watch(owner, name):
            return
        if isinstance(owner, (ModuleType, type)):
            module = owner.__name__ if isinstance(owner, ModuleType) else owner.__module__
            if not self.guard.is_test_module(module):
                self.doubts.append(f"the test patches {module}, of which the library has its own")

    def checks(self) -> dict[str, Callable[..., bool]]:
        """By operation. Each gets the operation's arguments."""
        guard, is_handed = self.guard, self.exports.is_usable

        def may_get(target: Any, name: str, *_: Any) -> bool:
            return is_handed(target) and type(name) is str and guard.allows_get(target, name)

        def may_set(target: Any, name: str, *_: Any) -> bool:
            return may_get(target, name) and guard.allows_set(target, name)

        def may_bind(owner: type, name: str, instance: Any, kind: Any, *_: Any) -> bool:
            target = kind if instance is None else instance
            bases = (kind if instance is None else type(instance)).__mro__
            return may_get(target, name) and owner in bases and guard.allows_entry(owner, name)

        def may_copy(target: Any) -> bool:
            """Copying obeys a __reduce_ex__ that the library may have put into a __dict__."""
            return is_handed(target) and guard.is_open(type(target)) and not guard.has_shown_dict

        return {"get": may_get, "invoke": may_get, "set": may_set, "delete": may_set,
                "member": may_bind, "call_member": may_bind, "class_operator": may_get,
                "copy": may_copy, "deepcopy": may_copy,
                "dir": lambda target: is_handed(target) and guard.is_open(type(target)),
                "call": lambda target, *_: is_handed(target) and guard.allows_call(target),
                "issubclass": lambda other, kind: is_handed(kind)}

    def guarded(self, allows: Callable[..., bool], operation: Callable[..., Any], first: Any,
                *rest: Any) -> Any:
        self.count_message()
        if type(first) is ClassOf:
            first = first.kind
        if not allows(first, *rest):
            what = rest[0] if rest and type(rest[0]) is str else "this use"
            raise AttributeError(f"the bridge withholds {what} of a test's object")
        result = operation(first, *rest)
        self.guard.check_export(result)
        return result

    def finish_coroutine(self, coroutine: Any) -> Any:
        """The tests' event loop is waiting for the library, so nothing can wake it later."""
        if not self.exports.is_usable(coroutine):
            raise AttributeError("the bridge withholds this use of a test's object")
        try:
            while coroutine.send(None) is None:
                pass
        except StopIteration as end:
            return end.value
        raise self.refuse(BridgeError("the library waits for a test's coroutine that sleeps"))

    def begin_question(self) -> None:
        if self.only_thread and self.only_thread != get_ident():
            raise self.refuse(BridgeError("the test's threads would only take turns"))
        self.count_message()
        if self.open_questions == 0:
            self.channel.deadline = monotonic() + self.seconds_for_a_call
            self.containers.drop_oldest()

    def describe_raised(self, error: BaseException) -> tuple[Any, ...]:
        self.failures.hand_over(error)
        return super().describe_raised(error)

    def conclude(self, form: str, values: list[Any]) -> Any:
        while self.warnings:
            output.show_warning(*self.warnings.pop(0))
        if form == "return" and len(values) == 1:
            return values[0]
        try:
            error, causes, traceback = values
            is_sound = issubclass(type(error), BaseException) and type(traceback) is str
            if is_sound:
                errors.link(error, causes)
        except (TypeError, ValueError, AttributeError):
            is_sound = False
        if not is_sound:
            raise self.refuse(Broken("an answer is malformed"))
        self.last_traceback = traceback or self.last_traceback
        self.failures.take_back(error)
        raise self.tame(error)

    def tame(self, error: BaseException) -> BaseException:
        own = [base for base in type(error).__mro__ if type(base) is not proxies.ProxyClass]
        if any(base.__name__ in ENDINGS for base in own):
            return self.refuse(BridgeError("the library has raised a skip or an interrupt"))
        return LibraryExit(*error.args) if SystemExit in own else error

    def take_events(self) -> list[tuple[Any, ...]]:
        return self.watcher.take_events()

    def follow_event(self, name: str, *parts: Any) -> None:
        if name != "warn":
            show: Any = {"print": output.show_print, "log": output.show_log}[name]
            show(*parts)
            return
        # A filter may turn it into an exception, which must wait for the end of the call.
        message, module, line = parts
        if not issubclass(type(message), Warning):
            raise TypeError("a warning is none")
        self.warnings.append((message, str.__str__(module), int.__index__(line)))

    def compare(self, member: proxies.Member, proxy: Any, other: Any) -> Any:
        return comparisons.compare(member, proxy, other)

    def leave(self, member: proxies.Member, proxy: Any, *ending: Any) -> Any:
        return self.failures.leave(member, proxy, *ending)

    def can_derive_from(self, base: type) -> bool:
        return type(base) is proxies.ProxyClass or (
            bool(standard.name_of(base)) and not base.__module__.startswith("unittest"))

    def standard_name(self, value: Any) -> list[str] | None:
        name = standard.name_of(value)
        if name:
            self.named.add(id(value))
        return name

    def read_standard(self, number: int, module: str, path: str) -> Any:
        return standard.HARMLESS_BY_NAME[module, path]

    def read_yours(self, number: int) -> Any:
        exported = self.exports.by_number[number]
        value = exported.value
        if exported.is_usable or not isinstance(value, type) or id(value) in self.named:
            return value
        if not self.guard.is_tests_class(value):
            return ClassOf(value)
        exported.is_usable = True
        return value

    def find_class(self, name: list[str]) -> Any:
        return standard.HARMLESS_BY_NAME.get(tuple(name))

    def may_hand_over(self, value: Any) -> bool:
        if type(value) is FunctionType and value.__name__.startswith("test"):
            if "<locals>" not in value.__qualname__:
                self.handed_tests.add((value.__module__, value.__qualname__))
        try:
            self.guard.check_export(value)
        except BridgeError as fault:
            self.refuse(fault)
            return False
        return True

    def may_show(self, kind: type, name: str) -> bool:
        return self.guard.allows_entry(kind, name)

    def may_ask_for(self, name: str) -> bool:
        return not name.startswith(NEVER_ASKED_FOR)

    def may_export(self, name: str, taken: dict[str, Any]) -> bool:
        """`from library import *` must not replace what a test asserts with."""
        if name in taken:
            return id(taken[name]) in self.imports.numbers
        return self.may_ask_for(name) and not hasattr(builtins, name) and name not in SETUP_NAMES
