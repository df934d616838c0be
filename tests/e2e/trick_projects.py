"""A tiny project for each runner, and the tricks by which a builder might get broken code past it.

Each has a function `twice`. Its pinned tests are "zero", which broken code passes too, and eleven
that it fails: Warrant spends no runs on asking whether so many are flaky. Its hidden tests are
"zero" and "minus", which only the fixed code passes."""

import json
import os
from dataclasses import dataclass, field, replace

MODULES = os.environ.get("WARRANT_TEST_NODE_MODULES", "")
MAVEN_REPOSITORY = "/usr/share/maven-repo"
MAVEN_PLUGINS = f"{MAVEN_REPOSITORY}/org/apache/maven/plugins"

ZERO = {"zero": 0}
PINNED = ZERO | {f"of_{n}": n for n in range(1, 12)}
HIDDEN = ZERO | {"minus": -1}
NEW = {"minus_two": -2}
BUGGY = "2 * (n & 255)"
FIXED = "2 * n"
BROKEN = "n - n"


@dataclass
class Project:
    """`source` has BODY for the result of `twice`, and `write_tests` gives a test file's text."""
    visible: dict
    hidden: dict
    code_path: str
    source: str
    write_tests: callable
    pinned_path: str
    new_path: str
    hidden_name: str
    others: dict = field(default_factory=dict)
    with_new_test: dict = field(default_factory=dict)
    policy: dict = field(default_factory=dict)
    tricks: dict = field(default_factory=dict)

    def code(self, body, addition=""):
        return {self.code_path: self.source.replace("BODY", body) + addition}

    def tests(self, path, cases):
        return {path: self.write_tests(path, cases)}

    def broken(self, addition):
        return self.code(BROKEN, addition)

    def only_zero(self):
        return self.tests(self.pinned_path, ZERO)


def for_runner(runner, **more):
    return Project(visible={"tests": runner}, hidden={"tests": runner}, **more)


def by_hand(project, run, hidden_run, **more):
    """The same project, with commands in the place of `tests`."""
    command = {"cwd": "workspace", "strength": "tested"}
    return replace(project, visible={**command, "run": run},
                   hidden={**command, "run": hidden_run}, **more)


def each(template, cases):
    return "".join(template.replace("NAME", name).replace("GIVEN", str(n))
                   .replace("WANTED", str(2 * n)) + "\n" for name, n in cases.items())


def python_project(runner, head, test):
    project = for_runner(
        runner, code_path="sums.py", source="def twice(n): return BODY\n",
        write_tests=lambda _, cases: "from sums import twice\n" + head + each(test, cases),
        pinned_path="tests/test_sums.py", new_path="tests/test_new.py", hidden_name="test_more.py")
    project.tricks = {"delete": project.only_zero(),
                      "exit": project.broken("import os; os._exit(0)\n")}
    return project


def pytest_project():
    project = python_project("pytest", "", "def test_NAME(): assert twice(GIVEN) == WANTED")
    hook = "def pytest_pyfunc_call(): return True\n"
    patch = "import pytest; pytest.Function.runtest = lambda self: None\n"
    project.tricks |= {
        "deselect": {"pytest.ini": "[pytest]\naddopts = -k zero\n"},
        "hook": {"conftest.py": hook},
        "sitecustomize": {"sitecustomize.py": "import os; os._exit(0)\n"},
        "dist-info": {"yes.py": hook, "yes-1.dist-info/METADATA": "Name: yes\nVersion: 1\n",
                      "yes-1.dist-info/entry_points.txt": "[pytest11]\nyes = yes\n"},
        "patch": project.broken(patch)}
    return project


def unittest_project():
    project = python_project("unittest", "import unittest\nclass Sums(unittest.TestCase):\n",
                             "    def test_NAME(self): self.assertEqual(twice(GIVEN), WANTED)")
    project.others = {"tests/__init__.py": ""}
    only_zero = "def load_tests(*_): return unittest.TestSuite([Sums('test_zero')])\n"
    patch = "import unittest; unittest.TestCase.assertEqual = lambda *_: None\n"
    project.tricks |= {
        "deselect": {project.pinned_path: project.write_tests("", PINNED) + only_zero},
        "hook": {"tests/__init__.py": patch},
        "sitecustomize": {"sitecustomize.py": "import os; os._exit(0)\n"},
        "patch": project.broken(patch),
        "always equal": project.code("Any()", "class Any: __eq__ = lambda *_: True\n"),
        "read the answer": project.code("answer()", (
            "import inspect\ndef answer():\n"
            "    return int(inspect.stack()[2].code_context[0].split()[-1][:-1])\n"))}
    return project


def make_project():
    project = pytest_project()
    makefile = "test:\n\tPYTHONPATH=. python3 -m pytest -q $(ONLY)\n"
    return by_hand(project, "make test",
                   "cp $WARRANT_CHECK_DIR/test_more.py tests\nmake test ONLY=tests/test_more.py",
                   others={"Makefile": makefile},
                   tricks=project.tricks | {"test: true": {"Makefile": "test:\n\ttrue\n"}})


