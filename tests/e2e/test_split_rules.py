"""A split check never passes on stand-ins, on the builder's file in the place of its own, or as
`split` with its test in the workspace's cell."""

import os

import pytest

from harness import check, write

PYTHON = "/usr/bin/python3"
W = "$WARRANT_WORKSPACE"


def run_all(site, scripts):
    """The result of each script, as a hidden split check of its own."""
    site.hidden(*(check(f"H{number}", script) for number, script in enumerate(scripts)))
    results = site.results(status=None)
    return {script: results[f"H{number}"] for number, script in enumerate(scripts)}


def assert_stopped(site, cure, *scripts):
    for script, row in run_all(site, scripts).items():
        assert (row["result"], row["cause"]) == ("error", "split"), (script, row["output"])
        assert cure in row["output"], script


def assert_passed(site, isolation, *scripts):
    for script, row in run_all(site, scripts).items():
        assert (row["result"], row["isolation"]) == ("pass", isolation), (script, row["output"])
        assert ("counts as shared" in row["output"]) == (isolation == "shared"), script


@pytest.fixture
def app(site):
    write(site.workspace / "app.py", "import sys\nprint(len(open(sys.argv[1]).read()))\n")
    write(site.workspace / "src" / "config", "password=1\n")
    write(site.workspace / "tool", '#!/bin/sh\n# password\ncat "$@"\n')
    write(site.workspace / "package.json", "{}")
    return site


def test_a_check_that_reads_or_lists_the_workspace_is_an_error_however_it_hides_that(app):
    assert_stopped(
        app, "only through warrant-run",
        f"! grep -r password {W}",
        f"! grep -rqs password {W}/src",
        f"! grep -qs password {W}/src/config",
        f"! grep -qs password {W}/tool",
        f"cd {W}/src; ! grep -qs password ../src/config",
        f"ln -s {W} here; ! grep -qs password here/tool",
        f"find {W} -name '*.pem' 2>/dev/null || true",
        f'for file in {W}/*.pem; do test ! -e "$file"; done',
        f"cd {W}; ls >/dev/null 2>&1 || true",
        f"{PYTHON} -c 'import os, sys; list(os.walk(sys.argv[1]))' {W}",
        f"cd {W}; {PYTHON} -c 'import glob; glob.glob(\"*.pem\")'",
        f"cd {W}; {PYTHON} -c 'import os; list(os.walk(os.getcwd()))'")


def test_a_check_that_looks_for_what_the_program_has_made_or_removed_is_an_error(app):
    assert_stopped(app, "only through warrant-run",
                   f"warrant-run touch core; test ! -e {W}/core",
                   f"warrant-run cp tool log; ! grep -s password {W}/log",
                   f"warrant-run cp tool built; ! {W}/built",
                   f"warrant-run rm app.py; test -f {W}/app.py")


def test_a_refused_search_earns_no_warrant_and_the_cure_finds_the_fault(app):
    app.hidden(check("H1", f"! grep -r password {W}"))
    app.run("approve")
    assert "Put warrant-run before" in app.run("verify", status=1).stdout
    assert app.reasons("merge") == ["check_error"]
    assert "grep" not in app.run("verify", "--audience", "builder", status=1).stdout
    app.hidden(check("H1", "! warrant-run grep -r password ."))
    assert app.results(status=1)["H1"]["result"] == "fail"


def test_starting_in_the_workspace_and_asking_what_is_there_work(app):
    interpreters = {"node": "-e 'require(\"fs\")'", "perl": "-e 'use strict'", "java": "-version"}
    assert_passed(
        app, "split",
        f"{W}/tool </dev/null",
        f"cd {W}/src; ../tool config",
        f"test -f {W}/app.py; test -d {W}/src; test -x {W}/tool; test ! -e {W}/absent",
        f"test -s {W}/src/config; stat -c %s {W}/tool | grep -x 30",
        f"cd {W}; {PYTHON} -c 'import json, subprocess; subprocess.check_call(\"./tool\")'",
        f"cd {W}; find /usr/bin/env",
        *(f"cd {W}; {name} {words}" for name, words in interpreters.items()
          if os.access(f"/usr/bin/{name}", os.X_OK)))


def test_one_checks_search_is_not_held_against_the_check_beside_it(app):
    app.hidden(check("H1", f"sleep 0.1; cat {W}/tool"), check("H2", "sleep 0.4"))
    assert [row["result"] for row in app.results("-j", "2", status=1).values()] == ["error", "pass"]


def own(site, name, content):
    return write(site.control / "checks" / "holdout" / name, content)


def test_a_path_in_the_checks_folder_never_leads_to_the_builders_file(app):
    for name in ("test.sh", "cases/one.sh"):
        own(app, name, "#!/bin/sh\nexit 1\n")
        write(app.workspace / name, "#!/bin/sh\nexit 0\n")
    own(app, "bad.json", "{")
    assert_stopped(
        app, "$WARRANT_SHARED",
        "warrant-run sh test.sh",
        "warrant-run ./test.sh",
        "warrant-run -- env A=1 sh cases/one.sh",
        "warrant-run sh -c 'sh test.sh'",
        "warrant-run sh -c 'sh <test.sh'",
        "warrant-run ls cases",
        f"{W}/tool test.sh",
        f"! {W}/tool bad.json",
        f"! {W}/tool --input=bad.json",
        f"! {W}/tool test.sh::test_one",
        f"! {W}/tool $WARRANT_CHECK_DIR/bad.json",
        f"cp bad.json /tmp; ! {W}/tool /tmp/bad.json")


