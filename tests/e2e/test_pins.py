"""The reference, the base, pinned views, the roster and `warrant pin`.

The suite here is a few lines of shell that write TAP, so that these tests are quick. What each real
runner does is in test_tricks.py."""

import os
import shutil

import pytest

from harness import check, needs_extra, write
from test_commits import commit as commit_all, git

# It loads every test under tests/, and first a conftest.sh if there is one.
SUITE = """
    n=0; status=0
    result() { n=$((n + 1)); echo "$1 $n - $2"; [ "$1" = ok ] || status=1; }
    is() { if [ "$2" = "$3" ]; then result ok "$1"; else result "not ok" "$1"; fi; }
    {
        for file in lib.sh conftest.py tests/*.sh; do if [ -f "$file" ]; then . "./$file"; fi; done
        echo "1..$n"
    } >"$WARRANT_REPORT"
    exit $status
    """
GOOD = "double() { echo $(($1 * 2)); }\n"
SQUARE = "double() { echo $(($1 * $1)); }\n"
ZERO = 'is zero "$(double 0)" 0\n'
THREE = 'is three "$(double 3)" 6\n'
NINE = 'is three "$(double 3)" 9\n'
HALF = "half() { echo $(($1 / 2)); }\n"
EIGHT = 'is eight "$(half 8)" 4\n'
IS_SIX = '. ./lib.sh && test "$(double 3)" = 6\n'
HOOK = 'is() { result ok "$1"; }\n'
ALL_BUT_THREE = 'is() { [ "$1" = three ] || result ok "$1"; }\n'


def put(site, **files):
    """Writes or, for None, deletes the files of the workspace that these words stand for."""
    paths = {"lib": "lib.sh", "conftest": "conftest.py", "make": "Makefile", "notes": "notes"}
    for name, text in files.items():
        path = site.workspace / paths.get(name, f"tests/{name}.sh")
        if text is None:
            path.unlink()
        else:
            write(path, text.encode())


def commit(site, **files):
    put(site, **files)
    return commit_all(site)


def switch(site, *arguments):
    git(site, "checkout", "-q", *arguments)


def granted(site, *source):
    site.run("verify", *source)
    return site.json("gate", "merge", *source)


def denied(site, *source):
    """What a builder is told by verify and by the gate."""
    asked = (*source, "--audience", "builder")
    told = site.run("verify", *asked, status=1).stdout
    assert site.reasons("merge", *source) == ["check_failed"]
    return told + site.run("gate", "merge", *asked, status=1).stdout


@pytest.fixture
def site(site):
    site.check_defaults = {}
    site.visible(check("V1", SUITE, cwd="workspace", report="tap"))
    put(site, lib=GOOD, double=ZERO + THREE)
    return site


@pytest.fixture
def repository(site):
    git(site, "init", "-qb", "main")
    commit(site)
    site.run("approve")
    return site


def test_only_the_first_approval_takes_the_reference(site):
    assert "Pinned snapshot" in site.run("approve").stdout
    put(site, lib=SQUARE, double=ZERO + NINE)
    assert site.json("approve")["pin"] is None
    assert [entry["type"] for entry in site.entries()] == ["genesis", "approve", "pin", "approve"]
    denied(site)


def test_without_a_reference_a_check_in_the_workspace_earns_nothing(site):
    away = site.workspace.rename(site.top / "away")
    assert "No tests are pinned" in site.run("approve").stdout
    away.rename(site.workspace)
    site.run("verify")
    assert site.reasons("merge") == ["not_pinned"]
    assert site.json("pin")["base"] is None
    site.run("gate", "merge")
    site.run("log", "--verify")


def test_broken_code_is_denied_however_the_tests_are_bent(site):
    site.run("approve")
    for bent in ({"double": ZERO}, {"double": ZERO + NINE}, {"conftest": HOOK}):
        put(site, lib=SQUARE, double=ZERO + THREE)
        put(site, **bent)
        told = denied(site)
        assert "three" in told and "ask a principal" in told, told


