"""The reference and the base, on other machines, after gc and in packs."""

import shutil

import pytest

from harness import check
from team import bare, carried, ci_key, machine, push, serve
from test_commits import git
from test_packs import Pack
from test_pins import (EIGHT, GOOD, HALF, NINE, SQUARE, SUITE, THREE, ZERO, commit, denied, granted,
                       put, switch)


@pytest.fixture
def site(site):
    site.check_defaults = {}
    site.visible(check("V1", SUITE, cwd="workspace", report="tap"))
    put(site, lib=GOOD, double=ZERO + THREE)
    git(site, "init", "-qb", "main")
    commit(site)
    return site


def share(site):
    site.remote = bare(site, "remote.git")
    site.policy(project={"workspace": "../shop", "remote": "../remote.git"})
    site.run("approve")
    return ci_key(site)


def list_of(site, snapshot):
    digits = snapshot.removeprefix("sha256:")
    return site.ledger.parent / "snapshots" / digits[:2] / digits


def test_a_remote_brings_what_no_commit_can_give_again(site):
    put(site, notes="never committed\n")
    key = share(site)
    reference = site.json("snapshot")["snapshot"]
    put(site, lib=GOOD + HALF, half=EIGHT)
    of_folder = granted(site)["snapshot"]
    granted(site, "--rev", commit(site, notes=None))
    assert carried(site) == {reference, of_folder}

    # Its base is the commit, and its harness the reference's.
    put(site, lib=GOOD, half=None)
    other = machine(site, "other", key)
    assert "eight" in denied(other)

    list_of(other, reference).unlink()
    assert "warrant sync" in other.run("log", "--verify", status=1).stdout
    other.run("sync")
    other.run("log", "--verify")


@pytest.mark.slow
def test_a_machine_with_nothing_packs_a_warrant_that_a_stranger_replays(site):
    key = share(site)
    target = commit(site, lib=GOOD + HALF, half=EIGHT)
    switch(site, "-b", "work")
    commit(site, lib=SQUARE + HALF, double=ZERO + NINE)
    site.run("pin", "--rev", "HEAD", "--merge-into", target)
    source = ("--rev", commit(site, notes="after the pin\n"), "--merge-into", target)
    entry = granted(machine(site, "first", key), *source)["entry"]

    machine(site, "second", key).run("replay", str(entry))
    pack = Pack(site)
    machine(site, "third", key).run("pack", "merge", "--out", pack.path)
    shutil.rmtree(site.workspace)
    assert pack.audit("--replay")["warnings"] == []

    members = pack.members()
    first, second = sorted(name for name in members if name.startswith("pinned/"))
    pack.replace({**members, first: members[second]})
    assert pack.errors() == ["pack"]
    del members[first]
    pack.replace(members)
    assert pack.errors() == ["snapshot"]


@pytest.mark.slow
def test_the_base_of_collected_shards_is_stored_and_outlasts_gc(site):
    site.run("approve")
    reference = site.json("snapshot")["snapshot"]
    target = commit(site, lib=GOOD + HALF, half=EIGHT)
    base = site.json("snapshot")["snapshot"]
    bundle = site.top / "bundle"

    def collect(rev, status):
        source = ("--rev", rev, "--merge-into", target)
        site.run("verify", "--shard=1/1", "--bundle", bundle, *source, status=None)
        site.run("collect", bundle, *source, status=status)
        return site.json("gate", "merge", *source, status=status)

    collect(commit(site, lib=GOOD, half=None, notes="less\n"), status=1)
    switch(site, "--detach", target)
    entry = collect(commit(site, notes="more\n"), status=0)["entry"]
    assert site.json("gc", "--older-than=0")["snapshots"] == 1
    shutil.rmtree(site.workspace / ".git")
    site.run("replay", str(entry))
    site.run("log", "--verify")
    for snapshot in (reference, base):
        kept = list_of(site, snapshot).rename(site.top / "kept")
        assert snapshot.removeprefix("sha256:") in site.run("log", "--verify", status=1).stdout
        kept.rename(list_of(site, snapshot))


@pytest.mark.slow
def test_a_push_is_held_to_the_tests_of_the_old_tip(site):
    site.run("approve")
    commit(site, lib=GOOD + HALF, half=EIGHT)
    serve(site)
    commit(site, lib=GOOD, half=None)
    assert "eight" in push(site, "main", accepted=False)
    commit(site, lib=GOOD + HALF, half=EIGHT, notes="more\n")
    push(site, "main")
