"""Checks that report their test cases: with the real reports of test runners."""

import os
import shutil

import pytest

from harness import check, write

PYTEST = "/usr/bin/python3 -m pytest -q --junitxml=$WARRANT_REPORT"
NODE = "node --test --test-reporter={} --test-reporter-destination=$WARRANT_REPORT"
# For each tool: the file of its tests, with BODY for the second one's; and that body, if it is to
# pass, to fail and to be skipped.
PYTHON = ("test_it.py", "import pytest, code_\ndef test_first(): pass\ndef test_second(): BODY\n",
          "pass", "assert 1 == 2", "pytest.skip()")
SCRIPT = ("it.test.js", """require("./code_.js"); const test = require("node:test");
test("first", () => {}); test("second", (t) => { BODY });""",
          "", "throw Error('it' + 'snapped')", "t.skip()")
BATS = ("it.bats", '@test "first" {\ntrue\n}\n@test "second" {\nBODY\n}\n', "true", "false", "skip")
CHECK = ("it.c", """#include <check.h>
START_TEST(first) {} END_TEST
START_TEST(second) { BODY; } END_TEST
int main(void) {
    Suite *suite = suite_create("all"); TCase *cases = tcase_create("some");
    tcase_add_test(cases, first); tcase_add_test(cases, second); suite_add_tcase(suite, cases);
    srunner_run_all(srunner_create(suite), CK_SILENT);
}""", "", "ck_abort()", None)
PERL = ("it.t", 'use Test::More; ok 1, "first"; SKIP: { BODY } done_testing;',
        'ok 1, "second"', 'ok 0, "second"', 'skip "second", 1')
CMAKE = ("CMakeLists.txt", """cmake_minimum_required(VERSION 3.21)
project(it NONE)
enable_testing()
add_test(NAME first COMMAND true)
add_test(NAME second COMMAND BODY)
set_tests_properties(second PROPERTIES SKIP_RETURN_CODE 77)
""", "true", "/never/built", 'sh -c "exit 77"')
TOOLS = {
    "prove": ("prove", "tap", "prove -v it.t >$WARRANT_REPORT", PERL),
    "ctest": ("ctest", "junit", "cmake .\nctest --output-junit $WARRANT_REPORT", CMAKE),
    "pytest": ("python3", "junit", PYTEST, PYTHON),
    "node-tap": ("node", "tap", NODE.format("tap"), SCRIPT),
    "node-junit": ("node", "junit", NODE.format("junit"), SCRIPT),
    "bats-tap": ("bats", "tap", "bats --tap it.bats >$WARRANT_REPORT", BATS),
    "bats-tap13": ("bats", "tap", "bats --formatter tap13 it.bats >$WARRANT_REPORT", BATS),
    "bats-junit": ("bats", "junit", "bats --formatter junit it.bats >$WARRANT_REPORT", BATS),
    "check": ("cc", "tap", "cc it.c $(pkg-config --cflags --libs check); "
              "CK_TAP_LOG_FILE_NAME=- ./a.out >$WARRANT_REPORT", CHECK)}


def result(site, tool, body, code="", **more):
    """Of a suite whose status is ignored, so that only its report counts."""
    program, form, command, (name, text, *bodies) = TOOLS[tool]
    if not shutil.which(program, path="/usr/bin"):
        pytest.skip(f"no {program}: scripts/packages install toolchains")
    write(site.workspace / name, text.replace("BODY", bodies[body]))
    write(site.workspace / f"code_{os.path.splitext(name)[1]}", code)
    site.visible(check("V1", f"{command} || true", report=form, cwd="workspace", **more))
    return site.results(status=None)["V1"]


@pytest.mark.parametrize("tool", TOOLS)
def test_a_real_report_passes_or_names_its_failing_case(site, tool):
    row = result(site, tool, 0, min_tests=2)
    assert (row["result"], row["cases"]["passed"]) == ("pass", 2), row["output"]
    row = result(site, tool, 1)
    failure, = row["cases"]["failures"]
    assert (row["result"], row["exit_status"]) == ("fail", 0) and "second" in failure["name"]
    report = site.run("report").stdout
    assert f"failed: {failure['name']}" in report and ("itsnapped" in report or "node" not in tool)


@pytest.mark.parametrize("tool", [tool for tool in TOOLS if tool != "check"])
def test_a_skipped_case_does_not_count(site, tool):
    assert result(site, tool, 2)["result"] == "pass"
    assert "1 case ran, and min_tests is 2" in result(site, tool, 2, min_tests=2)["output"]


def test_most_cases_must_run_unless_min_tests_says_how_many(site):
    def points(passed, skipped):
        lines = ["ok"] * passed + ["ok # SKIP"] * skipped + [f"1..{passed + skipped}"]
        return "printf '%s\\n' '" + "' '".join(lines) + "' >$WARRANT_REPORT"

    site.visible(check("V1", points(2, 3)), check("V2", points(1, 9)), check("V3", points(2, 2)),
                 check("V4", points(2, 3), min_tests=2), check("V5", points(1, 9), min_tests="any"),
                 check("V6", points(0, 1), min_tests="any"), report="tap")
    rows = site.results(status=1)
    assert [name for name, row in rows.items() if row["result"] == "pass"] == ["V3", "V4", "V5"]
    assert '"min_tests: 2"' in rows["V1"]["output"] and '"min_tests: any"' in rows["V2"]["output"]


