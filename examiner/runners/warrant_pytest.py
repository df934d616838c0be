"""Runs pytest in a cell, as `warrant_pytest.py suite|tripwire ARGUMENT...`, and is its plug-in."""

from __future__ import annotations

import importlib.metadata
import json
import os
import sys
import unittest
from pathlib import Path
from typing import Any, Generator, TypeVar

import warrant_bridged
import warrant_python as shared

if __name__ == "__main__":
    shared.open_path_for_runner()

import pytest  # noqa: E402

# The settings of pytest and its plug-ins that would end a run early, or rewrite expected values.
FORCED = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "stepwise": False,
    "stepwise_skip": False,
    "update_snapshots": False,
    "snapshot_update": False,
    "force_regen": False,
    "regen_all": False,
    "update_goldens": False,
}
# Those that choose among the project's tests, or judge all of them together.
FOR_WHOLE_SUITES = {"keyword": "", "markexpr": "", "deselect": [], "cov_source": []}
PASSED_FILES = shared.SCRATCH / "passed.json"
PLAIN_TRIPWIRES = """

def test_{0}_equal():
    assert len([]) == 1


def test_{0}_raises():
    import pytest

    with pytest.raises(KeyError):
        pass


def test_{0}_approx():
    import pytest

    assert 0 == pytest.approx(1)
"""
Hook = TypeVar("Hook")


def around_all_others(hook: Hook) -> Hook:
    pytest.hookimpl(hookwrapper=True, tryfirst=True)(hook)
    return hook


def is_builders(distribution: importlib.metadata.Distribution) -> bool:
    """Whether it lies among the workspace's own files, or was installed from them."""
    if not shared.is_installed(distribution):
        return True
    origin = distribution.read_text("direct_url.json") or ""
    return shared.WORKSPACE.as_uri() in origin or '"editable": true' in origin


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    """Called before plug-ins are looked for, and in the workers of pytest-xdist too."""
    load = pluginmanager.load_setuptools_entrypoints

    def load_others(group: str, name: str | None = None) -> int:
        for distribution in importlib.metadata.distributions():
            points = [point for point in distribution.entry_points if point.group == group]
            if name or not points or not is_builders(distribution):
                continue
            for point in points:
                if not pluginmanager.has_plugin(point.name):
                    pluginmanager.set_blocked(point.name)
        return int(load(group, name))

    setattr(pluginmanager, "load_setuptools_entrypoints", load_others)


