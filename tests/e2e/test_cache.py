"""What is kept between runs: the unpacked tree, the stored snapshots, and gc."""

import hashlib
import os
import random
import shutil

import pytest

from harness import check, write
from observers import PATIENCE, Listener, says

MIB = 1 << 20
LIST = r"""
    cd "$WARRANT_WORKSPACE"
    find . -mindepth 1 ! -path ./.git \( -type d -printf '%P/\n' -o -type l -printf '%P -> %l\n' \
        -o -printf '%P %m\n' \)
    find . -type f -printf '%P\0' | xargs -0r sha256sum
    """


def listing(top):
    """What LIST prints of a snapshot of this folder."""
    lines = set()
    for path in top.rglob("*"):
        name = path.relative_to(top)
        if path.is_symlink():
            lines.add(f"{name} -> {os.readlink(path)}")
        elif path.is_file():
            lines.add(f"{name} {755 if path.stat().st_mode & 0o100 else 644}")
            lines.add(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}")
        else:
            continue
        lines.update(f"{parent}/" for parent in name.parents[:-1])
    return sorted(lines)


def assert_seen_as_it_is(site, after=None):
    assert sorted(says(site, LIST)) == listing(site.workspace), after


def trees(site):
    return sorted((site.home / "cache" / "trees").glob("*/files"))


def stored(site, kind):
    return {path.name: path.stat().st_size for path in site.ledger.parent.glob(f"{kind}/*/*")}


def stored_snapshots(site):
    return {f"sha256:{name}" for name in stored(site, "snapshots")}


def rewrite(path, offset, content):
    """Changes bytes in place, and puts the file's times back."""
    before = path.stat()
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def to_folder(path):
    path.unlink()
    write(path / "inner" / "file", "inner")


def to_link(path):
    path.unlink()
    path.symlink_to("elsewhere")


def folder_to_file(path):
    shutil.rmtree(path.parent)
    write(path.parent, "was a folder")


def folder_to_link(path):
    shutil.rmtree(path.parent)
    path.parent.symlink_to("nowhere")


def empty_folder(path):
    shutil.rmtree(path.parent)
    path.parent.mkdir()


