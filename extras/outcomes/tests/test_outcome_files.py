"""Outcomes as signed files: writing ours, and checking anyone's."""

import base64
import copy
import hashlib
import json
import random
import shutil
import struct
import subprocess

import pytest

from harness import check, write

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")

# Another issuer: signs the text on its input, and keeps that text's own spelling.
NODE_ISSUER = """
const crypto = require("crypto"), fs = require("fs");
const spell = v => Array.isArray(v) ? `[${v.map(spell)}]`
    : v && typeof v == "object"
    ? `{${Object.keys(v).sort().map(k => `${JSON.stringify(k)}:${spell(v[k])}`)}}`
    : JSON.stringify(v);
const text = fs.readFileSync(0, "utf8");
const value = crypto.sign(null, Buffer.from(spell(JSON.parse(text))),
                          fs.readFileSync(process.argv[1])).toString("base64url");
const signature = JSON.stringify({alg: "Ed25519", key_id: "k", value});
process.stdout.write(`{"signature": ${signature}, ${text.slice(1)}`);
"""

FOREIGN = {
    "warrant_version": "0", "warrant_id": "order-7", "issued_at": "2026-01-31T09:30:00Z",
    "issuer": {"id": "auditor", "key_id": "k"}, "subject": {"id": "packer", "name": "Packer"},
    "task_context": {"domain": "parcels"}, "intent": {"description": "Send the parcel."},
    "claimed_outcome": {"status": "SENT", "source": "self-report"},
    "verification": {
        "method": "post-condition", "checked_at": "2026-01-31T09:30:00Z",
        "evidence": [{"source": "depot", "independent": True, "observed": 1, "match": "match"}]},
    "verdict": {"value": "warranted", "confidence": 0.75, "reasoning": "The depot has it."}}


def openssl(*arguments):
    subprocess.run(["openssl", *arguments], check=True, capture_output=True)


def signed_bytes(document):
    """Right for ASCII keys and plain numbers."""
    rest = {key: value for key, value in document.items() if key != "signature"}
    return json.dumps(rest, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


class Issuer:
    def __init__(self, site):
        self.site = site
        self.private, self.public = site.top / "issuer.key", site.top / "issuer.pem"
        openssl("genpkey", "-algorithm", "ed25519", "-out", self.private)
        openssl("pkey", "-in", self.private, "-pubout", "-out", self.public)

    def sign(self, changes=None):
        """The foreign file with members changed, by dotted path. None takes one out."""
        document = copy.deepcopy(FOREIGN)
        for path, value in (changes or {}).items():
            *outer, last = (int(part) if part.isdigit() else part for part in path.split("."))
            place = document
            for part in outer:
                place = place[part]
            place[last] = value
            if value is None:
                del place[last]
        raw = self.site.top / "signature"
        openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.private, "-out", raw,
                "-in", write(self.site.top / "message", signed_bytes(document)))
        value = base64.urlsafe_b64encode(raw.read_bytes()).decode().rstrip("=")
        return {**document, "signature": {"alg": "Ed25519", "key_id": "k", "value": value}}

    def verify(self, content, status):
        if not isinstance(content, bytes):
            content = json.dumps(content, indent=1).encode()
        return self.site.json("outcome", "verify", write(self.site.top / "theirs.json", content),
                              "--trust", self.public, status=status, cwd=self.site.top)["files"][0]


@pytest.fixture
def issuer(site):
    return Issuer(site)


def probe(name, run, **more):
    return {"id": name, "gate": "merge", "covers": "G1", "statement": f"{name} holds.",
            "source": f"source-of-{name}", "run": run, **more}


def prepare(site, *probes):
    site.policy(**({"probes": probes} if probes else {}))
    site.visible(check("shown", "true", covers=["G1", "G2", "G3"]))
    site.hidden(check("unshown", "true"))
    return site.earn(), site.top / "ours.warrant.json"


def test_a_file_names_its_entries_and_openssl_accepts_its_signature(site):
    warrant, path = prepare(site, probe("live", "echo private words"))
    claim = write(site.top / "claim", b'Done \xff\x00\x1b "\\ \xf0\x9f\x8e\x89\n')
    site.run("outcome", "merge", "--claim", claim, "--out", path)
    document = json.loads(path.read_text())
    first = hashlib.sha256(site.ledger.read_bytes().splitlines()[0]).hexdigest()
    entry = site.entries()[-1]
    assert document["warrant_id"] == f"urn:warrant:{first}:{warrant}:{entry['seq']}"
    builder = entry["data"]["builder"]
    assert document["subject"] == {"id": f"builder:{builder}", "name": builder}
    assert document["claimed_outcome"]["summary"] == 'Done \\xff\\x00\\x1b "\\ \U0001f389\n'
    assert "private words" not in path.read_text() and "unshown" not in path.read_text()
    key = site.public_key("machine")
    raw = base64.urlsafe_b64decode(document["signature"]["value"] + "==")
    openssl("pkeyutl", "-verify", "-rawin", "-pubin", "-inkey", key,
            "-in", write(site.top / "message", signed_bytes(document)),
            "-sigfile", write(site.top / "signature", raw))
    found = site.json("outcome", "verify", path, "--trust", key, cwd=site.top)["files"][0]
    assert found["outcome"] == {
        "id": document["warrant_id"], "issuer": f"urn:warrant:{first}", "builder": builder,
        "harness": None, "domain": entry["data"]["domain"], "verdict": "warranted",
        "key": entry["key"]}


