"""Portable records: what an export tells and withholds, and what is made of a stranger's store."""

import base64
import hashlib
import json
import os
import shutil
import subprocess

import pytest

from forgery import canonical, rewrite
from harness import check, validator, write

SEPARATOR = b"warrant-sig-v1:"
NOWHERE = 64 * "a"
SIGNED = "binding unverified"


def sha(data):
    return hashlib.sha256(data).hexdigest()


def openssl(*arguments):
    return subprocess.run(["openssl", *arguments], capture_output=True, check=True).stdout


class Signer:
    """The key in a PEM file, which is made if need be."""

    def __init__(self, path):
        self.path = path
        if not path.exists():
            write(path, openssl("genpkey", "-algorithm", "ed25519")).chmod(0o600)
        der = openssl("pkey", "-in", path, "-pubout", "-outform", "DER")
        self.id, self.public = "sha256:" + sha(der), der[-32:]

    def sign(self, message):
        return openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.path,
                       "-in", write(self.path.with_suffix(".message"), message))

    def signature(self, name, actor="ada", separator=SEPARATOR):
        return {"actor": actor, "key": self.public.hex(),
                "sig": self.sign(separator + bytes.fromhex(name)).hex()}


def report(site, folder):
    """The report, once it is known to agree with itself and with the exit status."""
    done = site.run("records", "verify", folder, "--json", status=None, cwd=site.top)
    value = json.loads(done.stdout)
    validator("records-verify").validate(value)
    levels = [finding["level"] for finding in value["findings"]]
    assert (value["errors"], value["warnings"]) == (levels.count("ERR"), levels.count("WARN"))
    assert (value["ok"], done.returncode) == (("ERR" not in levels), int("ERR" in levels))
    assert done.stderr == "" and done.stdout.isascii() and done.stdout.count("\n") == 1
    return value


class Store:
    def __init__(self, site, path):
        self.site, self.path = site, path

    def file(self, name):
        return self.path / "records" / f"{name}.json"

    def blob(self, name):
        return self.path / "blobs" / name

    def files(self):
        return {str(file.relative_to(self.path)): file.read_bytes()
                for file in self.path.rglob("*") if file.is_file()}

    def findings(self):
        """Each level and subject, but for the warning that every valid signature gets."""
        return [(finding["level"], finding["subject"])
                for finding in report(self.site, self.path)["findings"]
                if not finding["message"].startswith(SIGNED)]


class Forged(Store):
    """A store that is made without warrant's help."""

    def __init__(self, site):
        super().__init__(site, site.top / "forged")
        (self.path / "records").mkdir(parents=True)
        self.signer = Signer(site.top / "forger" / "key.pem")
        self.policy = self.put(b"the policy")

    def put(self, data):
        return write(self.blob(sha(data)), data).name

    def body(self, **fields):
        return {"warrant": "0.2", "decision": "accept", "subject": {"hash": self.put(b"a thing")},
                "under": [self.policy], "because": [], "evidence": [], "actor": {"id": "ada"},
                "prior": [], "ts": 100, **fields}

    def add(self, sigs=None, **fields):
        body = self.body(**fields)
        name = sha(canonical(body))
        sigs = sigs(name) if sigs else [self.signer.signature(name)]
        write(self.file(name), json.dumps({"sigs": sigs, "body": body}, indent=2).encode())
        return name


class Exported(Store):
    def export(self, folder=None):
        done = self.site.run("records", "export", folder or self.path, "--json")
        value = json.loads(done.stdout)
        validator("records-export").validate(value)
        return value

    def bodies(self):
        """By ID, each after its priors."""
        left = {file.stem: json.loads(file.read_bytes())["body"]
                for file in (self.path / "records").iterdir()}
        ordered = {}
        while left:
            name = next(name for name in left if set(left[name]["prior"]) <= set(ordered))
            ordered[name] = left.pop(name)
        return ordered

    def last(self):
        self.export()
        return list(self.bodies().values())[-1]

    def summary(self, body):
        return json.loads(self.blob(body["evidence"][0]).read_bytes())

    def everything(self):
        return b"\n".join(name.encode() + data for name, data in self.files().items()).decode()


@pytest.fixture
def forged(site):
    return Forged(site)


@pytest.fixture
def out(site):
    return Exported(site, site.top / "published")


def decide(site, *arguments, status=0):
    site.run("approve")
    site.run("verify", *arguments, status=None)
    return site.json("gate", "merge", "--audience", "builder", status=status)


