"""--rev: a commit as the workspace, whatever the builder has done to its repository."""

import base64
import json
import os
import shutil
import subprocess
import zlib

import pytest

from harness import check, write
from observers import says


def git(site, *arguments, at=None, feed=None):
    command = ["git", "-c", "user.name=Builder", "-c", "user.email=builder@example.org",
               "-c", "init.defaultBranch=main", *arguments]
    done = subprocess.run(command, cwd=at or site.workspace, input=feed, check=True,
                          env={**site.env, "GIT_CONFIG_NOSYSTEM": "1"}, stdout=subprocess.PIPE)
    return done.stdout.decode().strip()


def commit(site):
    git(site, "add", "--all", "--force")
    git(site, "commit", "-qm", "Change")
    return git(site, "rev-parse", "HEAD")


def start(site, *flags):
    """Makes a repository with one commit, and gives that commit's ID."""
    git(site, "init", "-q", "--template=", *flags)
    write(site.workspace / "answer", "42\n")
    write(site.workspace / "bin" / "run", "#!/bin/sh\n")
    write(site.workspace / "bin.txt", b"")
    write(site.workspace / "deep" / os.fsdecode(b"caf\xe9 \n") / "data", bytes(range(256)) * 1200)
    (site.workspace / "link").symlink_to("../nowhere")
    return commit(site)


def digest(site, *arguments, **options):
    return site.json("snapshot", *arguments, **options)["snapshot"]


def loose(site, name):
    name = git(site, "rev-parse", name)
    return site.workspace / ".git" / "objects" / name[:2] / name[2:]


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_a_commit_and_its_clean_checkout_have_one_digest_loose_or_packed(site, hash_name):
    head = start(site, f"--object-format={hash_name}")
    folder = site.json("snapshot")
    assert site.json("snapshot", "--rev", "HEAD") == {**folder, "commit": head, "left_out": []}
    git(site, "gc", "-q")
    assert not loose(site, "HEAD").exists()
    assert digest(site, "--rev", "main") == folder["snapshot"]


def test_a_commit_of_many_files_is_read_whole(site):
    for number in range(700):
        write(site.workspace / f"d{number % 7}" / f"f{number}", f"{number % 300}\n" * 400)
    start(site)
    assert digest(site, "--rev", "HEAD") == digest(site)


def test_each_way_to_name_a_commit_gives_that_commit_and_not_the_work_tree(site):
    first, expected = start(site), digest(site)
    git(site, "tag", "light")
    git(site, "tag", "-am", "Release", "v1")
    git(site, "-c", "advice.nestedTag=false", "tag", "-am", "Again", "nested", "v1")
    write(site.workspace / "answer", "43\n")
    commit(site)
    write(site.workspace / "untracked", "x")
    for rev in (first, first[:8], "HEAD~1", "main^", "main@{1}", "light", "v1", "nested",
                git(site, "rev-parse", "v1")):
        found = site.json("snapshot", "--rev", rev)
        assert (found["commit"], found["snapshot"]) == (first, expected), rev


def test_a_bare_repository_is_read(site):
    start(site)
    git(site, "clone", "-q", "--bare", ".", site.top / "shop.git")
    assert digest(site, "--workspace", site.top / "shop.git", "--rev", "HEAD") == digest(site)


def test_a_linked_work_tree_has_its_own_head(site):
    start(site)
    linked = site.top / "linked"
    git(site, "worktree", "add", "-qb", "feature", linked)
    write(linked / "answer", "43\n")
    git(site, "commit", "-qam", "Change", at=linked)
    assert digest(site, "--workspace", linked, "--rev", "HEAD") \
        == digest(site, "--workspace", linked) != digest(site)
    assert digest(site, "--workspace", linked, "--rev", "main") == digest(site)


@pytest.mark.parametrize("private", ["", ".git", ".git/**/*", ".git/objects/*/*", ".git/refs/*"])
def test_a_repository_that_only_its_owner_can_read_is_read(site, private):
    start(site)
    for path in site.workspace.glob(private) if private else [site.workspace]:
        path.chmod(path.stat().st_mode & 0o700)
    assert digest(site, "--rev", "HEAD") == digest(site)


