"""A tar or a zip as the workspace."""

import gzip
import io
import os
import stat
import subprocess
import tarfile
import types
import zipfile

import pytest

from harness import WARRANT, write
from observers import says

NAMES = ["src/main.c", "top", 30 * "long/" + 200 * "n", "caf\u00e9", "cafe\u0301",
         "re\u0301sume\u0301/\u1112\u1161\u11ab", "with space"]


def digest(site, workspace):
    return site.json("snapshot", "--workspace", workspace)["snapshot"]


def refusal(site, archive):
    return site.refusal("snapshot", "--workspace", archive)


def fill(site, *more):
    for name in (*NAMES, *more):
        write(site.workspace / name, os.fsencode(name))
    write(site.workspace / "run", "#!/bin/sh\n")
    write(site.workspace / "nothing", b"")
    (site.workspace / "link").symlink_to(150 * "t" + "e\u0301")
    (site.workspace / "li\u0301nk").symlink_to("cafe\u0301")
    os.link(site.workspace / "run", site.workspace / "hard")
    with open(site.workspace / "sparse", "wb") as file:
        file.seek(300_000)
        file.write(b"middle")
        file.truncate(900_000)


def entry(name, kind=tarfile.REGTYPE, **fields):
    info = tarfile.TarInfo(name)
    info.type = kind
    for key, value in fields.items():
        setattr(info, key, value)
    return info


def tar_of(site, *entries):
    with tarfile.open(site.top / "work.tar", "w", format=tarfile.GNU_FORMAT) as tar:
        for info in entries:
            tar.addfile(info, io.BytesIO(b"x" * info.size))
    return site.top / "work.tar"


def zip_of(site, *names):
    with zipfile.ZipFile(site.top / "work.zip", "w") as archive:
        for name in names:
            archive.writestr(name, b"the content")
    return site.top / "work.zip"


@pytest.mark.parametrize("form", ["gnu", "pax"])
@pytest.mark.parametrize("suffix", ["tar", "tar.gz", "tar.zst"])
def test_a_tar_has_the_digest_of_its_folder(site, form, suffix):
    fill(site, os.fsdecode(b"latin-\xe9"))
    archive = site.top / f"work.{suffix}"
    subprocess.run(["tar", f"--format={form}", "--sparse", "-caf", archive, "."], check=True,
                   cwd=site.workspace, env={**site.env, "LC_ALL": "C.UTF-8"})
    assert digest(site, archive) == digest(site, site.workspace)


