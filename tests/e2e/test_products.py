"""A product that comes with the snapshot never passes for a build of its sources."""

import shutil
import subprocess

import pytest

from harness import check, write
from observers import says
from test_setup import Build

ANSWER = "int main(void) { return %d; }\n"
GENERATED = {"generated": ["tool"]}
COPY = "tool: tool.in\n\tcp tool.in tool\n"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program, path="/usr/bin"),
                              reason=f"no /usr/bin/{program}: scripts/packages install toolchains")


def on_host(site, script):
    subprocess.run(["sh", "-ec", script], cwd=site.workspace, env=site.env, check=True,
                   capture_output=True)


def fill(site, files):
    for name, content in files.items():
        write(site.workspace / name, content.encode())


def stale_tool(site, makefile=COPY):
    """Named as generated, so that a check may go on to print what was made."""
    fill(site, {"Makefile": makefile, "tool.in": "new\n", "tool": "old\n"})
    site.policy(snapshot=GENERATED)


@pytest.mark.parametrize("setup, run", [([], "make && ./answer"), ([{"run": "make"}], "./answer")],
                         ids=["in the check", "in setup"])
def test_a_program_in_the_folder_is_built_again(site, setup, run):
    site.policy(setup=setup, snapshot={"generated": ["answer*"] if setup else []})
    site.visible(check("V1", run, cwd="workspace"))
    fill(site, {"Makefile": "CFLAGS = -g\nanswer: answer.o\n", "answer.c": ANSWER % 0})
    on_host(site, "make")
    site.earn()
    fill(site, {"answer.c": ANSWER % 1})
    assert site.results(status=1)["V1"]["result"] == "fail"


@pytest.mark.parametrize("makefile", [
    COPY, "all: tool\n%: %.in\n\tcp $< $@\n", "tool: FLAGS += -p\n" + COPY,
    ".POSIX:\n.SUFFIXES: .in\nall: tool\n.in:\n\tcp $< $@\n", "tool:: tool.in\n\tcp $? $@\n",
    "tool: $(shell ls *.in)\n\tcp $^ $@\n", "SHELL = /bin/bash\n.SILENT:\n" + COPY,
    "all:\n\t$(MAKE) tool\n" + COPY,
    "include rules\nrules:\n\tprintf 'tool: tool.in\\n\\tcp tool.in tool\\n' >rules\n",
], ids=["explicit", "pattern", "variable", "suffix", "double colon", "shell", "silent", "recursive",
        "included"])
def test_a_generated_file_is_made_again(site, makefile):
    stale_tool(site, makefile)
    assert says(site, "make >/dev/null 2>&1; cat tool", cwd="workspace") == ["new"]


@pytest.mark.parametrize("command", [
    "/usr/bin/make -C $WARRANT_WORKSPACE", "env -i PATH=/bin make -sC $WARRANT_WORKSPACE -j2",
    "make -C $WARRANT_WORKSPACE -f <(cat $WARRANT_WORKSPACE/Makefile) -B",
    "make -C $WARRANT_WORKSPACE -f - -B <$WARRANT_WORKSPACE/Makefile"])
def test_make_may_be_called_in_any_way(site, command):
    stale_tool(site)
    assert says(site, f"{command} >/dev/null; cat $WARRANT_WORKSPACE/tool") == ["new"]


@pytest.mark.parametrize("way", ["copies", "no sandbox"])
def test_it_is_made_again_without_overlays(site, way):
    stale_tool(site)
    build = Build(site, way)
    build.steps(generated="tool")
    assert build.says("make -s; cat tool") == ["new"]


def test_it_is_made_again_under_split(site):
    stale_tool(site)
    assert says(site, "warrant-run make -s; warrant-run cat tool", isolation="split") == ["new"]


def test_it_is_made_again_by_a_make_from_elsewhere(site):
    stale_tool(site)
    (site.top / "bin").mkdir()
    shutil.copy("/usr/bin/make", site.top / "bin")
    site.policy(snapshot=GENERATED, sandbox={"path": [str(site.top / "bin")]})
    assert says(site, "make -s; cat tool", cwd="workspace") == ["new"]


