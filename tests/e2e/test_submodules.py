"""Submodules and Git LFS files in a commit: the snapshot has what a checkout would."""

import hashlib
import shutil

import pytest

from harness import write
from test_commits import commit, digest, git, loose, start

LOCAL = ("-c", "protocol.file.allow=always")
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")


def save(site, folder, **files):
    """Commits these files in a repository, which is made if need be."""
    for name, content in files.items():
        write(folder / name, content)
    git(site, "init", "-q", at=folder)
    git(site, "add", "--all", at=folder)
    git(site, "commit", "-qm", "Change", at=folder)
    return git(site, "rev-parse", "HEAD", at=folder)


def add_submodule(site, url, path, at=None):
    git(site, *LOCAL, "submodule", "add", "-q", url, path, at=at)
    git(site, *LOCAL, "submodule", "update", "-q", "--init", "--recursive", at=at)
    git(site, "commit", "-qm", "Add a submodule", at=at)


def test_a_commit_has_the_files_of_its_submodules(site):
    inner, library = site.top / "inner", site.top / "library"
    save(site, inner, deep="1\n")
    save(site, library, code="2\n")
    add_submodule(site, inner, "third/inner", at=library)
    first = start(site)
    add_submodule(site, library, "vendor/library")
    # One that was cloned before it was added keeps its own .git folder.
    git(site, "clone", "-q", inner, "own")
    save(site, site.workspace / "own", more="3\n")
    add_submodule(site, inner, "own")
    expected = digest(site)
    assert (site.workspace / "vendor/library/third/inner/deep").exists()

    write(site.workspace / "vendor/library/code", "not committed\n")
    assert digest(site, "--rev", "HEAD") == expected
    other = git(site, "commit-tree", "-m", "Other", "-p", first, f"{first}^{{tree}}")
    assert digest(site, "--rev", other, "--merge-into", "main") == expected

    bare = site.top / "bare.git"
    git(site, "clone", "-q", "--bare", ".", bare)
    refusal = site.refusal("snapshot", "--workspace", bare, "--rev", "main")
    assert "the submodule own" in refusal and "git fetch URL" in refusal
    for source in (library, site.workspace / "own"):
        git(site, "fetch", "-q", source, "main", at=bare)
    assert digest(site, "--workspace", bare, "--rev", "main") == expected


def test_a_swapped_object_of_a_submodule_is_refused(site):
    start(site)
    save(site, site.workspace / "own", code="1\n")
    git(site, "-c", "advice.addEmbeddedRepo=false", "add", "own")
    git(site, "commit", "-qm", "Add a submodule")
    name = git(site, "rev-parse", "HEAD:code", at=site.workspace / "own")
    stored = site.workspace / "own/.git/objects" / name[:2] / name[2:]
    stored.unlink()
    write(stored, loose(site, "HEAD:answer").read_bytes())
    assert f"{name} was altered" in site.refusal("snapshot", "--rev", "HEAD")


def stored(site, content):
    name = hashlib.sha256(content).hexdigest()
    return site.workspace / ".git/lfs/objects" / name[:2] / name[2:4] / name


@needs_lfs
def test_a_commit_has_the_content_of_its_lfs_files(site):
    picture = bytes(range(256)) * 1000
    git(site, "lfs", "install", "--skip-repo")
    start(site)
    git(site, "lfs", "track", "*.png", "art/my \"best\" logo")
    write(site.workspace / "art/logo.png", picture)
    write(site.workspace / "art/my \"best\" logo", b"small")
    write(site.workspace / "art/empty.png", b"")
    # No attribute gives this one to git-lfs, so a checkout has the pointer.
    pointer = git(site, "lfs", "pointer", "--file=art/logo.png") + "\n"
    write(site.workspace / "art/pointer.txt", pointer)
    commit(site)
    library = site.top / "library"
    save(site, library, **{".gitattributes": "*.bin filter=lfs\n", "a.bin": b"of the library",
                           "a.png": pointer})
    add_submodule(site, library, "library")
    assert "oid sha256:" in git(site, "show", "HEAD:art/my \"best\" logo")
    assert (site.workspace / "library/a.bin").read_bytes() == b"of the library"
    assert digest(site, "--rev", "HEAD") == digest(site)
    art = ("--workspace", site.workspace / "art")
    assert digest(site, *art, "--rev", "HEAD") == digest(site, *art)

    write(stored(site, picture), picture[::-1])
    refusal = site.refusal("snapshot", "--rev", "HEAD")
    assert "art/logo.png: its content in Git LFS was altered" in refusal
    stored(site, picture).unlink()
    assert "git lfs fetch" in site.refusal("snapshot", "--rev", "HEAD")


def test_a_pointer_that_only_git_lfs_might_follow_is_refused(site):
    write(site.workspace / ".gitattributes", "data filter=lfs\n")
    write(site.workspace / "data", "version https://hawser.github.com/spec/v1\n"
          f"oid sha256:{64 * 'a'}\nsize 9\n" + 2000 * " " + "x")
    start(site)
    assert "data: its Git LFS pointer is malformed" in site.refusal("snapshot", "--rev", "HEAD")