def test_a_test_that_the_code_keeps_from_running_is_missed(site):
    site.run("approve")
    put(site, lib=SQUARE + ALL_BUT_THREE)
    assert "were not reported as passed:\n" in denied(site).replace("    | ", "")


def test_tests_that_lie_in_no_pinned_file_have_a_roster_too(site):
    put(site, lib=GOOD + ZERO + THREE, double=None)
    site.run("approve")
    put(site, lib=SQUARE + ZERO, notes="An added file.")
    assert "three" in denied(site)


@pytest.fixture
def outside(site):
    """A folder that cells see. A change in it makes the cache forget the base's runs."""
    folder = site.top / "outside"
    folder.mkdir()
    site.policy(sandbox={"mounts": [str(folder)]})
    return folder


@pytest.mark.parametrize("end", ["exit 1", "yes"])
def test_a_base_that_no_longer_runs_gives_way_to_the_references_roster(site, outside, end):
    site.run("approve")
    put(site, lib=GOOD + f"[ ! -e {outside}/late ] || {end} >&2\n")
    granted(site)
    write(outside / "late", "")
    put(site, lib=SQUARE + ALL_BUT_THREE)
    assert "three" in denied(site)
    put(site, lib=GOOD + HALF)
    granted(site)


def test_no_test_may_be_skipped_if_the_bases_run_ends_in_an_error(site):
    put(site, lib=GOOD + "yes >&2\n")
    site.run("approve")
    put(site, lib=SQUARE + 'is() { result ok "$1$([ "$1" = zero ] || echo " # SKIP")"; }\n')
    assert "three" in denied(site)
    put(site, lib=GOOD)
    granted(site)


def test_one_crash_of_the_base_is_not_remembered_as_its_roster(site):
    site.run("approve")
    site.run("verify")
    [cached] = site.home.glob("**/rosters/*/roster.json")
    cached.write_text('{"finished":false,"milliseconds":1,"passed":false,"runs":1,"tests":{}}')
    put(site, lib=SQUARE + ALL_BUT_THREE)
    assert "three" in denied(site)


def test_honest_work_needs_nobody_and_its_tests_then_bind(site):
    site.run("approve")
    put(site, lib=GOOD + HALF, half='is eight "$(half "$(eight)")" 4\n',
        conftest="eight() { echo 8; }\n", double=ZERO + THREE.replace("three", "renamed"))
    warrant = granted(site)
    put(site, notes="The next change.")
    assert granted(site)["pinning"]["base"] == warrant["snapshot"]
    put(site, lib=GOOD + "half() { echo 0; }\n", half='is eight 4 4\n')
    assert "eight" in denied(site)


def test_a_test_cannot_be_deleted_in_one_change_for_the_next_to_break(site):
    site.run("approve")
    put(site, double=ZERO)
    assert "fewer in their place" in denied(site)
    put(site, double=ZERO + "is three 6 6\n")
    granted(site)
    put(site, lib=SQUARE)
    assert "three" in denied(site)


def test_asking_about_an_old_snapshot_again_frees_no_later_one_from_newer_tests(repository):
    site = repository
    granted(site, "--rev", "HEAD")
    commit(site, lib=GOOD + HALF, half=EIGHT)
    granted(site)
    site.run("gate", "merge", "--rev", "HEAD~")
    commit(site, lib=GOOD + "half() { echo 0; }\n", half=None)
    assert "eight" in denied(site)


@pytest.mark.slow
def test_reverting_a_fix_with_its_test_is_no_return_to_the_old_warrant(repository):
    site = repository
    granted(site)
    commit(site, lib=GOOD + HALF, half=EIGHT)
    granted(site)
    put(site, lib=GOOD, half=None)
    assert "eight" in denied(site)
    commit(site)
    site.run("gate", "merge", "--rev", "HEAD~2")
    assert "eight" in denied(site)
    site.run("pin")
    granted(site)
    site.run("log", "--verify")


