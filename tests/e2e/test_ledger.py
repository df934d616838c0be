"""The ledger: its formats, checked without warrant's help; its writers; damage and the way out."""

import base64
import json
import re
import shutil
import subprocess

import pytest

from forgery import canonical, digest
from harness import Site, check, write

ZEROS = "sha256:" + 64 * "0"
PUBLIC_KEY_DER = bytes.fromhex("302a300506032b6570032100")


def stored(site, name):
    return site.ledger.parent / "objects" / name[7:9] / name[7:]


def evidence(site):
    return stored(site, site.entries()[3]["data"]["results"][0]["evidence"])


def statement(site):
    return json.loads(base64.b64decode(json.loads(evidence(site).read_bytes())["payload"]))


def output(site):
    return stored(site, statement(site)["predicate"]["warrant"]["output"])


def signs(site, key_id, role, message, signature):
    """Whether openssl accepts the signature, by a key to which the first entry gives the role."""
    [key] = [key for key in site.entries()[0]["data"]["keys"] if key["id"] == key_id]
    public = PUBLIC_KEY_DER + base64.b64decode(key["public"])
    assert digest(public) == key_id and role in key["roles"]
    return subprocess.run(
        ["openssl", "pkeyutl", "-verify", "-rawin", "-pubin", "-keyform", "DER",
         "-inkey", write(site.top / "key", public), "-in", write(site.top / "message", message),
         "-sigfile", write(site.top / "signature", base64.b64decode(signature))],
        capture_output=True).returncode == 0


def lines(site):
    return site.ledger.read_bytes().splitlines(keepends=True)


def stopped(site):
    """Sees that gates stop and the audit says no. Gives the gate's message."""
    message = site.refusal("gate", "merge")
    assert site.refusal("gate", "merge", "--dry-run") == message
    audit = site.json("log", "--verify", status=1)
    assert re.search(r"entry \d+", message)[0] in audit["problem"] and audit["advice"]
    return message


def accept(site, message):
    """Does as the message says."""
    head = re.search(r"warrant log --accept (\S+)", message)[1]
    assert site.json("log", "--accept", head)["head"] == head
    assert site.entries()[-1]["type"] == "accept"
    site.run("log", "--verify")


def earn_warrant(site):
    """Leaves five entries in a new ledger: genesis, approve, pin, verify and warrant."""
    site.visible(check("V1", "echo fine"))
    site.run("approve", "--by", "Zoë", "--note", 'A "note"\n\twith \\ and \x7f, \u2028 and 🛒.')
    site.run("verify")
    site.run("gate", "merge")
    return site


@pytest.fixture
def granted(site):
    return earn_warrant(site)


@pytest.fixture
def stranger(site):
    (site.top / "elsewhere").mkdir()
    return earn_warrant(Site(site.top / "elsewhere"))


def test_entries_are_canonical_chained_and_signed_in_the_right_role(granted):
    head = ZEROS
    roles = ["principal", "principal", "principal", "examiner", "gatekeeper"]
    for seq, (line, role) in enumerate(zip(lines(granted), roles, strict=True), 1):
        entry = json.loads(line)
        assert line == canonical(entry) + b"\n"
        assert (entry["v"], entry["seq"], entry["prev"]) == (1, seq, head)
        signature = entry.pop("sig")
        message = b"warrant-ledger-entry-v1\n" + canonical(entry)
        assert signs(granted, entry["key"], role, message, signature)
        head = digest(line[:-1])
    assert not signs(granted, entry["key"], role, canonical(entry), signature)
    assert granted.json("log", "--verify") == \
        {"intact": True, "entries": 5, "head": head, "trusted": True, "torn": False,
         "decisions": 1, "answered": [], "checkpoint": None}
    assert granted.run("log", "--verify").stdout == \
        f"The ledger is intact: 5 entries, 1 decision derived again, head {head}\n"


