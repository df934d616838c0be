"""What the drivers of pytest and unittest do for a check with `imports`, in the check's cell."""

from __future__ import annotations

import importlib
import inspect
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import warrant_python as shared

EARLIER = shared.SCRATCH / "earlier.json"
WRAPPED = "the bridge: a test that the library has wrapped cannot cross"
FIRST_ARGUMENTS = sys.argv[:]
FIRST_VARIABLES = dict(os.environ)


def library_python() -> str:
    """Setup may have made an environment in the workspace, which only the other cell has."""
    environment = os.environ.get("VIRTUAL_ENV")
    return f"{environment}/bin/python3" if environment else "python3"


class Bridge:
    def __init__(self, packages: list[str]) -> None:
        runtime = os.environ["WARRANT_BRIDGE"]
        sys.path.insert(1, runtime)
        self.importer: Any = importlib.import_module("warrant_bridge.importer")
        command = ["warrant-run", library_python(), "-B", f"{runtime}/warrant_serve.py"]
        self.side = self.importer.open_bridge(command, packages, [str(shared.START)])
        self.earlier: dict[str, Any] = json.loads(EARLIER.read_text()) if EARLIER.exists() else {}

    def prepare(self, report: shared.Report) -> None:
        sys.path.insert(1, str(shared.START))
        # The library must find the files that a test makes for it.
        tempfile.tempdir = str(Path(os.environ["WARRANT_SHARED"]).resolve())
        for name, (outcome, message) in self.earlier.items():
            report.add(name, outcome, message)

    def is_tests_own(self, function: Any) -> bool:
        """The library's decorator would decide whether the test runs at all."""
        function = getattr(function, "__func__", function)
        return inspect.isfunction(function) and id(function) not in self.side.imports.numbers

    def take_fault(self) -> str | None:
        """Why the last test fails, whatever it has asserted or caught."""
        fault = f"the bridge: {self.side.faults[0]}" if self.side.faults else None
        self.side.faults.clear()
        return fault

    def take_traceback(self) -> str:
        traceback: str = self.side.last_traceback
        self.side.last_traceback = ""
        return traceback

    def is_broken(self) -> bool:
        return self.side.broken is not None

    def finish(self, report: shared.Report) -> None:
        """If the library's process is lost, the other tests run in a new one, and so does this
        program, since its modules hold proxies of the old."""
        self.side.close()
        EARLIER.unlink(missing_ok=True)
        has_loaded = all(outcome != "unbuilt" for outcome, _ in report.cases.values())
        if not self.is_broken() or not has_loaded or len(report.cases) == len(self.earlier):
            return
        EARLIER.write_text(json.dumps(report.cases))
        sys.stdout.flush()
        os.chdir(shared.START)
        os.execve(sys.executable, [sys.executable, "-B", *FIRST_ARGUMENTS], FIRST_VARIABLES)


def open_if_asked() -> Bridge | None:
    packages = shared.tool_lines("imports")
    return Bridge(packages) if packages else None