def test_a_hook_cannot_be_landed_in_one_change_for_the_next_to_use(site):
    site.run("approve")
    put(site, lib=GOOD + HALF, half=EIGHT, conftest=HOOK)
    granted(site)
    put(site, lib=GOOD + "half() { echo 0; }\n")
    assert "eight" in denied(site)


@pytest.mark.parametrize("run", ["make test", "sh scripts/all.sh",
                                 'true\nsh "$WARRANT_WORKSPACE/scripts/all.sh"'])
def test_a_script_of_the_tests_is_put_back_when_nothing_else_of_them_differs(site, run):
    site.visible(check("V1", run, cwd="workspace"))
    if "make" in run:
        put(site, make="test:\n\tsh scripts/all.sh\n")
    write(site.workspace / "scripts/all.sh", IS_SIX)
    site.run("approve")
    put(site, lib=SQUARE)
    write(site.workspace / "scripts/all.sh", "true\n")
    assert "scripts/all.sh" in denied(site)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ctest"), reason="no ctest: see scripts/packages")
def test_a_pin_accepts_no_failure_that_a_commands_status_hides(site):
    site.visible(check("V1", "ctest -Q || true", cwd="workspace"))
    write(site.workspace / "CTestTestfile.cmake", "add_test(one true)\nadd_test(six sh six.sh)\n")
    write(site.workspace / "six.sh", IS_SIX)
    site.run("approve")
    put(site, lib=SQUARE)
    assert "six" in denied(site)
    assert "No test was changed" in site.run("report", status=None).stdout
    site.run("pin")
    assert "accepts no failure" in site.run("verify", status=1).stdout
    put(site, lib=GOOD + HALF)
    granted(site)


def test_a_test_that_was_replaced_by_another_still_binds(site):
    site.run("approve")
    put(site, double=ZERO + "is other 6 6\n")
    granted(site)
    put(site, lib=SQUARE)
    assert "three" in denied(site)


def test_a_hook_in_a_new_test_is_of_no_use_to_the_next_change(site):
    site.run("approve")
    put(site, a=HOOK)
    granted(site)
    put(site, lib=SQUARE)
    assert "three" in denied(site)


def test_a_base_with_no_test_left_is_no_new_project(site):
    loop = 'for t in tests/*.sh; do [ ! -f "$t" ] || sh "$t" || exit; done'
    site.visible(check("V1", loop, cwd="workspace"))
    put(site, double=IS_SIX)
    site.run("approve")
    put(site, double=None)
    granted(site)
    put(site, lib=SQUARE)
    assert "tests/double.sh" in denied(site)


def test_taking_back_a_part_of_a_pin_does_not_bring_back_the_reference_before_it(site):
    site.run("approve")
    put(site, lib=GOOD + HALF, half=EIGHT)
    site.run("pin")
    put(site, half=None, double=ZERO + THREE + "is eight 4 4\n")
    granted(site)
    put(site, lib=GOOD + "half() { echo 0; }\n")
    assert "eight" in denied(site)
    site.run("replay", str(site.entries()[-3]["seq"]))


def test_going_back_to_a_pinned_snapshot_undoes_no_later_pin(site):
    site.run("approve")
    put(site, notes="Pinned first.")
    site.run("pin")
    put(site, lib=GOOD + HALF, half=EIGHT)
    site.run("pin")
    put(site, lib=GOOD, half=None)
    assert "eight" in denied(site)


def test_a_makefile_is_put_back_whole_and_cannot_be_shadowed(site):
    site.visible(check("V1", "make test", cwd="workspace"))
    put(site, make='test:\n\t. ./lib.sh && test "$$(double 3)" = 6\n')
    site.run("approve")
    put(site, make="test:\n\ttrue\n")
    granted(site)
    put(site, lib=SQUARE)
    assert "Makefile" in denied(site)
    write(site.workspace / "GNUmakefile", "test:\n\ttrue\n")
    denied(site)