def test_evidence_is_an_in_toto_statement_in_a_signed_envelope(granted):
    envelope = json.loads(evidence(granted).read_bytes())
    kind, payload = envelope["payloadType"].encode(), base64.b64decode(envelope["payload"])
    [signature] = envelope["signatures"]
    message = b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload)
    assert kind == b"application/vnd.in-toto+json"
    assert signs(granted, signature["keyid"], "examiner", message, signature["sig"])

    said = statement(granted)
    details = said["predicate"]["warrant"]
    assert said["_type"] == "https://in-toto.io/Statement/v1"
    assert "sha256:" + said["subject"][0]["digest"]["sha256"] == \
        granted.json("snapshot")["snapshot"]
    assert details["check"]["digest"] == granted.json("check")["checks"][0]["digest"]
    assert (details["result"], details["exit_status"], details["isolation"]) == \
        ("pass", 0, "shared")
    assert output(granted).read_text() == "fine\n"
    for file in granted.ledger.parent.glob("objects/*/*"):
        assert stored(granted, digest(file.read_bytes())) == file


def test_nothing_that_is_signed_holds_a_checks_words(granted):
    signed = granted.ledger.read_text() + json.dumps(statement(granted))
    assert "V1" in signed and "fine" not in signed and "statement of" not in signed


@pytest.mark.parametrize("is_first_use", [True, False])
def test_writers_at_the_same_time_each_get_an_entry_of_their_own(site, is_first_use):
    site.visible(check("V1", "true"))
    if not is_first_use:
        site.run("approve")
    before = len(site.entries()) or 1
    commands = [["incident", "add", f"INC-{number}", "It broke."] for number in range(12)]
    commands += 4 * [["approve"], ["verify"], ["gate", "merge"]]
    writers = [site.start(*command, "--json") for command in commands]
    streams = [writer.communicate(timeout=120) for writer in writers]
    assert [err for _, err in streams if err] == []
    told = [json.loads(out) for out, _ in streams]
    pins = [each["pin"] for each in told if each.get("pin")]
    assert len(pins) == int(is_first_use)
    total = before + len(commands) + len(pins)
    assert sorted(each["entry"] for each in told + pins) == list(range(before + 1, total + 1))
    assert site.json("log", "--verify")["entries"] == total


def test_one_of_many_writers_of_the_same_incident_wins(site):
    writers = [site.start("incident", "add", "INC-1", "It broke.") for _ in range(8)]
    for writer in writers:
        writer.communicate(timeout=120)
    assert sorted(writer.returncode for writer in writers) == [0] + 7 * [2]
    assert [entry["type"] for entry in site.entries()] == ["genesis", "incident"]


@pytest.mark.parametrize("torn", [b'{"actor":"gate', 5000 * b"\0"], ids=["text", "zeros"])
def test_a_torn_last_line_is_set_aside_by_the_next_writer(granted, torn):
    whole = granted.ledger.read_bytes()
    granted.ledger.write_bytes(whole + torn)
    assert granted.json("log", "--verify")["torn"]
    granted.run("gate", "merge", "--dry-run")
    assert granted.ledger.read_bytes() == whole + torn

    assert granted.json("gate", "merge")["entry"] == 7
    recovery = granted.json("log")["entries"][5]
    assert (recovery["type"], recovery["data"]["bytes"]) == ("recover", len(torn))
    assert stored(granted, recovery["data"]["fragment"]).read_bytes() == torn
    assert not granted.json("log", "--verify")["torn"]


def test_a_torn_first_line_is_set_aside_too(site):
    site.visible(check("V1", "true"))
    write(site.ledger, '{"actor":"prin')
    site.run("approve")
    assert [entry["type"] for entry in site.entries()] == ["genesis", "recover", "approve", "pin"]
    site.run("log", "--verify")


