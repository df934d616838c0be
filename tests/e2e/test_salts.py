"""Digests of hidden checks and of their output are no test for a guess."""

import base64
import json

from forgery import canonical, digest
from harness import check, write
from test_packs import Pack


def hidden_digests(site):
    """Of the check and of its output, in the latest evidence for H1."""
    runs = [entry["data"]["results"] for entry in site.entries() if entry["type"] == "verify"]
    [name] = [row["evidence"][7:] for row in runs[-1] if row["check"] == "H1"]
    envelope = json.loads((site.ledger.parent / "objects" / name[:2] / name).read_bytes())
    evidence = json.loads(base64.b64decode(envelope["payload"]))["predicate"]["warrant"]
    return evidence["check"]["digest"], evidence["output"]


def test_like_projects_name_their_hidden_checks_differently(site):
    baselines = set()
    for parent in ("one", "two"):
        site.run("init", f"{parent}/control", cwd=site.top)
        site.run("approve", cwd=site.top / parent / "control")
        ledger = site.top / parent / "control/ledger/ledger.jsonl"
        baselines.add(json.loads(ledger.read_text().splitlines()[-1])["data"]["baseline"])
    assert len(baselines) == 2


def test_a_right_guess_at_a_hidden_check_or_its_output_matches_nothing_in_a_pack(site):
    salt, file = 32 * "5a", site.control / "checks/holdout/checks.salt"
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "test ! -e checks.salt; echo 42"))
    site.earn()
    guess, first_output = hidden_digests(site)

    write(file, "secret\n")
    assert "checks.salt:1: it must hold 64 hex digits" in site.refusal("check")
    write(file, salt + "\n")
    assert "H1.salt" in site.run("approve").stdout
    write(file, f"\ufeff{salt.upper()}\r\n".encode())
    site.run("verify")
    warrant = site.json("gate", "merge")["entry"]
    salted, output = hidden_digests(site)
    assert salted != guess and output not in (first_output, digest(b"42\n"))

    pack = Pack(site).make("--with-hidden")
    members = pack.members()
    definition = json.loads(members[f"objects/{salted[7:9]}/{salted[7:]}"])
    del definition["salt"]
    assert digest(canonical(definition)) == guess
    assert not any(salt.encode() in content for content in members.values())
    pack.audit()
    site.run("replay", str(warrant))


def test_a_hidden_failure_is_salted_when_found_and_when_collected_and_shown_without(site):
    site.hidden(check("H1", "echo 42; false"))
    site.run("approve")
    site.run("verify", "--shard", "1/1", "--bundle", site.top / "bundle")
    found = hidden_digests(site)[1]
    site.run("collect", site.top / "bundle", status=1)
    assert len({found, hidden_digests(site)[1], digest(b"42\n")}) == 3
    shown = site.run("report", status=None).stdout
    assert "42" in shown and "warrant: salt" not in shown