def test_a_commit_needs_no_project_and_no_sandbox(site):
    start(site)
    assert digest(site, "--rev", "HEAD", cwd=site.workspace) == digest(site)
    assert digest(site, "--rev", "HEAD", "--no-sandbox") == digest(site)


def test_nothing_is_left_out_of_a_commit(site):
    site.policy(snapshot={"exclude": ["*.log"]})
    write(site.workspace / "node_modules" / "a", "one\n")
    write(site.workspace / "b.log", "two\n")
    write(site.workspace / ".gitignore", "*\n")
    start(site)
    assert says(site, 'cd "$WARRANT_WORKSPACE"; cat node_modules/a b.log',
                "--rev", "HEAD") == ["one", "two"]


def test_evidence_entries_decision_and_report_name_the_commit(site):
    head = start(site)
    site.visible(check("V1", "true"))
    site.run("approve")
    for command in (["verify"], ["gate", "merge"], ["report"]):
        assert site.json(*command, "--rev", "main", status=None)["commit"] == head
    assert [(entry["type"], entry["data"]["commit"]) for entry in site.entries()[-2:]] \
        == [("verify", head), ("warrant", head)]
    [envelope] = [json.loads(path.read_bytes()) for path in site.ledger.parent.glob("objects/*/*")
                  if b'"payloadType"' in path.read_bytes()]
    subjects = json.loads(base64.b64decode(envelope["payload"]))["subject"]
    assert [subject["digest"] for subject in subjects] \
        == [{"sha256": digest(site).removeprefix("sha256:")}, {"gitCommit": head}]
    assert f"commit {head[:8]}" in site.run("log").stdout
    site.run("log", "--verify")


def test_reopen_and_override_apply_to_the_commit_and_not_to_the_work_tree(site):
    start(site)
    committed = digest(site)
    write(site.workspace / "answer", "43\n")
    site.visible(check("V1", "false"))
    site.run("approve")
    site.run("verify", "--rev", "HEAD", status=1)
    failed = site.reasons("merge", "--rev", "HEAD")
    assert site.json("reopen", "V1", "--reason", "Why", "--rev", "HEAD")["snapshot"] == committed
    assert site.reasons("merge", "--rev", "HEAD") == site.reasons("merge") != failed
    site.run("override", "merge", "--reason", "Why", "--rev", "HEAD")
    assert site.json("gate", "merge", "--rev", "HEAD")["overridden"]
    site.run("gate", "merge", status=1)


# Without a cell, a command that did run could leave its mark.
@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
def test_the_builders_settings_attributes_and_hooks_neither_run_nor_count(site, flags):
    write(site.workspace / ".gitattributes", """
        answer export-ignore
        stamp export-subst ident
        * filter=trap diff=trap
        """)
    write(site.workspace / "stamp", "$Format:%H$ $Id$\n")
    start(site)
    expected, marker, dot_git = digest(site), site.top / "marker", site.workspace / ".git"
    trap = write(site.top / "trap", f"#!/bin/sh\ntouch {marker}\nexit 1\n")
    for hook in ("post-checkout", "reference-transaction", "post-index-change", "pre-auto-gc"):
        write(dot_git / "hooks" / hook, trap.read_bytes())
    write(dot_git / "info" / "attributes", "* text eol=crlf\n")
    write(site.top / "included", "[this is no configuration\n")
    lost = loose(site, "HEAD:answer")
    with open(dot_git / "config", "a") as config:
        config.write(f"""
            [core]\nfsmonitor={trap}\npager={trap}\nsshCommand={trap}\nautocrlf=true
            [filter "trap"]\nsmudge={trap}\nclean={trap}\nrequired=true
            [diff "trap"]\ntextconv={trap}
            [alias]\ncat-file=!{trap}\nconfig=!{trap}
            [extensions]\npartialClone=origin
            [remote "origin"]\nurl={site.top}\npromisor=true\nuploadpack={trap}
            [include]\npath={site.top / "included"}
            """)
    assert digest(site, "--rev", "HEAD", *flags) == expected
    lost.unlink()
    assert "Nothing is fetched" in site.refusal("snapshot", "--rev", "HEAD", *flags)
    assert not marker.exists()


