"""Copies of a control folder on one machine are one ledger, wherever they lie."""

import copy
import fcntl
import re
import shutil

import pytest

from forgery import rewrite
from harness import check
from team import bare


@pytest.fixture
def site(site):
    site.visible(check("V1", "true"))
    site.warrant = site.earn()
    return site


def copy_of(site, name, **options):
    other = copy.copy(site)
    other.control = shutil.copytree(site.control, site.top / name, **options)
    other.ledger = other.control / "ledger" / "ledger.jsonl"
    return other


def revoke(site):
    site.run("revoke", str(site.warrant), "--reason", "It was wrong.")


def accept(site, message):
    site.run("log", "--accept", re.search(r"warrant log --accept (\S+)", message)[1])


def as_the_release_remembers(site):
    """It kept heads by path alone."""
    for file in site.home.glob("ledgers/*"):
        if file.suffix != ".json":
            file.unlink()


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_a_copy_grants_nothing_that_the_original_has_revoked(site, is_upgraded):
    older = copy_of(site, "copy")
    revoke(site)
    if is_upgraded:
        as_the_release_remembers(site)
    for command in ("gate merge", "gate merge --dry-run", "verify", "report", "approve",
                    "attest merge --out ../file", "pack merge --out ../file"):
        message = older.refusal(*command.split())
        assert "older copy" in message and str(site.ledger.parent) in message
    assert site.reasons("merge") == ["revoked"]


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_deleting_the_original_does_not_free_the_copy(site, is_upgraded):
    older = copy_of(site, "copy")
    revoke(site)
    shutil.rmtree(site.control)
    if is_upgraded:
        as_the_release_remembers(site)
    assert f"entry {site.warrant + 1} is missing" in older.refusal("gate", "merge")


def test_whichever_copy_writes_first_is_the_ledger(site):
    other = copy_of(site, "copy")
    revoke(other)
    assert "older copy" in site.refusal("gate", "merge")
    shutil.copytree(other.ledger.parent, site.ledger.parent, dirs_exist_ok=True)
    assert site.reasons("merge") == ["revoked"]


def test_a_principal_can_go_on_from_a_copy_and_that_ends_the_original(site):
    older = copy_of(site, "copy")
    revoke(site)
    accept(older, older.refusal("gate", "merge"))
    assert older.entries()[-1]["data"]["remembered"]["entries"] == site.warrant + 1
    assert "another history" in site.refusal("gate", "merge")
    older.run("gate", "merge")


def test_a_folder_can_be_moved_there_and_back(site):
    moved = site.control.rename(site.top / "moved")
    site.run("gate", "merge", cwd=moved)
    moved.rename(site.control)
    assert site.json("gate", "merge")["entry"] == site.warrant + 2


def test_of_copies_that_write_at_once_only_one_gets_an_entry(site):
    copies = [copy_of(site, f"copy{number}") for number in range(6)]
    [lock] = site.home.glob("ledgers/*.lock")
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        writers = [each.start("incident", "add", f"INC-{number}", "It broke.")
                   for number, each in enumerate(copies)]
    for writer in writers:
        writer.communicate(timeout=120)
    assert sorted(writer.returncode for writer in writers) == [0] + 5 * [2]
    assert sorted(len(each.entries()) for each in copies) == 5 * [site.warrant] + [site.warrant + 1]


def test_like_projects_that_are_founded_together_are_no_copies(site):
    twins = [copy_of(site, f"twin{number}", ignore=shutil.ignore_patterns("ledger"))
             for number in range(3)]
    for twin in twins:
        twin.run("approve")
    for twin in twins:
        twin.run("verify")
    assert len({twin.entries()[0]["sig"] for twin in twins}) == 3


def test_nor_are_two_to_which_the_release_gave_the_same_first_entry(site):
    twin = copy_of(site, "twin")
    genesis, approval, *rest = site.entries()
    rewrite(twin, [genesis, {**approval, "actor": "another"}, *rest])
    revoke(site)
    as_the_release_remembers(site)
    twin.run("gate", "merge")
    assert site.reasons("merge") == ["revoked"]


@pytest.mark.slow
def test_checkouts_that_share_a_remote_take_turns(site):
    bare(site, "remote.git")
    site.policy(project={"workspace": "../shop", "remote": "../remote.git"})
    entry = site.earn()
    others = [copy_of(site, "copy"), copy_of(site, "new", ignore=shutil.ignore_patterns("ledger"))]
    site.run("revoke", str(entry), "--reason", "It was wrong.")
    for other in others:
        other.run("report")
        assert other.reasons("merge") == ["revoked"]
    writers = [each.start("verify") for each in (site, *others)]
    assert [writer.communicate(timeout=120)[1] for writer in writers] == 3 * [b""]
    assert site.json("sync")["entries"] == entry + 6


def test_a_new_checkout_of_a_remote_that_was_cut_back_is_noticed(site):
    remote = bare(site, "remote.git")
    site.policy(project={"workspace": "../shop", "remote": "../remote.git"})
    entry = site.earn()
    earlier = shutil.copytree(remote, site.top / "earlier.git")
    site.run("revoke", str(entry), "--reason", "It was wrong.")
    shutil.rmtree(remote)
    earlier.rename(remote)
    fresh = copy_of(site, "new", ignore=shutil.ignore_patterns("ledger"))
    assert "older copy" in fresh.run("gate", "merge", status=2).stderr
    site.run("sync")
    assert fresh.reasons("merge") == ["revoked"]
