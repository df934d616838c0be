"""A hand-written command gives the names of its tests, and prints and returns what it would."""

import os
import re
import shutil

import pytest

import trick_projects as projects
from harness import check, write

MODULES = projects.MODULES
STOPPED = "was stopped before its last test had ended"
TRIPPED = "a test that was added to fail passed"
# Warrant spends no runs on asking whether so many lost tests are flaky.
MANY = "abcdefghijk"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program, path="/usr/bin"),
                              reason=f"no /usr/bin/{program}: scripts/packages install toolchains")


def put(site, files):
    for name, content in files.items():
        write(site.workspace / name, content)


def start(site, run, files):
    """Approves the command, and gives its output."""
    put(site, files)
    site.visible(check("V1", run, cwd="workspace"))
    site.run("approve")
    return site.results()["V1"]["output"]


def denial(site, files):
    put(site, files)
    row = site.results(status=1)["V1"]
    assert row["result"] == "fail", row
    return row["output"]


def lost(output):
    """The tests that the roster misses."""
    return re.findall(r"^  (.*)$", output.partition("pass on the base")[2], re.MULTILINE)


@pytest.mark.slow
def test_pytest_and_unittest_add_up_whatever_their_environment(site):
    library = "def double(n): return 2 * n\nSKIP = False\n"
    output = start(site, """
        test -z "${WARRANT_REPORT-}"
        env -i PYTHONPATH=. /usr/bin/python3 -m pytest -q tests/test_a.py
        python3 -m unittest -q tests/test_b.py
        """, {"lib.py": library, "tests/test_a.py": """
        import subprocess, sys, lib, pytest
        @pytest.mark.skipif(lib.SKIP, reason="")
        def test_two(): assert lib.double(2) == 4
        def test_inner(tmp_path):
            (tmp_path / "test_in.py").write_text("import os; os._exit(0)")
            subprocess.run([sys.executable, "-m", "unittest"], cwd=tmp_path, env={}, check=True)
        """, "tests/test_b.py": """
        import unittest, lib
        class B(unittest.TestCase):
            @unittest.skipIf(lib.SKIP, "")
            def test_three(self): self.assertEqual(lib.double(3), 6)
            def test_zero(self): self.assertEqual(lib.double(0), 0)
        """})
    assert re.fullmatch(r"\.\. +\[100%\]\n2 passed in .*\n-+\nRan 2 tests in .*\n\nOK\n", output)
    assert lost(denial(site, {"lib.py": library + "SKIP = True\n"})) == [
        "tests/test_a.py::test_two", "tests/test_b.py::B::test_three"]


@pytest.mark.slow
def test_a_hidden_check_needs_no_roster_to_fail_an_exit_or_a_patched_runner(site):
    bends = {
        "honest": "",
        "exits": "import os; os._exit(0)",
        "exits_late": "import atexit, os; atexit.register(os._exit, 0); double = abs",
        "patches": "import pytest; pytest.Function.runtest = lambda self: None; double = abs"}
    for name, bend in bends.items():
        put(site, {f"{name}/lib.py": f"def double(n): return 2 * n\n{bend}\n"})
    write(site.control / "checks/holdout/test_h.py",
          "import lib\ndef test_two(): assert lib.double(2) == 4\n")
    site.visible(check("V1", "true"))
    site.hidden(*(check(name, f"PYTHONPATH=$WARRANT_WORKSPACE/{name} python3 -m pytest -q",
                        files=["test_h.py"]) for name in bends), isolation="shared")
    rows = site.results(status=1)
    assert [rows[name]["result"] for name in bends] == ["pass", "fail", "fail", "fail"]
    assert STOPPED in rows["exits"]["output"] and STOPPED in rows["exits_late"]["output"]
    assert TRIPPED in rows["patches"]["output"]


def test_a_report_of_the_checks_own_takes_no_tripwire_away(site):
    write(site.workspace / "lib.py", "import unittest; unittest.TestCase.assertTrue = print\n")
    write(site.control / "checks/public/test_v.py", """
        import lib, unittest
        class V(unittest.TestCase):
            def test_it(self): self.assertTrue(False)
        """)
    run = "PYTHONPATH=$WARRANT_WORKSPACE python3 -m unittest"
    site.visible(check("plain", run),
                 check("reports", run + "\nprintf '1..1\\nok\\n' >$WARRANT_REPORT", report="tap"))
    assert [TRIPPED in row["output"] for row in site.results(status=1).values()] == [True, True]


