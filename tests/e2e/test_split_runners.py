"""Tests that run in the workspace's cell are never `split`, and the builder's never stand in for
the check's."""

import pytest

from harness import check, write
from test_split_rules import PYTHON, W, assert_passed, assert_stopped, own

TEST = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {}\n"
UNITTEST = f"{PYTHON} -m unittest"


@pytest.fixture
def app(site):
    """The runners in bin stand for those that a project installs for itself."""
    for path in ("test_api.py", "tests/test_own.py"):
        write(site.workspace / path, TEST.format("pass"))
    for name in ("pytest", "jest", "npm", "npx", "go", "cargo", "uv", "mvn", "node"):
        write(site.workspace / "bin" / name, "#!/bin/sh\n")
    write(site.workspace / "pytest.ini", "[pytest]\n")
    write(site.workspace / "Makefile", "all test:\n\ttrue\n")
    write(site.workspace / "app", "#!/bin/sh\necho 42\n")
    write(site.workspace / "echo.py", "import sys\nprint(sys.argv[1:])\n")
    write(site.workspace / "out", "42\n")
    return site


def test_a_runner_that_would_take_the_builders_tests_for_the_checks_is_an_error(app):
    own(app, "test_api.py", TEST.format("self.fail()"))
    own(app, "deep/api.test.js", "throw 1\n")
    own(app, "deep/api_test.go", "package api\n")
    assert_stopped(
        app, "leave out warrant-run",
        f"warrant-run {PYTHON} -m pytest .",
        f"warrant-run {PYTHON} -B -W error -mpytest -c pytest.ini",
        f"warrant-run {UNITTEST} test_api",
        f"warrant-run {UNITTEST} test_api.T.test_a",
        f"warrant-run {UNITTEST} discover -s .",
        f"warrant-run timeout 9 sh -c '{UNITTEST}'",
        f"cp test_api.py $WARRANT_SHARED; warrant-run {UNITTEST}",
        f"{W}/bin/pytest -k test_a",
        "warrant-run bin/uv run pytest",
        "warrant-run bin/npx jest",
        "warrant-run bin/npm run test",
        "warrant-run bin/node --test",
        "warrant-run bin/go test ./...",
        "warrant-run make test")


def test_nor_does_it_take_them_through_warrant_run_in_a_shared_cell(app):
    own(app, "test_api.py", TEST.format("self.assertTrue(self)"))
    own(app, "api_test.go", "package api\n")
    mistaken = [f"warrant-run {PYTHON} -m pytest .", f"warrant-run {UNITTEST} test_api",
                f"! warrant-run {UNITTEST} discover -s .", "warrant-run bin/go test ./..."]
    meant = [UNITTEST, f"cd {W}; warrant-run {UNITTEST}", "warrant-run make",
             f"warrant-run {UNITTEST} discover -s tests",
             f"warrant-run {UNITTEST} discover -s $WARRANT_CHECK_DIR",
             f"cp test_api.py {W}; warrant-run {UNITTEST}", "warrant-run bin/go build"]
    app.hidden(*(check(f"H{number}", script) for number, script in enumerate(mistaken + meant)),
               isolation="shared")
    for script, row in zip(mistaken + meant, app.results(status=1).values(), strict=True):
        assert row["result"] == ("fail" if script in mistaken else "pass"), (script, row["output"])
        assert ("leave out warrant-run" in row["output"]) == (script in mistaken), script


def test_the_builders_own_suite_counts_as_shared(app):
    assert_passed(
        app, "shared",
        f"warrant-run {UNITTEST}",
        f"warrant-run sh -c 'cd tests && {UNITTEST}'",
        f"{W}/bin/pytest",
        "warrant-run bin/npm test",
        "warrant-run bin/cargo +stable test",
        "warrant-run bin/mvn -q clean verify",
        "warrant-run make all test")


def test_it_can_be_asked_for_beside_tests_of_the_checks_own(app):
    own(app, "test_api.py", TEST.format("pass"))
    assert_passed(
        app, "shared",
        f"cd {W}; warrant-run {UNITTEST}",
        f"warrant-run {UNITTEST} discover -s {W}",
        f"warrant-run {UNITTEST} discover -s tests",
        f"warrant-run {UNITTEST} tests.test_own",
        "warrant-run bin/go test ./...",
        f"cp test_api.py $WARRANT_SHARED; warrant-run {UNITTEST} discover -s $WARRANT_SHARED",
        f"cp test_api.py $WARRANT_SHARED; warrant-run cp $WARRANT_SHARED/test_api.py .\n"
        f"warrant-run {UNITTEST} test_api")


def test_a_gate_that_demands_split_denies_a_runner(app):
    app.policy(gates={"merge": {"min_isolation": "split"}})
    app.hidden(check("H1", f"warrant-run {UNITTEST}"))
    app.run("approve")
    assert "the builder's code holds the assertions" in app.results()["H1"]["output"]
    assert app.reasons("merge") == ["weak_isolation"]


def test_a_script_with_an_expected_answer_is_stopped_before_the_builders_code_can_read_it(app):
    write(app.workspace / "app", "#!/bin/sh\necho started >&2; cat /proc/$PPID/cmdline >&2\n")
    scripts = ['test "$(./app)" = canary', 'out=$(./app); [[ $out == canary ]]',
               'if [ "$(./app)" != canary ]; then exit 1; fi', "./app | grep -q canary",
               "./app | grep canary", "diff <(./app) - <<<canary",
               "case $(./app) in canary) ;; *) exit 1 ;; esac",
               """sh -c 'test "$(./app)" = canary'"""]
    for number, script in enumerate(scripts):
        own(app, f"text{number}", script)
    assert_stopped(app, "Compare in the check itself",
                   *(f'warrant-run bash -c "$(cat text{n})"' for n in range(len(scripts))))
    for row in app.results(status=1).values():
        assert "started\n" not in row["output"] and "canary" not in row["output"]


def test_any_other_assertion_in_an_argument_counts_as_shared(app):
    assert_passed(
        app, "shared",
        "warrant-run sh -ec './app >made; test -s made'",
        "warrant-run sh -ec './app >made; [ -s made ] || exit 1'",
        "warrant-run sh -c './app | cmp - out'",
        "warrant-run sh -c 'cat o* | grep -q 42'",
        f"warrant-run {PYTHON} -c 'import sys; sys.exit(6 * 7 != 42)'")


def test_building_and_running_the_builders_program_stay_split(app):
    own(app, "test_api.py", TEST.format("pass"))
    assert_passed(
        app, "split",
        "warrant-run make",
        "warrant-run sh -c 'cat out > x'",
        'test "$(warrant-run ./app)" = 42',
        "echo 1 | warrant-run sh -c './app | grep -v DEBUG' | grep -x 42",
        "warrant-run sh -ec '[ -d build ] || mkdir build; ./app >build/x'",
        "warrant-run sh -ec 'i=0; while [ $i -lt 2 ]; do ./app; i=$((i + 1)); done'",
        f"{W}/app pytest test",
        f"warrant-run {PYTHON} echo.py pytest --test",
        "warrant-run bin/go run . test",
        "warrant-run bin/node app.js --test",
        "warrant-run bin/cargo build",
        "warrant-run bin/pytest --version",
        "warrant-run grep pytest pytest.ini")
