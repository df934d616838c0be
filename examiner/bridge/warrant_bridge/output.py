"""What the library prints, warns of and logs goes with its next message, for a test to capture."""

from __future__ import annotations

import io
import logging
import sys
import warnings
from functools import lru_cache
from types import ModuleType
from typing import Any


@lru_cache(maxsize=None)
def module_at(filename: str) -> str:
    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and vars(module).get("__file__") == filename:
            return name
    return "unknown"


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
        self.events.append(("warn", message, module_at(filename), lineno))

    def emit(self, record: logging.LogRecord) -> None:
        self.events.append(("log", record.name, record.levelno, record.getMessage()))

    def take_events(self) -> list[tuple[Any, ...]]:
        events = self.events[:]
        self.events.clear()
        return events


def show_print(name: str, data: bytes) -> None:
    stream = sys.stdout if name == "stdout" else sys.stderr
    if getattr(stream, "buffer", None) is not None:
        stream.flush()
        stream.buffer.write(data)
        stream.flush()
    elif stream is not None:
        stream.write(data.decode(errors="replace"))


def show_log(name: str, level: int, message: str) -> None:
    logging.getLogger(name).log(level, "%s", message)


def show_warning(message: Warning, module: str, line: int) -> None:
    """It names no file, since Python would print that line of it, which may be a test's."""
    warnings.warn_explicit(message, type(message), f"<{module}>", line, module)
