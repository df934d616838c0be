"""`warrant promise`: the next task in one command."""

import os
import shutil

import pytest

from harness import write
from test_commits import commit, git
from test_submodules import add_submodule, save

DOUBLE = "def double(n):\n    return 2 * n\n"
HALF = "def half(n):\n    return n // 2\n"
POLICY = "version: 1  # mine\nproject: {workspace: ../shop}\ngates:\n  merge: {}\n"
CHECKS = """\
checks:
# The suite.
- {id: suite, covers: G1, statement: It passes., tests: unittest, env: {MODE: "a: b"}}
- {id: whole, covers: G1, statement: It sees its folder., strength: tested, run: test -f note}
"""


def case(name, assertion):
    return ("import os, unittest, lib\n\nclass Cases(unittest.TestCase):\n"
            f"    def test_{name}(self):\n        assert {assertion}\n")


HALVES = case("half", "lib.half(8) == 4 and os.environ['MODE'] == 'a: b'")


def files_of(site):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode)
            for path in site.control.rglob("*")}


@pytest.fixture
def site(site):
    write(site.control / "warrant.yaml", POLICY)
    write(site.control / "intent.md", "* **G1:** It works.\n\n## Out of scope\n")
    write(site.control / "checks/public/checks.yaml", CHECKS)
    write(site.control / "checks/public/note", "A file.")
    write(site.workspace / "lib.py", DOUBLE)
    write(site.workspace / "tests/test_lib.py", case("double", "lib.double(3) == 6"))
    write(site.top / "test_half.py", HALVES)
    git(site, "init", "-q")
    commit(site)
    site.run("approve")
    return site


def test_a_promise_is_made_checked_and_approved_in_one_command(site):
    site.run("verify")
    write(site.top / "test_zero.py", case("zero", "lib.double(0) == 0"))
    asked = ("promise", "G2", "It halves: evenly.", "--hidden", "../test_half.py",
             "--visible", "../test_zero.py")
    before = files_of(site)
    declined = site.run(*asked, status=1)
    assert "G2-hidden (unittest) fails on the pinned code" in declined.stdout
    assert "G2-visible (unittest) passes on the pinned code" in declined.stdout
    assert files_of(site) == before

    with write(site.top / "answer", "y\n").open() as answer:
        assert site.json(*asked, stdin=answer)["pending"]
    assert (site.control / "intent.md").read_text() == (
        "* **G1:** It works.\n* **G2:** It halves: evenly.\n\n## Out of scope\n")
    assert (site.control / "warrant.yaml").read_text() == POLICY + "\npending: [G2]\n"
    assert (site.control / "checks/public/checks.yaml").read_text().startswith(CHECKS + "- id: G2")
    # The evidence of the other checks stands, though one of them sees its whole folder.
    site.run("gate", "merge")
    assert "half(8)" not in site.run("brief").stdout

    for delivers in ((), ("--delivers", "G2")):
        assert site.json("report", *delivers)["promises"][1]["pending"] == (not delivers)

    agent = f"printf {HALF!r} >>lib.py"
    site.run("build", "--delivers", "G2", "--until", "merge", "--", "sh", "-c", agent)
    assert site.entries()[-1]["data"]["delivers"] == ["G2"]


@pytest.mark.slow
def test_a_denial_names_the_failing_tests_of_a_visible_check_and_of_no_hidden_one(site):
    site.run("promise", "G2", "It halves.", "--yes", "--hidden", "../test_half.py")
    write(site.workspace / "lib.py", DOUBLE.replace("2", "3"))
    site.run("verify", "--delivers", "G2", status=1)
    for audience in ("principal", "builder"):
        said = site.run("gate", "merge", "--delivers", "G2", "--audience", audience, status=1)
        assert said.stdout.count("(failing: ") == 1 and "test_double)" in said.stdout
    assert "test_double)" in site.run("report").stdout.partition("Gates")[2]


def test_a_test_that_the_builder_can_read_is_not_taken_as_hidden(site):
    asked = ("promise", "G2", "It halves.", "--yes", "--hidden", "../test_half.py")
    before = files_of(site)
    # Neither of these may end the search.
    (site.workspace / "venv/closed").mkdir(mode=0, parents=True)
    os.truncate(write(site.workspace / "venv/huge", ""), 9 << 30)
    copy = write(site.workspace / "venv/kept.txt", HALVES.replace("\n", "\r\n").encode())
    assert "in the workspace, as venv/kept.txt" in site.refusal(*asked)
    git(site, "hash-object", "-w", copy)
    copy.unlink()
    assert "repository has it" in site.refusal(*asked)
    (site.workspace / "venv/closed").rmdir()
    (site.workspace / "venv/huge").unlink()
    assert files_of(site) == before


def test_nor_is_one_in_the_history_of_a_repository_inside_the_workspace(site):
    library = site.top / "library"
    first = save(site, library, old=HALVES)
    save(site, library, old="Gone.")
    git(site, "clone", "-q", library, "clone")
    asked = ("promise", "G2", "It halves.", "--yes")
    assert "lies in the workspace" in site.refusal(
        *asked, "--from", "../shop/clone", "--rev", first)
    add_submodule(site, library, "vendor")
    assert "repository has it" in site.refusal(*asked, "--hidden", "../test_half.py")


def test_no_test_is_both_shown_and_hidden_and_each_shown_one_is_in_the_brief(site):
    asked = ("promise", "G2", "It halves.", "--yes", "--hidden", "../test_half.py")
    assert "G2-visible shows it" in site.refusal(*asked, "--visible", "../test_half.py")
    site.run(*asked)
    assert "of G2-hidden cannot be hidden" in site.refusal(
        "promise", "G2", "--yes", "--visible", "../test_half.py")
    for number in (2, 4):
        write(site.top / "test_more.py", case("more", f"lib.half({number})"))
        site.run("promise", "G2", "--yes", "--visible", "../test_more.py")
    brief = site.run("brief").stdout
    assert "half(2)" in brief and "test_more.py, as G2-visible-2 has it" in brief


