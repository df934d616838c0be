"""What the drivers of pytest and unittest do for a check with `imports`, in the check's cell."""

from __future__ import annotations

import importlib
import json
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, NoReturn

import warrant_python as shared

EARLIER = shared.SCRATCH / "earlier.json"
WRAPPED = "the bridge: a doctest, or a test that the library has wrapped, cannot cross"
FIRST_ARGUMENTS = sys.argv[:]
FIRST_VARIABLES = dict(os.environ)
MOST_RESTARTS = 20
# A test may wait for a thread of the library's, which can call back only during a call.
SECONDS_TO_CROSS = 30
# Warrant shortens a name of more than 400 bytes, at a character's start.
KEPT_OF_NAME = 396


def hide_from_programs(packages: list[str]) -> None:
    """A program that a test starts would otherwise find an installed copy."""
    folder = shared.SCRATCH / "absent"
    folder.mkdir(exist_ok=True)
    for name in packages:
        (folder / f"{name}.py").write_text(
            f"raise ImportError('{name} is in the other cell: start programs with warrant-run')\n")
    os.environ["PYTHONPATH"] = os.pathsep.join([str(folder), os.environ["PYTHONPATH"]])


def start_of(name: str) -> bytes:
    """What a test's name has in common with its line in the list of those that cross."""
    return "".join(shared.plain(name).splitlines()[:1]).encode()[:KEPT_OF_NAME]


def loading_file() -> Path | None:
    """The innermost file of the tests that is being imported."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        file = frame.f_code.co_filename
        is_of_tests = os.path.isfile(file) and "-packages/" not in file
        if frame.f_code.co_name == "<module>" and is_of_tests:
            if shared.is_within(file, shared.WORKSPACE):
                return Path(file)
    return None


class Bridge:
    def __init__(self, packages: list[str], runner: set[str], report: shared.Report) -> None:
        self.report = report
        crossing = shared.tool_lines("crossing")
        self.crossing = None if crossing is None else set(map(start_of, crossing))
        self.files = {name.partition("::")[0] for name in crossing or [] if "::" in name}
        self.finds_crossing = shared.tool_lines("finds_crossing") is not None
        self.restarts, self.earlier = 0, dict[str, Any]()
        if EARLIER.exists():
            self.restarts, self.earlier = json.loads(EARLIER.read_text())
        for name, (outcome, message) in self.earlier.items():
            report.add(name, outcome, message)
        self.unloadable: dict[Path, str] = {}
        self.connect(packages, runner)

    def connect(self, packages: list[str], runner: set[str]) -> None:
        runtime = os.environ["WARRANT_BRIDGE"]
        sys.path.insert(1, runtime)
        self.importer: Any = importlib.import_module("warrant_bridge.importer")
        execution = importlib.import_module("warrant_bridge.execution")
        doubts = importlib.import_module("warrant_bridge.doubts")
        shared.put_workspace_first(runner)
        hide_from_programs(packages)
        environment = os.environ.get("VIRTUAL_ENV")
        python = f"{environment}/bin/python3" if environment else "python3"
        command = ["warrant-run", python, "-B", f"{runtime}/warrant_serve.py", *packages]
        self.side = self.importer.open_bridge(command, FIRST_VARIABLES, packages,
                                              str(shared.WORKSPACE), shared.declared("name"))
        self.side.on_fault = self.blame_loading_file
        self.doubts = None
        if self.crossing is None:
            self.doubts = doubts.Doubts(self.side, str(shared.WORKSPACE), self.finds_crossing)
        # The library must find the files that a test makes for it.
        tempfile.tempdir = str(Path(os.environ["WARRANT_SHARED"]).resolve())
        execution.Execution(self.side, packages, tempfile.tempdir).watch()

    def blame_loading_file(self, fault: Exception) -> None:
        path = loading_file()
        if path and not self.side.broken:
            self.unloadable.setdefault(path, str(fault))

    def end_loading(self) -> None:
        self.side.on_fault = lambda fault: None

    def is_due(self, name: str) -> bool:
        if self.unloadable or name in self.earlier:
            return False
        return self.crossing is None or start_of(name) in self.crossing

    def give_up(self, *_: object) -> NoReturn:
        self.side.doubts.append(f"the test has not ended after {SECONDS_TO_CROSS} seconds")
        raise TimeoutError(self.side.doubts[-1])

    def begin_test(self) -> None:
        if self.doubts:
            self.doubts.begin_test()
        if self.finds_crossing:
            signal.signal(signal.SIGALRM, self.give_up)
            signal.setitimer(signal.ITIMER_REAL, SECONDS_TO_CROSS, 1)

    def end_test(self) -> str | None:
        """Why it fails though it has passed. What follows it is not limited."""
        if self.finds_crossing:
            signal.setitimer(signal.ITIMER_REAL, 0)
        doubt = self.doubts.find() if self.doubts else None
        self.side.begin_test(sys.maxsize)
        return doubt and f"the bridge: {doubt}"

    def take_fault(self) -> str | None:
        """Why the last test fails, whatever it has asserted or caught."""
        faults = self.side.take_faults()
        return str(faults[0]) if faults else None

    def take_traceback(self) -> str:
        text: str = self.side.last_traceback
        self.side.last_traceback = ""
        return text

    def is_broken(self) -> bool:
        return self.side.broken is not None

    def restart(self, cases: dict[str, Any]) -> None:
        """This whole program, since its modules hold proxies. It returns if that was done too
        often."""
        if self.restarts == MOST_RESTARTS:
            print(f"the bridge: gave up after {MOST_RESTARTS} new starts of the library")
            return
        EARLIER.write_text(json.dumps([self.restarts + 1, cases]))
        sys.stdout.flush()
        os.chdir(shared.START)
        signal.setitimer(signal.ITIMER_REAL, 0)
        os.execve(sys.executable, [sys.executable, "-B", *FIRST_ARGUMENTS], FIRST_VARIABLES)

    def finish(self, is_incomplete: bool) -> None:
        """If the library's process is lost, the other tests run with a new one."""
        self.side.close()
        # Such a file may have caught its fault, or have cost the other files their library.
        for path, reason in self.unloadable.items():
            path.unlink()
            path.write_text(f"raise ImportError({reason!r})\n")
        if self.unloadable:
            self.restart(self.earlier)
        elif (is_incomplete or self.is_broken()) and len(self.report.cases) > len(self.earlier):
            self.restart(self.report.cases)
        EARLIER.unlink(missing_ok=True)

    def leave(self, status: int) -> NoReturn:
        """Without waiting for a test's thread, which may wait for the library."""
        has_failed = any(case[0] in ("failed", "unbuilt") for case in self.report.cases.values())
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status or int(has_failed))


def open_if_asked(runner: set[str], report: shared.Report) -> Bridge | None:
    packages = shared.tool_lines("imports")
    return Bridge(packages, runner, report) if packages else None