@pytest.fixture
def granted(site):
    """A denial, then a warrant."""
    site.policy(gates={"merge": {}, "release": {"after": ["merge"]}})
    site.visible(check("V1", "echo 'it'\\''s looking'; test -e $WARRANT_WORKSPACE/done"))
    decide(site, status=1)
    write(site.workspace / "done", "")
    return decide(site)


def reasons(body, kind):
    return [reason for reason in body["because"] if reason["kind"] == kind]


def prose(body):
    return "\n".join(reason["text"] for reason in reasons(body, "prose"))


def key_of(site, name):
    return Signer(site.home / "keys" / f"{name}.pem")


def second_machine(site):
    """The home of another gatekeeper."""
    home = site.top / "second"
    signer = Signer(home / "keys" / "machine.pem")
    public = write(home / "keys" / "machine.pub", openssl("pkey", "-in", signer.path, "-pubout"))
    shutil.copy(site.home / "keys" / "principal.pub", home / "keys")
    site.run("key", "add", "second", public, "--role", "gatekeeper")
    return str(home), signer


def test_a_warrant_is_an_accept_and_a_denial_a_reject(site, granted, out):
    machine = key_of(site, "machine")
    assert out.export() == {"store": str(out.path), "records": 2, "written": 2, "accepts": 1,
                            "rejects": 1, "supersedes": 0, "key": machine.public.hex()}
    (first, denial), (_, warrant) = out.bodies().items()
    assert [(body["decision"], body["prior"]) for body in (denial, warrant)] == \
        [("reject", []), ("accept", [first])]
    assert json.loads(out.blob(warrant["subject"]["hash"]).read_bytes()) == \
        {"action": "merge", "snapshot": granted["snapshot"]}
    assert out.blob(warrant["under"][0]).read_text() == (site.control / "intent.md").read_text()
    assert out.summary(warrant)["entry"] == granted["entry"]
    for name, body in out.bodies().items():
        assert sha(canonical(body)) == name
        assert json.loads(out.file(name).read_bytes())["sigs"] == \
            [machine.signature(name, body["actor"]["id"])]
    assert out.findings() == []


def test_a_cited_check_gives_its_verdict_and_transcript_when_it_is_run(site, granted, out):
    out.export()
    for body, workspace in zip(out.bodies().values(), (site.top / "tmp", site.workspace)):
        [reason] = reasons(body, "check")
        done = subprocess.run(["sh", out.blob(reason["check"])], capture_output=True, env={
            **site.env, "WARRANT_WORKSPACE": workspace, "WARRANT_CHECK_DIR": site.top})
        assert reason["verdict"] == ("fail" if done.returncode else "pass")
        assert out.blob(reason["transcript"]).read_bytes() == done.stdout == b"it's looking\n"


@pytest.mark.parametrize("keys, flags, words", [
    ({"isolation": "split"}, [], "fail, with isolation split"),
    ({}, ["--no-sandbox"], "fail, with isolation none"),
    ({"services": [{"run": "sleep 60", "ready": "true"}]}, [], "fail, with isolation shared"),
    ({"run": ["no-such-program"]}, [], "error (start)")])
def test_a_run_that_is_not_just_a_command_in_a_cell_is_told_in_prose(site, out, keys, flags, words):
    site.visible({**check("V1", "echo $((6 * 7))nd; false"), **keys})
    decide(site, *flags, status=1)
    body = out.last()
    assert f"Check V1, for G1: {words}" in prose(body) and not reasons(body, "check")
    assert "42nd" not in out.everything()


def test_an_overridden_denial_is_no_accept(site, out):
    site.visible(check("V1", "false"))
    decide(site, status=1)
    site.run("override", "merge", "--reason", "zebra")
    assert site.json("gate", "merge")["overridden"]
    assert out.export()["accepts"] == 0
    assert out.last()["decision"] == "reject" and "It has no warrant" in prose(out.last())
    assert "zebra" not in out.everything()


