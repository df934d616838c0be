"""Repositories with reftables, and with SHA-256."""

import os
import subprocess

import pytest

from agents import agent, ran, wanting_answer
from harness import check, write
from team import ci_key, found, machine
from test_commits import commit, git

# The folder in which a git of 2.45 or newer is installed, with `bin/git` in it.
NEW_GIT = os.environ.get("WARRANT_TEST_NEW_GIT")


def use_new_git(site):
    """Gives the keys of a policy under which cells have it too."""
    if not NEW_GIT:
        pytest.skip("reftables need git 2.45: set WARRANT_TEST_NEW_GIT to the prefix of one")
    site.env["PATH"] = f"{NEW_GIT}/bin:{site.env['PATH']}"
    return {"sandbox": {"mounts": [NEW_GIT], "path": [f"{NEW_GIT}/bin"]}}


@pytest.fixture(params=["files", "reftable"])
def linked(site, request):
    """The workspace is a linked work tree, on another commit than the main one."""
    is_reftable = request.param == "reftable"
    wanting_answer(site, **(use_new_git(site) if is_reftable else {}))
    site.main = site.top / "main"
    write(site.main / "answer", "42\n")
    git(site, "init", "-q", *["--ref-format=reftable"] * is_reftable, at=site.main)
    git(site, "add", ".", at=site.main)
    git(site, "commit", "-qm", "First", at=site.main)
    git(site, "worktree", "add", "-qb", "work", site.workspace, at=site.main)
    for answer in ("40\n", "41\n"):
        write(site.workspace / "answer", answer)
        commit(site)
    return site


def test_a_linked_work_trees_names_are_its_own(linked):
    git(linked, "update-ref", "refs/worktree/mark", "HEAD^")
    for name in ("HEAD", "HEAD^", "HEAD@{1}", "refs/worktree/mark", "main", "work"):
        assert linked.json("snapshot", "--rev", name)["commit"] == git(linked, "rev-parse", name)
    linked.run("verify", "--rev", "HEAD", status=1)
    linked.run("verify", "--merge-into", "main", status=1)
    git(linked, "checkout", "-q", "--detach", "main")
    linked.run("verify", "--rev", "HEAD")


@pytest.mark.parametrize("work", ["cherry-pick", "revert"])
def test_no_agent_starts_in_the_middle_of_a_conflict(linked, work):
    with pytest.raises(subprocess.CalledProcessError):
        git(linked, work, "HEAD^")
    assert f"middle of a {work}" in linked.refusal("build", *agent("true"))
    git(linked, work, "--abort")
    run = ran(linked, "echo 42 >answer; git commit -qam Answer")
    assert (run["ref"], run["commit"]) == ("refs/heads/work", git(linked, "rev-parse", "HEAD"))


@pytest.mark.parametrize("is_new", [False, True], ids=["system git", "new git"])
@pytest.mark.parametrize("theirs, ours", [("sha256", "sha1"), ("sha1", "sha256")])
def test_a_remote_may_use_either_hash(site, is_new, theirs, ours):
    sandbox = use_new_git(site) if is_new else {}
    found(site, answer="42\n")
    git(site, "init", "-q", "--bare", f"--object-format={theirs}", site.top / "remote.git")
    site.env["GIT_DEFAULT_HASH"] = ours
    site.policy(project={"workspace": "../shop", "remote": "../remote.git"}, **sandbox)
    site.visible(check("V1", "true"))
    site.run("approve")
    other = machine(site, "other", ci_key(site))
    other.run("verify")
    assert site.json("gate", "merge")["entry"] == other.json("sync")["entries"]
    other.run("log", "--verify")
