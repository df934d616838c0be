"""An agent commits in its cell, and leaves nothing there that the principal's git would run."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from agents import agent, bind, clauses, ran, told, wanting_answer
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


once = pytest.mark.parametrize("site", ["repository"], indirect=True)
ANSWER = "echo 42 >answer; git add answer; git commit -qm Answer answer"


def notes(run):
    return " ".join(run["git_notes"])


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
    assert "rewrote" in notes(run) and f"`git reset {run['ref']}`" in notes(run)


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
    assert clauses(run) == [] and git(site, "rev-parse", "HEAD") == first
    assert run["ref"].startswith("refs/warrant/") and "contract forbids: README" in notes(run)


def test_history_is_withheld_with_the_files_that_may_not_be_read(site):
    bind(site, {"filesystem": {"read": ["src/**"], "write": ["src/**"]}})
    assert told(site, "git show HEAD:README; cat README; ls /warrant/objects; cat src/a") == [
        "first"]
    assert "had no git" in notes(ran(site, "true"))


def nest(site, name):
    write(site.workspace / name / "code", "code\n")
    for words in ("init -q", "add .", "commit -qm Nested"):
        git(site, *words.split(), at=site.workspace / name)
    return site.workspace / name


def add_submodule(site):
    git(site, "-c", "protocol.file.allow=always", "submodule", "add", "-q",
        nest(site, "../upstream").resolve(), "lib")
    git(site, "commit", "-qm", "Submodule")
    return site.workspace / "lib"


def is_repository(site, folder):
    return Path(git(site, "rev-parse", "--absolute-git-dir", at=folder)) != site.real


@once
@pytest.mark.parametrize("decoy", [
    "mkdir -p x/.git; touch x/.git/config; chmod 555 x/.git x . ..",
    "git init -q x; chmod 0 x/.git x",
    "touch HEAD.untrusted ../.git.untrusted",
    """while [ ${#PWD} -lt 3850 ]; do d=$(printf %0200d 0); mkdir $d; cd $d; done
       d=$(printf %0$((4085 - ${#PWD}))d 0); mkdir $d; touch $d/.git"""],
    ids=["read-only", "closed", "taken", "long"])
def test_no_decoy_keeps_a_repository_armed(site, decoy):
    run = ran(site, f"git init -q sub; git init -q --bare bare; cd sub/.git; {decoy}", status=None)
    assert {"sub/.git", "bare"} <= set(run["disarmed"]) and "sub/.git" in notes(run)
    for folder in (site.workspace / "bare", site.workspace / "sub",
                   *site.workspace.glob("sub/.git*")):
        assert not folder.is_dir() or not is_repository(site, folder)


@once
def test_what_cannot_be_searched_is_named_and_the_rest_is_disarmed(site):
    done = site.run("build", *agent("""
        git init -q sub; mkdir deep; cd deep
        for i in $(seq 22); do d=$(printf %0200d 0); mkdir $d; cd $d; done"""), status=2)
    assert "may still be armed: deep/" in done.stderr
    assert not is_repository(site, site.workspace / "sub")


@once
def test_a_repository_that_it_makes_is_not_the_real_one_of_the_next_run(site):
    shutil.rmtree(site.real)
    mine = write(site.top / "user/notes", "mine\n")
    run = ran(site, f"git init -q; mkdir .git/logs; ln -s {mine} .git/logs/HEAD")
    assert run["disarmed"] == [".git"] and (site.workspace / ".git.untrusted/config").exists()
    assert ran(site, ANSWER + "; true")["commit"] is None and mine.read_text() == "mine\n"


@once
def test_a_nested_repository_of_the_principals_may_be_moved(site):
    git(site, "remote", "add", "origin", "/sesame", at=nest(site, "lib"))
    run = ran(site, "! grep -rs sesame lib/.git && mv lib lib2")
    assert run["disarmed"] == [] and git(site, "remote", at=site.workspace / "lib2") == "origin"
    assert not (site.workspace / "lib").exists()


@once
@pytest.mark.parametrize("way", ["hooksPath", "link", "include"])
@pytest.mark.parametrize("kind", ["enclosing", "nested", "submodule"])
def test_hooks_of_every_repository_are_read_only(site, kind, way):
    top = (site.workspace if kind == "enclosing" else nest(site, "lib") if kind == "nested"
           else add_submodule(site))
    workspace = site.workspace / "src" if kind == "enclosing" else site.workspace
    hook = write((workspace if kind == "enclosing" else top) / "hooks/pre-commit", "")
    if way == "link":
        own = Path(git(site, "rev-parse", "--absolute-git-dir", at=top))
        (own / "hooks/pre-commit").symlink_to(hook)
    elif way == "include":
        git(site, "config", "include.path", hook, at=top)
    else:
        git(site, "config", "core.hooksPath", hook.parent.relative_to(top), at=top)
    assert told(site, f"""
        echo x >>{hook} || mv {hook.parent} old || mv lib old || echo sealed
        touch {hook.parent.parent}/new""", "--workspace", workspace) == ["sealed"]


@once
def test_a_hook_that_links_to_what_an_agent_could_make_is_refused(site):
    (site.real / "hooks/pre-commit").symlink_to("../../absent/hook")
    assert "an agent could write" in site.refusal("build", "--", "true")


def test_what_it_stashes_comes_back(site):
    write(site.workspace / "README", "precious\n")
    write(site.workspace / "draft", "draft\n")
    run = ran(site, f"git stash -q; git stash -qu; {ANSWER}")
    for number in (0, 1):
        ref = f"refs/warrant/run-{run['entry']}-stash-{number}"
        assert f"`git stash apply {ref}`" in notes(run)
        git(site, "stash", "apply", "-q", ref)
    assert git(site, "status", "--short").splitlines() == ["M README", "?? draft"]


def test_its_other_branches_are_kept_beside_the_principals(site):
    first = git(site, "rev-parse", "HEAD")
    run = ran(site, f"""
        git checkout -qb fix/one; {ANSWER}; git checkout -q --detach
        git commit -qm Loose --allow-empty""")
    assert git(site, "rev-parse", "HEAD") == first and "as on a detached HEAD" in notes(run)
    assert git(site, "for-each-ref", "--format=%(refname) %(subject)", "refs/warrant") == (
        f"{run['ref']} Loose\n{run['ref']}-branch/fix/one Answer")
    assert f"{run['ref']}-branch/fix/one" in notes(run)


@once
def test_checking_out_a_branch_that_is_ahead_moves_nothing(site):
    git(site, "checkout", "-qb", "wip")
    commit_more(site)
    git(site, "checkout", "-q", "main")
    run = ran(site, "git checkout -q wip")
    assert run["ref"] is None and git(site, "log", "--format=%s") == "First"
    assert "as on the branch wip" in notes(run)


@once
@pytest.mark.parametrize("start", ["--detach", "--orphan=new"])
def test_a_detached_head_and_a_branch_without_commits_move_too(site, start):
    git(site, "checkout", "-q", start)
    run = ran(site, ANSWER)
    assert run["commit"] == git(site, "rev-parse", "HEAD") and run["git_notes"] == []


def test_what_is_staged_on_other_paths_stays_staged(site):
    write(site.workspace / "README", "staged\n")
    git(site, "add", "README")
    write(site.workspace / "README", "later\n")
    ran(site, f"{ANSWER}; git rm -q src/a; git commit -qm Drop src/a")
    assert git(site, "status", "--short") == "MM README"
    assert git(site, "show", ":README") == "staged"


@once
def test_it_does_not_start_in_the_middle_of_a_bisect(site):
    git(site, "bisect", "start")
    assert "in the middle of a bisect" in site.refusal("build", "--", "true")


@once
def test_the_branch_stays_if_a_merge_has_begun_meanwhile(site):
    first = git(site, "rev-parse", "HEAD")
    script = f"{ANSWER}; echo ready; until [ -e go ]; do sleep .05; done"
    with site.start("build", *agent(script)) as process:
        process.stdout.readline()
        write(site.real / "MERGE_HEAD", first)
        write(site.workspace / "go", "")
        assert b"in the middle of a merge" in b"".join(process.communicate())
    assert git(site, "rev-parse", "HEAD") == first


@once
def test_commits_go_beside_a_branch_that_is_locked(site):
    write(site.real / "refs/heads/main.lock", "")
    run = ran(site, ANSWER)
    assert git(site, "rev-parse", run["ref"]) == run["commit"] != git(site, "rev-parse", "HEAD")
    assert "main.lock" in notes(run)


def add_secret(site):
    for way in ("clean", "smudge"):
        git(site, "config", f"filter.crypt.{way}", "tr a-z n-za-m")
    write(site.workspace / ".gitattributes", "secret filter=crypt\n")
    write(site.workspace / "secret", "password\n")
    commit(site)


@once
def test_the_principals_change_to_a_filtered_file_survives_a_stash(site):
    add_secret(site)
    write(site.workspace / "secret", "precious\n")
    run = ran(site, "git stash -q")
    assert git(site, "show", f"refs/warrant/run-{run['entry']}-stash-0:secret") == "precious"


@once
@pytest.mark.parametrize("script, lands", [
    ("echo 42 >answer", True),
    ("echo more >>secret", False),
    ("rm .gitattributes; echo more >>secret", False),
    ("echo 'key filter=crypt' >>.gitattributes; echo word >key", False),
    ("echo more >>secret; git commit -qam Leak; git checkout -q HEAD~ secret; touch new", False)])
def test_a_file_that_has_a_filter_never_lands_raw(site, script, lands):
    add_secret(site)
    run = ran(site, f"{script}; git add -A; git commit -qm Work")
    assert (run["ref"] == "refs/heads/main") == lands == ("filter" not in notes(run))
    assert git(site, "show", "HEAD:secret") == "cnffjbeq"


@once
@pytest.mark.parametrize("name", [".config/git/ignore", "ignored"])
def test_it_ignores_and_converts_as_the_principal_does(site, name):
    write(site.top / "user" / name, ".envrc")
    if name == "ignored":
        git(site, "config", "--global", "core.excludesFile", "~/ignored")
    git(site, "config", "--global", "core.autocrlf", "true")
    git(site, "config", "core.fileMode", "false")
    assert told(site, """
        touch .envrc; chmod +x src/a; printf 'first\\r\\n' >README
        git add -A; git status --short""") == []


@once
def test_an_ignore_file_is_no_way_to_the_control_side(site):
    git(site, "config", "core.excludesFile", "ignored")
    told(site, f"ln -s {site.control}/checks/holdout/checks.yaml ignored")
    assert told(site, "grep canary .git/info/exclude; true") == []


@once
def test_git_works_beside_a_submodule_and_a_worktree(site):
    git(site, "remote", "set-url", "origin", "https://me:sesame@example.invalid",
        at=add_submodule(site))
    git(site, "worktree", "add", "-q", ".trees/a")
    write(site.real / "info/exclude", ".trees\n")
    assert told(site, """
        set -e; git status --short; git -C .trees/a status --short; git -C lib log --format=%s
        echo 42 >answer; git add -A; git commit -qm Answer; echo more >>lib/code; git status -s
        ! grep -rs sesame .git /warrant/git*""") == ["Nested", " m lib"]
    assert git(site, "show", "--format=%s", "--name-only").split() == ["Answer", "answer"]


@once
def test_a_nested_pointer_shows_no_repository_from_outside(site):
    write(site.workspace / "lib/.git", f"gitdir: {nest(site, '../other').resolve()}/.git\n")
    assert "no git in" in notes(ran(site, "! git -C lib log"))


@once
def test_a_clone_that_borrows_objects_is_refused(site):
    git(site, "clone", "-q", "--shared", ".", site.top / "clone")
    assert "git repack" in site.refusal("build", "--workspace", site.top / "clone", "--", "true")


@once
def test_in_a_part_of_a_repository_it_has_no_git(site):
    assert "only a part" in notes(ran(site, "true", "--workspace", site.workspace / "src"))


@once
@pytest.mark.unshared
@pytest.mark.skipif(os.getuid() != 0, reason="only root can act for another user")
def test_root_leaves_nothing_of_its_own_in_another_users_repository(site):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(site.workspace, folder, dirs_exist_ok=True)
        for path in (Path(folder), *Path(folder).rglob("*")):
            os.chown(path, 4242, 4242)
        run = ran(site, f"{ANSWER}; git branch other", "--workspace", folder)
        assert run["ref"] == "refs/heads/main"
        assert {path.stat().st_uid for path in Path(folder).rglob("*")} == {4242}


def leave_work_uncommitted(site):
    write(site.workspace / "README", "precious\n")
    write(site.workspace / "new folder/new", "new\n")
    write(site.workspace / "staged", "staged\n")
    git(site, "add", "staged")
    (site.workspace / "src/a").unlink()
    return git(site, "status", "--short")


def kept_before(site):
    return git(site, "for-each-ref", "--format=%(refname)", "refs/warrant/*-before")


def test_killing_the_build_loses_nothing_that_the_agent_had_stashed(site):
    status = leave_work_uncommitted(site)
    with site.start("build", *agent("git stash -qu; echo stashed; sleep 99")) as build:
        assert build.stdout.readline() == b"stashed\n"
        build.kill()
    assert (site.workspace / "README").read_text() == "first\n"
    git(site, "restore", "--source", kept_before(site), ".")
    assert git(site, "status", "--short") == status
    assert (site.workspace / "README").read_text() == "precious\n"
    assert (site.workspace / "new folder/new").read_text() == "new\n"


@once
def test_uncommitted_work_is_kept_only_if_the_agent_has_touched_it(site):
    write(site.workspace / ".git/info/exclude", "secret\n")
    write(site.workspace / "secret", "ignored\n")
    leave_work_uncommitted(site)
    assert notes(ran(site, ANSWER)) == "" and kept_before(site) == ""
    run = ran(site, "git reset -q --hard; git clean -qfd")
    assert f"`git restore --source {kept_before(site)} PATH`" in notes(run)
    assert git(site, "diff", "--name-status", "HEAD", kept_before(site)).splitlines() == [
        "M\tREADME", "A\tnew folder/new", "D\tsrc/a", "A\tstaged"]


@once
def test_keeping_it_runs_no_filter(site):
    git(site, "config", "filter.mine.clean", f"touch {site.top}/ran; cat")
    git(site, "config", "filter.mine.required", "true")
    write(site.workspace / ".gitattributes", "README filter=mine\n")
    write(site.workspace / "README", "FIRST\n")
    ran(site, "rm README")
    assert not (site.top / "ran").exists()
    assert git(site, "show", f"{kept_before(site)}:README") == "FIRST"


@once
def test_a_killed_runs_repositories_are_not_taken_for_the_principals(site):
    git(site, "init", "-q", "mine")
    with site.start("build", *agent("git init -q made; echo ready; sleep 99")) as build:
        assert build.stdout.readline() == b"ready\n"
        build.kill()
    assert "repositories: made/.git\n" in site.refusal("build", *agent("true"))
    shutil.rmtree(site.workspace / "made")
    ran(site, "true")
    git(site, "init", "-q", "mine too")
    assert ran(site, "true")["disarmed"] == []