# Python marks a name as UTF-8, which tempts a reader to normalize it.
def test_a_zip_has_the_digest_of_its_folder(site):
    fill(site)
    with zipfile.ZipFile(site.top / "work.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in site.workspace.rglob("*"):
            name = str(path.relative_to(site.workspace))
            if path.is_symlink():
                info = zipfile.ZipInfo(name)
                info.external_attr = (stat.S_IFLNK | 0o777) << 16
                archive.writestr(info, os.readlink(path))
            else:
                archive.write(path, name)
    assert digest(site, site.top / "work.zip") == digest(site, site.workspace)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("is_zip64", [False, True])
def test_a_streamed_zip_that_holds_another_has_the_digest_of_its_folder(site, method, is_zip64):
    files = {"a.zip": zip_of(site, "inner").read_bytes(), "e\u0301mpty": b"", "cafe\u0301": b"x"}
    with open(site.top / "streamed.zip", "wb") as out:
        unseekable = types.SimpleNamespace(write=out.write, flush=out.flush)
        with zipfile.ZipFile(unseekable, "w", method) as archive:
            for name, content in files.items():
                write(site.workspace / name, content)
                with archive.open(name, "w", force_zip64=is_zip64) as member:
                    member.write(content)
    assert digest(site, site.top / "streamed.zip") == digest(site, site.workspace)


def test_a_zip_keeps_a_name_that_is_not_utf8(site):
    write(site.workspace / os.fsdecode(b"caf\xe9"), "the content")
    archive = zip_of(site, "cafe")
    archive.write_bytes(archive.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert digest(site, archive) == digest(site, site.workspace)


@pytest.mark.parametrize("is_filled", [True, False])
def test_an_exported_snapshot_is_a_workspace_with_the_same_digest(site, is_filled):
    if is_filled:
        fill(site, os.fsdecode(b"latin-\xe9"))
    exported = site.json("snapshot", "--out", site.top / "out.tar")["snapshot"]
    assert digest(site, site.top / "out.tar") == exported


def test_checks_see_all_of_an_archive_whatever_the_policy_leaves_out(site):
    site.policy(snapshot={"exclude": ["*.log"]})
    archive = tar_of(site, entry("b.log", size=2), entry("node_modules/a", size=1),
                     entry(".git/config", size=3))
    assert says(site, 'cd "$WARRANT_WORKSPACE"; cat b.log node_modules/a .git/config',
                "--workspace", archive) == ["xxxxxx"]


LINK = entry("a", tarfile.SYMTYPE, linkname="../outside")
REFUSED = {
    "parent": ([entry("../a")], "would leave the root"),
    "inner parent": ([entry("a/../../b")], "would leave the root"),
    "parent folder": ([entry("../a", tarfile.DIRTYPE)], "would leave the root"),
    "absolute": ([entry("/a")], "would leave the root"),
    "twice": ([entry("a"), entry("b"), entry("./a")], "a is there twice"),
    "file and folder": ([entry("a"), entry("a", tarfile.DIRTYPE)], "a is there twice"),
    "under a link": ([LINK, entry("a.b"), entry("a/b")], "a/b lies under a"),
    "folder under a link": ([LINK, entry("a/b", tarfile.DIRTYPE)], "a/b/ lies under a"),
    "under a file": ([entry("a/b"), entry("a")], "a/b lies under a"),
    "device": ([entry("a", tarfile.CHRTYPE)], "a is no file"),
    "FIFO": ([entry("a", tarfile.FIFOTYPE)], "a is no file"),
    "hard link out": ([entry("a", tarfile.LNKTYPE, linkname="../b")], "a is no file"),
    "link to nothing": ([entry("a", tarfile.SYMTYPE)], "no usable target"),
    "long name": ([entry(256 * "a")], "longer than a file system allows"),
    "long path": ([entry(2001 * "a/" + "a")], "4,000 bytes"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_tar_with_an_entry_that_a_snapshot_cannot_hold_is_refused(site, case):
    entries, words = REFUSED[case]
    assert words in refusal(site, tar_of(site, *entries))


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("names, words", [
    (["../a"], "would leave the root"), (["/a"], "would leave the root"),
    (["a", "a"], "a is there twice"), (["a", "a/b"], "a/b lies under a")])
def test_a_zip_with_an_entry_that_a_snapshot_cannot_hold_is_refused(site, names, words):
    assert words in refusal(site, zip_of(site, *names))


def test_a_file_past_the_limit_is_refused_before_it_is_read(site):
    header = entry("huge", size=8 << 30).tobuf(tarfile.GNU_FORMAT)
    assert "8 GiB for one file" in refusal(site, write(site.top / "work.tar", header))


@pytest.mark.parametrize("size", [0, 100, 512, 1000, 1536, 1700, 3072])
def test_a_tar_that_is_cut_short_is_refused(site, size):
    archive = tar_of(site, entry("a", size=600), entry("b", size=600))
    os.truncate(archive, size)
    assert str(archive) in refusal(site, archive)


def test_a_compressed_archive_that_is_cut_short_or_damaged_is_refused(site):
    tar = tar_of(site, entry("a", size=600_000)).read_bytes()
    zipped = zip_of(site, "a").read_bytes()
    zstd = subprocess.run(["zstd"], input=tar, stdout=subprocess.PIPE, check=True).stdout
    for content in (gzip.compress(tar)[:-100], zstd[:-10], zipped[:-30], gzip.compress(b""),
                    zipped.replace(b"the content", b"the contest"), b"no archive\n" * 100):
        archive = write(site.top / "damaged", content)
        assert str(archive) in refusal(site, archive)


def test_an_archive_is_read_only_by_a_fresh_process_that_is_confined_first(site):
    archive, log = site.top / "work.tar", site.top / "calls"
    with tarfile.open(archive, "w") as tar:
        tar.add(write(site.workspace / "file", "content"), "file")
    # LeakSanitizer cannot work under strace.
    subprocess.run(["strace", "-ff", "-y", "-o", log, "-e", "trace=execve,prctl,read", WARRANT,
                    "snapshot", "--workspace", archive], cwd=site.control, check=True,
                   env={**site.env, "ASAN_OPTIONS": "detect_leaks=0"}, stdout=subprocess.DEVNULL)
    traces = [path.read_text() for path in site.top.glob("calls.*")]
    [before] = [trace[:trace.index(f"<{archive}>")] for trace in traces if f"<{archive}>" in trace]
    assert '["warrant-unarchiver"]' in before and "/* 0 vars */" in before
    assert "PR_SET_SECCOMP, SECCOMP_MODE_FILTER" in before