def test_nor_does_it_through_warrant_run_in_a_shared_cell(app):
    own(app, "test.sh", "exit 1\n")
    write(app.workspace / "test.sh", "exit 0\n")
    app.hidden(check("H1", "warrant-run sh test.sh"), check("H2", "! warrant-run ./test.sh"),
               isolation="shared")
    for row in app.results(status=1).values():
        assert row["result"] == "fail" and "is a file of the check's" in row["output"]


def test_words_that_only_look_like_the_checks_files_are_passed_on(app):
    own(app, "add/input", "1 2\n")
    own(app, "tool", "the check's\n")
    assert_passed(app, "split",
                  "warrant-run echo add . /tmp",
                  f"PATH={W}:$PATH env cat add/input",
                  f"warrant-run cat {W}/tool",
                  f"cd {W}; warrant-run cat tool",
                  "warrant-run cat app.py >app.py; test -s app.py",
                  'folder=$(mktemp -d); warrant-run mkdir "$folder"')


def test_a_test_that_runs_in_the_workspaces_cell_counts_as_shared(app):
    own(app, "verify.sh", "test -f app.py\n")
    own(app, "verify.py", "open('app.py')\n")
    own(app, "plain", "test -f app.py\n")
    own(app, "test_app.py", "def test_app(): pass\n")
    write(app.workspace / "Makefile", "test:\n\ttest -f $$WARRANT_SHARED/test_app.py\n")
    (app.workspace / "python").symlink_to(PYTHON)
    assert_passed(
        app, "shared",
        "cp verify.sh $WARRANT_SHARED; warrant-run sh $WARRANT_SHARED/verify.sh",
        "cp plain $WARRANT_SHARED; warrant-run bash -e $WARRANT_SHARED/plain",
        "cp plain $WARRANT_SHARED; warrant-run sh -c '. $WARRANT_SHARED/plain'",
        f"cp verify.py $WARRANT_SHARED; {W}/python $WARRANT_SHARED/verify.py",
        "cp verify.py $WARRANT_SHARED; warrant-run cp -r $WARRANT_SHARED /tmp/copy",
        f"cp verify.py $WARRANT_SHARED; PYTHONPATH=$WARRANT_SHARED warrant-run {PYTHON} -m verify",
        "cp test_app.py $WARRANT_SHARED; warrant-run make test",
        "warrant-run sh <verify.sh",
        "cat plain | warrant-run timeout 9 bash -s",
        f"warrant-run {PYTHON} - <<END\nopen('app.py')\nEND",
        f"warrant-run {PYTHON} -c 'assert open(\"app.py\")'",
        "cat verify.sh | warrant-run sh -c 'cat >t.sh'; warrant-run sh t.sh")


def test_input_for_the_builders_program_stays_split_even_if_it_is_code(app):
    own(app, "input.json", "{}\n")
    own(app, "sample.py", "x = 1\n")
    assert_passed(
        app, "split",
        f"{W}/tool <sample.py",
        f"cp input.json $WARRANT_SHARED; {W}/tool $WARRANT_SHARED/input.json",
        f"cp sample.py $WARRANT_SHARED; {W}/tool $WARRANT_SHARED/sample.py",
        f"cp sample.py $WARRANT_SHARED; warrant-run {PYTHON} app.py $WARRANT_SHARED/sample.py",
        f"cat input.json | warrant-run {PYTHON} app.py /dev/stdin",
        f"cat input.json | warrant-run {PYTHON} -c 'print(input())'",
        "cp input.json $WARRANT_SHARED; warrant-run cp $WARRANT_SHARED/input.json .",
        "cat input.json | warrant-run sh tool",
        "warrant-run cp tool $WARRANT_SHARED/made.sh; warrant-run sh $WARRANT_SHARED/made.sh")


def test_a_gate_that_demands_split_denies_a_test_that_crossed_in_any_trial(app):
    own(app, "verify.sh", "test -f app.py\n")
    app.policy(gates={"merge": {"min_isolation": "split"}})
    app.hidden(check("H1", "warrant-run sh <verify.sh", trials=2))
    app.run("approve")
    app.run("verify")
    assert app.reasons("merge") == ["weak_isolation"]
    app.run("log", "--verify")


LOOPS = ['while read -r n want; do test "$({} $n)" = $want; done <cases',
         'cat cases | while read -r n want; do test "$({} $n)" = $want; done',
         """sh -ec 'while read -r n want; do test "$({} $n)" = $want; done <cases'"""]


def test_a_program_can_neither_read_nor_use_up_the_cases_of_a_loop(app):
    own(app, "cases", "1 2\n2 4\n3 canary\n")
    write(app.workspace / "double", "#!/bin/sh\ncat >&2; echo 2\n")
    loops = [loop.format(f"{W}/double") for loop in LOOPS]
    assert_stopped(app, "program </dev/null", *loops)
    assert "canary" not in app.run("verify", status=1).stdout


def test_a_loop_over_cases_and_input_that_is_handed_over_on_purpose_work(app):
    own(app, "cases", "1 2\n2 4\n")
    write(app.workspace / "double", "#!/bin/sh\necho $(($1 * 2))\n")
    assert_passed(app, "split", *(loop.format(f"{W}/double") for loop in LOOPS),
                  f"while read -r n; do {W}/tool <cases; {W}/tool <<<$n; done <cases",
                  f"{{ read -r first; cat | {W}/tool | grep -x '2 4'; }} <cases")
