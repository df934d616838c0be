"""Evidence is replayed as the edition of the examiner that made it ran its checks."""

import base64
import json

import pytest

import forgery
from harness import check, write
from test_formats import FIXTURES, restore
from test_ledger import evidence, statement

VERIFY_ENTRY = "3"
CHANGE = ("--change", "topic")


@pytest.fixture
def old(site):
    """The first edition has run its checks. The newest would end them otherwise. Then
    dist/app.js was brought up to date, and the check "stamped" passed on that snapshot too."""
    return restore(site, FIXTURES / "1-cells")


def replay(site, entry):
    return site.run("replay", str(entry)).stdout.splitlines()[-1]


def test_the_first_editions_passes_and_failures_come_out_as_recorded(old):
    assert replay(old, VERIFY_ENTRY) == "17 of 17 replayed checks came out as recorded."
    old.run("audit", old.top / "pack.tar.gz", "--trust", old.home / "keys/principal.pub",
            "--replay")


def keep_one_check_and_add_one(site):
    kept = check("stamped", "grep -q 1.2 VERSION\n", cwd="workspace",
                 statement="It ends as recorded.")
    site.check_defaults = {}
    site.visible(kept, check("link", "test -L .git", cwd="workspace"))
    site.hidden(check("later", "warrant-run true", covers="G2"))
    site.run("approve")


def test_a_warrant_that_rests_on_both_editions_is_replayed_under_both(old):
    keep_one_check_and_add_one(old)
    old.run("verify", "--select", "id:link", *CHANGE)
    entry = old.json("gate", "merge", *CHANGE)["entry"]
    assert replay(old, entry) == "2 of 2 replayed checks came out as recorded."


def test_verify_follows_the_newest_edition_even_after_a_replay_of_the_first(old):
    replay(old, VERIFY_ENTRY)
    keep_one_check_and_add_one(old)
    results = old.results("--select", "public", *CHANGE, status=1)
    assert (results["stamped"]["result"], results["link"]["result"]) == ("fail", "pass")


def test_evidence_names_its_edition_and_an_unknown_one_is_not_replayed(site):
    site.visible(check("V1", "true"))
    site.run("approve")
    site.run("verify")
    said = statement(site)
    assert said["predicate"]["warrant"]["edition"] == 2

    said["predicate"]["warrant"]["edition"] = 3
    envelope = json.loads(evidence(site).read_bytes())
    kind, payload = envelope["payloadType"].encode(), forgery.canonical(said)
    message = b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload)
    envelope["payload"] = base64.b64encode(payload).decode()
    envelope["signatures"][0]["sig"] = forgery.sign(site, site.home / "keys/machine.pem", message)
    sealed = forgery.canonical(envelope)
    name = forgery.digest(sealed).removeprefix("sha256:")
    write(site.ledger.parent / "objects" / name[:2] / name, sealed)
    entries = site.entries()
    entries[-1]["data"]["results"][0]["evidence"] = forgery.digest(sealed)
    forgery.rewrite(site, entries)
    assert "edition 3 of the examiner" in site.refusal("replay", VERIFY_ENTRY)
