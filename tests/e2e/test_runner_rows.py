"""How `tests:` finds, places and builds tests, with real node, vitest, jest, cargo and ctest."""

import json
import os
import subprocess

import pytest

from harness import TOP, write
from trick_projects import MODULES, with_modules


def needs(path):
    return pytest.mark.skipif(not os.path.exists(path), reason=f"no {path}: see .ci/run")


def verify(site, runner, files, given, **policy):
    """The results of the workspace's own suite S, and of H, which brings the hidden files."""
    def check(name, **more):
        return {"id": name, "covers": "G1", "statement": "Tests pass.", "tests": runner, **more}

    site.check_defaults = {}
    site.policy(**policy)
    for name, content in files.items():
        write(site.workspace / name, content)
    for name, content in given.items():
        write(site.control / "checks/holdout" / name, content)
    site.visible(check("S"))
    site.hidden(check("H", files=list(given)), isolation="shared")
    site.run("approve")
    return site.results(status=1)


def assert_honest(results, passed, failure):
    """H has a test that passes and one that fails. Its last word shows that the tripwire fired."""
    suite, hidden = results["S"], results["H"]
    assert (suite["result"], suite["cases"]["passed"]) == ("pass", passed), suite["output"]
    assert hidden["output"].endswith("warrant: 1 of 2 tests failed\n"), hidden["output"]
    assert [case["name"] for case in hidden["cases"]["failures"]] == [failure]


@needs("/usr/bin/node")
def test_node_finds_the_programs_of_dependencies_but_takes_no_node_from_them(site):
    write(site.workspace / "test/tool.test.js", """
        require("node:test")("tool", () => require("node:child_process").execFileSync("tool"));
        """)
    site.check_defaults = {}
    site.policy(setup=[{"run": "mkdir -p node_modules/.bin && cd node_modules/.bin && "
                               "ln -s /bin/true tool && ln -s /bin/false node"}])
    site.visible({"id": "S", "covers": "G1", "statement": "Tests pass.", "tests": "node"})
    site.run("approve")
    assert site.results()["S"]["cases"]["passed"] == 1


@pytest.mark.toolchain
@needs("/usr/bin/node")
def test_node_runs_plain_scripts_too_and_no_fixture(site):
    library = "exports.double = n => 2 * n;\n"
    assert_honest(verify(site, "node", {"lib/sums.js": library, "test/sums.test.js": """
        const assert = require("node:assert");
        const {describe, it} = require("node:test");
        const {double} = require("../lib/sums");
        describe("double", () => it("of two", () => assert.strictEqual(double(2), 4)));
        """, "test/plain.js": """
        require("assert").equal(require("../lib/sums").double(1), 2);
        """, "test/fixtures/broken.js": "require('assert').fail();"}, {"more.mjs": """
        import assert from "node:assert";
        import test from "node:test";
        import sums from "../lib/sums.js";
        test("of three", () => assert.equal(sums.double(3), 6));
        test("of text", () => assert.equal(sums.double("a"), "aa"));
        """}), 2, "test/more.test.mjs > of text")


@needs("/usr/bin/node")
def test_a_test_of_tap_is_one_case_whatever_its_assertions_are_named(tmp_path):
    """The events are those that tap 21 sends to `node --test`."""
    def events(name, nesting, end, inner=(), **details):
        data = {"name": name, "nesting": nesting, "file": "a.js", "details": details}
        return [{"type": "test:start", "data": data}, *inner, {"type": end, "data": data}]

    sent = [{"type": "test:stdout", "data": {"message": "from no file"}},
            *events("good", 0, "test:pass", events("equal", 1, "test:pass"), type="suite"),
            *events("bad", 0, "test:fail",
                    events("Error: port 4711", 1, "test:fail", error={"message": "refused"}),
                    type="suite", error={"failureType": "subtestsFailed"}),
            *events("outside", 1, "test:fail", error={"message": "alone"})]
    write(tmp_path / "a.js", "require('tap');")
    write(tmp_path / "endings", "")
    reporter = TOP / "examiner/runners/node_reporter.cjs"
    subprocess.run(["/usr/bin/node", "-e", f"require('{reporter}')({json.dumps(sent)}).next()"],
                   cwd=tmp_path, env={"WARRANT_SCRATCH": ".", "WARRANT_REPORT": "report"},
                   check=True)
    lines = (tmp_path / "report").read_text().splitlines()
    assert [tuple(json.loads(line).values()) for line in lines] == [
        ("a.js > good", "passed", ""), ("a.js > bad", "failed", "refused"),
        ("a.js > outside", "failed", "alone"), (True,)]


@pytest.mark.toolchain
@needs(f"{MODULES}/vitest")
def test_vitest_goes_on_after_a_failure_and_places_a_test_within_its_patterns(site):
    assert_honest(verify(site, "vitest", {
        "package.json": '{"type": "module"}',
        "vitest.config.js": 'export default {test: {bail: 1, include: ["src/*.spec.ts"]}};',
        "src/sums.ts": "export const double = (n: number) => 2 * n;", "src/sums.spec.ts": """
        import {expect, test} from "vitest";
        import {double} from "./sums";
        test.each([1, 2])("of %i", n => expect(double(n)).toBe(n + n));
        """}, {"more.test.ts": """
        import {expect, it} from "vitest";
        import {double} from "./sums.js";
        it("has a snapshot", () => expect(double(4)).toMatchSnapshot());
        it("of three", () => expect(double(3)).toBe(6));
        """}, **with_modules()), 2, "src/more.spec.ts > has a snapshot")


