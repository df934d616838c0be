"""Runs unittest in a cell, and then the tripwires in the same process."""

from __future__ import annotations

import importlib
import io
import os
import re
import sys
import traceback
import unittest
from pathlib import Path
from typing import Any, Iterator

import warrant_bridged
import warrant_python as shared


def name_of(test: unittest.TestCase) -> str:
    """By file, which is the same from whatever folder the module was imported."""
    test = getattr(test, "test_case", test)
    path = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    if not path or not any(shared.is_within(path, top) for top in (shared.WORKSPACE, shared.START)):
        return test.id()
    method = test.id().rpartition(".")[2]
    return f"{os.path.relpath(path, shared.START)}::{type(test).__name__}::{method}"


def subtest_label(subtest: Any) -> str:
    """Without addresses, which differ from run to run."""
    label = subtest.id()[len(subtest.test_case.id()):].strip()
    return re.sub(r" at 0x[0-9a-f]+", "", label).replace("/", "|")


class Result(unittest.TextTestResult):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.passed: list[unittest.TestCase] = []

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed.append(test)

    def copy_to(self, report: shared.Report) -> None:
        for test in self.passed:
            report.add(name_of(test), "passed")
        for test, _ in self.skipped + self.expectedFailures:
            report.add(name_of(test), "skipped")
        for test in self.unexpectedSuccesses:
            report.add(name_of(test), "failed", "it passed, and was expected to fail")
        for test, message in self.failures + self.errors:
            is_module = type(test).__name__ == "_FailedTest"
            name = name_of(test).replace("unittest.loader._FailedTest.", "")
            report.add(name, "unbuilt" if is_module else "failed", message)
            # Else one subtest that fails on the base would excuse all the others.
            if hasattr(test, "test_case"):
                report.add(f"{name}/{subtest_label(test)}", "failed", message)


class Runner(unittest.TextTestRunner):
    resultclass = Result

    def run(self, test: Any) -> Any:
        self.failfast = False
        return super().run(test)


def runner_across(bridge: warrant_bridged.Bridge) -> type[Runner]:
    class BridgedResult(Result):
        def startTest(self, test: unittest.TestCase) -> None:
            super().startTest(test)
            bridge.begin_test()

        def stopTest(self, test: unittest.TestCase) -> None:
            doubt = bridge.end_test()
            fault, traceback = bridge.take_fault(), bridge.take_traceback()
            has_passed = bool(self.passed) and self.passed[-1] is test
            if fault or (doubt and has_passed):
                self.errors.append((test, f"{fault or doubt}\n"))
            elif traceback and self.errors and self.errors[-1][0] is test:
                self.errors[-1] = (test, f"{self.errors[-1][1]}In the library:\n{traceback}")
            if bridge.is_broken():
                self.stop()
            super().stopTest(test)

    class BridgedRunner(Runner):
        resultclass = BridgedResult

        def run(self, test: Any) -> Any:
            bridge.end_loading()
            return super().run(unittest.TestSuite(due_tests(bridge, test)))

    return BridgedRunner


def due_tests(bridge: warrant_bridged.Bridge, suite: Any) -> Iterator[unittest.TestCase]:
    modules = {file[:-len(".py")].replace("/", ".") for file in bridge.files}
    for test in each_test(suite):
        method = test.id().rpartition(".")[2]
        if type(test).__module__ == "unittest.loader":
            # It stands for a module that did not load.
            name = getattr(test, "_testMethodName")
            if bridge.crossing is None or any(f".{name}." in f".{one}." for one in modules):
                yield test
        elif not bridge.is_due(name_of(test)):
            continue
        elif bridge.side.is_tests_own(getattr(test, method, None)):
            yield test
        else:
            bridge.report.add(name_of(test), "failed", warrant_bridged.WRAPPED)


def discovery() -> list[str]:
    """Plain discovery does not look into a folder that is no package."""
    for folder in map(Path, ["tests", "test"]):
        if any(folder.glob("**/test*.py")) and not (folder / "__init__.py").exists():
            return ["discover", "-s", str(folder)]
    return ["discover"]


def each_test(suite: Any) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from each_test(test) if isinstance(test, unittest.TestSuite) else [test]


def load_file(path: Path) -> unittest.TestSuite:
    top = path.parent
    while (top / "__init__.py").exists() and top != shared.START:
        top = top.parent
    sys.path.insert(0, str(top))
    module = importlib.import_module(".".join(path.relative_to(top).with_suffix("").parts))
    if Path(module.__file__ or "") != path:
        raise ImportError(f"{module.__file__} was loaded in the place of {path}")
    return unittest.defaultTestLoader.loadTestsFromModule(module)


def load_files(files: list[str], report: shared.Report) -> unittest.TestSuite:
    tests: list[unittest.TestCase] = []
    for file in files:
        try:
            tests.extend(each_test(load_file(shared.START / file)))
        except unittest.SkipTest:
            report.add(file, "skipped")
        except (Exception, SystemExit):
            traceback.print_exc()
            report.add(file, "unbuilt", traceback.format_exc())
    dropped = shared.dropped_tests()
    return unittest.TestSuite(test for test in tests if name_of(test) not in dropped)


def run_tripwires(path: str) -> None:
    names: dict[str, Any] = {"__name__": f"test_{os.urandom(6).hex()}"}
    exec(shared.tripwire_class(), names)
    [tripwires] = [value for name, value in names.items() if name.startswith("Test")]
    report = shared.Report(path)
    tests = unittest.TestLoader().loadTestsFromTestCase(tripwires)
    Runner(stream=io.StringIO()).run(tests).copy_to(report)
    report.write()


def main(*arguments: str) -> int:
    shared.open_path_for_runner()
    report = shared.Report(os.environ["WARRANT_REPORT"])
    bridge = warrant_bridged.open_if_asked(set(), report)
    if not bridge:
        shared.put_workspace_first(set())
    runner = runner_across(bridge) if bridge else Runner
    files = shared.tool_lines("files")
    result: Any
    if files is None:
        words = ["unittest", *(arguments or discovery())]
        result = unittest.main(module=None, argv=words, testRunner=runner, exit=False).result
    else:
        report.watch_skips(unittest.SkipTest)
        result = runner().run(load_files(files, report))
    result.copy_to(report)
    if any(outcome in ("failed", "unbuilt") for outcome, _ in report.cases.values()):
        shared.name_missing_modules()
    if bridge:
        bridge.finish(is_incomplete=False)
    report.write()
    run_tripwires(str(shared.SCRATCH / "tripwire"))
    status = 0 if result.wasSuccessful() else 1
    return bridge.leave(status) if bridge else status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