EDITS = {
    "same size": lambda path: rewrite(path, 0, b"!"),
    "mode": lambda path: path.chmod(path.stat().st_mode ^ 0o111),
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
    "renamed": lambda path: path.rename(f"{path}-new"),
    "folder renamed": lambda path: path.parent.rename(f"{path.parent}-new"),
    "to folder": to_folder,
    "to link": to_link,
    "folder to file": folder_to_file,
    "folder to link": folder_to_link,
    "folder emptied": empty_folder,
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_checks_see_the_workspace_as_it_is_after_each_edit_and_after_undoing_all(site, seed):
    def fill():
        for number in range(240):
            write(site.workspace / f"d{number % 5}" / f"e{number % 30}" / f"f{number}", f"{number}")

    chance = random.Random(seed)
    fill()
    assert_seen_as_it_is(site)
    for name in chance.sample(2 * list(EDITS), 2 * len(EDITS)):
        EDITS[name](chance.choice([path for path in sorted(site.workspace.glob("*/*/f*"))
                                   if path.is_file()]))
        assert_seen_as_it_is(site, name)
    shutil.rmtree(site.workspace)
    fill()
    assert_seen_as_it_is(site)
    assert len(trees(site)) == 1


def test_checks_see_a_large_file_as_it_is_after_each_edit(site):
    content = random.Random(1).randbytes(3 * MIB + 5)
    large = write(site.workspace / "large", content)
    write(site.workspace / "twin", content)
    edits = {"none": lambda: None,
             "middle": lambda: rewrite(large, MIB + 9, b"edit"),
             "undone": lambda: large.write_bytes(content),
             "grown": lambda: large.write_bytes(content + content),
             "mode": lambda: large.chmod(0o755),
             "shrunk to a border": lambda: os.truncate(large, 2 * MIB),
             "zeros added": lambda: os.truncate(large, 4 * MIB),
             "parts swapped": lambda: rewrite(large, MIB, bytes(MIB) + content[MIB:2 * MIB]),
             "renamed": lambda: large.rename(site.workspace / "moved"),
             "small": lambda: os.truncate(site.workspace / "moved", 3)}
    for name, edit in edits.items():
        edit()
        assert_seen_as_it_is(site, name)


def test_an_edit_leaves_the_other_cached_files_untouched_and_adds_little_to_the_store(site):
    chance = random.Random(1)
    for number in range(600):
        write(site.workspace / f"f{number:03}", chance.randbytes(10_000))
    says(site, "true")
    before = sum(stored(site, "chunks").values())
    times = {path: path.lstat().st_ctime_ns for path in trees(site)[0].iterdir()}
    with open(site.workspace / "f300", "a") as file:
        file.write("one more line\n")
    says(site, "true")
    assert 0 < sum(stored(site, "chunks").values()) - before < 2 * MIB < before
    assert 0 < sum(path.lstat().st_ctime_ns != time for path, time in times.items()) < 150


DAMAGE = {**EDITS, "added": lambda path: write(path.parent / "extra", "x"),
          "folder added": lambda path: (path.parent / "extra").mkdir()}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_cached_tree_that_was_touched_is_not_trusted(site, damage):
    write(site.workspace / "src" / "a", "one")
    write(site.workspace / "b", "two")
    says(site, "true")
    DAMAGE[damage](trees(site)[0] / "src" / "a")
    assert_seen_as_it_is(site)


def test_what_a_check_writes_does_not_reach_the_next_run(site):
    write(site.workspace / "a", "one")
    for flags in ([], ["--no-sandbox"]):
        says(site, 'cd "$WARRANT_WORKSPACE"; echo two >a; mkdir made', *flags)
        assert_seen_as_it_is(site)


def test_two_runs_at_once_each_see_their_own_snapshot(site):
    with Listener() as listener:
        site.visible(listener.check("V1", after='grep one "$WARRANT_WORKSPACE/a"'),
                     check("V2", 'grep two "$WARRANT_WORKSPACE/a"'))
        write(site.workspace / "a", "one")
        with site.start("verify", "--select", "id:V1") as first:
            listener.arrival()
            write(site.workspace / "a", "two")
            second = site.run("verify", "--select", "id:V2", status=None)
            listener.release("V1")
            assert (first.wait(PATIENCE), second.returncode) == (0, 0)
    assert len(trees(site)) == 2
    site.run("log", "--verify")


def examine(site, answer, status):
    """Verifies and gates a workspace that shares a large file with the others."""
    write(site.workspace / "shared", random.Random(1).randbytes(300_000))
    write(site.workspace / "answer", answer)
    site.run("verify", status=status)
    return site.json("gate", "merge", status=status)["snapshot"]


@pytest.fixture
def approved(site):
    """Gives the reference, which gc keeps."""
    site.visible(check("V1", 'grep right "$WARRANT_WORKSPACE/answer"'))
    site.run("approve")
    return site.json("snapshot")["snapshot"]


def test_gc_removes_cached_trees_and_old_denials_and_nothing_that_was_let_through(site, approved):
    warranted, overridden = examine(site, "right", 0), examine(site, "urgent", 1)
    site.run("override", "merge", "--reason", "A rollback")
    site.run("gate", "merge")
    denied, evidence = examine(site, "wrong", 1), stored(site, "objects")
    assert site.json("gc") == {"cached_trees": 1, "snapshots": 0, "bytes": 0, "entry": None}
    assert trees(site) == [] and stored_snapshots(site) == {approved, warranted, overridden, denied}
    removed = site.json("gc", "--older-than", "0")
    assert removed["snapshots"] == 1 and 0 < removed["bytes"] < 300_000
    assert site.entries()[removed["entry"] - 1]["data"] == {"snapshots": [denied]}
    assert stored_snapshots(site) == {approved, warranted, overridden}
    assert evidence and stored(site, "objects") == evidence
    site.run("log", "--verify")
    assert site.json("gc", "--older-than", "0")["entry"] is None


@pytest.mark.usefixtures("approved")
def test_a_failure_still_stands_after_gc(site):
    examine(site, "wrong", 1)
    reasons = site.reasons("merge")
    assert site.json("gc", "--older-than", "0")["snapshots"] == 1
    assert site.reasons("merge") == reasons
    site.run("log", "--verify")


@pytest.mark.parametrize("command", [["gate", "merge"], ["verify"]])
def test_a_removed_snapshot_is_stored_again_when_it_is_needed(site, approved, command):
    chunks = stored(site, "chunks")
    write(site.workspace / "answer", "right")
    snapshot = site.json("verify")["snapshot"]
    site.run("gc", "--older-than", "0")
    assert (stored_snapshots(site), stored(site, "chunks")) == ({approved}, chunks)
    site.run(*command)
    assert stored_snapshots(site) == {approved, snapshot}
    site.run("log", "--verify")
    shutil.rmtree(site.ledger.parent / "chunks")
    site.run("log", "--verify", status=1)


def test_gc_during_a_run_takes_nothing_from_it(site):
    write(site.workspace / "a", "one")
    says(site, "true")
    with Listener() as listener:
        site.visible(listener.check("V1", after='grep one "$WARRANT_WORKSPACE/a"'))
        with site.start("verify") as run:
            listener.arrival()
            with site.start("gc", "--older-than", "0") as gc:
                elsewhere = site.json("gc", cwd=site.top / "user")
                listener.release("V1")
                assert (run.wait(PATIENCE), gc.wait(PATIENCE)) == (0, 0)
    assert elsewhere["cached_trees"] == 0
    site.run("log", "--verify")


def test_gc_starts_no_ledger_and_refuses_an_age_that_it_cannot_read(site):
    assert site.run("gc").stdout.startswith("Removed 0 cached trees")
    assert not site.ledger.exists()
    assert "--older-than" in site.refusal("gc", "--older-than", "soon")


def propose(site, content):
    """Starts a project for a workspace with this .gitignore, and gives what it leaves out."""
    project = site.top / "new"
    write(site.workspace / ".gitignore", content)
    site.run("init", project, "--workspace", site.workspace)
    site.run("check", cwd=project)
    return site.json("snapshot", cwd=project)["left_out"]


@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff", "\r\n")])
def test_init_proposes_exclusions_from_the_workspaces_gitignore(site, start, newline):
    for name in ("target/a", "a.log", "keep.log", "# note", "#real", "top", "src/top", "a: 'b"):
        write(site.workspace / name, "x")
    lines = ["target/", "# note", "", "  ", "*.log  ", "!keep.log", r"\#real", "/top", "a: 'b"]
    assert propose(site, (start + newline.join(lines)).encode()) \
        == ["#real", "a.log", "a: 'b", "target", "top"]


@pytest.mark.parametrize("odd", [b"caf\xe9", b"a\x01\x7f", b"a\x00b", "\x85\u2028\ufffe".encode(),
                                 "a\uffff".encode()])
def test_a_line_of_gitignore_that_yaml_cannot_hold_spoils_no_other(site, odd):
    for name in ("before", "after"):
        write(site.workspace / name, "x")
    assert propose(site, b"before\n" + odd + b"\nafter\n") == ["after", "before"]


def test_init_proposes_nothing_from_a_gitignore_of_comments(site):
    assert propose(site, b"# nothing\n") == []
    assert "\nsnapshot:" not in (site.top / "new" / "warrant.yaml").read_text()
