"""Evidence is replayed as the edition of the examiner that made it ran its checks."""

import base64
import json

import pytest

import forgery
from harness import check, write
from test_formats import FIXTURES, restore
from test_ledger import evidence, statement, stored
from test_packs import Pack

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


def test_verify_follows_the_newest_edition_even_after_a_replay_of_the_first(old):
    replay(old, VERIFY_ENTRY)
    assert "setup changed 1 file" in old.run("verify", *CHANGE, status=1).stdout


def sign_again(site, said, **result):
    """Makes this statement the evidence of the first result in the last entry."""
    envelope = json.loads(evidence(site).read_bytes())
    kind, payload = envelope["payloadType"].encode(), forgery.canonical(said)
    message = b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload)
    envelope["payload"] = base64.b64encode(payload).decode()
    envelope["signatures"][0]["sig"] = forgery.sign(site, site.home / "keys/machine.pem", message)
    sealed = forgery.canonical(envelope)
    name = forgery.digest(sealed).removeprefix("sha256:")
    write(site.ledger.parent / "objects" / name[:2] / name, sealed)
    entries = site.entries()
    entries[-1]["data"]["results"][0].update(result, evidence=forgery.digest(sealed))
    forgery.rewrite(site, entries)


def claim_a_pass_by_the_first_edition(site):
    """Of a check that passes only there. Gives the warrant that rests on it."""
    write(site.workspace / "answer", "42\n")
    site.visible(check("first", "test ! -L .git; test ! -e /warrant/listeners", cwd="workspace"),
                 check("newest", "test -L .git", cwd="workspace"))
    site.run("approve")
    site.run("verify", status=1)
    name = site.entries()[-1]["data"]["results"][0]["evidence"]
    said = json.loads(base64.b64decode(json.loads(stored(site, name).read_bytes())["payload"]))
    predicate = said["predicate"]
    predicate.update(result="PASSED", passedTests=["first"], failedTests=[])
    predicate["warrant"].update(result="pass", exit_status=0)
    predicate["warrant"]["trials"][0]["result"] = "pass"
    del predicate["warrant"]["edition"]
    sign_again(site, said, result="pass")
    return site.json("gate", "merge")["entry"]


def test_a_warrant_that_rests_on_both_editions_is_replayed_under_both(site):
    entry = claim_a_pass_by_the_first_edition(site)
    assert replay(site, entry) == "2 of 2 replayed checks came out as recorded."


def test_a_pass_cannot_choose_the_first_edition_once_the_ledger_has_left_it(site):
    site.visible(check("V1", "true"))
    site.earn()
    entry = claim_a_pass_by_the_first_edition(site)
    site.run("replay", str(entry), status=1)
    pack = Pack(site).make()
    pack.audit()
    pack.audit("--replay", status=1)


def test_evidence_names_its_edition_and_an_unknown_one_is_not_replayed(site):
    site.visible(check("V1", "true"))
    site.run("approve")
    site.run("verify")
    said = statement(site)
    assert said["predicate"]["warrant"]["edition"] == 2
    said["predicate"]["warrant"]["edition"] = 3
    sign_again(site, said)
    assert "edition 3 of the examiner" in site.refusal("replay", str(len(site.entries())))
