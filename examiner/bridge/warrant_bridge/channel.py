"""Messages over two pipes: four bytes of length, then JSON."""

from __future__ import annotations

import json
import select

# By name, so that a test which patches the module `os` does not reach these.
from os import read, set_blocking, write
from time import monotonic
from typing import Any

LARGEST_MESSAGE = 64 << 20
LENGTH_BYTES = 4
CHUNK = 1 << 16

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
# `decode` would first search for white space at both ends, which no message has.
from_json = json.JSONDecoder().raw_decode


class BridgeError(Exception):
    """The test does something that cannot cross, or the other side has misbehaved."""

    def __str__(self) -> str:
        return f"the bridge: {super().__str__()}"


class Broken(BridgeError):
    """The other side can no longer be used."""


class Closed(Broken):
    def __init__(self) -> None:
        super().__init__("the library's process has ended")


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self.outgoing = outgoing
        self.unread = bytearray()
        self.deadline: float | None = None
        self.readable = select.poll()
        self.readable.register(incoming, select.POLLIN)
        self.writable = select.poll()
        self.writable.register(outgoing, select.POLLOUT)
        set_blocking(outgoing, False)

    def wait(self, ready: select.poll) -> None:
        if self.deadline is None:
            ready.poll()
            return
        seconds = self.deadline - monotonic()
        if seconds <= 0 or not ready.poll(seconds * 1000):
            raise Broken("the library did not answer in time")

    def send(self, message: list[Any]) -> None:
        body = to_json(message).encode("utf-8", "surrogatepass")
        if len(body) > LARGEST_MESSAGE:
            raise Broken(f"a message is larger than {LARGEST_MESSAGE >> 20} MiB")
        rest = memoryview(len(body).to_bytes(LENGTH_BYTES, "big") + body)
        while rest:
            try:
                rest = rest[write(self.outgoing, rest):]
            except BlockingIOError:
                self.wait(self.writable)
            except OSError:
                raise Closed from None

    def fill(self, size: int) -> None:
        while len(self.unread) < size:
            if self.deadline is not None:
                self.wait(self.readable)
            chunk = read(self.incoming, CHUNK)
            if not chunk:
                raise Closed
            self.unread += chunk

    def receive(self) -> Any:
        self.fill(LENGTH_BYTES)
        size = int.from_bytes(self.unread[:LENGTH_BYTES], "big")
        if size > LARGEST_MESSAGE:
            raise Broken(f"a message is larger than {LARGEST_MESSAGE >> 20} MiB")
        end = LENGTH_BYTES + size
        if len(self.unread) < end:
            self.fill(end)
        body = self.unread[LENGTH_BYTES:end]
        del self.unread[:end]
        try:
            text = body.decode("utf-8", "surrogatepass")
            message, length = from_json(text)
        except (ValueError, RecursionError):
            raise Broken("a message is no JSON, or is nested too deeply") from None
        if length != len(text):
            raise Broken("something follows a message's JSON")
        return message