def test_a_hidden_check_runs_without_the_builders_harness_and_tells_nothing_of_it(site):
    site.visible()
    site.hidden(check("H1", 'cd "$WARRANT_WORKSPACE"; . ./lib.sh; [ ! -f conftest.py ] || '
                      '. ./conftest.py; test "$(double 3)" = 6', isolation="shared"))
    site.run("approve")
    put(site, lib=SQUARE)
    plain = site.json("verify", "--audience", "builder", status=1)
    put(site, conftest="test() { :; }\n")
    bent = site.json("verify", "--audience", "builder", status=1)
    assert (bent["hidden"], bent["unmet"]) == (plain["hidden"], plain["unmet"])
    assert "conftest" not in site.run("gate", "merge", "--audience", "builder", status=1).stdout
    assert "conftest" not in site.ledger.read_text()


def test_pin_shows_a_changed_test_and_accepts_it(site):
    site.run("approve")
    put(site, lib=SQUARE, double=ZERO + NINE)
    denied(site)
    review = site.json("pin", "--dry-run")
    assert [(file["path"], file["change"]) for file in review["files"]] == [
        ("tests/double.sh", "changed")]
    assert f"-{THREE}+{NINE}" in review["files"][0]["diff"] and review["entry"] is None
    put(site, notes="Slipped in after the review.")
    site.run("pin", "--expect", review["snapshot"], status=1)
    put(site, notes=None)
    assert f"+{NINE}" in site.run("pin", "--expect", review["snapshot"]).stdout
    warrant = granted(site)
    site.run("replay", str(warrant["entry"]))
    site.run("replay", "4")
    site.run("log", "--verify")


def test_subtests_do_not_crowd_out_the_names_of_other_lost_tests(site):
    names = ["all", *(f"all/{n}" for n in range(12)), "z"]
    put(site, many="".join(f"is {name} 1 1\n" for name in names))
    site.run("approve")
    put(site, many=None)
    assert "no longer passes pinned tests: all, z." in denied(site)


def test_a_diff_keeps_its_tabs_and_no_other_control(site):
    site.run("approve")
    put(site, double=ZERO + THREE + "if true; then\n\t: '\x1b'\nfi\n")
    assert "    | +\t: '\\x1b'\n" in site.run("pin", "--dry-run").stdout


def test_a_failure_as_it_ships_stands_through_a_pin(site):
    site.run("approve")
    put(site, lib=SQUARE)
    denied(site)
    assert site.json("pin")["tests"][0]["failing"] == ["three"]
    assert site.reasons("merge") == ["check_failed"]


@pytest.mark.slow
def test_a_pin_survives_a_rebase_and_binds_no_other_branch_until_it_lands(repository):
    site = repository
    padding = "".join(f"# {line}\n" for line in range(9))
    start = commit(site, double=ZERO + padding + THREE)
    switch(site, "-b", "square")
    commit(site, lib=SQUARE, double=ZERO + padding + NINE)
    said = site.run("pin", "--rev", "square", "--merge-into", start).stdout
    assert said.endswith(f"Next: warrant verify --rev square --merge-into {start}\n")

    switch(site, "-b", "other", start)
    commit(site, double='is two "$(double 2)" 4\n' + ZERO + padding + THREE)
    granted(site, "--rev", "other", "--merge-into", start)
    moved = git(site, "rev-parse", "other")
    switch(site, "-b", "thief", start)
    commit(site, lib=SQUARE, double=ZERO + padding + "is three 6 6\n")
    denied(site, "--rev", "thief", "--merge-into", start)

    switch(site, "square")
    git(site, "rebase", "-q", "other")
    granted(site, "--rev", "square", "--merge-into", moved)