def force(options: object, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if hasattr(options, name):
            setattr(options, name, value)


class Run:
    """One call of pytest: of the project's suite, or else of `files`."""

    def __init__(self, files: list[str] | None, is_tripwire: bool) -> None:
        self.files = files
        self.is_tripwire = is_tripwire
        self.report = shared.Report(os.environ["WARRANT_REPORT"])
        self.root = shared.START
        self.failures = 0
        self.has_ended = False
        self.was_stopped = False

    def name_of(self, node: str) -> str:
        path, separator, rest = node.partition("::")
        return os.path.relpath(self.root / path, shared.START) + separator + rest

    def force_settings(self, options: object) -> None:
        force(options, FORCED)
        if self.files is not None:
            # Workers would not have this object's hooks.
            force(options, {**FOR_WHOLE_SUITES, "numprocesses": 0, "dist": "no"})

    @around_all_others
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        self.force_settings(early_config.known_args_namespace)
        outcome = yield
        if outcome.excinfo and outcome.excinfo[0].__name__ == "ConftestImportFailure":
            failure = outcome.excinfo[1]
            self.report.add(self.name_of(str(failure.path)), "unbuilt", str(failure))
            self.has_ended = True

    @around_all_others
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        self.root = Path(config.rootpath)
        self.force_settings(config.option)
        if self.files is not None:
            config.args = self.files
            config.getini("python_functions").append("test")
            config.getini("python_classes").append("Test")
        yield

    def is_wanted(self, name: str, dropped: set[str]) -> bool:
        if self.is_tripwire:
            return shared.tripwire_name() in name
        path, _, rest = name.partition("::")
        return f"{path}::{rest.partition('[')[0]}" not in dropped

    @around_all_others
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        """The project's hooks may choose among its own tests, but not among ours."""
        dropped = shared.dropped_tests()
        collected = list(items)
        yield
        if self.files is None:
            return
        kept = set(items)
        ordered = items + [item for item in collected if item not in kept]
        items[:] = [item for item in ordered if self.is_wanted(self.name_of(item.nodeid), dropped)]

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.failures += 1
            self.report.add(self.name_of(report.nodeid), "unbuilt", report.longreprtext)
        elif report.skipped:
            self.report.add(self.name_of(report.nodeid), "skipped")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        name = self.name_of(report.nodeid)
        if report.failed:
            self.failures += 1
            self.report.add(name, "failed", report.longreprtext)
        elif report.skipped:
            self.report.add(name, "skipped")
        elif report.passed and report.when == "call":
            self.report.add(name, "passed")

    def pytest_keyboard_interrupt(self) -> None:
        """Called for pytest.exit too, which can give the run any status."""
        self.was_stopped = True

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        # A coverage limit counts as one more failure, with no test to it.
        self.report.has_other_fault = session.testsfailed > self.failures
        self.has_ended = exitstatus != pytest.ExitCode.INTERRUPTED and not self.was_stopped


class AcrossBridge:
    """The plug-in for a check with `imports`."""

    def __init__(self, bridge: warrant_bridged.Bridge, run: Run) -> None:
        self.bridge = bridge
        self.run = run
        bridge.prepare(run.report)
        bridge.importer.watch_monkeypatch(bridge.side, pytest.MonkeyPatch)
        make = pytest.TempPathFactory.mktemp
        # The library sees these folders, so they are not named after their tests.
        setattr(pytest.TempPathFactory, "mktemp",
                lambda factory, basename, numbered=True: make(factory, "tmp", True))

    def pytest_make_parametrize_id(self, val: object) -> Any:
        return self.bridge.importer.name_parameter(val)

    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        """True passes over a test: it has run before, or is left for the next process."""
        is_done = self.run.name_of(item.nodeid) in self.bridge.earlier
        return True if is_done or self.bridge.is_broken() else None

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if isinstance(item, pytest.Function) and not self.bridge.is_tests_own(item.function):
            pytest.fail(warrant_bridged.WRAPPED, pytrace=False)

    @around_all_others
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        fault, traceback = self.bridge.take_fault(), self.bridge.take_traceback()
        if fault and not report.failed:
            report.outcome, report.longrepr = "failed", fault
        if traceback and hasattr(report.longrepr, "addsection"):
            report.longrepr.addsection("in the library", traceback.rstrip())


def write_tripwires() -> list[str]:
    """One file in each folder in which a test has passed, since hooks hold by folder.

    The files of those tests are loaded again, and with them whatever the code patches.
    """
    passed: list[str] = json.loads(PASSED_FILES.read_text())
    tripwires = []
    for folder in sorted({Path(path).parent for path in passed}):
        path = folder / f"test_{os.urandom(6).hex()}.py"
        path.write_text(shared.tripwire_class() + PLAIN_TRIPWIRES.format(shared.tripwire_name()))
        tripwires.append(str(path))
    return [path for path in passed if os.path.isfile(path)] + tripwires


def main(call: str, *arguments: str) -> int:
    bridge = warrant_bridged.open_if_asked()
    if not bridge:
        shared.put_workspace_first({"pytest", "_pytest"})
    if any(Path(folder, "_pytest").is_dir() for folder in shared.source_folders()):
        sys.exit("warrant: pytest cannot be both the runner and the code under test: use `run`")
    is_tripwire = call == "tripwire"
    run = Run(write_tripwires() if is_tripwire else shared.tool_lines("files"), is_tripwire)
    if run.files == []:
        run.report.write()
        return 0
    if run.files and not is_tripwire:
        for kind in (unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception):
            run.report.watch_skips(kind)
    cache = Path(os.environ["TMPDIR"], "pytest-cache")
    own = ["-p", "warrant_pytest", "-o", f"cache_dir={cache}"]
    plugins: list[object] = [run, AcrossBridge(bridge, run)] if bridge else [run]
    status = int(pytest.main([*own, *arguments, *(run.files or [])], plugins=plugins))
    if bridge:
        bridge.finish(run.report)
    passed = [name for name, (outcome, _) in run.report.cases.items() if outcome == "passed"]
    PASSED_FILES.write_text(json.dumps(sorted({name.partition("::")[0] for name in passed})))
    if run.has_ended:
        run.report.write()
    return 0 if status == pytest.ExitCode.NO_TESTS_COLLECTED else status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
