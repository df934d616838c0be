"""Classes of risk: what a change touches decides what its gate demands."""

import json
import os

import pytest

from agents import told
from forgery import rewrite
from harness import check, write
from team import bare, branch, ci_key, found, machine, push, serve

RISK = [{"name": "docs", "paths": ["*.md"]},
        {"name": "tests", "paths": ["./tests/"], "signoff": True},
        {"name": "code", "paths": ["src/"], "checks": "tag:canary"}]
GATES = {"merge": {"checks": "public"}, "release": {"checks": "public"}}


@pytest.fixture
def site(site):
    found(site, **{"README.md": "", "src/main": "", "tests/one": ""})
    site.policy(risk=RISK, gates=GATES)
    site.visible(check("V1", "true"))
    site.hidden(check("canary-check", "! warrant-run grep -q bug src/main", tags=["canary"]))
    site.run("approve")
    site.run("signoff", "merge")
    site.first = site.earn()
    return site


def quote(site, *flags):
    found = site.json("quote", "merge", *flags)
    return found["risk"], found["paths"]


def edit(site, *paths):
    for path in paths:
        write(site.workspace / path, "bug\n")


@pytest.mark.parametrize("paths, risk", [
    (["x.md/conftest.py"], "code"), (["README.md"], "docs"), (["README.md", "tests/one"], "tests"),
    (["src/notes.md"], "code"), (["unheard-of"], "code")])
def test_a_change_has_the_highest_class_of_its_paths(site, paths, risk):
    entries = site.entries()
    edit(site, *paths)
    assert quote(site) == (risk, paths) and site.entries() == entries
    assert risk in site.run("quote", "merge").stdout


def test_deleting_moving_and_chmod_are_changes(site):
    (site.workspace / "tests/one").rename(site.workspace / "one.md")
    (site.workspace / "README.md").chmod(0o755)
    assert quote(site) == ("tests", ["README.md", "one.md", "tests/one"])


def test_each_gate_measures_from_its_own_last_warrant(site):
    assert site.json("quote", "release")["paths"] == ["README.md", "src/main", "tests/one"]


def test_a_class_binds_its_checks(site):
    edit(site, "src/main")
    site.run("verify", status=1)
    assert site.json("quote", "merge")["requires"] == {
        "checks": ["V1", "canary-check"], "signoff": False}
    assert site.reasons("merge") == ["check_failed"]
    for flags in ([], ["--json"]):
        assert "canary" not in site.run("quote", "merge", "--audience", "builder", *flags).stdout


def test_a_signoff_is_for_one_snapshot_and_one_gate(site):
    edit(site, "tests/one")
    site.run("verify")
    assert site.reasons("merge") == site.reasons("merge", "--audience", "builder") == ["no_signoff"]
    assert "signoff merge" in site.run("report").stdout
    site.run("signoff", "release")
    assert site.reasons("merge") == ["no_signoff"]
    signed = site.json("signoff", "merge")["entry"]
    assert site.json("gate", "merge")["signoff"] == signed
    edit(site, "tests/two")
    site.run("verify")
    assert site.reasons("merge") == ["no_signoff"]
    site.run("log", "--verify")


def test_a_signoff_can_be_tied_to_what_was_quoted(site):
    quoted = site.json("quote", "merge")["snapshot"]
    assert "64 digits" in site.refusal("signoff", "merge", "--expect", quoted[7:19])
    site.run("signoff", "merge", "--expect", quoted)
    edit(site, "tests/one")
    assert "nothing was signed" in site.run("signoff", "merge", "--expect", quoted,
                                            status=1).stderr


def test_only_a_principal_signs_off_and_a_stolen_keys_is_void(site):
    edit(site, "tests/one")
    site.run("verify")
    site.run("key", "new", "second")
    site.run("key", "add", "second", "--role", "principal")
    site.run("signoff", "merge", "--key", "second")
    entry = site.json("gate", "merge")["entry"]
    site.run("key", "revoke", "second", "--compromised")
    assert "compromised" in site.run("why", str(entry), status=None).stdout
    assert site.reasons("merge") == ["no_signoff"]
    edit(site, "README.md")
    site.run("verify")
    assert site.reasons("merge") == ["no_signoff"]
    site.elsewhere("ci", WARRANT_MACHINE_KEY=str(ci_key(site))).refusal("signoff", "merge")


def test_touching_a_higher_class_is_no_way_round_a_lower_ones_signoff(site):
    edit(site, "tests/one", "src/other")
    site.run("verify")
    assert quote(site)[0] == "code" and site.reasons("merge") == ["no_signoff"]