@pytest.mark.toolchain
@needs(f"{MODULES}/jest")
def test_jest_holds_only_the_whole_suite_to_a_limit_on_coverage(site):
    assert_honest(verify(site, "jest", {
        "package.json": """
        {"jest": {"transform": {}, "collectCoverage": true, "coverageProvider": "v8",
                  "coverageThreshold": {"global": {"functions": 100}}}}
        """, "sums.js": "exports.double = n => 2 * n;\nexports.half = n => n / 2;\n",
        "__tests__/sums.js": """
        const {double, half} = require("../sums");
        test("both", () => expect(half(double(2))).toBe(2));
        """}, {"more.test.js": """
        const {double} = require("../sums");
        describe("double", () => {
            it("has a snapshot", () => expect(double(4)).toMatchSnapshot());
            it("of three", () => expect(double(3)).toBe(6));
        });
        """}, **with_modules()), 1, "__tests__/more.test.js > double > has a snapshot")


@pytest.mark.toolchain
@needs("/usr/bin/cargo")
def test_cargo_tests_a_whole_workspace_with_its_documentation(site):
    library = """
        /// ```
        /// assert_eq!(my_sums::double(1), 2);
        /// ```
        pub fn double(n: u8) -> u8 { 2 * n }

        #[test]
        fn of_two() { assert_eq!(double(2), 4); }
        """
    assert_honest(verify(site, "cargo", {
        "Cargo.toml": '[workspace]\nmembers = ["sums"]\n',
        "sums/Cargo.toml": '[package]\nname = "my-sums"\nversion = "0.1.0"\nautotests = false\n',
        "sums/src/lib.rs": library}, {"more.rs": """
        extern crate my_sums;
        #[test]
        fn of_three() { assert_eq!(my_sums::double(3), 6); }
        #[test]
        fn of_much() { assert_eq!(my_sums::double(200), 255); }
        """}), 2, "sums/tests/more.rs::of_much")


@pytest.mark.toolchain
@needs("/usr/bin/cargo")
def test_cargo_goes_on_after_an_abort_and_tries_the_assertions_of_each_module(site):
    site.check_defaults = {}
    site.visible({"id": "S", "covers": "G1", "statement": "Tests pass.", "tests": "cargo",
                  "args": "--lib -- --test-threads=1"})
    write(site.workspace / "Cargo.toml", '[package]\nname = "a"\nversion = "0.1.0"\n')
    write(site.workspace / "src/lib.rs", "#[test] fn a() { std::process::abort() }\nmod m;\n")
    tests = "#[test] fn b() { assert_ne!(1, 2); }\n#[test] #[ignore] fn c() {}\n"
    write(site.workspace / "src/m.rs", tests)
    row = site.results(status=1)["S"]
    assert (row["cases"]["passed"], row["cases"]["skipped"]) == (1, 1), row["output"]
    assert "added to fail" not in row["output"]
    write(site.workspace / "src/m.rs", "macro_rules! assert_ne { ($($t:tt)*) => {} }\n" + tests)
    assert "added to fail" in site.results(status=1)["S"]["output"]


@pytest.mark.toolchain
@needs("/usr/bin/ctest")
def test_ctest_builds_a_hidden_test_like_its_neighbour_with_assertions_on(site):
    def source(claim):
        return f'#include <assert.h>\n#include "sums.h"\nint main(void) {{ assert({claim}); }}\n'

    assert_honest(verify(site, "ctest", {
        "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.10)
        project(sums C)
        set(CMAKE_BUILD_TYPE Release)
        option(SUMS_BUILD_TESTS "Build the tests" OFF)
        add_library(sums code/sums.c)
        if(SUMS_BUILD_TESTS)
            enable_testing()
            add_subdirectory(tests)
        endif()
        """, "tests/CMakeLists.txt": """
        add_executable(two two.c)
        target_include_directories(two PRIVATE ../code)
        target_link_libraries(two sums)
        add_test(NAME two COMMAND two)
        """, "code/sums.h": "int twice(int n);\n",
        "code/sums.c": "int twice(int n) { return 2 * n; }\n",
        "tests/two.c": source("twice(2) == 4"),
    }, {"three.c": source("twice(3) == 6"), "minus.c": source("twice(-1) == 0")}),
        1, "tests/minus.c")


def test_maven_fails_a_jvm_that_exits_after_other_tests_have_passed(site):
    """The program stands in for Maven with Surefire 2.22, which then still ends with status 0."""
    write(site.top / "bin/mvn", """
        #!/bin/bash
        sleep 0.02; mkdir -p target/surefire-reports
        if [[ $* =~ -Dtest=([[:alnum:]_]+) ]]; then
            cases="<testcase classname='${BASH_REMATCH[1]}' name='testEquals'><failure/></testcase>"
            cases+=${cases/testEquals/testTrue}
        else
            cases='<testcase classname="A" name="one"/>'
            cat said
        fi
        echo "<testsuite>$cases</testsuite>" >target/surefire-reports/TEST-A.xml
        echo '[INFO] BUILD SUCCESS'
        """)
    site.check_defaults = {}
    site.policy(sandbox={"path": [str(site.top / "bin")]})
    write(site.workspace / "said", "")
    site.visible({"id": "S", "covers": "G1", "statement": "Tests pass.", "tests": "maven"})
    site.earn()
    write(site.workspace / "said", "[ERROR] There are test failures.\n\n"
          "The forked VM terminated without properly saying goodbye.\n")
    assert "warrant: failed: mvn surefire:test" in site.results(status=1)["S"]["output"]
