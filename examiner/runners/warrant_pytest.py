"""Runs pytest in a cell, as `warrant_pytest.py suite|tripwire ARGUMENT...`, and is its plug-in."""

from __future__ import annotations

import importlib.metadata
import json
import os
import re
import sys
import unittest
from functools import lru_cache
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
# Workers would have no bridge, and the library's lines are not run here.
FOR_ONE_CELL = {"numprocesses": 0, "dist": "no", "cov_source": [], "forked": False}
SHORT_FAILURES = {"tbstyle": "native", "showlocals": False, "no_summary": True}
MOST_FAILURES_LISTED = 500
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


@lru_cache(maxsize=None)
def from_start(root: Path, path: str) -> str:
    return os.path.relpath(root / path, shared.START)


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
        return from_start(self.root, path) + separator + rest

    def force_settings(self, options: object) -> None:
        force(options, FORCED)
        if shared.tool_lines("imports"):
            force(options, FOR_ONE_CELL)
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
        self.is_incomplete = False
        bridge.importer.watch_monkeypatch(bridge.side, pytest.MonkeyPatch)
        skipping = importlib.import_module("_pytest.skipping")
        bridge.importer.call_first(skipping, "evaluate_condition", self.check_condition)
        make = pytest.TempPathFactory.mktemp
        # The library sees these folders, so they are not named after their tests.
        setattr(pytest.TempPathFactory, "mktemp",
                lambda factory, basename, numbered=True: make(factory, "tmp", True))

    def check_condition(self, item: object, mark: object, condition: object) -> None:
        """pytest would run it as code, and the library may have given it."""
        if isinstance(condition, str):
            pytest.fail("the bridge: the condition of skipif or xfail is text", pytrace=False)

    def needless_folders(self) -> list[str]:
        """Before pytest 8, a conftest.py that does not load would end the whole collection."""
        failed = [Path(name).parent for name in self.bridge.earlier if name.endswith("conftest.py")]
        needed = {folder for file in self.bridge.files for folder in Path(file).parents}
        others = [path for folder in needed if folder.is_dir() for path in folder.iterdir()
                  if path.is_dir() and path not in needed]
        return [str(shared.START / folder) for folder in failed + others]

    def pytest_configure(self, config: pytest.Config) -> None:
        config.option.ignore = [*(config.option.ignore or []), *self.needless_folders()]
        if self.bridge.finds_crossing:
            force(config.option, SHORT_FAILURES)

    @around_all_others
    def pytest_collection(self, session: pytest.Session) -> Generator[None, Any, None]:
        # Arguments may name the library's source too, for its doctests.
        if not session.config.option.pyargs:
            present = [arg for arg in session.config.args if os.path.exists(arg.partition("::")[0])]
            session.config.args = present
        yield
        self.bridge.end_loading()

    def is_needless(self, collector: pytest.Collector) -> bool:
        name = self.run.name_of(collector.nodeid)
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        is_unwanted = is_file and self.bridge.crossing is not None and name not in self.bridge.files
        return is_unwanted or self.bridge.is_broken() or name in self.bridge.earlier

    @around_all_others
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        if self.is_needless(collector):
            setattr(collector, "collect", list)
        report = (yield).get_result()
        failure = getattr(getattr(getattr(report, "call", None), "excinfo", None), "value", None)
        if type(failure).__name__ == "ConftestImportFailure":
            report.nodeid = os.path.relpath(getattr(failure, "path"), self.run.root)
            self.is_incomplete = True

    def pytest_make_parametrize_id(self, val: object) -> Any:
        return self.bridge.importer.name_parameter(val)

    @around_all_others
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Not sooner, since the project's hooks may choose by what else was collected."""
        session.items = [item for item in session.items
                         if self.bridge.is_due(self.run.name_of(item.nodeid))]
        yield

    def pytest_runtest_protocol(self) -> bool | None:
        """True passes over a test, which is left for the next process."""
        return True if self.bridge.is_broken() else None

    @around_all_others
    def pytest_runtest_setup(self) -> Generator[None, Any, None]:
        self.bridge.begin_test()
        yield

    def pytest_runtest_call(self, item: pytest.Item) -> None:
        if not isinstance(item, pytest.Function) or not self.bridge.side.is_tests_own(item.obj):
            pytest.fail(warrant_bridged.WRAPPED, pytrace=False)

    @around_all_others
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
        has_ended = call.when == "call" or call.excinfo is not None
        doubt = self.bridge.end_test() if has_ended else None
        fault = self.bridge.take_fault()
        report = (yield).get_result()
        # Showing a failure may have caused more.
        self.bridge.take_fault()
        reason = fault or (doubt if report.passed else None)
        if reason and not report.failed:
            report.outcome, report.longrepr = "failed", reason
        traceback = self.bridge.take_traceback()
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
    if shared.tool_lines("imports"):
        return tripwires
    return [path for path in passed if os.path.isfile(path)] + tripwires


def list_failures(report: shared.Report) -> None:
    """In the place of pytest's summary, which for thousands of them would fill the output."""
    failed = [(name, message) for name, (outcome, message) in report.cases.items()
              if outcome in ("failed", "unbuilt")]
    for name, message in failed[:MOST_FAILURES_LISTED]:
        reasons = re.findall(r"the bridge: .*|^[\w.]+(?:: .*)?$", message, re.MULTILINE)
        print(f"{name[:200]}: {reasons[-1][:200] if reasons else 'failed'}")


def main(call: str, *arguments: str) -> int:
    if any(Path(folder, "_pytest").is_dir() for folder in shared.source_folders()):
        sys.exit("warrant: pytest cannot be both the runner and the code under test: use `run`")
    is_tripwire = call == "tripwire"
    run = Run(write_tripwires() if is_tripwire else shared.tool_lines("files"), is_tripwire)
    if run.files == []:
        run.report.write()
        return 0
    bridge = warrant_bridged.open_if_asked({"pytest", "_pytest"}, run.report)
    if not bridge:
        shared.put_workspace_first({"pytest", "_pytest"})
    if run.files and not is_tripwire:
        for kind in (unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception):
            run.report.watch_skips(kind)
    cache = Path(os.environ["TMPDIR"], "pytest-cache")
    own = ["-p", "warrant_pytest", "-o", f"cache_dir={cache}"]
    across = AcrossBridge(bridge, run) if bridge and not is_tripwire else None
    plugins: list[object] = [run, across] if across else [run]
    status = int(pytest.main([*own, *arguments, *(run.files or [])], plugins=plugins))
    if status != 0 and not is_tripwire:
        shared.name_missing_modules()
    if bridge:
        bridge.finish(is_incomplete=across is not None and across.is_incomplete)
    if bridge and bridge.finds_crossing:
        list_failures(run.report)
    passed = [name for name, (outcome, _) in run.report.cases.items() if outcome == "passed"]
    PASSED_FILES.write_text(json.dumps(sorted({name.partition("::")[0] for name in passed})))
    if run.has_ended:
        run.report.write()
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        status = 0
    return bridge.leave(status) if bridge else status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
