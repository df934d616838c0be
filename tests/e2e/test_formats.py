"""What a release has stored opens in every later one. The fixtures are never made again."""

import shutil
from pathlib import Path

import pytest

from harness import needs_extra, skip_without_extra, write

FIXTURES = Path(__file__).parent / "fixtures"


def restore(site, folder):
    """Its keys were made for this alone."""
    shutil.rmtree(site.control)
    shutil.copytree(folder, site.top, dirs_exist_ok=True, symlinks=True)
    for key in site.home.glob("keys/*.pem"):
        key.chmod(0o600)
    return site


@pytest.fixture(params=sorted(FIXTURES.glob("[0-9]")), ids=lambda path: path.name)
def old(site, request):
    """The key spare has the passphrase "fixture"."""
    return restore(site, request.param)


@pytest.fixture(params=sorted(FIXTURES.glob("*-agents")), ids=lambda path: path.name)
def worked(site, request):
    """An agent has made two releases under a contract. The first was refuted."""
    skip_without_extra("contracts")
    return restore(site, request.param)


def upgrade(site, *request):
    """Its checks run in the workspace, and the release had pinned no tests."""
    assert set(site.reasons(*request, "--dry-run")) == {"not_pinned", "prior_gate"}
    site.run("pin")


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
    upgrade(old, "release")
    old.run("pin", "--key", "spare", env={**old.env, "WARRANT_PASSPHRASE": "fixture"})
    old.run("gate", "release")


def test_its_keys_still_sign(old):
    write(old.workspace / "new", "")
    old.run("approve", "--key", "spare", env={**old.env, "WARRANT_PASSPHRASE": "fixture"})
    old.run("pin", "--key", "spare", env={**old.env, "WARRANT_PASSPHRASE": "fixture"})
    old.run("pin")
    old.earn()
    old.run("log", "--verify")


def test_its_pack_passes_an_audit(old):
    report = old.json("audit", old.top / "pack.tar.gz", "--trust", old.home / "keys/principal.pub",
                      "--replay", "--checkpoint", old.top / "checkpoint")
    assert report["warnings"] == []


@needs_extra("records")
def test_its_records_are_exported_under_the_same_ids(old):
    old.run("records", "export", old.top / "store")
    assert sorted(path.stem for path in old.top.glob("store/records/*")) == \
        (old.top / "record-ids").read_text().split()


def test_an_agents_runs_and_releases_are_intact_and_still_count(worked):
    assert worked.json("log", "--verify")["decisions"] == 4
    assert {entry["type"] for entry in worked.entries()} >= {
        "attempt", "build", "finish", "call", "violation", "question", "reset", "controls",
        "mutation", "deploy", "signoff", "credit", "outcome"}
    assert worked.json("bond", "list")["builders"][0]["available"] == 90
    upgrade(worked, "release", "--change", "topic")
    granted = worked.json("gate", "release", "--change", "topic")
    assert (granted["risk"]["changed"], granted["bond"]["builder"]) == (0, "ada")


def test_its_bonded_pack_and_its_outcome_files_pass(worked):
    files = sorted(worked.top.glob("*.warrant.json"))
    worked.run("audit", worked.top / "pack.tar.gz", "--trust", worked.home / "keys/principal.pub",
               "--replay")
    found = worked.json("outcome", "verify", *files)["files"]
    assert [file["outcome"]["verdict"] for file in found] == ["refuted", "warranted"]
    (row,) = worked.json("rep", ".", *files)["rows"]
    assert (row["warrants"], row["attempts"], row["score"]) == (2, 3, 0.5)
