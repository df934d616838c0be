"""Asks the other side, and answers it meanwhile.

The sides take turns. A message is [form, body, released, changed, dropped, events], where the form
is an operation with its arguments as the body, or "return", or "raise".
"""

from __future__ import annotations

import threading
from typing import Any, Callable

from . import errors, proxies
from .channel import BridgeError, Broken, Channel
from .codec import Codec

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure


class Peer(Codec):
    def __init__(self, channel: Channel, is_tests_side: bool) -> None:
        super().__init__(is_tests_side)
        self.channel = channel
        self.operations: dict[str, Callable[..., Any]] = {}
        # A thread holds it from its question to the answer, so calls nest and never overlap.
        self.turn = threading.RLock()
        self.open_questions = 0
        self.open_messages = 0
        self.released: list[Any] = []
        self.dropped: list[int] = []
        self.is_sending = False
        self.faults: list[BridgeError] = []
        self.broken: Broken | None = None
        proxies.peer = self

    def refuse(self, fault: BridgeError) -> BridgeError:
        """It is kept, so that a test cannot pass by catching it."""
        self.faults.append(fault)
        if isinstance(fault, Broken):
            self.broken = fault
        return fault

    def send(self, form: str, values: tuple[Any, ...]) -> None:
        depth, self.depth = self.depth, 0
        self.is_sending = True
        try:
            body = [*map(self.encode, values)]
            events = [[*map(self.encode, event)] for event in self.take_events()]
            del values
            changed = self.containers.take_changes(self.encode) if self.containers.kept else []
            released, self.imports.released = self.imports.released, []
            dropped, self.containers.dropped = self.containers.dropped, []
            self.channel.send([form, body, released, changed, dropped, events])
        except Exception as error:
            # Half of a message was made, so the sides no longer agree on what each has.
            raise self.refuse(Broken(str(error))) from None
        finally:
            self.depth = depth
            self.is_sending = False

    def receive(self) -> tuple[str, list[Any]]:
        depth, self.depth = self.depth, 0
        self.open_messages += 1
        try:
            form, body, released, changed, dropped, events = self.channel.receive()
            values = [*map(self.decode, body)]
            happened = [[*map(self.decode, event)] for event in events]
            for number, *items in changed:
                self.containers.fill(self.containers.kept[number], [*map(self.decode, items)])
            self.let_go(released, dropped)
            for event in happened:
                self.follow_event(*event)
        except Broken as fault:
            raise self.refuse(fault) from None
        except Exception as error:
            raise self.refuse(Broken(f"a message is malformed: {error!r}")) from None
        finally:
            self.depth = depth
            self.open_messages -= 1
        return form, values

    def let_go(self, released: list[Any], dropped: list[int]) -> None:
        """Reading a dict asks for its keys' hashes, and the rest of that message may need these."""
        self.released += released
        self.dropped += dropped
        while self.open_messages == 1 and self.dropped:
            self.containers.forget(self.dropped.pop())
        while self.open_messages == 1 and self.released:
            self.exports.release(*self.released.pop())

    def ask(self, operation: str, *arguments: Any) -> Any:
        with self.turn:
            if self.broken:
                raise self.refuse(self.broken)
            if self.is_sending:
                raise AttributeError("a proxy cannot be used while a message is being made")
            if self.open_questions == 0:
                self.begin_call()
            self.open_questions += 1
            try:
                self.send(operation, arguments)
                form, values = self.receive()
                while form != "return" and form != "raise":
                    self.send(*self.perform(form, values))
                    form, values = self.receive()
            finally:
                self.open_questions -= 1
        return self.conclude(form, values)

    def perform(self, operation: str, arguments: list[Any]) -> tuple[str, tuple[Any, ...]]:
        try:
            return "return", (self.operations[operation](*arguments),)
        except Broken:
            raise
        except BaseException as error:
            return "raise", self.describe_raised(error)
        finally:
            arguments.clear()

    def conclude(self, form: str, values: list[Any]) -> Any:
        if form == "return":
            return values[0]
        errors.link(values[0], values[1])
        raise values[0]

    def describe_raised(self, error: BaseException) -> tuple[Any, ...]:
        return error, errors.causes(error), ""

    def begin_call(self) -> None:
        """Before a question that is not part of another."""

    def take_events(self) -> list[tuple[Any, ...]]:
        raise NotImplementedError

    def follow_event(self, name: str, *parts: Any) -> None:
        raise NotImplementedError

    def compare(self, member: proxies.Member, proxy: Any, other: Any) -> Any:
        return member.call(proxy, other)

    def can_derive_from(self, base: type) -> bool:
        return False

    def may_export(self, name: str) -> bool:
        return True