def test_replace_refs_and_grafts_change_nothing(site):
    first, expected = start(site), digest(site)
    write(site.workspace / "answer", "43\n")
    second = commit(site)
    stranger = git(site, "commit-tree", "-m", "Stranger", "HEAD^{tree}")
    git(site, "replace", f"{first}:answer", "HEAD:answer")
    git(site, "replace", first, stranger)
    write(site.workspace / ".git" / "info" / "grafts", f"{second} {stranger}\n")
    assert digest(site, "--rev", first) == digest(site, "--rev", "HEAD~1") == expected


@pytest.mark.parametrize("suffix", [":answer", ":bin", "^{tree}", ""])
def test_a_swapped_object_is_refused(site, suffix):
    first = start(site)
    write(site.workspace / "answer", "43\n")
    write(site.workspace / "bin" / "more", "x")
    commit(site)
    name = git(site, "rev-parse", first + suffix)
    os.replace(loose(site, "HEAD" + suffix), loose(site, name))
    assert f"{name} was altered" in site.refusal("snapshot", "--rev", first)


def test_an_object_that_is_cut_short_is_refused(site):
    start(site)
    path = loose(site, "HEAD:answer")
    path.unlink()
    write(path, zlib.compress(b"blob 3\x0042\n")[:-8])
    assert str(site.workspace) in site.refusal("snapshot", "--rev", "HEAD")


def test_a_branch_cannot_pose_as_a_commit(site):
    first = start(site)
    write(site.workspace / "answer", "43\n")
    commit(site)
    git(site, "branch", first[:10])
    assert "is the name of a ref" in site.refusal("snapshot", "--rev", first[:10])


@pytest.mark.parametrize("names, words", [
    ([b".."], "would leave the root"), ([b".GIT"], "would not check out"),
    ([b"a/b"], "would not check out"), ([b"a", b"a"], "twice")])
def test_a_tree_that_git_would_not_check_out_is_refused(site, names, words):
    start(site)
    blob = bytes.fromhex(git(site, "rev-parse", "HEAD:answer"))
    tree = git(site, "hash-object", "-w", "--literally", "-t", "tree", "--stdin",
               feed=b"".join(b"100644 " + name + b"\0" + blob for name in names))
    assert words in site.refusal("snapshot", "--rev", git(site, "commit-tree", "-m", "Odd", tree))


def test_a_git_file_or_link_that_leads_to_another_repository_is_refused(site):
    start(site)
    other, dot_git = site.top / "other", site.workspace / ".git"
    shutil.move(site.workspace, other)
    git(site, "worktree", "add", "-q", site.top / "linked", at=other)
    for target in (other / ".git", other / ".git" / "worktrees" / "linked"):
        write(dot_git, f"gitdir: {target}\n")
        assert "does not lead to a repository" in site.refusal("snapshot", "--rev", "HEAD")
    dot_git.unlink()
    dot_git.symlink_to(other / ".git")
    assert "neither a folder nor a file" in site.refusal("snapshot", "--rev", "HEAD")


def test_borrowed_objects_are_read_only_from_a_folder_that_the_policy_mounts(site):
    start(site)
    clone = site.top / "clone"
    git(site, "clone", "-q", "--shared", ".", clone)
    git(site, "clone", "-q", "--bare", ".", site.top / "lender")
    write(clone / ".git" / "objects" / "info" / "alternates", f"{site.top}/lender/objects\n")
    assert "sandbox.mounts" in site.refusal("snapshot", "--workspace", clone, "--rev", "HEAD")
    site.policy(sandbox={"mounts": [str(site.top / "lender")]})
    assert digest(site, "--workspace", clone, "--rev", "HEAD") == digest(site)


@pytest.mark.parametrize("rev, words", [
    ("nonesuch", "nonesuch is missing"), (40 * "1", "1111 is missing"),
    ("HEAD:answer", "is a blob, not a commit"), ("HEAD\nHEAD", "one revision"),
    ("main@{upstream}", "no upstream")])
def test_a_revision_that_is_no_commit_is_refused(site, rev, words):
    start(site)
    assert words in site.refusal("snapshot", "--rev", rev)


def test_a_folder_that_is_no_repository_is_refused(site):
    assert "--rev needs a git work tree" in site.refusal("snapshot", "--rev", "HEAD")