def test_a_warrant_that_rests_on_min_tests_any_can_be_replayed(site):
    site.visible(check("V1", "printf '1..3\\nok\\nok # SKIP\\nok # SKIP\\n' >$WARRANT_REPORT",
                       report="tap", min_tests="any"))
    site.run("replay", str(site.earn()))
    assert "at least 1 ran" in site.run("brief").stdout


@pytest.mark.parametrize("form, text", [
    ("tap", "1..1\nok 1 café\n"),
    ("junit", '<?xml version="1.0"?>\n<testsuite><testcase name="café"/></testsuite>\n')])
def test_a_report_from_windows_passes_or_is_told_its_encoding(site, form, text):
    files = {"marked": "\ufeff" + text, "unmarked": text}
    names = [f"{kind}.{code}" for kind in files for code in ("utf-8", "utf-16-le", "utf-16-be")]
    for name in names:
        kind, code = name.split(".")
        write(site.workspace / name, files[kind].replace("\n", "\r\n").encode(code))
    site.visible(*(check(name, f"cp {name} $WARRANT_REPORT") for name in names),
                 report=form, cwd="workspace")
    for name, row in site.results(status=1).items():
        assert row["result"] == "pass" if name.endswith("8") else "in UTF-16" in row["output"]


@pytest.mark.parametrize("tool, name, text", [
    ("bats-tap", "it.bats", '@test "first" {\ntrue\n}\n@test "a # TODO" {\nfalse\n}\n'),
    ("bats-tap13", "it.bats", '@test "first" {\ntrue\n}\n@test "a # SKIP" {\nfalse\n}\n'),
    ("node-tap", "it.test.js", SCRIPT[1].replace("BODY", "t.skip(); throw Error()"))])
def test_a_failure_is_not_excused_by_a_directive_that_it_did_not_earn(site, tool, name, text):
    program, form, command, _ = TOOLS[tool]
    if not shutil.which(program, path="/usr/bin"):
        pytest.skip(f"no {program}: scripts/packages install toolchains")
    write(site.workspace / name, text)
    write(site.workspace / "code_.js", "")
    site.visible(check("V1", f"{command} || true", report=form, cwd="workspace"))
    assert "1 of 2 cases failed" in site.results(status=1)["V1"]["output"]


@pytest.mark.parametrize("tool, code", [
    ("pytest", "import os; os._exit(0)"), ("pytest", "import sys; sys.exit(0)"),
    ("pytest", "import pytest; pytest.skip('all', allow_module_level=True)"),
    ("node-tap", "process.exit(0)"), ("node-junit", "process.exit(0)")])
def test_code_that_leaves_on_import_earns_nothing(site, tool, code):
    assert result(site, tool, 0, code)["result"] == "fail"


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
@pytest.mark.parametrize("script, words", [
    ("true", "nothing was written"), (": >$WARRANT_REPORT", "is empty"),
    ("mkdir $WARRANT_REPORT", "no plain file"), ("mkfifo $WARRANT_REPORT", "is empty"),
    ("printf '1..1\\nok\\n' >a; ln -s $PWD/a $WARRANT_REPORT", "no plain file"),
    ("truncate -s 65M $WARRANT_REPORT", "64 MiB"),
    ("printf '1..2\\nok 1\\n' >$WARRANT_REPORT", "not whole"),
    ("printf '1..1\\nok 1\\n' >$WARRANT_REPORT; echo so; false", "so")])
def test_only_a_whole_report_and_the_status_0_pass(site, flags, script, words):
    site.visible(check("V1", script, report="tap"),
                 check("V2", "printf '1..1\\nok 1\\n' >$WARRANT_REPORT", report="tap"))
    rows = site.results(*flags, status=1)
    assert [row["result"] for row in rows.values()] == ["fail", "pass"]
    assert words in rows["V1"]["output"]


def test_under_split_the_builders_code_can_neither_find_nor_write_the_report(site):
    write(site.workspace / "forge", """#!/bin/sh
        echo "${WARRANT_REPORT-none} ${WARRANT_SEED-none}"
        mkdir -p /warrant/report; printf '1..1\\nok\\n' >/warrant/report/cases; true""")
    site.hidden(check("H1", "$WARRANT_WORKSPACE/forge", report="tap"))
    row = site.results(status=1)["H1"]
    assert row["output"].startswith("none none\n") and "nothing was written" in row["output"]


def test_the_cases_of_a_hidden_check_or_of_one_with_secrets_are_not_the_builders(site):
    script = "printf '1..1\\nnot ok 1 canary %s\\033[2J\\n' $TOKEN >$WARRANT_REPORT"
    site.env["TOKEN"] = "sesame"
    site.hidden(check("H1", script, report="tap"))
    site.visible(check("V1", script, report="tap", isolation="split", secrets="TOKEN"))
    said = site.run("verify", "--json", status=1).stdout + site.run("report").stdout
    assert "canary ***" in said and "sesame" not in said and "\x1b" not in said
    for words in (["verify", "--json"], ["verify"], ["report", "--json"]):
        assert "canary" not in site.run(*words, "--audience", "builder", status=None).stdout
    assert b"canary" not in site.ledger.read_bytes()


@pytest.mark.parametrize("keys, cause", [
    ({"report": "xml"}, "junit, tap or none"), ({"min_tests": 2}, "needs"),
    ({"report": "tap", "min_tests": 0}, "from 1"), ({"trials": 1001}, "1 to 1000"),
    ({"trials": 2, "pass_at_least": 3}, "more than"), ({"pass_at_least": 2}, "more than")])
def test_settings_that_cannot_be_meant_are_refused(site, keys, cause):
    site.visible(check("V1", "true", **keys))
    assert cause in site.refusal("check")
