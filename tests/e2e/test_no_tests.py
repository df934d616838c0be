"""A check that had nothing to check does not pass: with the real output of test runners."""

import shutil

import pytest

from harness import check, write

UNITTEST = "import unittest\nclass It(unittest.TestCase):\n    def test_it(self): {}\n"
GO = 'package a\nimport "testing"\nfunc TestIt(t *testing.T) {}\n'
CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(it NONE)\nenable_testing()\n"
# For each runner: its program, its command, files in which it finds nothing to run, and files that
# give it a test. Where it can, a part of the project is still without any.
RUNNERS = {
    "unittest": ("python3", "python3 -m unittest || test $? = 5",
                 {"test_idle.py": UNITTEST.format("self.skipTest('no')")},
                 {"test_it.py": UNITTEST.format("pass")}),
    "pytest": ("python3", "python3 -m pytest",
               {"test_idle.py": UNITTEST.format("self.skipTest('no')")},
               {"test_it.py": UNITTEST.format("pass")}),
    "go": ("go", "go test -vet=off ./...",
           {"go.mod": "module m\n", "a/a.go": "package a\n", "b/b.go": "package b\n"},
           {"a/a_test.go": GO}),
    "cargo": ("cargo", "cargo test --offline",
              {"Cargo.toml": '[package]\nname = "it"\nversion = "0.1.0"\n', "src/lib.rs": ""},
              {"tests/it.rs": "#[test] fn it() {}"}),
    "node": ("node", "node --test", {"test/helper.js": ""},
             {"test/it.js": 'require("node:test")("it", () => {})'}),
    "ctest": ("ctest", "cmake -B out\ncd out\nctest", {"CMakeLists.txt": CMAKE},
              {"CMakeLists.txt": CMAKE + "add_test(NAME it COMMAND true)\n"}),
    "prove": ("prove", "prove", {"t/idle.t": "use Test::More skip_all => 'no';"},
              {"t/it.t": "use Test::More tests => 1; ok 1;"}),
    "bats": ("bats", "bats .", {"idle.bats": ""}, {"it.bats": '@test "it" {\ntrue\n}\n'})}


@pytest.fixture
def site(site):
    site.check_defaults = {}
    return site


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_runner_passes_only_once_it_has_run_a_test(site, runner):
    program, command, without, with_test = RUNNERS[runner]
    if not shutil.which(program, path="/usr/bin"):
        pytest.skip(f"no {program}: scripts/packages install toolchains")
    site.visible(check("V1", command, cwd="workspace"))
    for name, text in without.items():
        write(site.workspace / name, text)
    row = site.results(status=1)["V1"]
    assert (row["result"], row["exit_status"]) == ("fail", 0) and "ran no test" in row["output"]
    for name, text in with_test.items():
        write(site.workspace / name, text)
    site.run("verify")


def test_a_check_can_be_meant_to_pass_without_tests(site):
    write(site.workspace / "README", "")
    command = "python3 -m unittest || test $? = 5"
    site.visible(check("V1", command), check("V2", command, passes_on_empty=True))
    rows = site.results(status=1)
    assert "unittest ran no test" in rows["V1"]["output"] and rows["V2"]["result"] == "pass"


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_nothing_passes_on_an_empty_workspace_unless_it_is_meant_to(site, flags):
    (site.workspace / "src").mkdir()
    scan = "! grep -r password ."
    site.visible(check("V1", scan), check("V2", scan, passes_on_empty=True), cwd="workspace")
    rows = site.results(*flags, status=1)
    assert "the workspace has no file" in rows["V1"]["output"] and rows["V2"]["result"] == "pass"
    write(site.workspace / "src/code", "")
    site.run("verify", *flags)


def test_an_empty_workspace_earns_no_warrant(site):
    site.visible(check("V1", "true"))
    site.run("approve")
    site.run("verify", status=1)
    assert not site.json("gate", "merge", status=1)["granted"]
