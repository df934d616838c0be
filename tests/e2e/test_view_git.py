"""The repository that git finds in a cell: one commit of the snapshot."""

import subprocess
import tarfile

import pytest

from harness import check, write
from observers import says
from test_commits import git
from test_setup import Build


def commit(site, tag=None):
    git(site, "init", "-q")
    git(site, "add", "-Af")
    git(site, "commit", "-qm", "work", "--allow-empty")
    if tag:
        git(site, "tag", tag)


@pytest.mark.parametrize("way", ["overlays", "copies", "no sandbox"])
def test_setup_and_checks_find_one_clean_commit(site, way):
    write(site.workspace / ".gitignore", "made\n")
    write(site.workspace / "src" / "a b.sh", "#!/bin/sh\n")
    (site.workspace / "link").symlink_to("src")
    layered = Build(site, way)
    layered.steps("git rev-parse HEAD >made")
    script = """
        test -d .git; git status --porcelain; git ls-files | cat; git rev-list --count HEAD
        git fsck 2>&1; git rev-parse HEAD | diff - made; cat made"""
    *lines, head = layered.says(script)
    assert lines == [".gitignore", "link", "src/a b.sh", "1"]
    assert layered.says("git rev-parse HEAD") == [head]


def test_there_is_no_main_branch_to_compare_with(site):
    write(site.workspace / "a", "one\n")
    site.visible(check("V1", "git diff --name-only main", cwd="workspace"))
    assert site.results(status=1)["V1"]["result"] == "fail"


def test_a_check_sees_its_own_edits_as_changes(site):
    write(site.workspace / "a", "one\n")
    assert says(site, "echo two >a; git diff --name-only; git checkout -q a; cat a",
                cwd="workspace") == ["a", "one"]


@pytest.mark.parametrize("command", [
    "/usr/bin/git -C $WARRANT_WORKSPACE ls-files", "env -i git -C $WARRANT_WORKSPACE ls-files",
    "git clone -q $WARRANT_WORKSPACE copy; ls copy",
    "cp -a $WARRANT_WORKSPACE w; git -C w ls-files",
    "cd $WARRANT_WORKSPACE; git ls-files | git grep -l -f - -e text"])
def test_git_may_be_called_in_any_way(site, command):
    write(site.workspace / "a", "text\n")
    assert says(site, command) == ["a"]


def test_a_check_can_still_make_repositories_of_its_own(site):
    write(site.workspace / "a", "text\n")
    assert says(site, "git init -q; touch own; git add own; git ls-files") == ["own"]


def test_the_builders_settings_hide_nothing(site):
    write(site.workspace / ".gitignore", "*.py\n")
    write(site.workspace / ".gitattributes", "*.py binary\n*.txt text eol=lf\n")
    write(site.workspace / "a.py", "password\n")
    write(site.workspace / "b.txt", b"password\r\n")
    commit(site)
    git(site, "config", "alias.own", "status")
    git(site, "rm", "-q", "--cached", "a.py")
    assert says(site, "git grep -Il password; git cat-file -s HEAD:b.txt; ! git config alias.own",
                cwd="workspace") == ["a.py", "b.txt", "10"]


def test_nor_does_a_repository_inside_an_archive(site):
    write(site.workspace / "a", "text\n")
    commit(site)
    git(site, "rm", "-q", "--cached", "a")
    with tarfile.open(site.top / "work.tar", "w") as archive:
        for path in site.workspace.iterdir():
            archive.add(path, path.name)
    assert says(site, "git ls-files", "--workspace", site.top / "work.tar",
                cwd="workspace") == ["a"]


@pytest.mark.parametrize("step", [
    "git rm -q --cached src/a; git commit -qm less", "rm .git; git init -q", "git init -q src",
    "rm .git; echo 'gitdir: none' >.git"])
def test_setup_cannot_change_what_git_tells_a_check(site, step):
    write(site.workspace / "src" / "a", "text\n")
    site.policy(setup=[{"run": step}])
    assert says(site, "git -C src ls-files; git rev-list --count HEAD",
                cwd="workspace") == ["a", "1"]


def test_a_step_with_inputs_learns_nothing_from_git(site):
    write(site.workspace / "lock", "1")
    write(site.workspace / "source", "text")
    site.policy(setup=[{"run": "test ! -e /warrant/snapshot; ! git ls-files", "inputs": ["lock"]}])
    says(site, "true")


@pytest.mark.parametrize("name, where", [(".GIT/a", "workspace"), ("a", "check")],
                         ids=["a name that git refuses", "the wrong folder"])
def test_a_listing_that_git_cannot_give_ends_the_check(site, name, where):
    write(site.workspace / name, "text\n")
    site.visible(check("V1", "git ls-files || true", cwd=where))
    row = site.results(status=1)["V1"]
    assert row["result"] != "pass" and "git" in row["output"]


def test_under_split_git_runs_beside_the_files(site):
    write(site.workspace / "a", "password\n")
    assert says(site, "git -C $WARRANT_WORKSPACE grep -l password; cd $WARRANT_WORKSPACE; "
                      "git ls-files; test ! -e /warrant/snapshot", isolation="split") == ["a", "a"]


def test_the_commit_has_the_nearest_tag(site):
    write(site.workspace / "a", "text\n")
    commit(site)
    describe = "git describe --dirty 2>/dev/null || true"
    assert says(site, describe, cwd="workspace") == []
    commit(site, "v1.0")
    commit(site)
    commit(site, "v2.0")
    git(site, "pack-refs", "--all")
    assert says(site, describe, cwd="workspace") == ["v2.0"]
    assert says(site, describe, "--rev", "HEAD~1", cwd="workspace") == ["v1.0"]


def test_replay_has_the_tag_that_the_run_had(site):
    write(site.workspace / "a", "text\n")
    commit(site, "v1.0")
    site.visible(check("V1", "git describe | grep -x v1.0", cwd="workspace"))
    entry = site.earn()
    git(site, "tag", "-d", "v1.0")
    site.run("replay", str(entry))


def test_setuptools_scm_finds_the_version(site):
    if subprocess.run(["/usr/bin/python3", "-c", "import setuptools_scm"],
                      capture_output=True).returncode != 0:
        pytest.skip("no setuptools_scm: scripts/packages install toolchains")
    write(site.workspace / "a", "text\n")
    commit(site, "v1.2.3")
    assert says(site, "/usr/bin/python3 -c 'import setuptools_scm as s; print(s.get_version())'",
                cwd="workspace") == ["1.2.3"]