def test_hidden_checks_show_only_as_they_do_to_a_builder(site, out):
    site.policy(gates={"merge": {"checks": ["id:V1", "id:zebra1", "tag:zebra"],
                                 "cover_all_intent": True, "require_regressions": True}})
    write(site.control / "checks" / "holdout" / "zebra.txt", "zebra")
    site.visible(check("V1", "true", tags=["zebra"]))
    site.hidden(check("zebra1", "cat zebra.txt"),
                check("zebra2", "cat zebra.txt; false", covers="G3", tags=["zebra"]),
                check("zebra3", "false", covers="G2", tags=["zebra"], strength="judged"),
                check("zebra4", ["no-such-zebra"], covers="G3", tags=["zebra"]))
    site.run("approve", "--note", "zebra", "--by", "zebra")
    site.run("incident", "add", "I1", "zebra", "--clause", "G1")
    told = [site.json("gate", "merge", "--audience", "builder", status=1), decide(site, status=1)]
    out.export()
    for body, verdict in zip(out.bodies().values(), told, strict=True):
        summary = out.summary(body)
        assert summary["hidden"] == verdict["hidden"] and not reasons(body, "check")
        for part in ("reasons", "rebuttals"):
            assert summary[part] == [{key: note[key] for key in note if key != "message"}
                                     for note in verdict[part]]
    assert "1 passed, 3 failed" in prose(body) and "promises_unmet; for G2, G3" in prose(body)

    published = out.everything()
    assert "zebra" not in published and "cover_all_intent" not in published
    stored = {file.name for file in (site.ledger.parent / "objects").glob("*/*")}
    assert {name for name in stored if name in published} == {body["under"][0]}


def test_no_output_is_exported_where_a_secret_could_be_in_it(site, out):
    site.env["TOKEN"] = "a-token-of-some-length"
    site.policy(setup=[{"run": "rev <<<$TOKEN >left", "secrets": ["TOKEN"]}])
    site.visible(check("V1", "cat $WARRANT_WORKSPACE/left"),
                 check("V2", "rev <<<$TOKEN", isolation="split", secrets=["TOKEN"]))
    decide(site)
    [reason] = reasons(out.last(), "check")
    assert "transcript" not in reason and site.env["TOKEN"][::-1] not in out.everything()


def test_exporting_again_only_adds(site, out):
    site.visible(check("V1", "false"))
    site.run("verify", status=1)
    site.run("gate", "merge", status=1)
    out.export()
    before = {file: file.stat().st_ino for file in out.path.glob("*/*")}
    assert out.export()["written"] == 0
    decide(site, status=1)
    assert (out.export()["written"], len(out.bodies())) == (1, 2)
    assert {file: file.stat().st_ino for file in before} == before
    afresh = Exported(site, site.top / "afresh")
    afresh.export()
    assert afresh.files() == out.files()


def test_exporting_again_mends_files_and_keeps_co_signatures(site, granted, out, forged):
    out.export()
    damaged, co_signed = out.bodies()
    envelope = json.loads(out.file(co_signed).read_bytes())
    envelope["sigs"].append(forged.signer.signature(co_signed))
    write(out.file(co_signed), json.dumps(envelope))
    sound = out.files()
    write(out.file(damaged), "{")
    blob = out.blob(envelope["body"]["under"][0])
    blob.unlink()
    blob.symlink_to(write(site.top / "bystander", "as it was"))
    assert out.export()["written"] == 1
    assert out.files() == sound and (site.top / "bystander").read_text() == "as it was"


def test_another_gatekeeper_signs_the_same_records_which_name_who_decided(site, granted, out):
    home, second = second_machine(site)
    first = out.export()["key"]
    site.env["WARRANT_HOME"] = home
    assert out.export()["written"] == len(out.bodies()) == 2
    for name, body in out.bodies().items():
        assert f"Decided by the key {first}" in prose(body)
        assert [entry["key"] for entry in json.loads(out.file(name).read_bytes())["sigs"]] == \
            [first, second.public.hex()]
    assert out.findings() == []


def test_a_clock_that_was_set_back_earns_no_warning(site, granted, out):
    entries = site.entries()
    rewrite(site, [*entries[:-1], {**entries[-1], "time": "2001-09-09T01:46:40Z"}])
    out.export()
    assert min(body["ts"] for body in out.bodies().values()) == 10**9 and out.findings() == []


def superseded(out):
    bodies = out.bodies()
    return [out.summary(bodies[body["subject"]["hash"]])["entry"]
            for body in bodies.values() if body["decision"] == "supersede"]


