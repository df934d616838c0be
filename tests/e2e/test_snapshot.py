"""The snapshot command: its digest, its tar, and what it leaves out."""

import hashlib
import os
import subprocess
import tarfile

import pytest

from harness import write


def digest(site, *arguments, **options):
    return site.run("snapshot", *arguments, **options).stdout


def members(site):
    site.run("snapshot", "--out", site.top / "out.tar")
    with tarfile.open(site.top / "out.tar") as tar:
        return {member.name: member for member in tar}


def fill(site, *names):
    for name in names:
        write(site.workspace / name, name)


def test_the_digest_is_the_sha256sum_of_the_tar_which_tar_unpacks_to_the_same(site):
    fill(site, "src/main.c", 120 * "long/" + "name")
    write(site.workspace / "run", "#!/bin/sh\n")
    (site.workspace / "link").symlink_to(200 * "t")
    tar, unpacked = site.top / "out.tar", site.top / "user"
    printed = digest(site, "--out", tar)
    assert printed == f"sha256:{subprocess.check_output(['sha256sum', tar], text=True)[:64]}\n"
    assert site.json("snapshot") == {"snapshot": printed.strip(), "files": 4, "left_out": [],
                                     "bytes": tar.stat().st_size, "commit": None}
    subprocess.run(["tar", "-xf", tar, "-C", unpacked], check=True)
    assert digest(site, "--workspace", unpacked) == printed


def test_a_tar_on_standard_output_has_the_same_digest(site):
    fill(site, "a")
    piped = site.run("snapshot", "--out", "/dev/stdout").stdout.encode()
    assert f"sha256:{hashlib.sha256(piped).hexdigest()}\n" == digest(site)


def test_the_tar_is_sorted_by_bytes_and_holds_only_plain_files_and_links(site):
    fill(site, "a/b", "a.b", "a0", "B", "é")
    (site.workspace / "empty").mkdir()
    (site.workspace / "B").chmod(0o700)
    (site.workspace / "a0").chmod(0o400)
    (site.workspace / "link").symlink_to(site.control)
    os.link(site.workspace / "a0", site.workspace / "hard")
    found = members(site)
    assert list(found) == ["B", "a.b", "a/b", "a0", "hard", "link", "é"]
    assert (found["B"].mode, found["a0"].mode) == (0o755, 0o644)
    assert (found["hard"].type, found["hard"].size) == (tarfile.REGTYPE, 2)
    assert found["link"].issym() and found["link"].linkname == str(site.control)
    [(uid, gid, time)] = {(member.uid, member.gid, member.mtime) for member in found.values()}
    assert (uid, gid) == (0, 0) and time > 315532800


def test_names_bytes_and_the_executable_bit_change_the_digest_and_nothing_else_does(site):
    file = write(site.workspace / "a", "one")
    first = digest(site)
    os.utime(file, (1, 1))
    file.chmod(0o600)
    (site.workspace / "empty").mkdir()
    assert digest(site, env={**site.env, "LC_ALL": "C.UTF-8", "TZ": "Asia/Tokyo"}) == first
    digests = {first}
    for change in (lambda: file.write_text("two"), lambda: file.chmod(0o700),
                   lambda: file.rename(site.workspace / "b")):
        change()
        digests.add(digest(site))
    assert len(digests) == 4


def test_version_control_and_caches_are_left_out_whatever_gitignore_says(site):
    caches = [".DS_Store", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".venv", "node_modules",
              "src/__pycache__", "venv"]
    fill(site, "kept.py", *(f"{name}/file" for name in [".git", ".hg", ".svn", *caches]))
    write(site.workspace / ".gitignore", "kept.py\n!venv\n")
    assert list(members(site)) == [".gitignore", "kept.py"]
    assert site.json("snapshot")["left_out"] == caches


@pytest.mark.parametrize("patterns, left_out", [
    (["*.log"], ["a.log", "src/b.log", "venv"]),
    (["*.log", "!b.log"], ["a.log", "venv"]),
    (["/*.log"], ["a.log", "venv"]),
    (["target/"], ["target", "venv"]),
    (["src/**/*.log"], ["src/b.log", "venv"]),
    (["!venv", "!.git"], []),
])
def test_the_policy_adds_gitignore_patterns_and_takes_defaults_back(site, patterns, left_out):
    files = ["a.log", "src/b.log", "src/target", "target/app", "venv/python"]
    fill(site, ".git/config", *files)
    site.policy(snapshot={"exclude": patterns})
    assert site.json("snapshot")["left_out"] == left_out
    assert list(members(site)) == [file for file in files if not file.startswith(tuple(left_out))]


def test_it_needs_no_project_and_makes_no_keys(site):
    fill(site, "a", "node_modules/b")
    expected = digest(site)
    assert digest(site, cwd=site.workspace) == expected
    assert digest(site, "--workspace", "shop", cwd=site.top) == expected
    assert "nowhere" in site.refusal("snapshot", "--workspace", "nowhere", cwd=site.top)
    assert not site.home.exists()
    assert "a tar" in site.refusal("snapshot", "--workspace", "shop/a", cwd=site.top)


@pytest.mark.unshared
@pytest.mark.skipif(os.geteuid() == 0, reason="root can read every file")
@pytest.mark.parametrize("name", ["src", "src/b"])
def test_what_cannot_be_read_is_an_error_and_leaves_no_partial_tar(site, name):
    fill(site, "a", "src/b")
    (site.workspace / name).chmod(0)
    assert f"shop/{name}: Permission denied" in site.refusal("snapshot", "--out", "../user/a.tar")
    assert os.listdir(site.top / "user") == []