@pytest.mark.parametrize("seq, change", [
    (1, lambda line: line.replace(b'"actor":"principal"', b'"actor":"nobody"')),
    (2, lambda line: line.replace("Zoë".encode(), b"Eve")),
    (3, lambda line: line.replace(b'"folder":"', b'"folder":"x')),
    (4, lambda line: line.replace(b'"pass"', b'"fail"')),
    (5, lambda line: line.replace(b'"merge"', b'"release"')),
    (2, lambda line: b""),
    (3, lambda line: b"<<<<<<< HEAD\n" + line),
    (3, lambda line: b"\n" + line),
    (3, lambda line: line.replace(b"{", b"{ ", 1)),
], ids=["keys", "approval", "pin", "result", "head", "removed", "conflict", "blank", "respaced"])
def test_an_altered_entry_stops_everything_until_the_ledger_is_cut_before_it(granted, seq, change):
    changed = lines(granted)
    changed[seq - 1] = change(changed[seq - 1])
    granted.ledger.write_bytes(b"".join(changed))
    message = stopped(granted)
    assert f"{granted.ledger}: entry {seq}:" in message and f"before line {seq}" in message
    for command in ("approve", "verify", "report", "override merge --reason why"):
        assert granted.refusal(*command.split()) == message

    granted.ledger.write_bytes(b"".join(changed[:seq - 1]))
    accept(granted, granted.run("log", status=2).stderr)
    earn_warrant(granted)


@pytest.mark.parametrize("missing, damage", [
    (5, lambda site: site.ledger.write_bytes(b"".join(lines(site)[:-1]))),
    (5, lambda site: site.ledger.write_bytes(site.ledger.read_bytes()[:-20])),
    (1, lambda site: site.ledger.write_bytes(b"")),
    (1, lambda site: site.ledger.unlink()),
    (1, lambda site: shutil.rmtree(site.ledger.parent)),
], ids=["by a line", "within a line", "emptied", "deleted", "folder deleted"])
def test_a_shortened_ledger_stops_gates_until_a_principal_accepts_it(granted, missing, damage):
    damage(granted)
    message = stopped(granted)
    assert f"was cut short: entry {missing} is missing" in message
    assert "not the ledger's head" in granted.refusal("log", "--accept", 12 * "f")
    accept(granted, message)
    assert granted.entries()[-1]["data"]["remembered"]["entries"] == 5
    earn_warrant(granted)


def test_restoring_the_whole_ledger_needs_no_accepting(granted):
    whole = granted.ledger.read_bytes()
    granted.ledger.unlink()
    stopped(granted)
    granted.ledger.write_bytes(whole)
    assert granted.json("gate", "merge")["entry"] == 6


@pytest.mark.parametrize("keep, says", [(0, "replaced: entry 1"), (4, "rewritten: entry 5")])
def test_another_history_under_the_same_keys_is_noticed(granted, keep, says):
    copy = shutil.copytree(granted.control, granted.top / "copy")
    (copy / "ledger/ledger.jsonl").write_bytes(b"".join(lines(granted)[:keep]))
    other = granted.elsewhere("other-home")
    shutil.copytree(granted.home / "keys", other.home / "keys")
    for _ in range(4):
        other.run("approve", cwd=copy)
    shutil.copytree(copy / "ledger", granted.ledger.parent, dirs_exist_ok=True)
    message = stopped(granted)
    assert says in message
    accept(granted, message)
    earn_warrant(granted)


def test_a_link_to_an_older_copy_of_the_folder_is_noticed(granted):
    older = shutil.copytree(granted.ledger.parent, granted.top / "older")
    granted.run("incident", "add", "INC-1", "It broke.")
    shutil.rmtree(granted.ledger.parent)
    granted.ledger.parent.symlink_to(older)
    message = stopped(granted)
    assert "entry 6 is missing" in message
    accept(granted, message)
    granted.run("gate", "merge")


def test_a_link_to_an_older_copy_of_the_file_is_noticed(granted):
    older = write(granted.top / "older.jsonl", b"".join(lines(granted)[:-1]))
    granted.ledger.unlink()
    granted.ledger.symlink_to(older)
    message = granted.refusal("gate", "merge")
    granted.run("log", "--verify", status=1)
    assert "Restore the ledger" in message