def test_what_setup_has_built_is_not_built_again(site):
    fill(site, {"Makefile": "answer: answer.o\nanswer.c: answer.in\n\tcp $< $@\n",
                "answer.in": ANSWER % 0})
    on_host(site, "make")
    site.policy(setup=[{"run": "make"}])
    assert says(site, "make; ls -A | grep warrant || true", cwd="workspace") == [
        "make: 'answer' is up to date."]


@pytest.mark.parametrize("generated, is_let", [
    ([], False), (["gen/"], True), (["*.sh"], True), (["gen/**/l?b.sh"], True),
    (["/lib.sh"], False), (["*.sh", "!lib.sh"], False), (["g*.sh"], False)])
def test_a_check_does_not_pass_on_other_text_than_ships(site, generated, is_let):
    fill(site, {"Makefile": "gen/lib.sh: source\n\tcp $< $@\n", "source": "exit 0\n",
                "gen/lib.sh": "exit 1\n"})
    site.policy(snapshot={"generated": generated})
    site.visible(check("V1", "make || true; sh gen/lib.sh", cwd="workspace"))
    row = site.results(status=0 if is_let else 1)["V1"]
    assert is_let or "the snapshot's gen/lib.sh is not what make builds" in row["output"]


def test_a_generated_file_that_is_up_to_date_passes_and_make_keeps_its_status(site):
    fill(site, {"Makefile": COPY + "bad: tool\n\tfalse\n", "tool.in": "new\n", "tool": "new\n"})
    assert says(site, "make -s bad 2>/dev/null || echo $?; make -s; cat tool",
                cwd="workspace") == ["2", "new"]


def test_setup_does_not_build_from_another_generated_source_than_ships(site):
    fill(site, {"Makefile": "parser.c: parser.y\n\tcp $< $@\n", "parser.y": ANSWER % 0,
                "parser.c": ANSWER % 1})
    site.policy(setup=[{"run": "make"}])
    site.visible(check("V1", "test -f parser.c", cwd="workspace"))
    assert "/parser.c" in site.json("verify", status=1)["setup"][0]["output"]


def test_a_folder_is_built_again_and_only_once(site):
    fill(site, {"Makefile": "site: page\n\tcp page site/index; touch site\n", "page": "good\n",
                "site/index": "good\n"})
    assert len(says(site, "make; make -s -q; grep -q good site/index", cwd="workspace")) == 1
    fill(site, {"page": "broken\n"})
    assert site.results(status=1)["V1"]["result"] == "fail"


def test_a_folder_or_a_file_does_not_stand_for_the_test_that_has_its_name(site):
    fill(site, {"test/Makefile": "all: test\n%: %.in\n\t@echo inner\n", "test/test.in": "",
                "check": "", "unit-tests/data": "", "tests/data": "", "Makefile": (
                    "all: check tests\ntest:\n\t@echo $(MAKEFILE_LIST); $(MAKE) -sC test\n"
                    "check unit-tests:\n\t@echo $@\ntests:\n\tmkdir tests\n")})
    assert says(site, "make -s test; make; make unit-tests", cwd="workspace") == [
        "Makefile", "inner", "check", "unit-tests"]
    site.visible(check("V1", "make -sf /dev/null test; echo done", cwd="workspace"))
    assert "make has no rule for test" in site.results(status=1)["V1"]["output"]


def test_a_folder_of_tests_is_no_product_of_the_rule_that_runs_them(site):
    fill(site, {"Makefile": "test: lib\n\t@echo new >test/result; sh test/run\n", "lib": "",
                "test/result": "old\n", "test/run": "echo ran\n"})
    assert says(site, "make -s test", cwd="workspace") == ["ran"]
    fill(site, {"test/run": "exit 1\n"})
    assert "KEEP_AS_SHIPPED" not in site.results(status=1)["V1"]["output"]


