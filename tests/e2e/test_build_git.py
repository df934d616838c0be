"""An agent commits in its cell, and leaves nothing there that the principal's git would run."""

import pytest

from agents import bind, clauses, ran, told, wanting_answer
from harness import write
from test_commits import commit, git


@pytest.fixture(params=["repository", "worktree", "sha256"])
def site(site, request):
    """Its `real` is the folder of the repository."""
    top = site.top / "main" if request.param == "worktree" else site.workspace
    write(top / "src/a", "first\n")
    write(top / "README", "first\n")
    git(site, "init", "-q", *["--object-format=sha256"] * (request.param == "sha256"), at=top)
    git(site, "add", ".", at=top)
    git(site, "commit", "-qm", "First", at=top)
    if request.param == "worktree":
        git(site, "worktree", "add", "-qb", "work", site.workspace, at=top)
    site.real = top / ".git"
    return wanting_answer(site)


def settings(site):
    """All of the real repository that is neither an object, a ref nor an index."""
    return {path: path.read_bytes() for path in site.real.rglob("*") if path.is_file()
            and not {"objects", "refs", "logs", "index"} & set(path.relative_to(site.real).parts)}


def test_its_commits_land_on_the_branch(site):
    run = ran(site, "echo 42 >answer; git add .; git commit -qm Answer; echo loose >note",
              "--as", "ada")
    assert git(site, "log", "--format=%an: %s").splitlines() == ["ada: Answer", "Builder: First"]
    assert (run["commit"], run["ref"]) == (git(site, "rev-parse", "HEAD"),
                                           git(site, "symbolic-ref", "HEAD"))
    assert git(site, "status", "--short") == "?? note"
    git(site, "fsck", "--strict")
    site.earn("--rev", "HEAD")


def test_a_run_without_commits_leaves_what_the_principal_has_staged(site):
    write(site.workspace / "README", "staged\n")
    git(site, "add", "README")
    assert told(site, "git status --short") == ["M  README"]
    assert git(site, "status", "--short") == "M  README"


def test_it_can_plant_no_hook_setting_or_pointer(site):
    before, mark = settings(site), site.top / "ran"
    told(site, f"""
        own=$(git rev-parse --absolute-git-dir); mkdir -p $own/hooks
        echo 42 >answer; git add .; git commit -qm Answer
        for folder in $own {site.real}; do
            printf '#!/bin/sh\\ntouch {mark}' >$folder/hooks/post-commit; chmod +x $folder/hooks/*
            git config -f $folder/config core.fsmonitor 'touch {mark}'
        done
        touch /warrant/objects/info/alternates; mv .git moved; echo 'gitdir: moved' >.git; true""")
    told(site, "echo /tmp >$(git rev-parse --git-dir)/commondir")
    commit_more(site)
    assert not mark.exists()
    assert {path: content for path, content in settings(site).items()
            if path.name != "COMMIT_EDITMSG"} == {
                path: content for path, content in before.items() if path.name != "COMMIT_EDITMSG"}


def commit_more(site):
    write(site.workspace / "more", "more\n")
    git(site, "status")
    commit(site)


def test_the_real_settings_and_their_credentials_are_not_shown(site):
    git(site, "remote", "add", "origin", "https://me:sesame@example.invalid/shop")
    assert told(site, f"grep -rs sesame .git {site.real} /warrant/git; git remote") == []


def test_hooks_and_settings_in_the_work_tree_are_read_only(site):
    write(site.workspace / ".husky/pre-commit", "#!/bin/sh\n")
    write(site.workspace / "shared.cfg", "")
    git(site, "config", "core.hooksPath", ".husky")
    git(site, "config", "include.path", site.workspace / "shared.cfg")
    assert told(site, """
        echo x >>.husky/pre-commit || touch .husky/post-commit || mv .husky old ||
        echo x >shared.cfg || rm shared.cfg || echo sealed""") == ["sealed"]


def test_a_hook_folder_that_an_agent_could_make_is_refused(site):
    git(site, "config", "core.hooksPath", "absent")
    assert "an agent could write" in site.refusal("build", "--", "true")


def test_a_repository_that_it_nests_is_disarmed(site):
    mark = site.top / "ran"
    run = ran(site, f"""
        git init -q --object-format=$(git rev-parse --show-object-format) inner; cd inner
        git -c user.name=a -c user.email=a@b commit -qm Inner --allow-empty
        git config core.fsmonitor 'touch {mark}'; cd ..; git add inner; git commit -qm Nest""")
    commit_more(site)
    git(site, "status", at=site.workspace / "inner")
    assert run["disarmed"] == ["inner/.git"] and not mark.exists()


def test_history_that_it_rewrites_goes_to_a_ref_of_its_own(site):
    first = git(site, "rev-parse", "HEAD")
    run = ran(site, "git commit -q --amend -m Rewritten")
    assert git(site, "rev-parse", "HEAD") == first
    assert git(site, "log", "--format=%s", run["ref"]) == "Rewritten"
    assert run["ref"] == f"refs/warrant/run-{run['entry']}"


def test_a_commit_that_git_would_not_check_out_safely_is_not_taken(site):
    first = git(site, "rev-parse", "HEAD")
    run = ran(site, """
        tree=$(printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD:src) | git mktree)
        git update-ref HEAD $(git commit-tree -p HEAD -m Odd $tree)""")
    assert run["commit"] is None and run["problem"] and git(site, "rev-parse", "HEAD") == first


def test_a_commit_cannot_change_what_the_mounts_protect(site):
    bind(site, {"filesystem": {"read": ["**"], "write": ["src/**"]}})
    first = git(site, "rev-parse", "HEAD")
    run = ran(site, "git rm -q --cached README; git commit -qm Drop")
    assert clauses(run) == ["filesystem.write"] and git(site, "rev-parse", "HEAD") == first


def test_history_is_withheld_with_the_files_that_may_not_be_read(site):
    bind(site, {"filesystem": {"read": ["src/**"], "write": ["src/**"]}})
    assert told(site, "git show HEAD:README; cat README; ls /warrant/objects; cat src/a") == [
        "first"]