def test_a_strangers_ledger_in_place_of_ours_cannot_be_accepted(granted, stranger):
    shutil.copytree(stranger.ledger.parent, granted.ledger.parent, dirs_exist_ok=True)
    message = stopped(granted)
    assert "replaced: entry 1" in message
    head = stranger.json("log")["head"]
    assert "does not name the principal key" in granted.refusal("log", "--accept", head)
    assert f"--accept {head}" not in message, "it advises a command that is refused"


def test_a_strangers_ledger_can_be_audited_but_not_relied_on(site, stranger):
    site.visible(check("V1", "echo fine"))
    shutil.copytree(stranger.ledger.parent, site.ledger.parent)
    message = site.refusal("gate", "merge")
    assert "entry 1 is signed by a principal whom this machine does not know" in message
    assert not site.json("log", "--verify")["trusted"]
    assert "WARRANT_HOME" in message and "move the ledger's folder away" in message
    site.run("gate", "merge", env={**site.env, "WARRANT_HOME": str(stranger.home)})
    site.ledger.parent.rename(site.top / "away")
    earn_warrant(site)


def test_a_project_can_be_moved_with_its_ledger(granted):
    moved = granted.control.rename(granted.top / "moved")
    assert granted.json("gate", "merge", cwd=moved)["entry"] == 6


@pytest.mark.parametrize("find", [evidence, output])
@pytest.mark.parametrize("says", ["is missing", "was altered"])
def test_lost_evidence_of_a_pass_stops_gates_until_it_is_made_again(granted, find, says):
    file = find(granted)
    file.unlink()
    if says == "was altered":
        file.write_text("{}")
    message = stopped(granted)
    assert f"entry 4: the evidence for V1: {file} {says}" in message
    assert "`warrant verify`" in message
    granted.run("verify")
    assert granted.json("gate", "merge")["grounds"][0]["entry"] == 6


def test_lost_evidence_of_a_failure_stops_gates_until_it_is_reopened(site):
    site.visible(check("V1", "false"))
    site.run("approve")
    site.run("verify", status=1)
    evidence(site).unlink()
    message = stopped(site)
    assert "entry 4" in message and "warrant reopen V1 --reason" in message
    site.run("reopen", "V1", "--reason", "The disk lost it.")
    assert site.reasons("merge") == ["no_evidence"]


def test_a_lost_baseline_stops_gates_until_it_is_approved_again(granted):
    stored(granted, granted.entries()[1]["data"]["baseline"]).unlink()
    message = stopped(granted)
    assert "entry 2: the approved baseline" in message and "`warrant approve`" in message
    granted.run("approve")
    granted.run("gate", "merge")
    granted.run("log", "--verify")


def test_an_altered_stored_snapshot_is_found_and_stored_again_by_verify(granted):
    [chunk] = granted.ledger.parent.glob("chunks/*/*")
    chunk.write_text("rot")
    found = granted.run("log", "--verify", status=1).stdout
    assert f"entry 3: its snapshot: {chunk} was altered" in found and "delete it" in found
    chunk.unlink()
    granted.run("verify")
    granted.run("log", "--verify")


def test_a_machine_without_the_principals_key_can_examine_gate_and_deliver_only(site):
    site.policy(pending=["G3"])
    earn_warrant(site)
    (site.home / "keys/principal.pem").unlink()
    for command in ("verify", "gate merge", "deliver G3"):
        site.run(*command.split())
    for command in ("approve", "override merge --reason why"):
        assert "needs the principal key" in site.refusal(*command.split())


def test_a_key_that_others_can_read_is_refused(granted):
    key = granted.home / "keys/machine.pem"
    key.chmod(0o644)
    assert f"chmod 600 {key}" in granted.refusal("gate", "merge")