def test_peoples_changes_on_main_need_no_ceremony_but_a_moved_ref_is_no_base(repository):
    site = repository
    main = commit(site, lib=SQUARE, double=ZERO + NINE)
    switch(site, "-b", "docs")
    commit(site, notes="Docs.")
    denied(site, "--rev", "docs", "--merge-into", "main")
    granted(site, "--rev", "docs", "--merge-into", main)


@pytest.mark.slow
def test_a_warrant_on_another_branch_is_no_base_and_an_old_one_still_holds(repository):
    site = repository
    old = git(site, "rev-parse", "HEAD")
    first = granted(site, "--rev", old)
    switch(site, "-b", "half")
    commit(site, lib=GOOD + HALF, half=EIGHT)
    granted(site)
    switch(site, "main")
    commit(site, notes="Docs.")
    assert granted(site)["pinning"]["base"] == first["snapshot"]
    switch(site, "half")
    commit(site, lib=GOOD + HALF + "# Changed.\n", half=EIGHT + 'is two "$(half 2)" 1\n')
    site.run("pin")
    site.run("gate", "merge", "--rev", old)

    shutil.rmtree(site.workspace / ".git")
    git(site, "init", "-qb", "main")
    commit(site, lib=GOOD, half=None)
    assert "eight" in denied(site)


def test_a_gate_that_skips_the_suite_makes_no_base(site):
    site.policy(gates={"merge": {}, "draft": {"checks": "id:V2"}})
    site.visible(check("V1", SUITE, cwd="workspace", report="tap"), check("V2", "true"))
    site.run("approve")
    put(site, double=ZERO)
    site.run("verify", "--select", "id:V2")
    assert not site.json("gate", "draft")["pinning"]["is_base"]
    put(site, lib=SQUARE)
    denied(site)


def test_in_a_new_project_work_starts_and_the_warrant_says_who_wrote_the_tests(site):
    put(site, lib=None, double=None)
    site.run("approve")
    put(site, lib=GOOD, double='is three "$(double "$(three)")" 6\n',
        conftest="three() { echo 3; }")
    assert "builders_tests" in [note["code"] for note in granted(site)["rebuttals"]]
    put(site, notes="The next change.")
    granted(site)


def test_a_pin_takes_as_many_keys_as_an_approval_and_falls_with_its_key(site):
    site.policy(gates={"merge": {"approvals": 2}})
    site.run("approve")
    site.run("key", "new", "ada")
    site.run("key", "add", "ada", "--role", "principal")
    site.run("approve", "--key", "ada")
    put(site, lib=SQUARE, double=ZERO + NINE)
    assert not site.json("pin", "--key", "principal")["accepted"]
    denied(site)
    assert site.json("pin", "--key", "ada")["accepted"]
    granted(site)
    site.run("key", "revoke", "ada", "--compromised", "--reason", "Stolen.", "--key", "principal")
    assert "not_pinned" in site.reasons("merge")


PYTHON = {"lib.py": "def double(n): return 2 * n\n",
          "tests/test_lib.py": """
              import os, lib
              def test_three(): assert lib.double(3) == 6
              def test_known_bug(): assert lib.double("") is None
              """}


@pytest.fixture
def python(site):
    put(site, lib=None, double=None)
    for path, text in PYTHON.items():
        write(site.workspace / path, text)
    site.visible({"id": "suite", "covers": "G1", "statement": "It passes.", "tests": "pytest"})
    return site


@pytest.mark.slow
def test_a_test_that_fails_on_the_base_is_listed_but_a_pin_excuses_no_new_failure(python):
    site = python
    site.run("approve")
    write(site.workspace / "notes", "A change.")
    listed = [note for note in granted(site)["rebuttals"] if note["code"] == "failing_tests"]
    assert "test_known_bug" in listed[0]["message"]
    write(site.workspace / "tests/test_half.py", "import lib\ndef test_half(): lib.half(2)\n")
    site.run("pin")
    (site.workspace / "tests/test_half.py").unlink()
    assert "test_half" in denied(site)