def test_a_revoked_warrant_is_no_base(site):
    edit(site, "tests/one")
    site.run("signoff", "merge")
    site.run("revoke", str(site.earn()), "--reason", "A mistake.")
    edit(site, "README.md")
    assert quote(site) == ("tests", ["README.md", "tests/one"])


@pytest.mark.slow
@pytest.mark.parametrize("later", [1, 17])
def test_nor_are_the_warrants_that_were_measured_from_it(site, later):
    edit(site, "tests/one")
    site.run("signoff", "merge")
    mistake = site.earn()
    for number in range(later):
        edit(site, f"{number}.md")
        site.earn()
    site.run("revoke", str(mistake), "--reason", "A mistake.")
    edit(site, "README.md")
    site.run("verify")
    assert site.reasons("merge") == ["no_signoff"]
    site.run("signoff", "merge")
    site.run("gate", "merge")
    edit(site, "last.md")
    assert quote(site) == ("docs", ["last.md"])


def test_a_snapshot_keeps_the_classes_in_which_it_has_earned_the_gate(site):
    write(site.workspace / "src/main", "fine")
    site.earn()
    assert quote(site) == ("code", []) and quote(site, "--rev=HEAD", "--base=HEAD") == ("docs", [])
    edit(site, "later.md")
    site.run("verify")
    site.run("gate", "merge")
    (site.workspace / "later.md").unlink()
    site.hidden(check("canary-check", "false", tags=["canary"]))
    site.run("approve")
    site.run("verify", status=1)
    assert site.reasons("merge") == ["check_failed"]
    site.policy(risk=[*RISK[:2], {"name": "renamed"}], gates=GATES)
    assert site.json("quote", "merge")["classes"] == ["docs", "tests", "renamed"]


def test_check_why_and_approve_tell_of_the_classes(site):
    assert "tests    ./tests/; a sign-off" in site.run("check").stdout
    assert "warrant quote" in site.run("brief").stdout
    assert site.json("why")["classes"] == ["docs", "tests", "code"]
    assert "signed off" in site.run("why").stdout
    site.policy(risk=[RISK[0], {**RISK[1], "signoff": False}, RISK[2]], gates=GATES)
    changes = site.json("approve", "--dry-run")["changes"]
    assert [(row["name"], row["is"]) for row in changes] == [("risk.tests.signoff", "false")]


def test_without_its_base_a_change_is_in_every_class(site):
    name = site.entries()[-1]["data"]["listing"][7:]
    (site.ledger.parent / "objects" / name[:2] / name).unlink()
    (site.workspace / "tests/one").unlink()
    assert site.json("quote", "merge")["classes"] == ["docs", "tests", "code"]
    site.run("log", "--verify", status=1)


def test_a_warrant_from_before_there_were_classes_is_no_base(site):
    site.policy(gates=GATES)
    edit(site, "tests/one")
    site.earn()
    assert quote(site) == (None, [])
    site.policy(risk=RISK, gates=GATES)
    edit(site, "README.md")
    assert site.json("quote", "merge")["classes"] == ["docs", "tests", "code"]


def test_the_base_can_be_a_commit_or_a_merges_target(site):
    branch(site, "topic", **{"README.md": "new"})
    main = branch(site, "main", **{"tests/one": "new"})
    assert quote(site, "--rev", "topic", "--merge-into", main) == ("docs", ["README.md"])
    assert quote(site, "--rev", "topic", "--base", main)[0] == "tests"
    assert "nowhere" in site.refusal("gate", "merge", "--base", "nowhere")


def test_the_signoff_that_quote_suggests_is_of_the_same_commit(site):
    branch(site, "topic", **{"tests/one": "new"})
    branch(site, "main", **{"README.md": "new"})
    suggested = site.run("quote", "merge", "--rev", "topic").stdout.split("`")[1]
    site.run(*suggested.split()[1:])
    assert "given, in entry" in site.run("quote", "merge", "--rev", "topic").stdout


@pytest.mark.slow
def test_a_push_is_measured_from_the_branchs_old_tip(site):
    serve(site)
    branch(site, "main", **{"tests/one": "new"})
    assert "signoff" in push(site, "main", accepted=False)
    site.run("signoff", "merge", "--rev", "main")
    push(site, "main")


def test_a_new_tag_is_measured_from_its_gates_last_warrant(site):
    serve(site, "--gate release --protect 'refs/tags/v*'")
    assert "signoff" in push(site, "main:refs/tags/v1", accepted=False)


