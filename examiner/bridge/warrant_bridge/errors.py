"""Python's own exceptions cross as copies, and what was raised brings its causes and its place."""

from __future__ import annotations

import os
import traceback
from typing import Any

from . import proxies, standard

COPIED = standard.ERRORS
MOST_CAUSES = 8
# An exception keeps these outside its `args` and its __dict__.
FIELDS = ("name", "path", "value", "code", "filename", "filename2", "errno", "strerror")
OWN_FOLDER = os.path.dirname(__file__)


def split(error: BaseException, is_tests_side: bool) -> tuple[Any, ...]:
    # An assertion in a callback would tell the library what it should have given.
    if is_tests_side and type(error) is AssertionError:
        return AssertionError, (), ()
    fields = [(name, getattr(error, name)) for name in FIELDS
              if getattr(error, name, None) is not None]
    return type(error), error.args, (*fields, *proxies.pairs(vars(error)))


def join(kind: Any, arguments: Any, attributes: Any) -> Any:
    if kind not in COPIED:
        raise TypeError("an exception's class is not one of Python's own")
    error = kind.__new__(kind, *arguments)
    # These need fields that only __init__ sets. Others may want arguments that `args` lacks.
    if issubclass(kind, (UnicodeError, SyntaxError, ImportError, StopIteration)):
        error.__init__(*arguments)
    error.args = arguments
    for name, value in attributes:
        is_public = name == "__notes__" or not name.startswith("_")
        if is_public and proxies.peer.may_ask_for(name):
            setattr(error, name, value)
    return error


def causes(error: BaseException) -> tuple[Any, ...]:
    links: list[Any] = []
    at: BaseException | None = error
    while at is not None and len(links) < MOST_CAUSES:
        links.append((at.__cause__, at.__context__, at.__suppress_context__))
        at = at.__cause__ if at.__cause__ is not None else at.__context__
    return tuple(links[:-1] if at is None and links[-1][2] is False else links)


def link(error: BaseException, links: Any) -> None:
    for cause, context, is_suppressed in links:
        error.__cause__, error.__context__ = cause, context
        error.__suppress_context__ = is_suppressed
        if cause is None and context is None:
            return
        error = cause if cause is not None else context


def place(error: BaseException) -> str:
    """Its traceback, without the bridge's own frames."""
    if isinstance(error, (StopIteration, AttributeError)):
        return ""
    frames = traceback.extract_tb(error.__traceback__)
    return "".join(traceback.format_list(
        [frame for frame in frames if not frame.filename.startswith(OWN_FOLDER)]))