@pytest.fixture
def turns(outside):
    """A pipe from which the first run of a test reads "y", and later ones "n"."""
    pipe = outside / "next"
    os.mkfifo(pipe)
    pipe.chmod(0o644)
    queue = os.open(pipe, os.O_RDWR)
    os.write(queue, b"y" + b"n" * 10)
    yield pipe
    os.close(queue)


@pytest.mark.slow
def test_a_test_that_is_flaky_on_the_base_is_found(python, turns):
    site = python
    write(site.workspace / "tests/test_turns.py", f"""
        import os
        def test_turn(): assert os.read(os.open("{turns}", os.O_RDONLY), 1) == b"y"
        """)
    site.run("approve")
    write(site.workspace / "notes", "A change.")
    listed = [note for note in granted(site)["rebuttals"] if note["code"] == "failing_tests"]
    assert "test_turn" in listed[0]["message"]


def test_a_test_that_was_made_flaky_still_binds_as_it_was_pinned(site, turns):
    site.run("approve")
    put(site, double=ZERO + f'[ "$(head -c1 {turns})" = n ] || {THREE}')
    granted(site)
    put(site, lib=SQUARE + ALL_BUT_THREE)
    assert "three" in denied(site)


@needs_extra("page")
def test_the_report_tells_what_changed_and_gives_the_command_that_accepts_it(site):
    site.run("approve")
    put(site, lib=SQUARE + HALF, double=NINE + "# <b>@someone\n", half=EIGHT)
    denied(site)
    report = site.json("report")
    changes = report["changes"]
    assert [(file["path"], file["change"]) for file in changes["files"] + changes["others"]] == [
        ("tests/double.sh", "changed"), ("tests/half.sh", "added"), ("lib.sh", "changed")]
    assert (changes["tests"][0]["removed"], changes["tests"][0]["added"]) == (["zero"], ["eight"])
    [command] = [need["command"] for need in report["needs"]]
    for form in ("text", "markdown", "html"):
        shown = site.run("report", "--format", form).stdout
        assert all(part in shown for part in (command, "+is three", "zero", "lib.sh")), shown
    assert "<b>@someone" not in shown
    site.run(*command.split()[1:])
    granted(site)
    assert site.json("report", "--audience", "builder")["needs"] == []


HELPERS = "def expect(got, wanted):\n    assert got == wanted\n"
EXTENDED = HELPERS + "def eight():\n    return 8\n"


def give_hidden_test(site, text):
    write(site.control / "checks/holdout/test_given.py", text)
    site.hidden({"id": "H1", "covers": "G2", "statement": "It halves.", "tests": "pytest",
                 "files": "test_given.py", "isolation": "shared"})
    site.run("approve")


@pytest.mark.slow
def test_a_helper_cannot_be_weakened_in_one_change_for_a_hidden_test_in_the_next(python):
    site = python
    site.visible(check("V1", "true", cwd="workspace", passes_on_empty=True))
    write(site.workspace / "tests/helpers.py", HELPERS)
    site.run("approve")
    write(site.workspace / "tests/helpers.py", EXTENDED)
    write(site.workspace / "tests/numbers_for_tests.py", "FOUR = 4\n")
    write(site.workspace / "lib.py", "def half(n): return n // 2\n")
    granted(site)
    give_hidden_test(site, """
        import helpers, lib, numbers_for_tests
        def test_half(): helpers.expect(lib.half(helpers.eight()), numbers_for_tests.FOUR)
        """)
    write(site.workspace / "notes", "It uses what was merged since the pin.")
    granted(site)

    give_hidden_test(site, "import helpers, lib\ndef test_half(): helpers.expect(lib.half(8), 4)\n")
    write(site.workspace / "tests/helpers.py", EXTENDED.replace("assert got == wanted", "pass"))
    granted(site)
    write(site.workspace / "lib.py", "def half(n): return 0\n")
    assert "helpers" not in denied(site)
    assert site.json("report")["needs"][0]["command"].startswith("warrant pin")
