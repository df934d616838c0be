"""Finds tests that pass across the bridge, and yet show less there than they do natively."""

from __future__ import annotations

import os
import re
import sys
from typing import Any

from .check_side import CheckSide

# A message takes as long as some hundred calls within a process.
MOST_MESSAGES = 3000
STARTS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork",
          "os.forkpty"}
LISTS = {"os.listdir", "os.scandir", "glob.glob", "pathlib.Path.glob", "pathlib.Path.rglob"}
WATCHED = STARTS | LISTS
OF_TESTS = re.compile("test|fixture|golden|snapshot")


class Doubts:
    """If it `finds_crossing`, a test that fails here still runs natively, so more is doubted."""

    def __init__(self, side: CheckSide, workspace: str, finds_crossing: bool) -> None:
        self.side = side
        self.workspace = os.path.join(workspace, "")
        self.finds_crossing = finds_crossing
        self.has_started_program = False
        self.has_listed_sources = False
        sys.addaudithook(self.hear)

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in WATCHED:
            return
        if event in STARTS:
            self.has_started_program |= "warrant-run" not in str(arguments[:2])
        elif not sys._getframe(1).f_code.co_filename.startswith("<frozen importlib"):
            self.has_listed_sources |= self.may_hold_sources(arguments[0] or ".")

    def may_hold_sources(self, folder: Any) -> bool:
        if isinstance(folder, int):
            return False
        path = os.path.join(os.path.abspath(os.fsdecode(folder)), "")
        below = path[len(self.workspace):]
        is_installed = "-packages/" in below
        return path.startswith(self.workspace) and not is_installed and not OF_TESTS.search(below)

    def begin_test(self) -> None:
        self.has_started_program = self.has_listed_sources = False
        self.side.begin_test(MOST_MESSAGES if self.finds_crossing else sys.maxsize)

    def find(self) -> str | None:
        """Call it when the test's own code has ended."""
        has_called = self.side.messages > 0
        if self.side.doubts:
            return self.side.doubts[0]
        if self.has_started_program and (self.finds_crossing or not has_called):
            return "the test starts a program, which cannot reach the library"
        if self.has_listed_sources:
            return "the test lists the project's files, which are not in its cell"
        if self.finds_crossing and not has_called:
            return "the test makes no call to the library"
        return None
