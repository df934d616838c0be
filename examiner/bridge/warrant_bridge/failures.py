"""Keeps the library from swallowing a test's failure, in a callback or at the end of a `with`."""

from __future__ import annotations

import dis
from typing import Any

from . import proxies
from .channel import BridgeError
from .guard import Guard

__tracebackhide__ = __unittest = True  # runners then leave these frames out of a failure


def is_failure(error: Any) -> bool:
    """Of the test's own assertions. pytest has a class for those that are no `assert`."""
    is_assertion = issubclass(type(error), AssertionError) or type(error).__name__ == "Failed"
    return is_assertion and id(error) not in proxies.peer.imports.numbers


def is_raised_by_test(error: BaseException, guard: Guard) -> bool:
    """With a `raise` statement, and so on purpose."""
    at = error.__traceback__
    while at and at.tb_next:
        at = at.tb_next
    if not at or not guard.is_test_file(at.tb_frame.f_code.co_filename):
        return False
    return dis.opname[at.tb_frame.f_code.co_code[at.tb_lasti]] == "RAISE_VARARGS"


class Failures:
    """Those that the library has been given, and has not raised again."""

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.held: dict[int, BaseException] = {}  # by id

    def hand_over(self, error: Any) -> None:
        if is_failure(error):
            self.held[id(error)] = error

    def take_back(self, error: Any) -> None:
        self.held.pop(id(error), None)

    def take_faults(self) -> list[BridgeError]:
        held, self.held = self.held, {}
        return [BridgeError(f"the library has swallowed a failure: {error}")
                for error in held.values()]

    def judge_ending(self, error: Any, answer: Any) -> bool:
        """The library could cause an exception itself, to skip the block's assertions."""
        if error is None or not answer:
            self.take_back(error)
            return False
        if is_raised_by_test(error, self.guard):
            return True
        raise proxies.peer.refuse(BridgeError(
            f"the library's `with` has swallowed a {type(error).__name__}, and skipped the rest"))

    def leave(self, member: proxies.Member, proxy: Any, kind: Any, error: Any, at: Any) -> Any:
        async def later() -> bool:
            return self.judge_ending(error, await answer)

        self.hand_over(error)
        answer = member.call(proxy, kind, error, at)
        return later() if member.name == "__aexit__" else self.judge_ending(error, answer)