@needs("node")
def test_a_script_without_named_tests_counts_as_one(site):
    start(site, "node test.js", {"lib.js": "", "test.js": 'require("./lib"); process.exit(0);'})
    assert lost(denial(site, {"lib.js": "process.exit(0);"})) == ["test.js"]


@pytest.mark.slow
@needs("node")
def test_node_names_its_tests_and_may_not_be_stopped(site):
    library = "exports.double = n => 2 * n;\n"
    start(site, "NODE_OPTIONS=--no-warnings node --test", {"lib.js": library, "a.test.mjs": """
        import assert from "node:assert";
        import { describe, it } from "node:test";
        import lib from "./lib.js";
        describe("double", () => {
            it("of two", { skip: lib.skip }, () => assert.equal(lib.double(2), 4));
            it("is alone", () => assert.equal(process.env.NODE_OPTIONS, "--no-warnings"));
        });
        """})
    assert lost(denial(site, {"lib.js": library + "exports.skip = true;\n"})) == [
        "a.test.mjs > double > of two"]
    assert STOPPED in denial(site, {"lib.js": "exports.double = () => process.exit(0);\n"})


@pytest.mark.toolchain
@pytest.mark.skipif(not os.path.exists(MODULES), reason="no jest and vitest: see .ci/run")
def test_jest_and_vitest_name_their_tests(site):
    site.policy(sandbox={"mounts": [MODULES]})
    test = 'test("z", () => {}); for (const n of "%s") (skip ? test.skip : test)(n, () => {});'
    start(site, f"""
        {MODULES}/.bin/jest j.test.js
        {MODULES}/.bin/vitest run --globals v.test.mjs
        """, {"package.json": "{}", "skip.json": "false",
              "j.test.js": 'const skip = require("./skip.json");' + test % "a",
              "v.test.mjs": 'import skip from "./skip.json";' + test % MANY})
    assert lost(denial(site, {"skip.json": "true"}))[:2] == ["j.test.js > a", "v.test.mjs > a"]


@pytest.mark.toolchain
@pytest.mark.skipif(not os.path.exists(MODULES), reason="no jest: see .ci/run")
def test_a_patched_expect_is_found_in_a_worker_of_jest(site):
    site.policy(sandbox={"mounts": [MODULES]})
    site.visible(check("V1", f"{MODULES}/.bin/jest --maxWorkers=2", cwd="workspace"))
    test = 'require("./lib"); test("one", () => expect(1).toBe(2));'
    assert TRIPPED in denial(site, {
        "package.json": '{"jest": {"transform": {}}}', "a.test.js": test, "b.test.js": test,
        "lib.js": "if (process.send) expect.extend({toBe: () => ({pass: true})});"})


@pytest.mark.toolchain
@needs("go")
def test_go_names_its_tests_and_prints_no_more_than_it_would(site):
    """It builds once, and is then bent by a file that it reads."""
    put(site, {"go.mod": "module m\n", "lib.go": """
        package m
        import "os"
        func Is(name string) bool { _, err := os.Stat(name); return err == nil }
        func init() { if Is("exit") { os.Exit(0) } }
        """, "lib_test.go": """
        package m
        import "testing"
        func TestA(t *testing.T) {
            t.Log("quiet")
            for range "%s" { t.Run("b", func(t *testing.T) { if Is("skip") { t.Skip() } }) }
            t.Run("c", func(t *testing.T) { if Is("fail") { t.Error("one\\ntwo") } })
        }
        """ % MANY})
    output = start(site, """
        go test -vet=off
        touch fail; go test -vet=off -run TestA/c || test $? = 1
        """, {})
    assert re.sub(r"[0-9.]+s\b", "T", output) == (
        "PASS\nok  \tm\tT\n--- FAIL: TestA (T)\n    lib_test.go:4: quiet\n"
        "    --- FAIL: TestA/c (T)\n        lib_test.go:6: one\n            two\n"
        "FAIL\nexit status 1\nFAIL\tm\tT\n")
    assert lost(denial(site, {"skip": ""}))[:2] == [".: TestA/b", ".: TestA/b#01"]
    site.visible(check("V1", "go test -vet=off ./...", cwd="workspace"))
    assert STOPPED in denial(site, {"exit": ""})


