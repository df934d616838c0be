"""What a release has stored opens in every later one. The fixtures are never made again."""

import shutil
from pathlib import Path

import pytest

from harness import write

FIXTURES = sorted((Path(__file__).parent / "fixtures").iterdir())


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def old(site, request):
    """Its keys were made for this alone. The key spare has the passphrase "fixture"."""
    shutil.rmtree(site.control)
    shutil.copytree(request.param, site.top, dirs_exist_ok=True, symlinks=True)
    for key in site.home.glob("keys/*.pem"):
        key.chmod(0o600)
    return site


def test_its_ledger_is_intact_and_every_decision_is_derived_again(old):
    report = old.json("log", "--verify", "--checkpoint", old.top / "checkpoint")
    decisions = old.json("log", "--type", "warrant,denial,overridden")["entries"]
    assert (report["decisions"], report["answered"], report["trusted"]) == (
        len(decisions), [], True)
    assert {entry["type"] for entry in old.entries()} >= {
        "genesis", "approve", "verify", "warrant", "denial", "overridden", "override", "reopen",
        "deliver", "incident", "close", "recover", "accept", "prune", "add_key", "revoke_key",
        "revoke", "reinstate"}
    for entry in decisions:
        old.run("why", str(entry["seq"]))
    old.run("replay", str(decisions[-1]["seq"]))


def test_its_approval_and_evidence_still_count(old):
    assert old.json("check")["approval"] == "current"
    assert old.run("snapshot").stdout.strip() == old.entries()[-1]["data"]["snapshot"]
    old.run("gate", "release")


def test_its_keys_still_sign(old):
    write(old.workspace / "new", "")
    old.run("approve", "--key", "spare", env={**old.env, "WARRANT_PASSPHRASE": "fixture"})
    old.earn()
    old.run("log", "--verify")


def test_its_pack_passes_an_audit(old):
    report = old.json("audit", old.top / "pack.tar.gz", "--trust", old.home / "keys/principal.pub",
                      "--replay", "--checkpoint", old.top / "checkpoint")
    assert report["warnings"] == []


def test_its_records_are_exported_under_the_same_ids(old):
    old.run("records", "export", old.top / "store")
    assert sorted(path.stem for path in old.top.glob("store/records/*")) == \
        (old.top / "record-ids").read_text().split()
