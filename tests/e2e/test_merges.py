"""--merge-into, and the pre-receive hook behind real pushes."""

import zlib

import pytest

from harness import check, needs_extra, write
from team import branch, found, push, serve
from test_commits import digest, git, loose

SUM = 'test $(($(warrant-run cat a) + $(warrant-run cat b))) -lt 3 || { echo canary; exit 1; }'
CONTRACT = """
agent_contract: "0.1.0"
identity: {name: builder, version: "1.0.0"}
contract: {postconditions: [{name: any, check: "true"}]}
effects: {authorized: {filesystem: {read: ["**"], write: [a]}}}
"""
MERGE = ("--rev", "left", "--merge-into", "main")


@pytest.fixture
def site(site):
    found(site, a="0\n", b="0\n")
    site.visible(check("V1", "true"))
    site.hidden(check("canary-check", SUM, covers="G2"))
    site.run("approve")
    return site


def diverge(site, **files):
    left = branch(site, "left", a="2\n")
    return left, branch(site, "main", **files)


def test_two_good_branches_can_make_a_bad_merge(site):
    left, main = diverge(site, b="2\n")
    site.run("verify", "--rev", "left")
    site.run("gate", "merge", "--rev", "left")
    run = site.json("verify", *MERGE, status=1)
    assert (run["commit"], run["into"]) == (left, main)
    assert site.reasons("merge", *MERGE) == ["check_failed"]


def test_the_warrant_of_a_merge_is_that_of_the_commit_that_git_then_makes(site):
    diverge(site, c="new\n")
    site.run("verify", *MERGE)
    assert "merged into" in site.run("gate", "merge", *MERGE).stdout
    for view in (["log"], ["why"], ["report", *MERGE]):
        assert "merged into" in site.run(*view).stdout
    git(site, "merge", "-q", "left")
    site.run("gate", "merge", "--rev", "main")
    site.run("log", "--verify")


def test_merging_changes_nothing_in_the_repository(site):
    diverge(site, c="new\n")
    before = sorted((site.workspace / ".git").rglob("*"))
    digest(site, *MERGE)
    assert sorted((site.workspace / ".git").rglob("*")) == before


def test_a_fast_forward_is_the_commit_itself(site):
    branch(site, "left", a="2\n")
    assert digest(site, "--merge-into", "main") == digest(site, "--rev", "left")


def test_a_conflict_is_named_and_gets_no_verdict(site):
    diverge(site, a="1\n")
    assert "conflicts in a" in site.refusal("verify", *MERGE, "--audience", "builder")


def test_unrelated_histories_and_unknown_targets_are_refused(site):
    assert "nowhere" in site.refusal("verify", "--merge-into", "nowhere")
    git(site, "checkout", "-q", "--orphan", "left")
    git(site, "commit", "-qm", "Alone")
    assert "no history in common" in site.refusal("verify", *MERGE)


def test_the_builders_merge_drivers_neither_run_nor_count(site):
    branch(site, "main", **{".gitattributes": "a merge=mine\nb merge=union\n"})
    diverge(site, a="1\n")
    git(site, "config", "merge.mine.driver", "true")
    write(site.workspace / ".git/info/attributes", "a merge=union\n")
    assert "conflicts in a" in site.refusal("snapshot", *MERGE)


def test_a_swapped_base_cannot_steer_the_merge(site):
    base = git(site, "rev-parse", "main:a")
    diverge(site, a="1\n")
    file = loose(site, base)
    file.unlink()
    file.write_bytes(zlib.compress(b"blob 2\x001\n"))
    assert "conflicts" not in site.refusal("snapshot", *MERGE)


def test_a_push_without_a_warrant_is_refused_in_a_builders_words(site):
    server = serve(site)
    before = git(site, "rev-parse", "main")
    branch(site, "main", a="5\n")
    told = push(site, "main", accepted=False)
    assert "The second promise" in told and "canary" not in told
    assert git(site, "rev-parse", "main", at=server) == before
    mended = branch(site, "main", a="1\n")
    assert "GRANTED" in push(site, "main")
    assert git(site, "rev-parse", "main", at=server) == mended
    assert site.entries()[-1]["data"]["commit"] == mended