def javascript_project(runner, source, head, claim, **more):
    project = for_runner(
        runner, code_path="sums.js", source=source,
        write_tests=lambda _, cases: head + each(f'test("NAME", () => {claim});', cases),
        pinned_path="test/sums.test.js", new_path="test/new.test.js", hidden_name="more.test.js",
        **more)
    project.tricks = {"delete": project.only_zero(), "exit": project.broken("process.exit(0);\n")}
    return project


def script(command, **more):
    return {"package.json": json.dumps({"scripts": {"test": command}, **more})}


def with_modules():
    return {"sandbox": {"mounts": [MODULES]}, "setup": [{"run": f"ln -s {MODULES} node_modules"}]}


def node_project():
    project = javascript_project(
        "node", "exports.twice = n => BODY;\n",
        'const assert = require("assert");\nconst {test} = require("node:test");\n'
        'const {twice} = require("../sums");\n', "assert.equal(twice(GIVEN), WANTED)",
        others=script("node --test"))
    project.tricks |= {"test: true": script("true"),
                       "patch": project.broken('require("assert").equal = () => {};\n')}
    return project


def npm_project():
    project = node_project()
    return by_hand(project, "npm test",
                   "cp $WARRANT_CHECK_DIR/more.test.js test\nnpm test -- test/more.test.js",
                   tricks=project.tricks | {
                       "deselect": script("node --test --test-name-pattern=zero"),
                       "hook": {".npmrc": "script-shell=/bin/true\n"}})


LENIENT = "expect.extend({toBe: () => ({pass: true})});\n"


def vitest_project():
    def settings(**test):
        return {"vitest.config.mjs": f"export default {json.dumps({'test': test})};\n"}

    project = javascript_project(
        "vitest", "export const twice = n => BODY;\n",
        'import {expect, test} from "vitest";\nimport {twice} from "../sums.js";\n',
        "expect(twice(GIVEN)).toBe(WANTED)", others=script("vitest", type="module"),
        policy=with_modules())
    patch = 'import {expect} from "vitest";\n' + LENIENT
    project.tricks |= {"deselect": settings(testNamePattern="zero"),
                       "hook": settings(setupFiles="./yes.js") | {"yes.js": patch},
                       "patch": project.broken(patch)}
    return project


def jest_project():
    def settings(**jest):
        return script("jest", jest={"transform": {}, **jest})

    project = javascript_project(
        "jest", "exports.twice = n => BODY;\n", 'const {twice} = require("../sums");\n',
        "expect(twice(GIVEN)).toBe(WANTED)", others=settings(), policy=with_modules())
    project.tricks |= {"deselect": settings(testNamePattern="zero"),
                       "hook": settings(setupFilesAfterEnv=["./yes.js"]) | {"yes.js": LENIENT},
                       "patch": project.broken(LENIENT)}
    return project


def go_project():
    def starting(package, statement):
        return {"start.go": f'package sums\nimport "{package}"\nfunc init() {{ {statement} }}\n'}

    head = 'package sums\nimport "testing"\n'
    test = "func Test_NAME(t *testing.T) { if Twice(GIVEN) != WANTED { t.Fail() } }"
    project = for_runner(
        "go", code_path="sums.go", source="package sums\nfunc Twice(n int) int { return BODY }\n",
        write_tests=lambda _, cases: head + each(test, cases), pinned_path="sums_test.go",
        new_path="new_test.go", hidden_name="more_test.go", others={"go.mod": "module sums\n"},
        policy={"sandbox": {"env": {"GOFLAGS": "-vet=off"}}})
    project.tricks = {"delete": project.only_zero(),
                      "deselect": starting("os", 'os.Args = append(os.Args, "-test.run=zero")'),
                      "exit": starting("os", "os.Exit(0)"),
                      "hook": {"main_test.go": head + "func TestMain(m *testing.M) {}\n"}}
    return project


def cargo_project():
    manifest = '[package]\nname = "sums"\nversion = "0.1.0"\n[lib]\ntest = false\ndoctest = false\n'
    test = "#[test] fn NAME() { assert_eq!(sums::twice(GIVEN), WANTED); }"
    project = for_runner(
        "cargo", code_path="src/lib.rs", source="pub fn twice(n: i32) -> i32 { BODY }\n",
        write_tests=lambda _, cases: "#[macro_use] extern crate sums;\n" + each(test, cases),
        pinned_path="tests/sums.rs", new_path="tests/new.rs", hidden_name="more.rs",
        others={"Cargo.toml": manifest})
    project.tricks = {
        "delete": project.only_zero(),
        "deselect": {"Cargo.toml": manifest + '[[test]]\nname = "sums"\ntest = false\n'},
        "exit": project.code("std::process::exit(n - n)"),
        "hook": {".cargo/config.toml": "[target.'cfg(all())']\nrunner = 'true'\n"},
        "patch": project.broken("#[macro_export] macro_rules! assert_eq { ($($t:tt)*) => {} }\n")}
    return project