def test_a_revocation_supersedes_each_warrant_that_it_withdraws(site, granted, out):
    again = site.json("gate", "merge")["entry"]
    release = site.json("gate", "release")["entry"]
    write(site.workspace / "other", "")
    decide(site)
    out.export()
    site.run("revoke", str(again), "--reason", "zebra")
    assert out.export()["written"] == 3
    assert sorted(superseded(out)) == [granted["entry"], again, release]
    assert out.findings() == [] and "zebra" not in out.everything()


@pytest.mark.parametrize("compromised", [False, True])
def test_a_revoked_key_takes_its_warrants_along_if_compromised(site, granted, out, compromised):
    home, _ = second_machine(site)
    out.export()
    site.run("key", "revoke", "machine", "--reason", "zebra", *["--compromised"] * compromised)
    site.env["WARRANT_HOME"] = home
    out.export()
    assert superseded(out) == [granted["entry"]] * compromised
    assert out.findings() == [] and "zebra" not in out.everything()


def test_a_false_warrant_is_not_exported(site, granted, out):
    entries = site.entries()
    denial = next(entry for entry in entries if entry["type"] == "denial")
    rewrite(site, [*entries, {**denial, "type": "warrant"}])
    assert "is false" in site.refusal("records", "export", out.path)
    assert not out.path.exists()


def test_a_folder_in_use_gets_its_store_as_dot_warrants(site, granted, out):
    write(site.workspace / "records" / "sales.json", "[]")
    for given in ("../shop", "../shop/", "../shop/.warrants"):
        assert out.export(given)["store"] == str(site.workspace / ".warrants")
        assert report(site, site.control / given)["records"] == 2
    assert out.export("new/er")["store"] == str(site.control / "new" / "er")


def test_an_empty_ledger_gives_an_empty_store_and_makes_no_key(site, out):
    assert (out.export()["key"], report(site, out.path)["ok"]) == (None, True)
    assert not (site.home / "keys").exists()


@pytest.mark.parametrize("folder", ["ledger", "checks/public/new", "../home/keys", "way/new"])
def test_export_refuses_the_control_side(site, granted, folder):
    (site.control / "way").symlink_to("ledger")
    assert "would change" in site.refusal("records", "export", folder)
    assert not list(site.top.rglob("blobs"))


@pytest.mark.parametrize("link", [".warrants", ".warrants/records", ".warrants/blobs"])
def test_export_follows_no_link_that_a_builder_left(site, granted, link):
    (site.workspace / link).parent.mkdir(exist_ok=True)
    (site.workspace / link).symlink_to(site.top / "user")
    for given in ("../shop", "../shop/.warrants/"):
        assert "follows no link" in site.refusal("records", "export", given)
    assert not list((site.top / "user").iterdir())


def test_nothing_is_exported_from_a_damaged_ledger(site, granted, out):
    site.ledger.write_bytes(b"".join(site.ledger.read_bytes().splitlines(keepends=True)[:-1]))
    assert "cut short" in site.refusal("records", "export", out.path) and not out.path.exists()


def test_a_sound_store_is_ok_but_for_who_holds_the_key(site, forged):
    first = forged.add(decision="propose", warrant="0.1")
    forged.add(prior=[first], subject={"hash": first, "note": "\0\u2028" + 198 * "\U0001d11e"})
    forged.add(decision="supersede", subject={"hash": first}, prior=[first],
               because=[{"kind": "prose", "text": ""}])
    write(forged.path / "records" / "README", "no record")
    found = report(site, forged.path)
    assert (found["ok"], found["records"], found["warnings"], forged.findings()) == (True, 3, 3, [])
    warning, total = site.run("records", "verify", forged.path).stdout.splitlines()
    assert forged.signer.public.hex() in warning and "2 more" in warning
    assert total == "OK: 3 records, 0 errors, 3 warnings"


@pytest.mark.parametrize("kind", ["missing", "empty", "file", "fifo", "link", "two stores"])
def test_what_is_no_store_is_not_ok(site, forged, kind):
    path = site.top / "folder"
    if kind != "missing":
        path.mkdir()
    if kind == "file":
        write(path / "records", "")
    elif kind == "fifo":
        os.mkfifo(path / "records")
    elif kind == "link":
        (path / ".warrants").symlink_to(forged.path)
    elif kind == "two stores":
        write(path / "records" / f"{NOWHERE}.json", "{")
        (path / ".warrants" / "records").mkdir(parents=True)
    assert Store(site, path).findings() == [("ERR", "store")] and report(site, path)["records"] == 0
    assert "NOT OK" in site.run("records", "verify", path, status=1).stdout