def test_other_branches_and_tags_are_not_examined(site):
    serve(site)
    entries = site.entries()
    branch(site, "draft", a="5\n")
    git(site, "tag", "main-ish")
    push(site, "draft", "main-ish")
    push(site, ":draft")
    assert site.entries() == entries


def test_one_bad_ref_stops_the_whole_push(site):
    server = serve(site, "--protect main --protect 'release/*'")
    branch(site, "release/1", a="5\n")
    branch(site, "main", a="1\n")
    assert "release/1 is protected" in push(site, "main", "release/1", accepted=False)
    assert git(site, "show", "main:a", at=server) == "0"


def test_a_protected_branch_cannot_be_deleted(site):
    server = serve(site)
    git(site, "config", "receive.denyDeleteCurrent", "ignore", at=server)
    assert "cannot be deleted" in push(site, ":main", accepted=False)


def test_a_broken_control_side_refuses_the_push_and_tells_no_secret(site):
    serve(site)
    write(site.control / "checks/holdout/checks.yaml", "checks: [canary")
    branch(site, "main", a="1\n")
    assert "canary" not in push(site, "main", accepted=False)


def test_the_hook_can_ask_another_gate(site):
    site.policy(gates={"merge": {}, "strict": {"require_controls": True}})
    site.run("approve")
    serve(site, "--gate strict")
    branch(site, "main", a="1\n")
    assert "controls" in push(site, "main", accepted=False)


@pytest.mark.parametrize("text", [b"", b"a b c\n", b"0" * 40 + b" --help refs/heads/main\n"])
def test_input_that_is_not_gits_lets_nothing_in(site, text):
    with write(site.top / "input", text).open() as lines:
        assert "standard input" in site.refusal("hook", "pre-receive", stdin=lines)


def test_the_hook_has_json(site):
    head = git(site, "rev-parse", "HEAD")
    with write(site.top / "input", f"{'0' * 40} {head} refs/heads/main\n").open() as lines:
        told = site.json("hook", "pre-receive", "--workspace", site.workspace, stdin=lines)
    assert told == {"refs": [{"ref": "refs/heads/main", "commit": head, "accepted": True}]}


def test_a_tag_cannot_pose_as_the_target(site):
    diverge(site, b="2\n")
    git(site, "tag", "main", "left")
    for flags in (MERGE, ("--rev", "main"), ("--rev", "main~0")):
        assert "several refs go by main" in site.refusal("verify", *flags)
    site.run("verify", "--rev", "left", "--merge-into", "refs/heads/main", status=1)


def test_history_may_be_cut_off_only_below_the_merge_base(site):
    old = git(site, "rev-parse", "main")
    base = branch(site, "main", b="1\n")
    branch(site, "side", old, c="side\n")
    cut = branch(site, "left", base, b="0\n")
    git(site, "merge", "-q", "--no-edit", "side")
    branch(site, "main", d="new\n")
    whole = digest(site, *MERGE)
    write(site.workspace / ".git/shallow", old + "\n")
    assert digest(site, *MERGE) == whole
    for shallow in (cut, git(site, "rev-parse", "left")):
        write(site.workspace / ".git/shallow", shallow + "\n")
        assert "--unshallow" in site.refusal("snapshot", *MERGE)


def test_a_replace_ref_cannot_be_pushed(site):
    serve(site)
    main = git(site, "rev-parse", "main")
    branch(site, "bad", a="5\n")
    assert "could change" in push(site, f"bad:refs/replace/{main}", accepted=False)


@needs_extra("contracts")
def test_a_new_branch_is_held_to_the_contract_against_the_default_one(site):
    write(site.control / "contract.yaml", CONTRACT)
    site.policy(builder={"contract": "contract.yaml"})
    site.earn("--rev", "main")
    serve(site, "--protect 'release/*'")
    branch(site, "release/1", b="1\n")
    assert "contract" in push(site, "release/1", accepted=False)
    branch(site, "release/2", a="1\n")
    push(site, "release/2")
