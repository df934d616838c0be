"""Attestations and checkpoints, held to their specifications and to other people's verifiers."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from forgery import digest, rewrite, sign
from harness import check, write

SUMMARY = "https://slsa.dev/verification_summary/v1"
GO_LIBRARY = Path("/usr/share/gocode")


@pytest.fixture
def site(site):
    write(site.workspace / "code", "1\n")
    site.policy(gates={"merge": {"require_regressions": True}})
    site.hidden(check("H1", "true"))
    site.warrant = site.earn()
    return site


def test_an_attestation_is_a_verification_summary_with_one_signature(site):
    file = site.top / "summary"
    assert site.json("attest", "merge", "--out", file)["entry"] == site.warrant
    envelope = json.loads(file.read_bytes())
    payload = base64.b64decode(envelope["payload"])
    message = b"DSSEv1 28 application/vnd.in-toto+json %d %s" % (len(payload), payload)
    assert [row["sig"] for row in envelope["signatures"]] == \
        [sign(site, site.home / "keys" / "machine.pem", message)]
    statement, warrant = json.loads(payload), site.entries()[-1]
    predicate = statement["predicate"]
    assert (statement["_type"], statement["predicateType"]) == \
        ("https://in-toto.io/Statement/v1", SUMMARY)
    assert statement["subject"] == [
        {"name": "snapshot.tar", "digest": {"sha256": warrant["data"]["snapshot"][7:]}}]
    assert (predicate["verificationResult"], predicate["verifiedLevels"]) == \
        ("PASSED", ["WARRANT_merge"])
    assert predicate["timeVerified"] == warrant["time"]
    assert predicate["policy"]["digest"] == {"sha256": warrant["data"]["baseline"][7:]}
    assert predicate["inputAttestations"] == [
        {"digest": {"sha256": ground["evidence"][7:]}} for ground in warrant["data"]["grounds"]]
    assert all(uri.startswith("urn:warrant:") for uri in (
        predicate["verifier"]["id"], predicate["resourceUri"], predicate["policy"]["uri"]))
    assert b"H1" not in payload


@pytest.mark.skipif(not shutil.which("cosign"), reason="cosign is not on PATH")
def test_cosign_accepts_an_attestation_for_its_tar_and_no_other(site):
    def accepts(key):
        site.run("snapshot", "--out", site.top / "snapshot.tar")
        return subprocess.run(
            ["unshare", "--map-current-user", "--net", shutil.which("cosign"),
             "verify-blob-attestation", "--insecure-ignore-tlog", "--key", site.public_key(key),
             "--signature", "summary", "--type", SUMMARY, "snapshot.tar"],
            cwd=site.top, env=site.env, capture_output=True).returncode == 0

    site.run("attest", "merge", "--out", site.top / "summary")
    assert accepts("machine") and not accepts("principal")
    write(site.workspace / "code", "2\n")
    assert not accepts("machine")


def denied(site):
    write(site.workspace / "code", "2\n")
    site.run("gate", "merge", status=1)


def overridden(site):
    denied(site)
    site.run("override", "merge", "--reason", "A rollback.")
    site.run("gate", "merge")


@pytest.mark.parametrize("event, message", [
    (denied, "it says denied"), (overridden, "it says overridden"),
    (lambda site: site.run("revoke", str(site.warrant), "--reason", "No."), "revoked"),
    (lambda site: site.run("incident", "add", "I1", "It broke."), "incident_open"),
    (lambda site: site.hidden(check("H1", "false")), "have changed"),
    (lambda site: site.run("key", "revoke", "machine", "--compromised"), "compromised")])
def test_only_a_standing_warrant_gets_an_attestation(site, event, message):
    event(site)
    assert message in site.run("attest", "merge", "--out", site.top / "file", status=1).stderr
    assert not (site.top / "file").exists()


def tree_hash(lines):
    """RFC 6962, section 2.1."""
    if len(lines) == 1:
        return hashlib.sha256(b"\0" + lines[0]).digest()
    left = 1 << (len(lines) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + tree_hash(lines[:left]) + tree_hash(lines[left:])).digest()


def test_a_checkpoint_is_a_signed_note_of_the_tree_of_entries(site):
    lines = site.ledger.read_bytes().splitlines()
    body, signature = site.run("checkpoint").stdout.split("\n\n")
    origin = "warrant/" + digest(lines[0])[7:]
    assert body.split("\n") == [origin, "5", base64.b64encode(tree_hash(lines)).decode()]
    dash, name, hinted = signature.split()
    assert (dash, name) == ("\N{EM DASH}", origin)
    assert base64.b64decode(hinted)[4:] == \
        base64.b64decode(sign(site, site.home / "keys" / "machine.pem", body.encode() + b"\n"))
    assert "no entry 6" in site.refusal("checkpoint", "--prove", "6")


@pytest.mark.slow
@pytest.mark.skipif(not (GO_LIBRARY / "src/golang.org/x/mod").exists(),
                    reason="Go's x/mod is not in /usr/share/gocode")
def test_gos_sumdb_accepts_each_checkpoint_and_each_proof(site):
    program = site.top / "checker"
    subprocess.run(["/usr/bin/go", "build", "-o", program, Path(__file__).with_name("checker.go")],
                   env={**site.env, "GO111MODULE": "off", "GOPATH": GO_LIBRARY}, check=True)

    def accepts(proof, line, text=None):
        return subprocess.run([program, proof["verifier"], os.fsdecode(line)], capture_output=True,
                              input=(text or proof["text"]).encode()).returncode == 0

    for size in range(5, 10):
        lines = site.ledger.read_bytes().splitlines()
        for number, line in enumerate(lines, 1):
            proof = site.json("checkpoint", "--prove", str(number))
            assert accepts(proof, line) and proof["size"] == size
        site.run("gate", "merge")
    assert not accepts(proof, lines[0])
    assert not accepts(proof, line, proof["text"].replace("\n9\n", "\n10\n"))


@pytest.mark.parametrize("saved", [
    lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip,
    lambda text: "\n" + text.replace("\n", "  \n"),
    lambda text: text + "\N{EM DASH} witness.example AAAAAAAA\n\n"])
@pytest.mark.parametrize("flags", [[], ["--prove", "2"]])
def test_a_ledger_extends_its_checkpoint_however_that_was_saved(site, saved, flags):
    note = write(site.top / "note", saved(site.run("checkpoint", *flags).stdout).encode())
    site.run("gate", "merge")
    assert site.json("log", "--verify", "--checkpoint", note)["checkpoint"] == site.warrant


def test_a_checkpoint_exposes_what_a_machine_without_memory_cannot_see(site):
    def problem():
        site.run("log", "--verify")
        return site.json("log", "--verify", "--checkpoint", note, status=1)["problem"]

    site.run("incident", "add", "I1", "It broke.")
    note = site.top / "note"
    site.run("checkpoint", "--out", note)
    entries = site.entries()
    rewrite(site, entries[:-1])
    assert "entry 6 is missing" in problem()
    site.run("gate", "merge")
    assert "are not those" in problem()
    rewrite(site, entries)
    note.write_text(note.read_text().replace("\n6\n", "\n5\n"))
    assert "was altered" in problem()
    rewrite(site, [{**entries[0], "actor": "another"}, *entries[1:]])
    assert "another ledger" in problem()
    note.write_text("")
    assert "not a checkpoint" in site.refusal("log", "--verify", "--checkpoint", note)


def test_each_checkpoint_in_a_file_counts_and_none_is_wiped_out(site):
    notes = site.top / "notes"
    texts = [site.run("checkpoint", "--prove", "1").stdout]
    site.run("revoke", str(site.warrant), "--reason", "No.")
    texts.append(site.json("checkpoint", "--out", notes)["text"])
    assert notes.read_text() == texts[1]
    rewrite(site, site.entries()[:-1])
    for order in (texts, texts[::-1]):
        notes.write_text("".join(order))
        assert "entry 6" in site.json("log", "--verify", "--checkpoint", notes, status=1)["problem"]
    site.run("checkpoint", "--out", notes, status=1)
    assert notes.read_text() == "".join(order)
