"""A package in a folder of a larger repository, and the variables that lead to it."""

import shutil
import subprocess

import pytest

from harness import WARRANT, check, write
from test_commits import commit, digest, git, start


def test_checks_and_steps_start_in_a_folder_of_the_workspace(site):
    write(site.workspace / "pkg/a/answer", "42\n")
    site.policy(setup=[{"run": "cp answer built", "cwd": "workspace/pkg/a"}])
    site.visible(check("there", "grep 42 built", cwd="workspace/pkg/a/"),
                 check("top", "grep 42 pkg/a/built", cwd="workspace"))
    site.earn()
    assert "the workspace's folder pkg/a" in site.run("brief").stdout
    site.run("pack", "merge", "--out", site.top / "pack")
    site.run("audit", site.top / "pack", "--trust", site.public_key("principal"), "--replay")

    site.policy()
    site.visible(check("there", "true", cwd="workspace/link/a"))
    (site.workspace / "link").symlink_to("pkg")
    done = site.run("verify", status=1)
    assert "the workspace has no folder link/a" in done.stdout

    site.visible(check("outside", "true", cwd="workspace/../check"))
    assert "cwd must be check or workspace" in site.refusal("verify")


def test_env_names_the_cells_variables_and_never_the_hosts(site):
    site.env["MINE"] = "private"
    sandbox = {"env": {"ROOT": "$WARRANT_WORKSPACE/pkg", "PATH": "$PATH:/more"}}
    site.policy(sandbox=sandbox, setup=[{"run": 'mkdir -p "$OUT"', "env": {"OUT": "${ROOT}/out"}}])
    site.visible(check("sees", """
        test -d "$WARRANT_WORKSPACE/pkg/out"
        test "$ROOT" = "/warrant/workspace/pkg:$WARRANT_CHECK_DIR"
        test "$TEXT" = '$ORIGIN ^a$ $1 $(x)'
        test "${PATH##*:}" = /more
        """, env={"ROOT": "$ROOT:$WARRANT_CHECK_DIR", "TEXT": "$$ORIGIN ^a$ $1 $(x)"}))
    site.run("verify")

    for env, words in (({"A": "$MINE"}, "a cell has no $MINE"),
                       ({"A": "${HOME:-x}"}, "only $NAME and ${NAME}"),
                       ({"A": "1", "B": "$A"}, "$A is set in the same env"),
                       ({"PATH": "$WARRANT_WORKSPACE:$PATH"}, "env can only append")):
        site.visible(check("sees", "true", env=env))
        assert words in site.refusal("verify")
    site.visible(check("sees", "true"))
    site.policy(setup=[{"run": "true", "env": {"A": "$WARRANT_CHECK_DIR"}}])
    assert "warrant.yaml:" in site.refusal("verify")


def test_a_package_is_examined_at_a_commit_and_in_a_merge(site):
    package = site.workspace / "pkg/a"
    first = start(site)
    write(package / "answer", "42\n")
    write(site.workspace / "pkg/ab/other", "1\n")
    second = commit(site)
    site.policy(project={"workspace": "../shop/pkg/a"})
    site.visible(check("answer", "test $(ls) = answer; grep 42 answer", cwd="workspace"))
    expected = digest(site)
    assert digest(site, "--rev", "HEAD") == expected
    assert "has no folder pkg/a" in site.refusal("snapshot", "--rev", first)
    # The target does not have the package yet.
    site.earn("--rev", second, "--merge-into", first)

    git(site, "clone", "-q", "--bare", ".", site.top / "bare.git")
    other = git(site, "commit-tree", "-m", "Other", "-p", first, f"{first}^{{tree}}",
                at=site.top / "bare.git")
    assert digest(site, "--workspace", site.top / "bare.git/pkg/a", "--rev", other,
                  "--merge-into", "main") == expected

    shutil.copytree(site.workspace / ".git", package / ".git")
    assert "tracks its files too" in site.refusal("snapshot", "--rev", second)


def test_a_repository_that_holds_the_control_side_is_not_searched(site):
    write(site.workspace / "answer", "42\n")
    git(site, "init", "-q", at=site.top)
    assert "holds the control side" in site.refusal("snapshot", "--rev", "HEAD")


def test_the_hook_gates_a_package_of_the_repository(site):
    write(site.workspace / "pkg/a/answer", "42\n")
    start(site)
    bare = site.top / "bare.git"
    git(site, "init", "-q", "--bare", bare)
    write(bare / "hooks/pre-receive", f"""
        #!/bin/sh
        exec {WARRANT} -C {site.control} hook pre-receive --workspace {bare}/pkg/a
        """)
    site.policy(project={"workspace": "../shop/pkg/a"})
    site.visible(check("answer", "grep 42 answer", cwd="workspace"))
    site.run("approve")
    git(site, "push", "-q", bare, "main")
    write(site.workspace / "pkg/a/answer", "43\n")
    commit(site)
    with pytest.raises(subprocess.CalledProcessError):
        git(site, "push", "-q", bare, "main")
    assert [entry["type"] for entry in site.entries()][-2:] == ["verify", "denial"]