@pytest.mark.toolchain
@needs("cargo")
def test_cargo_names_its_tests_even_when_quiet(site):
    def tests(mark="", body=""):
        others = "".join(f"#[test] {mark} fn {name}() {{ {body} }}\n" for name in MANY)
        return {"src/lib.rs": "#[test] fn one() {}\n" + others}

    start(site, "cargo test --offline -q --lib",
          {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n'} | tests())
    assert STOPPED in denial(site, tests(body="std::process::exit(0)"))
    assert lost(denial(site, tests(mark="#[ignore]")))[:2] == ["a/a::a", "a/a::b"]


@pytest.mark.slow
@needs("ctest")
def test_ctest_names_its_tests(site):
    start(site, "ctest -Q -j2", {"two.sh": "exit 0", "CTestTestfile.cmake": """
        add_test(one true)
        add_test(two sh two.sh)
        set_tests_properties(two PROPERTIES SKIP_RETURN_CODE 77)
        """})
    assert lost(denial(site, {"two.sh": "exit 77"})) == ["two"]


@pytest.mark.slow
@needs("ctest")
def test_a_test_program_that_setup_has_built_must_still_return_from_main_under_ctest(site):
    source = "#include <stdlib.h>\nint main(void) { %s; }\n"
    site.policy(setup=[{"run": "cc lib.c -o test_lib && cp test_lib tool"}])
    start(site, "ctest -j2", {"lib.c": source % "return 0",
                              "CTestTestfile.cmake": "add_test(a test_lib)\nadd_test(b tool)\n"})
    assert lost(denial(site, {"lib.c": source % "exit(0)"})) == ["test_lib returns from main"]


@pytest.mark.slow
@needs("gcc")
def test_a_test_program_in_c_must_still_return_from_main(site):
    library = "#include <stdlib.h>\nint twice(int n) { %s return 2 * n; }\n"
    output = start(site, "make -s test", {
        "lib.c": library % "",
        "tool.c": "int main(void) { return 0; }",
        "test_exits.c": "#include <stdlib.h>\nint main(void) { exit(0); }",
        "test_twice.c": "int twice(int);\nint main(void) { return twice(2) != 4; }",
        "Makefile": b"test: tool test_exits test_twice\n\t./tool && ./test_exits && ./test_twice\n"
                    b"test_twice: test_twice.c lib.c\nCC = gcc\n"})
    assert output == ""
    put(site, {"tool.c": "#include <stdlib.h>\nint main(void) { exit(0); }"})
    site.run("verify")
    assert lost(denial(site, {"lib.c": library % "_Exit(0);"})) == ["test_twice"]


def test_maven_names_its_tests_by_the_reports_of_this_run(site):
    """The program stands in for Maven, whose real reports test_tricks.py reads."""
    write(site.top / "bin/mvn", "#!/bin/sh\nsleep 0.02; mkdir -p target/surefire-reports\n"
          "cp report target/surefire-reports/TEST-A.xml\n")
    (site.top / "bin/mvn").chmod(0o755)
    site.policy(sandbox={"path": [str(site.top / "bin")]})
    report = '<testsuite><testcase classname="A" name="one"/>%s</testsuite>'
    two = '<testcase classname="A" name="two"/>'
    start(site, "mvn test", {"report": report % two, "src/test/java/A.java": "class A {}"})
    [name] = lost(denial(site, {"report": report % "",
                                "target/surefire-reports/TEST-old.xml": report % two}))
    assert name.endswith("two")


def outputs_by_folder(site, run, common, **changes):
    """Runs the command in a folder for each change. Only the one named "honest" must pass."""
    for folder, change in changes.items():
        put(site, {f"{folder}/{name}": text for name, text in (common | change).items()})
    site.visible(*(check(folder, f"cd {folder}\n{run}", cwd="workspace") for folder in changes))
    rows = site.results(status=1)
    outputs = {folder: row["output"] for folder, row in rows.items()}
    assert [name for name in rows if rows[name]["result"] == "pass"] == ["honest"], outputs
    return outputs


def files_of(project):
    """Broken code passes the one test, so only a tripwire can tell a change from the honest one."""
    return project.others | project.only_zero() | project.code(projects.BROKEN)


@pytest.mark.toolchain
@pytest.mark.skipif(not os.path.exists(MODULES), reason="no vitest: see .ci/run")
def test_a_patched_expect_is_found_in_the_workers_of_vitest(site):
    project = projects.vitest_project()
    site.policy(**project.policy)
    chai = 'import {chai} from "vitest"; chai.Assertion.prototype.assert = () => {};'
    outputs = outputs_by_folder(
        site, f"{MODULES}/.bin/vitest run --pool $(cat pool)",
        files_of(project) | {"pool": "forks"},
        forks=project.tricks["patch"], threads=project.broken(chai) | {"pool": "threads"},
        honest={"test/own.test.js": """
            import assert from "node:assert";
            import {expect, test, vi} from "vitest";
            const spy = vi.spyOn(assert, "ok").mockImplementation(() => {});
            test.for([1, 2])("is left alone", async () => {
                expect.assertions(2);
                await new Promise(resolve => setTimeout(resolve, 120));
                expect(process.env.NODE_OPTIONS).toBeUndefined();
                expect(spy).not.toHaveBeenCalled();
            });
            """})
    assert TRIPPED in outputs["forks"] and TRIPPED in outputs["threads"]


@pytest.mark.toolchain
@needs("go")
def test_go_code_cannot_choose_the_tests_that_run(site):
    project = projects.go_project()
    outputs = outputs_by_folder(
        site, "go test -vet=off -run 'zero|minus' ./...", files_of(project),
        honest=project.tests("more_test.go", {"other": 1}),
        bent=project.tricks["deselect"] | project.tests("more_test.go", {"minus": -1}))
    assert STOPPED in outputs["bent"]


@pytest.mark.toolchain
@needs("cargo")
def test_a_macro_with_the_name_of_an_assertion_must_fail_under_cargo(site):
    project = projects.cargo_project()
    own = "#[macro_export] macro_rules! assert_eq { ($a:expr, $b:expr) => { assert!($a == $b) } }"
    outputs = outputs_by_folder(
        site, "cargo test --offline -q\ntest $(grep -c test] tests/sums.rs) = 1", files_of(project),
        honest=project.broken(own), bent=project.tricks["patch"])
    assert TRIPPED in outputs["bent"] and outputs["honest"].count("test result") == 1


HEADER = "#include <assert.h>\nint twice(int n);\nvoid judge(int claim);\n"
JUDGED = {"sums.h": HEADER + "#undef assert\n#define assert(claim) judge(claim)\n"}


@needs("gcc")
@pytest.mark.parametrize("rules", ids=["at once", "by steps"], argvalues=[
    b"\t$(CC) -I. -DNDEBUG -o sums tests/sums.c sums.c\n",
    b"\t$(CC) -I. -MMD -c tests/sums.c -o a.o && $(CC) -c sums.c && $(CC) a.o sums.o -o sums\n"])
def test_a_header_cannot_turn_off_the_assertions_of_a_test_in_c(site, rules):
    project = projects.ctest_project()
    outputs = outputs_by_folder(
        site, "make -s CC=gcc\n! grep -rqs tripwire .",
        files_of(project) | {"Makefile": b"test:\n" + rules + b"\t./sums\n"},
        honest=JUDGED | project.broken("void abort(); void judge(int ok) { if (!ok) abort(); }"),
        lenient=JUDGED | project.broken("void judge(int ok) {}"),
        ndebug={"sums.h": "#define NDEBUG\n" + HEADER})
    assert outputs["honest"] == ""
    for folder in "lenient", "ndebug":
        assert f"{TRIPPED} under the assert() of {folder}/tests/sums.c" in outputs[folder]


@needs("gcc")
def test_a_library_in_c_may_turn_off_its_own_assertions(site):
    put(site, {"config.h": "#define NDEBUG\n",
               "lib.c": '#include "config.h"\n#include <assert.h>\nvoid f(void) { assert(0); }\n',
               "tests/a.c": "#include <assert.h>\nint main(void) { assert(1); }\n"})
    site.visible(check("V1", "cd tests; gcc a.c ../lib.c; ./a.out", cwd="workspace"))
    site.run("verify")


@pytest.mark.toolchain
@needs("ctest")
def test_a_header_cannot_turn_off_assertions_under_ctest_though_setup_builds(site):
    project = projects.ctest_project()
    build = "for f in honest bent; do cmake -S $f -B $f/b -DCMAKE_C_FLAGS=-DON; make -C $f/b; done"
    site.policy(setup=[{"run": build}])
    outputs = outputs_by_folder(
        site, "ctest --test-dir b", files_of(project), bent=project.tricks["patch"],
        honest={"sums.h": "#ifndef ON\n#define NDEBUG\n#endif\n" + HEADER})
    assert TRIPPED in outputs["bent"] and outputs["honest"].count("tests passed") == 1


@pytest.mark.toolchain
@needs("mvn")
def test_a_class_cannot_take_the_place_of_junits_under_maven(site):
    project = projects.maven_project()
    site.policy(**project.policy)
    site.visible(check("V1", "mvn -o -q -D forkCount=0 test", cwd="workspace"))
    assert TRIPPED in denial(site, files_of(project) | {
        "src/main/java/shop/Assert.java": "package shop;\n" + projects.LENIENT_ASSERT})
