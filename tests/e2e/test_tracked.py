"""The default exclusions leave out nothing that git tracks."""

import random
import struct

import pytest

from harness import write
from test_commits import git

TRACKED = ["node_modules/patched/index.js", "src/.DS_Store", "src/venv/create.py", "top"]
UNTRACKED = ["node_modules/other/index.js", "node_modules/patched/more.js", "venv/bin/python",
             "src/venv/__pycache__/create.pyc"]


def held(site, *flags):
    return site.json("snapshot", *flags)["snapshot"]


def fill(site, *options):
    for name in TRACKED:
        write(site.workspace / name, name)
    git(site, "init", "-q", *options)
    git(site, "add", "-A")
    git(site, "commit", "-qm", "work")
    for name in UNTRACKED:
        write(site.workspace / name, name)


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
@pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index",
                                  "--skip-worktree"])
def test_a_checkout_has_the_digest_of_its_commit(site, hashing, form):
    fill(site, f"--object-format={hashing}")
    git(site, "update-index", *form.split("="), TRACKED[0])
    assert held(site) == held(site, "--rev", "HEAD")


def test_so_has_a_linked_work_tree(site):
    fill(site)
    git(site, "worktree", "add", "-q", "../linked")
    assert held(site, "--workspace", site.top / "linked") == held(site, "--rev", "HEAD")


def test_a_workspace_below_the_top_of_its_repository_keeps_them_too(site):
    fill(site)
    flags = ["--workspace", site.workspace / "src"]
    before = held(site, *flags)
    write(site.workspace / "src/venv/create.py", "changed")
    assert held(site, *flags) != before


def test_a_submodule_is_kept_with_what_it_tracks(site):
    inner = site.workspace / "node_modules" / "inner"
    write(inner / "venv" / "a", "one")
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "work"]):
        git(site, *command, at=inner)
    fill(site)
    before = held(site)
    write(inner / "venv" / "a", "two")
    assert held(site) != before


def test_a_package_named_venv_is_kept_without_git(site):
    empty = held(site)
    write(site.workspace / "src/venv/__init__.py", "")
    assert held(site) != empty


def test_the_principal_can_still_exclude_a_tracked_file(site):
    fill(site)
    site.policy(snapshot={"exclude": ["venv/", "*.js"]})
    before = held(site)
    for name in ("src/venv/create.py", "node_modules/patched/index.js"):
        write(site.workspace / name, "changed")
    assert held(site) == before


def test_the_exclusions_that_init_proposes_leave_out_no_tracked_file(site):
    write(site.workspace / "build" / "deploy.sh", "tracked")
    fill(site)
    write(site.workspace / ".gitignore", "venv/\nbuild/\n*.log\n")
    git(site, "add", ".gitignore")
    git(site, "commit", "-qm", "ignore")
    for name in ("build/product", "a.log"):
        write(site.workspace / name, "untracked")
    site.run("init", site.top / "new", "--workspace", site.workspace)
    new = {"cwd": site.top / "new"}
    assert site.json("snapshot", **new)["snapshot"] == held(site, "--rev", "HEAD")


def test_untracked_builds_in_a_work_tree_are_left_out(site):
    program = b"\x7fELF and so on"
    write(site.workspace / "vendored", program, executable=True)
    write(site.workspace / "b" / "notes", "tracked")
    fill(site)
    write(site.workspace / "example", program, executable=True)
    for name in ("src/a.o", "b/CMakeCache.txt", "b/app", "target/CACHEDIR.TAG", "target/x/y"):
        write(site.workspace / name, program)
    assert held(site) == held(site, "--rev", "HEAD")
    site.policy(snapshot={"exclude": ["!example"]})
    assert "example" not in site.json("snapshot")["left_out"]
    for name in ("lib/CMakeLists.txt", "lib/CMakeCache.txt", "lib/new.c"):
        write(site.workspace / name, "built among its sources")
    left_out = site.json("snapshot")["left_out"]
    assert [path for path in left_out if path.startswith("lib")] == ["lib/CMakeCache.txt"]


@pytest.mark.parametrize("version", ["2", "4"])
def test_a_damaged_index_is_named(site, version):
    fill(site)
    git(site, "update-index", "--index-version", version)
    index = site.workspace / ".git" / "index"
    whole = index.read_bytes()
    index.write_bytes(whole[:100])
    assert ".git/index is damaged" in site.refusal("snapshot")
    draw = random.Random(1)
    for _ in range(20):
        place = draw.randrange(len(whole))
        index.write_bytes(whole[:place] + draw.randbytes(1) + whole[place + 1:])
        assert site.run("snapshot", status=None).returncode in (0, 2)


def test_an_index_that_spells_out_too_much_is_refused(site):
    fill(site)
    name = b"a/" * 2000 + b"b"
    head = bytes(60) + struct.pack(">H", len(name)) + b"\0"
    count = 300_000
    write(site.workspace / ".git" / "index", b"DIRC" + struct.pack(">II", 4, count)
          + head + name + b"\0" + (head + b"\0") * (count - 1) + bytes(20))
    assert "too large" in site.refusal("snapshot")
