"""Asks the other side, and answers it meanwhile.

The sides take turns. A message is [form, body], where the form is an operation with its arguments
as the body, or "return", or "raise". If there is news, [released, changed, dropped, events] follow.
"""

from __future__ import annotations

import threading
from typing import Any

from . import errors, proxies
from .channel import BridgeError, Broken, Channel
from .codec import Codec

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure


class Peer(Codec):
    def __init__(self, channel: Channel, is_tests_side: bool) -> None:
        super().__init__(is_tests_side)
        self.channel = channel
        # A thread holds it from its question to the answer, so calls nest and never overlap.
        self.turn = threading.RLock()
        self.open_questions = 0
        self.open_messages = 0
        self.released: list[Any] = []
        self.dropped: list[int] = []
        self.is_sending = False
        self.faults: list[BridgeError] = []
        self.doubts: list[str] = []  # why the test shows less than it does natively
        self.own_modules: set[str] = set()  # this side's, though they are in the other's package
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
            events = self.take_events()
            encoded = [[*map(self.encode, event)] for event in events] if events else []
            del values, events
            changed = self.containers.take_changes(self.encode) if self.containers.kept else []
            released, self.imports.released = self.imports.released, []
            dropped, self.containers.dropped = self.containers.dropped, []
            news = [released, changed, dropped, encoded]
            self.channel.send([form, body, *news] if any(news) else [form, body])
        except Exception as error:
            # Half of a message was made, so the sides no longer agree on what each has.
            reason = error.args[0] if isinstance(error, BridgeError) else str(error)
            raise self.refuse(Broken(reason)) from None
        finally:
            self.depth = depth
            self.is_sending = False

    def receive(self) -> tuple[str, list[Any]]:
        depth, self.depth = self.depth, 0
        self.open_messages += 1
        try:
            form, body, *news = self.channel.receive()
            values = [*map(self.decode, body)]
            if news:
                self.follow_news(*news)
        except Broken as fault:
            raise self.refuse(fault) from None
        except Exception as error:
            raise self.refuse(Broken(f"a message is malformed: {error!r}")) from None
        finally:
            self.depth = depth
            self.open_messages -= 1
        return form, values

    def follow_news(self, released: Any, changed: Any, dropped: Any, events: Any) -> None:
        happened = [[*map(self.decode, event)] for event in events]
        for number, *items in changed:
            self.containers.fill(self.containers.kept[number], [*map(self.decode, items)])
        self.let_go(released, dropped)
        for event in happened:
            self.follow_event(*event)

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
            self.begin_question()
            self.open_questions += 1
            try:
                self.send(operation, arguments)
                form, values = self.receive()
                while form != "return" and form != "raise":
                    self.send(*self.perform(form, values))
                    form, values = self.receive()
            except Broken:
                raise
            except BaseException:
                # As by a signal. The next question would get the answer to this one.
                self.refuse(Broken("a call to the library was interrupted"))
                raise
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

    def begin_question(self) -> None:
        pass

    def take_events(self) -> list[tuple[Any, ...]]:
        raise NotImplementedError

    def follow_event(self, name: str, *parts: Any) -> None:
        raise NotImplementedError

    def compare(self, member: proxies.Member, proxy: Any, other: Any) -> Any:
        return member.call(proxy, other)

    def leave(self, member: proxies.Member, proxy: Any, *ending: Any) -> Any:
        return member.call(proxy, *ending)

    def can_derive_from(self, base: type) -> bool:
        return False

    def may_export(self, name: str, taken: dict[str, Any]) -> bool:
        return True
