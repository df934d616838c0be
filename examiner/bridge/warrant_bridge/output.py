"""What the library prints, warns of and logs goes with its next message, for a test to capture."""

from __future__ import annotations

import io
import logging
import sys
import warnings
from typing import Any


class Stream(io.RawIOBase):
    def __init__(self, events: list[tuple[Any, ...]], name: str) -> None:
        self.events = events
        self.name = name

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.events.append(("print", self.name, bytes(data)))
        return len(data)


class Recorder(logging.Handler):
    """The workspace's side."""

    def __init__(self) -> None:
        super().__init__()
        self.events: list[tuple[Any, ...]] = []
        for name in ("stdout", "stderr"):
            raw: Any = Stream(self.events, name)
            setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "backslashreplace",
                                                write_through=True))
        # The test's own filters and levels decide, on the other side.
        warnings.simplefilter("always")
        warnings.showwarning = self.warn
        logging.root.addHandler(self)
        logging.root.setLevel(logging.NOTSET)

    def warn(self, message: Any, category: Any, filename: str, lineno: int, file: Any = None,
             line: Any = None) -> None:
        self.events.append(("warn", message, filename, lineno))

    def emit(self, record: logging.LogRecord) -> None:
        self.events.append(("log", record.name, record.levelno, record.getMessage()))

    def take_events(self) -> list[tuple[Any, ...]]:
        events = self.events[:]
        self.events.clear()
        return events


def show_print(name: str, data: bytes) -> None:
    stream = sys.stdout if name == "stdout" else sys.stderr
    if hasattr(stream, "buffer"):
        stream.flush()
        stream.buffer.write(data)
        stream.flush()
    else:
        stream.write(data.decode(errors="replace"))


def show_log(name: str, level: int, message: str) -> None:
    logging.getLogger(name).log(level, "%s", message)


def show_warning(message: Warning, filename: str, line: int) -> None:
    warnings.warn_explicit(message, type(message), filename, line)
