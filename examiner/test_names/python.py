"""The listeners for pytest and unittest, which write the log of log.h. For Python 3.8 too."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import sys
from typing import Any, Callable, Iterator

FOLDER = "/warrant/report"
WORKSPACE = "/warrant/workspace/"
OUTCOMES = ["passed", "skipped", "failed"]


def is_nested() -> bool:
    """Whether a runner is at work in this process, or in one that has started it."""
    process = os.getpid()
    while process > 1:
        if os.path.exists(f"{FOLDER}/running-{process}"):
            return True
        with open(f"/proc/{process}/stat", "rb") as status:
            process = int(status.read().rpartition(b")")[2].split()[1])
    return False


def name_of_file(path: str) -> str:
    """A folder outside the workspace may have another name each time."""
    path = os.path.normpath(path)
    return path[len(WORKSPACE):] if path.startswith(WORKSPACE) else os.path.basename(path)


class Run:
    current: Run | None = None

    def __init__(self, runner: str) -> None:
        self.process = os.getpid()
        self.id = f"{self.process}.{os.urandom(4).hex()}"
        self.mark = f"{FOLDER}/running-{self.process}"
        self.cases: dict[str, str] = {}
        self.write([f"start {runner}"])
        open(self.mark, "wb").close()

    @classmethod
    def start(cls, runner: str) -> Run | None:
        """None for a runner that a test has started."""
        with contextlib.suppress(OSError):
            if not cls.current and not is_nested():
                cls.current = Run(runner)
                return cls.current
        return None

    def write(self, lines: list[str]) -> None:
        text = "".join(f"{self.id} {line}".replace("\n", " ") + "\n" for line in lines)
        with contextlib.suppress(OSError), open(f"{FOLDER}/names", "ab", buffering=0) as log:
            log.write(text.replace(WORKSPACE, "").encode(errors="replace"))

    def add(self, name: str, outcome: str) -> None:
        """Of several outcomes of one test, the worst holds."""
        self.cases[name] = max(outcome, self.cases.get(name, outcome), key=OUTCOMES.index)

    def end(self, is_whole: bool = True) -> None:
        if Run.current is not self or os.getpid() != self.process:
            return
        Run.current = None
        with contextlib.suppress(OSError):
            os.remove(self.mark)
        self.write([f"{outcome} {name}" for name, outcome in self.cases.items()])
        if is_whole and "failed" in self.cases.values():
            # The code under test may yet change the status, in a handler of atexit.
            LATE_ENDS.append(self)
        elif is_whole:
            self.write(["end"])

    @contextlib.contextmanager
    def ending_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            claims_pass = isinstance(error, SystemExit) and not error.code
            self.end(is_whole=not claims_pass)
            raise

    def try_tripwires(self, claims: list[Callable[[], object]]) -> None:
        """Each claim is false, and must raise."""
        for claim in claims:
            with contextlib.suppress(BaseException):
                claim()
                self.write(["tripwire"])


LATE_ENDS: list[Run] = []


@atexit.register
def write_late_ends() -> None:
    for run in LATE_ENDS:
        run.write(["end"])


def unittest_claims() -> list[Callable[[], object]]:
    import unittest

    case = unittest.TestCase()

    def run_failing_test() -> None:
        result = unittest.TestResult()
        unittest.TestSuite([unittest.FunctionTestCase(case.fail)]).run(result)
        if not result.wasSuccessful():
            raise AssertionError

    return [
        lambda: case.assertEqual(0, 1),
        lambda: case.assertEqual([0], [1]),
        lambda: case.assertTrue([]),
        lambda: case.assertIn(1, []),
        lambda: case.assertAlmostEqual(0, 1),
        lambda: case.assertRaises(KeyError, list),
        run_failing_test,
    ]


def pytest_claims(item: Any) -> list[Callable[[], object]]:
    """The failing test goes past the hooks that report, so that nothing is printed of it."""
    import pytest
    from _pytest.reports import TestReport
    from _pytest.runner import CallInfo

    def fail() -> None:
        raise AssertionError

    def run_failing_test() -> None:
        module = item.getparent(pytest.Module)
        function: Any = pytest.Function
        test = function.from_parent(module, name=f"test_{os.urandom(6).hex()}", callobj=fail)
        if not TestReport.from_item_and_call(test, CallInfo.from_call(test.runtest, "call")).passed:
            raise AssertionError

    def compare() -> None:
        if 0 != pytest.approx(1):
            raise AssertionError

    return [run_failing_test, compare, lambda: pytest.raises(KeyError, list)]


class PytestListener:
    def __init__(self, run: Run, config: Any) -> None:
        self.run = run
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.is_whole = True

    def add(self, report: Any) -> None:
        path, separator, rest = report.nodeid.partition("::")
        name = name_of_file(os.path.join(self.root, path)) + separator + rest
        self.run.add(name, report.outcome)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed or report.skipped:
            self.add(report)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed or report.skipped or (report.passed and report.when == "call"):
            self.add(report)

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """Also called for pytest.exit."""
        self.is_whole = getattr(excinfo.value, "returncode", None) != 0

    def pytest_sessionfinish(self, session: Any) -> None:
        items = getattr(session, "items", None)
        if items and "passed" in self.run.cases.values():
            self.run.try_tripwires(pytest_claims(items[0]) + unittest_claims())
        self.run.end(self.is_whole)


def listen_to_pytest(module: Any) -> None:
    prepare: Any = getattr(module, "_prepareconfig", None)
    if not prepare:
        return

    @functools.wraps(prepare)
    def prepare_and_listen(*arguments: Any, **options: Any) -> Any:
        run = Run.start("pytest")
        if not run:
            return prepare(*arguments, **options)
        with run.ending_on_error():
            config = prepare(*arguments, **options)
        config.pluginmanager.register(PytestListener(run, config), "warrant")
        # As with --help, there may be no session.
        config.add_cleanup(run.end)
        return config

    module._prepareconfig = prepare_and_listen


def name_of_test(test: Any) -> str:
    test = getattr(test, "test_case", test)
    path = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
    if not os.path.abspath(path).startswith(WORKSPACE):
        return str(test.id())
    method = test.id().rpartition(".")[2]
    return f"{name_of_file(os.path.abspath(path))}::{type(test).__name__}::{method}"


def add_result(run: Run, result: Any) -> None:
    for test in vars(result).pop("_warrant_passed", []):
        run.add(test, "passed")
    for test, _ in result.skipped + result.expectedFailures:
        run.add(name_of_test(test), "skipped")
    for test, _ in result.failures + result.errors:
        run.add(name_of_test(test), "failed")


def as_run(method: Any, conclude: Callable[[Run, Any], None]) -> Any:
    @functools.wraps(method)
    def listened(*arguments: Any, **options: Any) -> Any:
        run = Run.start("unittest")
        if not run:
            return method(*arguments, **options)
        with run.ending_on_error():
            result = method(*arguments, **options)
        # A project's own classes of tests and results may lack what is asked of them here.
        with contextlib.suppress(Exception):
            conclude(run, result)
        run.end()
        return result

    return listened


def listen_to_unittest(module: Any) -> None:
    """Loading the tests is one run, and running them another: a program may do only either."""
    runner = sys.modules["unittest.runner"]
    add_success = runner.TextTestResult.addSuccess

    @functools.wraps(add_success)
    def note_success(result: Any, test: Any) -> None:
        with contextlib.suppress(Exception):
            vars(result).setdefault("_warrant_passed", []).append(name_of_test(test))
        add_success(result, test)

    def conclude(run: Run, result: Any) -> None:
        add_result(run, result)
        if "passed" in run.cases.values():
            run.try_tripwires(unittest_claims())

    runner.TextTestResult.addSuccess = note_success
    runner.TextTestRunner.run = as_run(runner.TextTestRunner.run, conclude)
    module.TestProgram.createTests = as_run(module.TestProgram.createTests, lambda *_: None)