def cited(**fields):
    return [{"kind": "check", "check": sha(b"the policy"), "runtime": "cmd@v1", "verdict": "pass",
             **fields}]


@pytest.mark.parametrize("fields", [
    {"warrant": "0.3"}, {"decision": "accept\0"}, {"extra": 1}, {"ts": -1}, {"ts": 2**53},
    {"ts": 10**30}, {"ts": 1.5}, {"ts": True}, {"under": []}, {"evidence": {}}, {"prior": [1]},
    {"actor": {"id": "ada", "more": 1}}, {"actor": {"id": "ada\0"}}, {"actor": "ada"},
    {"subject": {"hash": NOWHERE.upper()}}, {"subject": {"hash": NOWHERE, "note": 201 * "é"}},
    {"decision": "reject"}, {"because": [{"kind": "prose"}]}, {"because": cited(verdict="error")},
    {"because": cited(more=1)}, {"because": cited(transcript=None)},
    {"because": cited(runtime="ski@v1"), "warrant": "0.1"}, {"prior": [NOWHERE]},
    {"decision": "supersede", "because": cited()}], ids=lambda fields: ascii(fields)[:50])
def test_a_signed_body_that_breaks_a_rule_is_an_error(forged, fields):
    name = forged.add(**fields)
    assert ("ERR", name) in forged.findings()


@pytest.mark.parametrize("fields", [
    {"evidence": [NOWHERE]}, {"subject": {"hash": NOWHERE}}, {"because": cited(transcript=NOWHERE)},
    {"because": cited(runtime="ski@v1")}, {"ts": 99},
    {"decision": "reject", "because": [{"kind": "prose", "text": "no"}]}], ids=str)
def test_what_cannot_be_confirmed_is_a_warning(forged, fields):
    name = forged.add(prior=[forged.add()], **fields)
    assert forged.findings() == [("WARN", name)]


@pytest.mark.parametrize("old, new", [
    (b'"ts": 100', b'"ts": 101'), (b'"ts": 100', b'"ts": 100, "ts": 100'),
    (b'"ts": 100', b'"ts": 100\0'), (b'"sigs"', b'"more": 1, "sigs"'), (b"ada", b"\xff"),
    (b"ada", b"\\ud800"), (b"{", b"\xef\xbb\xbf{"), (b"\n}", b"}{}"), (b"{", 10**5 * b"["),
    (b"{", 2**23 * b" " + b"{")], ids=lambda text: ascii(text[:24]))
def test_a_record_whose_bytes_were_changed_is_an_error(forged, old, new):
    name = forged.add()
    forged.file(name).write_bytes(forged.file(name).read_bytes().replace(old, new, 1))
    assert forged.findings() == [("ERR", name)]


def test_an_altered_blob_is_an_error_of_each_record_that_cites_it(forged):
    names = sorted([forged.add(), forged.add(ts=1)])
    write(forged.blob(forged.policy), "another policy")
    assert forged.findings() == [("ERR", name) for name in names]


def test_a_worthless_co_signature_spoils_nothing(forged):
    name = forged.add(lambda name: [10**30, {"key": "00"}, forged.signer.signature(NOWHERE),
                                    forged.signer.signature(name)])
    assert forged.findings() == 3 * [("WARN", name)]


def test_only_the_actors_signature_over_the_separated_id_counts(site, forged):
    sign = forged.signer.signature
    names = [forged.add(lambda name: [], ts=1), forged.add(lambda name: [sign(name, "bo")], ts=2),
             forged.add(lambda name: [sign(name, separator=b"")], ts=3)]
    assert [name for level, name in forged.findings() if level == "ERR"] == sorted(names)
    assert [finding["subject"] for finding in report(site, forged.path)["findings"]
            if "LEGACY pre-v1" in finding["message"]] == names[2:]


@pytest.mark.parametrize("y", [1, 1 + 2**255, 2**255 - 18], ids=["plain", "signed", "past p"])
def test_the_key_for_which_anyone_can_sign_is_refused(forged, y):
    """With the neutral point as the key and as R, and 0 as S, the equation always holds."""
    name = forged.add(lambda name: [{"actor": "ada", "key": y.to_bytes(32, "little").hex(),
                                     "sig": "01" + 126 * "0"}])
    assert forged.findings() == [("WARN", name), ("ERR", name)]