@pytest.mark.parametrize("rule", ["test: test.in", "%: %.in"])
def test_a_silent_test_program_that_setup_has_built_passes(site, rule):
    fill(site, {"Makefile": rule + "\n\t@cp $< $@; chmod +x $@\n", "test.in": "#!/bin/sh\n"})
    site.policy(setup=[{"run": "make test"}])
    assert says(site, "make test; ./test", cwd="workspace") == []


def test_only_a_list_of_dependencies_may_differ_among_the_files_that_end_in_d(site):
    fill(site, {"Makefile": "all: lib.d main.d\n%.d: %.in\n\t@cp $< $@\n",
                "main.in": "main.o main.d: main.c \\\n new.h\n\nnew.h:\n",
                "main.d": "main.o: main.c\n", "lib.in": "int n = 1;\n", "lib.d": "int n = 1;\n"})
    says(site, "make", cwd="workspace")
    fill(site, {"lib.d": "int n = 2;\n"})
    assert "the snapshot's lib.d is not what make builds" in site.results(status=1)["V1"]["output"]


@pytest.mark.parametrize("rules", ["CFLAGS = -MMD\n", "%.d: %.c\n\t$(CC) -MM $< >$@\n"],
                         ids=["from the compiler", "from a rule"])
def test_an_old_list_of_dependencies_hides_no_changed_header(site, rules):
    fill(site, {"Makefile": f"answer: answer.o\n{rules}-include answer.d\n", "old.h": "",
                "answer.c": '#include "old.h"\n#ifndef N\n#define N 1\n#endif\n'
                            "int main(void) { return N; }\n"})
    on_host(site, "make")
    fill(site, {"old.h": '#include "new.h"\n', "new.h": "#define N 7\n",
                "answer.d": "answer.o: answer.c\n"})
    assert says(site, "make -s; ./answer || echo $?", cwd="workspace") == ["7"]


def test_a_source_that_only_a_fresh_list_of_dependencies_names_is_made_again(site):
    fill(site, {"Makefile": "tool:\n\tcp table tool\ninclude tool.d\n"
                            "tool.d: rules\n\tcp rules tool.d\n%: %.in\n\tcp $< $@\n",
                "rules": "tool: table\n", "tool.d": "", "table.in": "new\n", "table": "old\n",
                "tool": "old\n"})
    site.policy(snapshot={"generated": ["tool", "table"]})
    assert says(site, "make -s; cat tool", cwd="workspace") == ["new"]


def test_a_makefile_can_make_a_folder_as_it_is_read(site):
    fill(site, {"Makefile": "X := $(shell mkdir out && ln -s out link && echo ok)\n"
                            "all:\n\t@echo $(X)\n"})
    assert says(site, "make; test -d link", cwd="workspace") == ["ok"]


def test_a_missing_generator_is_explained_and_can_be_done_without(site):
    fill(site, {"Makefile": "table: data\n\tabsent-generator\n", "data": "", "table": "own\n"})
    site.visible(check("V1", "make -s; cat table", cwd="workspace"))
    assert 'KEEP_AS_SHIPPED: "table"' in site.results(status=1)["V1"]["output"]
    site.policy(sandbox={"env": {"KEEP_AS_SHIPPED": "table"}})
    assert site.results()["V1"]["output"] == "own\n"


def test_a_link_to_a_product_does_not_stand_in_the_way(site):
    stale_tool(site, "link: tool\n\tln -s tool link\nspare: tool\n\tln -s tool spare\n" + COPY)
    for name in ("link", "spare"):
        (site.workspace / name).symlink_to("tool")
    assert says(site, "make -s; cat link spare", cwd="workspace") == ["new", "new"]


def test_make_does_nothing_that_it_would_not_do_on_the_host(site):
    fill(site, {"settings": "own\n", "Makefile": (
        "all: settings\n\t+@echo $(firstword $(MAKEFILE_LIST)) >>log\n"
        "settings:\n\techo default >settings\n%:\n\t@echo unknown $@ >>log\n")})
    assert says(site, "make; cat settings log", cwd="workspace") == ["own", "Makefile"]