def test_an_old_signoff_does_not_cover_the_loss_of_later_tests(site):
    edit(site, "tests/two")
    site.run("signoff", "merge")
    site.earn()
    (site.workspace / "tests/two").unlink()
    assert site.reasons("merge") == ["no_signoff"]
    site.run("signoff", "merge")
    site.run("gate", "merge")
    site.run("gate", "merge")
    site.run("log", "--verify")


@pytest.mark.slow
def test_a_signoff_outlasts_other_branches_warrants_while_its_base_stands(site):
    branch(site, "topic", **{"tests/one": "new"})
    merged = ("--rev", "topic", "--merge-into", "main")
    site.run("signoff", "merge", *merged)
    site.earn(*merged)
    notes = branch(site, "notes", **{"README.md": "new"})
    site.earn("--rev", "notes", "--base", notes)
    site.run("gate", "merge", *merged)


def test_a_revocation_does_not_hide_the_undoing_of_later_work(site):
    edit(site, "README.md")
    mistake = site.earn()
    edit(site, "tests/two")
    site.run("signoff", "merge")
    site.earn()
    site.run("revoke", str(mistake), "--reason", "A mistake.")
    (site.workspace / "tests/two").unlink()
    edit(site, "more.md")
    assert quote(site) == ("tests", ["README.md", "more.md", "tests/two"])


def test_asking_again_adds_no_class(site):
    write(site.workspace / "src/main", "fine")
    site.earn()
    assert site.json("quote", "merge")["classes"] == ["code"]


def test_an_excluded_file_is_not_deleted_but_one_that_became_a_fifo_is(site):
    site.policy(risk=RISK, gates=GATES, snapshot={"exclude": ["*.log"]})
    main = branch(site, "main", **{"old.log": ""})
    assert quote(site, "--base", main) == ("docs", [])
    (site.workspace / "tests/one").unlink()
    os.mkfifo(site.workspace / "tests/one")
    assert quote(site, "--base", main) == ("tests", ["tests/one"])


def test_a_tracked_file_with_an_excluded_name_changes_like_any_other(site):
    main = branch(site, "main", **{"src/venv/one": "", "src/venv/two": ""})
    write(site.workspace / "__pycache__/untracked", "")
    edit(site, "src/venv/one")
    (site.workspace / "src/venv/two").unlink()
    assert quote(site, "--base", main) == ("code", ["src/venv/one", "src/venv/two"])


def test_a_new_machine_knows_the_base_without_its_snapshot(site):
    bare(site, "remote.git")
    site.policy(risk=RISK, gates=GATES, project={"workspace": "../shop", "remote": "../remote.git"})
    site.run("approve")
    edit(site, "README.md")
    assert quote(machine(site, "ci", ci_key(site))) == ("docs", ["README.md"])


def test_a_gatekeeper_that_skipped_the_signoff_is_exposed(site):
    entries = site.entries()
    rewrite(site, [each for each in entries if each["type"] != "signoff"])
    head = site.run("log", "--verify", status=1)
    assert "no_signoff" in head.stdout + head.stderr


def test_an_agent_gets_a_quote_but_cannot_choose_its_base_or_its_name(site):
    lines = told(site, """
        echo bug >tests/one; warrant quote merge --json
        warrant quote merge --base HEAD 2>&1; warrant gate merge --dry-run --as other 2>&1
        warrant signoff merge 2>&1 || :""", "--as", "mender")
    assert (json.loads(lines[0])["risk"], json.loads(lines[0])["builder"]) == ("tests", "mender")
    assert "--base is not" in lines[1] and "--as is not" in lines[2] and "has only" in lines[3]


@pytest.mark.parametrize("risk, cause", [
    ([{"name": "a"}, *RISK], '"paths"'), ([{"paths": "*"}], '"name"'),
    (2 * RISK[:1], "two classes"),
    ([{"name": "a", "paths": []}, *RISK], "no paths"),
    ([{"name": "a", "paths": "{tests,spec}/**"}], "one pattern"),
    ([{"name": "a", "paths": "../shop/tests"}], "can match nothing"),
    ([{"name": "a", "paths": "*", "bond": 1.5}], "whole number"),
    ([{"name": "a", "paths": "*", "checks": "tag:none"}], "matches no check")])
def test_a_bad_class_is_refused_by_its_line(site, risk, cause):
    site.policy(risk=risk)
    assert cause in (said := site.refusal("check")) and "warrant.yaml:" in said