@pytest.mark.parametrize("probes, verdict, status", [
    ([], "unverifiable", 2),
    ([probe("own", "true", independent=False)], "unverifiable", 2),
    ([probe("yes", "true"), probe("own", "false", independent=False)], "warranted", 0),
    ([probe("yes", "true"), probe("lost", "exit 7")], "unverifiable", 2),
    ([probe("yes", "true"), probe("slow", "sleep 60", timeout=1)], "unverifiable", 2),
    ([probe("yes", "true"), probe("lost", "exit 7"), probe("no", "false")], "refuted", 1)])
def test_the_format_derives_the_verdict_of_the_ledger(site, probes, verdict, status):
    _, path = prepare(site, *probes)
    site.run("outcome", "merge", "--out", path, status=status)
    assert site.entries()[-1]["data"]["verdict"] == verdict
    assert site.json("outcome", "verify", path)["files"][0]["outcome"]["verdict"] == verdict


def test_the_largest_claim_fits_and_can_go_to_standard_output(site):
    _, path = prepare(site, probe("live", "true"))
    claim = write(site.top / "claim", b"\x01" * 2**20)
    path.write_text(site.run("outcome", "merge", "--claim", claim, "--out", "-").stdout)
    assert site.run("outcome", "verify", path).stdout.startswith("verified")


def test_a_bad_destination_records_nothing(site):
    prepare(site, probe("live", "false"))
    for path in (site.top / "absent" / "file", site.top, site.control / "warrant.yaml"):
        site.refusal("outcome", "merge", "--out", path)


def test_only_a_named_key_or_a_gatekeeper_of_the_project_is_trusted(site, issuer):
    _, path = prepare(site, probe("live", "true"))
    site.run("outcome", "merge", "--out", path)
    found = site.json("outcome", "verify", path, cwd=site.top, status=2)["files"][0]
    assert (found["state"], found["outcome"]) == ("unchecked", None)
    site.run("outcome", "verify", path, "--trust", issuer.public, status=1)
    theirs = write(site.top / "theirs.json", json.dumps(issuer.sign()))
    files = site.json("outcome", "verify", path, theirs, "absent", status=1)["files"]
    assert [each["state"] for each in files] == ["verified", "refused", "unchecked"]
    site.run("key", "revoke", "machine", "--reason", "Retired.")
    assert not site.json("outcome", "verify", path, status=None)["ok"]


@pytest.mark.parametrize("changes, problem", [
    ({"verdict.value": "refuted"}, "its evidence gives warranted"),
    ({"verification.evidence.0.match": "absent"}, "its evidence gives refuted"),
    ({"verification.evidence.0.independent": False}, "its evidence gives unverifiable"),
    ({"verification.method": "none"}, "its evidence gives unverifiable"),
    ({"subject.id": "auditor"}, "its own subject"),
    ({"subject.id": "auditor\0"}, "subject.id is not"),
    ({"warrant_version": "1"}, "warrant_version is not"),
    ({"claimed_outcome.source": "probe"}, "claimed_outcome.source is not"),
    ({"verdict.confidence": 1.5}, "from 0 to 1"),
    ({"verification.evidence": []}, "one or more"),
    ({"verification.evidence.0.observed": None}, "lacks verification.evidence[0].observed"),
    ({"issuer.key_id": None}, "its issuer's key")])
def test_a_true_signature_does_not_save_a_false_file(issuer, changes, problem):
    assert problem in issuer.verify(issuer.sign(changes), 1)["problem"]


def test_a_file_that_is_altered_unsigned_or_ambiguous_is_refused(issuer):
    sound = issuer.sign()
    assert issuer.verify(sound, 0)["outcome"]["builder"] == "packer"
    assert "altered" in issuer.verify({**sound, "more": 1}, 1)["problem"]
    assert "not signed" in issuer.verify(FOREIGN, 1)["problem"]
    rest = json.dumps(sound).encode()[1:]
    for start in (b'{"warrant_id": "x",', b'{"a": "\\ud800",', b'{"\\udc00": 1,', b'{"a": 1e999,',
                  b'{"a": "\xff",', b"[" * 100000):
        assert "was altered" not in issuer.verify(start + rest, 1)["problem"]
    assert issuer.verify(b"{" + b" " * 2**23 + rest, 2)["state"] == "unchecked"


def test_the_words_of_a_file_cannot_act_on_a_terminal(site, issuer):
    issuer.verify(issuer.sign({"subject.id": "a\x1b[2J\nverified"}), 0)
    shown = site.run("outcome", "verify", site.top / "theirs.json", "--trust", issuer.public).stdout
    assert "\x1b" not in shown and shown.count("\n") == 1


@needs_node
def test_numbers_and_keys_are_spelled_as_node_spells_them(issuer):
    chance = random.Random(8785)
    numbers = [struct.unpack("d", chance.randbytes(8))[0] for _ in range(5000)]
    numbers = [number for number in numbers if abs(number) < float("inf")]
    numbers += [2.0**power for power in range(-1074, 1024)]
    numbers += [float(f"{digits}e{power}") for digits in (1, 15, -123456789, 99999999999999999)
                for power in range(-323, 291)]
    numbers += [round(chance.uniform(-1000, 1000), chance.randrange(12)) for _ in range(1000)]
    numbers += [0, -0.0, 2**53 + 1, 10**18 - 1, -2**63, 10**21, 10**30, 1.7976931348623157e308]
    keys = ["", "10", "9", "a\\", '"1', "\x7f", "\u20ac", "\ufb33", "\U0001f600", "\ue000", "\r"]
    body = {"numbers": numbers, "keys": {key: [key + "\0 1.0", 0.5] for key in keys}}
    signed = subprocess.run(["node", "-e", NODE_ISSUER, issuer.private], check=True,
                            input=json.dumps({**FOREIGN, "body": body}).encode(),
                            capture_output=True).stdout
    assert issuer.verify(signed, 0)["state"] == "verified"