def test_a_generated_file_that_setup_makes_differently_is_not_tested_as_fresh(site):
    fill(site, {"Makefile": "tool: source\n\tcp source tool\n", "source": "new\n", "tool": "old\n"})
    site.policy(setup=[{"run": "make"}])
    site.visible(check("V1", "cat tool", cwd="workspace"))
    run = site.json("verify", status=1)
    assert '"/tool"' in run["setup"][0]["output"]
    assert run["results"][0]["cause"] == "setup"
    fill(site, {"tool": "new\n"})
    assert site.results()["V1"]["output"] == "new\n"


@needs("ninja")
def test_ninja_builds_again(site):
    fill(site, {"sub/tool.in": "old\n",
                "sub/build.ninja": "rule cp\n  command = cp $in $out\nbuild tool: cp tool.in\n"})
    on_host(site, "ninja -C sub")
    site.policy(snapshot=GENERATED)
    fill(site, {"sub/tool.in": "new\n"})
    assert says(site, "ninja tool -j 1 -C sub >/dev/null; cat sub/tool", cwd="workspace") == ["new"]


@needs("cmake")
def test_cmake_makes_a_tracked_generated_file_again(site):
    fill(site, {"tool.in": "new\n", "tool": "old\n", "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.10)
        project(p NONE)
        add_custom_command(OUTPUT ${CMAKE_SOURCE_DIR}/tool DEPENDS tool.in COMMAND cp tool.in tool
                           WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})
        add_custom_target(made ALL DEPENDS tool)
        """})
    site.policy(snapshot=GENERATED)
    assert says(site, "cmake -B b >/dev/null; cmake --build b >/dev/null; cat tool",
                cwd="workspace") == ["new"]


@pytest.mark.slow
@needs("cargo")
def test_cargo_builds_again_and_only_once(site):
    main = 'fn main() { println!("%s") }'
    fill(site, {"Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
                "src/main.rs": main % "old"})
    on_host(site, "cargo build --offline")
    fill(site, {"src/main.rs": main % "new"})
    assert says(site, "cargo run --offline -q", cwd="workspace") == ["new"]
    site.policy(setup=[{"run": "cargo build --offline"}])
    assert "setup changed" in site.json("verify", status=1)["setup"][0]["output"]
    site.policy(setup=[{"run": "cargo build --offline"}], snapshot={"generated": "target"})
    lines = says(site, "target/debug/a; cargo build --offline", cwd="workspace")
    assert lines[0] == "new" and "Compiling" not in "".join(lines)


@pytest.mark.slow
@needs("javac")
def test_javac_compiles_again_a_class_that_another_needs(site):
    fill(site, {"A.java": "class A { static int n() { return 1; } }", "B.java": (
        "class B { public static void main(String[] a) { System.out.println(A.n()); } }")})
    on_host(site, "javac B.java")
    fill(site, {"A.java": "class A { static int n() { return 2; } }"})
    assert says(site, "javac B.java; java B", cwd="workspace") == ["2"]


@pytest.mark.parametrize("product, source", [
    ("dist/a.js", "src/a.js"), ("a.js", "a.ts"), ("build/lib/a.py", "a.py"), ("A.class", "A.java"),
    ("target/debug/.fingerprint/a/dep-bin-a", "src/main.rs"), ("a.tsbuildinfo", "a.ts")])
def test_what_looks_like_a_product_is_older_than_its_source(site, product, source):
    fill(site, {product: "", source: ""})
    says(site, f"test {product} -ot {source}", cwd="workspace")


@pytest.mark.slow
@needs("autoreconf")
def test_an_autotools_release_builds_without_the_version_that_made_it(site):
    fill(site, {"Makefile.am": "show:\n\t@echo old\n", "configure.ac": (
        "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign])\n"
        "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n")})
    on_host(site, "autoreconf -i; rm -r autom4te.cache")
    fill(site, {"Makefile.am": "show:\n\t@echo new\n"})
    script = "./configure >/dev/null; make -s show 2>&1 | tail -n 1"
    assert says(site, script, cwd="workspace") == ["new"]
    on_host(site, "sed -i \"s/^am__api_version=.*/am__api_version='1.1'/\" configure")
    assert says(site, script, cwd="workspace") == ["old"]
