"""A control side that is committed with its ledger, and checked out by a git that converts."""

import shutil
import subprocess

import pytest

from harness import check, write
from test_commits import git


@pytest.fixture
def site(site):
    """One stored output has LF, one CRLF, and one both."""
    site.visible(check("V1", "echo one"), check("V2", r"printf 'two\r\n'"),
                 check("V3", r"printf 'three\r\nfour\n'"))
    site.earn()
    site.attributes = site.ledger.parent / ".gitattributes"
    return site


def commit_control(site, *settings):
    git(site, "init", "-q", "--template=", at=site.control)
    git(site, *settings, "add", "ledger", at=site.control)
    git(site, "commit", "-qm", "Ledger", at=site.control)


def check_out_with_crlf(site):
    shutil.rmtree(site.ledger.parent)
    git(site, "config", "core.autocrlf", "true", at=site.control)
    git(site, "checkout", "-q", "--", "ledger", at=site.control)


def cure(site, message):
    assert "CRLF" in message and "Nothing is lost" in message
    assert "cut" not in message and "--accept" not in message
    subprocess.run(["sh", "-c", message[message.index("(cd "):]], env=site.env, cwd=site.top)


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_git_leaves_the_ledger_as_it_is(site, is_upgraded):
    if is_upgraded:
        site.attributes.unlink()
        site.run("verify")
    write(site.control / ".gitattributes", "* text eol=crlf\n")
    commit_control(site, "-c", "core.autocrlf=true")
    check_out_with_crlf(site)
    site.run("log", "--verify")
    site.run("gate", "merge", "--export", site.top / "release.tar")


def test_a_ledger_that_git_has_converted_is_cured_as_the_message_says(site):
    site.attributes.unlink()
    commit_control(site)
    before = site.ledger.read_bytes()
    check_out_with_crlf(site)
    assert "CRLF" in site.json("log", "--verify", status=1)["problem"]
    cure(site, site.refusal("gate", "merge"))
    assert site.ledger.read_bytes() == before
    site.run("log", "--verify")
    site.run("gate", "merge")
    attribute = git(site, "check-attr", "text", site.ledger, at=site.control)
    assert attribute.endswith("text: unset")


def test_the_cure_keeps_entries_that_are_not_committed(site):
    commit_control(site)
    site.run("revoke", str(site.entries()[-1]["seq"]), "--reason", "It was wrong.")
    site.ledger.write_bytes(site.ledger.read_bytes().replace(b"\n", b"\r\n"))
    cure(site, site.refusal("gate", "merge"))
    assert site.reasons("merge") == ["revoked"]


@pytest.mark.parametrize("pattern, content, old, new", [
    ("objects/*/*", b"one\n", b"\n", b"\r\n"), ("objects/*/*", b"two\r\n", b"\r\n", b"\n"),
    ("snapshots/*/*", b"sha256:", b"\n", b"\r\n")])
def test_one_converted_file_is_named_with_its_cause(site, pattern, content, old, new):
    [file] = [file for file in site.ledger.parent.glob(pattern)
              if file.read_bytes().startswith(content)]
    file.write_bytes(file.read_bytes().replace(old, new))
    problem = site.json("log", "--verify", status=1)["problem"]
    assert str(file) in problem and "line endings" in problem


def test_a_principals_own_attributes_stay(site):
    write(site.attributes, "* -text filter=crypt\n")
    site.run("verify")
    assert site.attributes.read_text() == "* -text filter=crypt\n"