@pytest.mark.parametrize("what, kind, level", [
    ("record", "link", "ERR"), ("record", "fifo", "ERR"), ("record", "vast", "ERR"),
    ("blob", "link", "ERR"), ("blob", "fifo", "WARN"), ("blob", "vast", "ERR")])
def test_no_link_is_followed_and_nothing_endless_is_read(site, forged, what, kind, level):
    name = forged.add()
    path = forged.file(name) if what == "record" else forged.blob(forged.policy)
    moved = path.rename(site.top / "moved")
    if kind == "link":
        path.symlink_to(moved)
    elif kind == "fifo":
        os.mkfifo(path)
    else:
        os.truncate(write(path, ""), 2**40)
    assert forged.findings() == [(level, name)]


def test_a_strangers_names_stay_text(site, forged):
    forged.add(lambda name: [forged.signer.signature(name, "\x1b[2J\nOK: " + 99 * "é")])
    write(forged.file("\x1b[2J\nOK: \udcff"), "{}")
    assert ("ERR", "store") in forged.findings()
    text = site.run("records", "verify", forged.path, status=1).stdout
    assert "\x1b" not in text and "\nOK" not in text


@pytest.mark.slow
def test_a_long_chain_of_priors_is_checked_to_its_end(site, forged):
    body = forged.body()
    for _ in range(20000):
        name = sha(canonical(body))
        forged.file(name).write_bytes(canonical({"body": body, "sigs": []}))
        body = {**body, "prior": [name]}
    text = site.run("records", "verify", forged.path, status=1).stdout
    assert text.endswith("20000 records, 20000 errors, 0 warnings\n")


@pytest.mark.slow
def test_a_flood_of_warnings_ends_as_an_error(site, forged):
    forged.add(lambda name: [forged.signer.signature(name), *(500000 * [0])])
    text = site.run("records", "verify", forged.path, status=1).stdout
    assert "the rest is unchecked" in text and text.endswith("1 error, 500000 warnings\n")


def probe(site, request, status=0):
    with write(site.top / "request", json.dumps(request).encode()).open() as source:
        return site.run("records", "probe", stdin=source, cwd=site.top, status=status).stdout


def request(kind, **operands):
    return {"warrant_conformance": "1", "id": "\0é", "class": kind, "input": operands}


def answer(site, kind, **operands):
    response = json.loads(probe(site, request(kind, **operands)))
    assert (response.pop("warrant_conformance"), response.pop("id")) == ("1", "\0é")
    return response.get("output", response)


def test_the_probe_answers_each_class_of_the_base_grade(site, forged):
    body = forged.body(because=[{"kind": "prose", "text": "\0\b\x7f</\u2028 12345678901234567890"}])
    name = forged.add(**body)
    signature = forged.signer.signature(name)
    assert answer(site, "capabilities")["grade"] == "base"
    assert answer(site, "canon", body=body) == \
        {"canon_hex": canonical(body).hex(), "warrant_id": name}
    assert "error" in answer(site, "canon", body=[0.5])
    assert answer(site, "validate", body=body)["valid"]
    assert not answer(site, "validate", body={**body, "ts": 2**64})["valid"]
    assert answer(site, "blob-hash", bytes_base64="") == {"hash": sha(b"")}
    assert answer(site, "sig-message", warrant_id=name) == {"message_hex": SEPARATOR.hex() + name}
    assert answer(site, "verify-sig", warrant_id=name, **signature) == {"valid": True}
    assert answer(site, "verify-sig", warrant_id=NOWHERE, **signature) == {"valid": False}
    for text, ok in ((b" [1] ", True), (b"[1,]", False)):
        assert answer(site, "parse", bytes_base64=base64.b64encode(text).decode())["ok"] == ok
    assert answer(site, "verify-store", store_path=str(forged.path), grade="base") == \
        {"errors": 0, "warnings": 1}
    assert "error" in answer(site, "verify-store", store_path=str(site.top), grade="base")


def test_the_probe_declines_the_settlement_grade(site, forged):
    assert list(answer(site, "ski-run")) == ["unsupported"]
    assert list(answer(site, "verify-store", store_path=str(forged.path), grade="settlement")) == \
        ["unsupported"]


@pytest.mark.parametrize("asked", [
    [], request("canon"), request("parse", bytes_base64="?"),
    {**request("capabilities"), "warrant_conformance": "2"}], ids=str)
def test_a_malformed_request_gets_no_answer(site, asked):
    assert probe(site, asked, status=2) == ""