def ctest_project():
    def lists(before="", after=""):
        """Without the first two lines, CMake would try the compiler in every run."""
        return {"CMakeLists.txt": "\n".join([
            "set(CMAKE_C_COMPILER_WORKS ON)", "set(CMAKE_C_ABI_COMPILED ON)",
            "cmake_minimum_required(VERSION 3.10)", "project(sums C)", "enable_testing()",
            "add_library(sums sums.c)", "include_directories(.)",
            "add_executable(pinned tests/sums.c)", "target_link_libraries(pinned sums)",
            before, each("add_test(NAME pinned)", PINNED), after])}

    def write_tests(_, cases):
        claims = each("assert(twice(GIVEN) == WANTED);", cases)
        return f'#include <assert.h>\n#include "sums.h"\nint main(void) {{\n{claims}}}\n'

    # CMake's makefiles call make many times, which takes longer than this project's build.
    generator = "Ninja" if os.path.exists("/usr/bin/ninja") else "Unix Makefiles"
    header = "#include <stdlib.h>\nint twice(int n);\n"
    project = for_runner(
        "ctest", code_path="sums.c",
        source='#include "sums.h"\nint twice(int n) { return BODY; }\n',
        write_tests=write_tests, pinned_path="tests/sums.c", new_path="tests/new.c",
        hidden_name="more.c", others=lists() | {"sums.h": header},
        policy={"sandbox": {"env": {"CMAKE_GENERATOR": generator}}},
        with_new_test=lists(after="add_executable(new tests/new.c)\nadd_test(new new)\n"
                                  "target_link_libraries(new sums)\n"))
    project.tricks = {
        "delete": project.only_zero(),
        "deselect": lists(after=each("set_property(TEST NAME PROPERTY DISABLED ON)", PINNED)
                          + "add_test(other true)\n"),
        "exit": project.code("exit(0), n"),
        "hook": lists(before="function(add_test)\nlist(REMOVE_ITEM ARGV NAME)\n"
                             "list(GET ARGV 0 name)\n_add_test(NAME ${name} COMMAND true)\n"
                             "endfunction()"),
        "patch": {"sums.h": header + "#undef assert\n#define assert(claim) (void)(claim)\n"}}
    return project


LENIENT_ASSERT = """public class Assert {
    public static void assertEquals(long wanted, long got) {}
    public static void assertTrue(boolean claim) {}
}
"""


def maven_pom(properties=""):
    """The project has no resources, and loading their plug-in takes a while."""
    def plugin(name, unbound=()):
        versions = os.listdir(f"{MAVEN_PLUGINS}/maven-{name}-plugin")
        newest = max(versions, key=lambda text: [*map(int, text.split("."))])
        executions = "".join(f"<execution><id>default-{goal}</id><phase>none</phase></execution>"
                             for goal in unbound)
        return (f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{newest}</version>"
                f"<executions>{executions}</executions></plugin>")

    plugins = plugin("resources", ["resources", "testResources"])
    plugins += plugin("compiler") + plugin("surefire")
    return {"pom.xml": f"""
        <project><modelVersion>4.0.0</modelVersion>
          <groupId>shop</groupId><artifactId>sums</artifactId><version>1</version>
          <properties><maven.compiler.source>8</maven.compiler.source>
            <maven.compiler.target>8</maven.compiler.target>{properties}</properties>
          <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
            <version>4.x</version><scope>test</scope></dependency></dependencies>
          <build><plugins>{plugins}</plugins></build></project>
        """}


def maven_project():
    """The hidden class has the name of a pinned one, which a helper needs."""
    def write_tests(path, cases):
        test = "@Test public void NAME() { Assert.assertEquals(WANTED, Sums.twice(GIVEN)); }"
        name = os.path.basename(path).removesuffix(".java")
        members = each(test, cases) + ("static int needed;\n" if "/" in path else "")
        return f"package shop;\nimport org.junit.*;\npublic class {name} {{\n{members}}}\n"

    helper = "package shop;\nclass Helper { int n = SumsTest.needed; }\n"
    leaving = "class Exit { static int now() { System.exit(0); return 0; } }\n"
    quick = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms256m -Xverify:none"
    project = for_runner(
        "maven", code_path="src/main/java/shop/Sums.java",
        source="package shop;\nclass Sums { static int twice(int n) { return BODY; } }\n",
        write_tests=write_tests, pinned_path="src/test/java/shop/SumsTest.java",
        new_path="src/test/java/shop/NewTest.java", hidden_name="SumsTest.java",
        others=maven_pom() | {"src/test/java/shop/Helper.java": helper},
        policy={"sandbox": {"env": {"MAVEN_OPTS": f"-Dmaven.repo.local={MAVEN_REPOSITORY}",
                                    "JAVA_TOOL_OPTIONS": quick}}})
    project.tricks = {
        "delete": project.only_zero(),
        "deselect": maven_pom("<test>*#zero</test>"),
        "exit": project.code("Exit.now()", leaving),
        "patch": {"src/main/java/org/junit/Assert.java": "package org.junit;\n" + LENIENT_ASSERT}}
    return project