def test_the_text_and_the_strength_are_the_promises_own_and_the_owner_stays(site):
    write(site.control / "checks/holdout/checks.yaml", "defaults: {strength: proved}\nchecks: []\n")
    intent = site.control / "intent.md"
    owner = os.getuid() or 4321
    os.chown(intent, owner, -1)
    text = "`half` is in __all__, and 2*3*4 is not <b>234</b>."
    site.run("promise", "G2", text, "--yes", "--hidden", "../test_half.py")
    assert site.json("brief")["promises"][1]["text"] == text
    assert site.results("--select", "holdout")["G2-hidden"]["strength"] == "tested"
    assert intent.stat().st_uid == owner


def test_a_gate_that_would_not_demand_the_new_tests_is_named(site):
    write(site.control / "warrant.yaml", POLICY.replace("{}", "{checks: [public]}"))
    site.run("approve")
    said = site.run("promise", "G2", "It halves.", "--yes", "--hidden", "../test_half.py").stdout
    assert "The gate merge will not demand G2-hidden" in said


def test_it_signs_nothing_but_what_it_adds_and_undoes_what_it_cannot_sign(site):
    before = files_of(site)
    assert site.run("promise", "G2", "It halves.", "--yes", "--key", "nobody", status=2)
    assert "is a promise already" in site.refusal("promise", "G1", "It halves.", "--yes")
    assert files_of(site) == before
    write(site.control / "checks/public/note", "Somebody's edit.")
    assert "not approved" in site.refusal("promise", "G2", "It halves.", "--yes")


def test_a_fix_whose_tests_lie_in_its_source_gets_a_way_on(site):
    fix = shutil.copytree(site.workspace, site.top / "fix")
    write(fix / "src/lib.rs", "#[test]\nfn halves() {}\n")
    said = site.run("promise", "G2", "It halves.", "--yes", "--from", fix, status=2).stderr
    assert "Not taken: src/lib.rs" in said and "give that with --hidden" in said


def test_a_promise_that_says_nothing_or_that_no_code_could_keep_is_refused(site):
    before = files_of(site)
    assert "needs its text" in site.refusal("promise", "G2", "--yes")
    assert "capitals and a number" in site.refusal("promise", "g2", "It halves.", "--yes")
    empty = write(site.top / "test_empty.py", "HALF = 4\n")
    asked = ("promise", "G2", "It halves.", "--yes", "--hidden", empty)
    assert "finds no test" in site.refusal(*asked)
    assert files_of(site) == before


@pytest.mark.slow
def test_the_tests_of_a_known_fix_are_taken_and_must_pass_on_it(site):
    fix = shutil.copytree(site.workspace, site.top / "fix")
    write(fix / "tests/test_lib.py", HALVES)
    asked = ("promise", "G2", "It halves.", "--yes")
    assert "do not pass on the fix" in site.run(*asked, "--from", fix, status=2).stderr
    write(fix / "lib.py", DOUBLE + HALF)
    made = site.json(*asked, "--from", fix)
    assert [(each["visibility"], each["files"]) for each in made["checks"]] == [
        ("holdout", ["tests/test_lib.py"])]
    assert made["conflicts"] == []

    write(site.workspace / "tests/test_lib.py", case("four", "lib.double(2) == 4"))
    made = site.json("promise", "G1", "--yes", "--rev", commit(site))
    assert [each["visibility"] for each in made["checks"]] == ["public"] and not made["pending"]


@pytest.mark.slow
@pytest.mark.parametrize("file", ["test_lib.py", "test_new.py"], ids=["changed", "left"])
def test_a_known_fix_that_contradicts_a_pinned_test_is_told_of(site, file):
    fix = shutil.copytree(site.workspace, site.top / "fix")
    write(fix / "lib.py", DOUBLE.replace("2", "3"))
    write(fix / "tests" / file, case("triple", "lib.double(3) == 9"))
    said = site.run("promise", "G2", "It triples.", "--yes", "--from", fix).stdout
    told = said.partition("The fix does not pass suite as it is pinned:")[2]
    assert "test_double" in told and "`warrant pin`" in told


@pytest.mark.parametrize("name, good, bad", [
    ("test_new.py", HALVES, HALVES + "def (:\n"),
    ("new.js", "require('assert').equal(loaded, 2);\n", "require('assert').equal(1 2);\n")],
    ids=["python", "javascript"])
def test_the_files_choose_the_runner_where_the_suite_has_none_and_must_parse(site, name, good, bad):
    shutil.rmtree(site.workspace / "tests")
    write(site.workspace / "package.json", '{"scripts": {"test": "uvu -r ./load.js"}}')
    write(site.workspace / "load.js", "globalThis.loaded = 1;\n")
    write(site.control / "checks/public/checks.yaml",
          "checks:\n- {id: A, covers: G1, statement: It is., strength: tested, run: ls note}\n")
    site.run("approve")
    site.run("pin")
    asked = ("promise", "G2", "It is new.", "--yes", "--hidden", f"../{name}")
    write(site.top / name, bad)
    assert "has a syntax error" in site.run(*asked, status=2).stderr
    write(site.top / name, good)
    said = site.run(*asked).stdout
    assert "fails on the pinned code" in said and "not defined" not in said
    assert said.count("AttributeError") == (name == "test_new.py")
