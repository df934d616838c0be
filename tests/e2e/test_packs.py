"""Packs: what goes into one, and what a stranger's audit makes of it and of every forgery."""

import base64
import gzip
import io
import json
import os
import shutil
import tarfile

import pytest

from forgery import canonical, digest, rewrite, sign
from harness import check, write

SECRET = "zebra"


class Pack:
    """The pack of a site's latest warrant, and a stranger who has nothing but it and a key."""

    def __init__(self, site):
        self.site = site
        self.path = site.top / "pack.tar"
        self.trust = site.public_key("principal")
        self.stranger = site.elsewhere("stranger", HOME="/nonexistent")

    def make(self, *flags):
        self.site.json("pack", "merge", "--out", self.path, *flags)
        return self

    def members(self):
        with tarfile.open(self.path) as tar:
            return {member.name: tar.extractfile(member).read() for member in tar}

    def replace(self, members, *more):
        with tarfile.open(self.path, "w") as tar:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
            for member in more:
                tar.addfile(member)

    def audit(self, *flags, status=0):
        report = self.stranger.json("audit", self.path, "--trust", self.trust, *flags,
                                    cwd=self.site.top, status=status)
        assert report["ok"] == (report["errors"] == []) == (status == 0)
        assert not self.stranger.home.exists() and not os.listdir(self.site.top / "tmp")
        return report

    def errors(self, *flags):
        return [error["code"] for error in self.audit(*flags, status=1)["errors"]]

    def forge(self, **manifest):
        """Puts the site's ledger in as it is now, and signs for it as its machine."""
        members = self.members()
        lines = self.site.ledger.read_bytes()
        envelope = json.loads(members["pack.json"])
        payload = canonical({**json.loads(base64.b64decode(envelope["payload"])), **manifest,
                             "entries": lines.count(b"\n"), "head": digest(lines.splitlines()[-1])})
        kind = envelope["payloadType"].encode()
        envelope["payload"] = base64.b64encode(payload).decode()
        envelope["signatures"][0]["sig"] = sign(
            self.site, self.site.home / "keys" / "machine.pem",
            b"DSSEv1 %d %s %d %s" % (len(kind), kind, len(payload), payload))
        self.replace({**members, "ledger.jsonl": lines, "pack.json": canonical(envelope)})


@pytest.fixture
def site(site):
    write(site.workspace / "answer", "#!/bin/sh\necho 42\n")
    write(site.control / "checks" / "public" / "open", "plain\n")
    write(site.control / "checks" / "holdout" / f"{SECRET}-name", f"{SECRET}-content\n")
    site.visible(check("V1", "cat open"))
    site.hidden(check("H1", f"$WARRANT_WORKSPACE/answer; echo {SECRET}-command | tr a-z A-Z",
                      statement=f"{SECRET}-statement", covers="G2"))
    return site


@pytest.fixture
def pack(site):
    site.earn()
    return Pack(site).make()


def test_a_stranger_audits_a_pack_with_no_project(site, pack):
    snapshot = site.top / "snapshot.tar"
    name = site.run("snapshot", "--out", snapshot).stdout.strip()
    assert pack.members()["snapshot.tar"] == snapshot.read_bytes()
    shutil.rmtree(site.control)
    shutil.rmtree(site.home)
    report = pack.audit("--artifact", snapshot)
    assert (report["action"], report["snapshot"], report["artifact"]) == ("merge", name, name)
    assert report["decision"]["promises"][1]["state"] == "kept" and report["warnings"] == []
    assert (report["pack"]["vouched"], report["pack"]["entries"]) == (3, 5)
    text = pack.stranger.run("audit", pack.path, "--trust", pack.trust, cwd=site.top).stdout
    assert "The second promise." in text and "The audit passes" in text
    snapshot.write_bytes(snapshot.read_bytes() + b"\0")
    assert pack.errors("--artifact", snapshot) == pack.errors("--artifact", "absent") == [
        "artifact"]


def test_hidden_checks_stay_out_unless_they_are_asked_for(pack):
    secrets = [f"{SECRET}-{part}".encode() for part in ("name", "content", "command", "statement")]
    secrets.append(f"{SECRET}-command".upper().encode())

    def told():
        members = pack.members()
        payloads = [base64.b64decode(json.loads(content)["payload"])
                    for content in members.values() if content.startswith(b'{"payload"')]
        assert len(payloads) == 3
        return [secret in b"".join([*members.values(), *payloads]) for secret in secrets]

    assert not any(told()) and b"plain\n" in pack.members().values()
    pack.make("--with-hidden")
    assert all(told()) and pack.path.stat().st_mode & 0o777 == 0o600


def test_the_output_of_a_check_with_secrets_stays_out(site):
    site.env["PIN"] = "4711"
    site.visible(check("V1", "echo $PIN | rev", secrets="PIN", isolation="split"))
    site.earn()
    assert b"1174\n" not in Pack(site).make().members().values()
    assert b"1174\n" in Pack(site).make("--with-hidden").members().values()


@pytest.mark.parametrize("flags, same", [([], [True, None]), (["--with-hidden"], [True, True])])
def test_an_audit_replays_the_checks_that_the_pack_holds(pack, flags, same):
    report = pack.make(*flags).audit("--replay")
    assert [row["same"] for row in report["replay"]["results"]] == same
    assert len(report["warnings"]) == same.count(None)


def test_an_audit_replays_setup_too(site):
    site.policy(setup=[{"run": "cp answer built", "inputs": "answer"}])
    site.visible(check("V1", "./built", cwd="workspace"))
    site.earn()
    assert Pack(site).make().audit("--replay")["replay"]["results"][0]["output"] == "42\n"


def test_a_replay_gets_nothing_of_the_auditors_machine_unless_allowed(site):
    flag = write(site.top / "world" / "flag", "")
    site.policy(sandbox={"mounts": str(flag.parent)})
    site.visible(check("V1", f"ls {flag}"))
    site.earn()
    pack = Pack(site).make()
    assert str(flag.parent) in pack.audit("--replay", status=1)["errors"][0]["message"]
    pack.audit("--replay", "--allow-host")
    flag.unlink()
    assert pack.errors("--replay", "--allow-host") == ["replay"]


@pytest.mark.parametrize("need", [{"network": True}, {"secrets": "PATH2", "isolation": "split"}])
def test_a_replay_that_can_run_no_check_fails(site, need):
    site.env["PATH2"] = "x"
    site.visible(check("V1", "true", **need))
    site.earn()
    pack = Pack(site).make()
    assert pack.errors("--replay") == ["replay"]
    pack.audit("--replay", "--allow-host")


def test_only_a_principal_who_has_signed_in_the_ledger_is_a_reason_to_trust_it(site, pack):
    other = site.elsewhere("other")
    other.run("key", "new", "listed")
    for pack.trust in (site.public_key("machine"), other.public_key("listed")):
        assert pack.errors() == ["trust"]
    site.run("key", "add", "listed", pack.trust, "--role", "principal")
    assert pack.make().errors() == ["trust"]
    other.run("incident", "add", "I1", "A note.",
              env={**other.env, "WARRANT_TRUST": str(site.public_key("principal"))})
    pack.make().audit()
    assert "private key" in site.refusal(
        "audit", pack.path, "--trust", site.home / "keys/principal.pem")


@pytest.mark.parametrize("content", [None, b"", bytes(1024), b"words", "folder", "fifo"])
def test_an_empty_or_missing_pack_fails_with_the_same_fields(pack, content):
    fields = list(pack.audit())
    pack.path.unlink()
    if isinstance(content, bytes):
        pack.path.write_bytes(content)
    elif content:
        {"folder": os.mkdir, "fifo": os.mkfifo}[content](pack.path)
    assert pack.errors() == ["pack"] and list(pack.audit(status=1)) == fields


def test_no_member_can_be_changed_or_left_out(pack):
    members = pack.make("--with-hidden").members()
    pack.replace(members)
    pack.audit()
    for name, content in members.items():
        pack.replace({other: members[other] for other in members if other != name})
        assert pack.errors(), name
        middle = len(content) // 2
        pack.replace({**members, name: content[:middle] + b"\1" + content[middle + 1:]})
        assert pack.errors(), name


@pytest.mark.parametrize("name, kind", [
    ("../../escape", tarfile.REGTYPE), ("/escape", tarfile.REGTYPE), ("lock", tarfile.REGTYPE),
    ("objects/aa/" + 64 * "a", tarfile.SYMTYPE), ("ledger.jsonl", tarfile.REGTYPE),
    ("objects/e3/" + digest(b"")[7:], tarfile.REGTYPE), ("pipe", tarfile.FIFOTYPE)])
def test_nothing_can_be_added(site, pack, name, kind):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, str(site.ledger)
    pack.replace(pack.members(), member)
    assert pack.errors() and not list(site.top.rglob("escape"))


def test_a_pack_may_be_compressed_but_not_to_fill_the_disk(pack):
    members = pack.members()
    pack.path.write_bytes(gzip.compress(pack.path.read_bytes()))
    pack.audit()
    pack.replace({**members, "snapshot.tar": bytes(100 << 20)})
    pack.path.write_bytes(gzip.compress(pack.path.read_bytes()))
    assert "unpacks to more than" in pack.audit(status=1)["errors"][0]["message"]
    pack.path.write_bytes(gzip.compress(pack.path.read_bytes()))
    assert "more than once" in pack.audit(status=1)["errors"][0]["message"]
    pack.replace({**members, "ledger.jsonl": members["ledger.jsonl"].replace(
        b'"keys":[', b'"keys":[' + b"{}," * 400_000, 1)})
    assert "longer than any" in pack.audit(status=1)["errors"][0]["message"]


def test_a_revocation_fails_the_audit_and_cannot_be_cut_off(site, pack):
    before = pack.members()
    site.run("revoke", "5", "--reason", "It leaks.")
    assert "no longer counts" in site.run("pack", "merge", "--out", pack.path, status=1).stderr
    assert pack.make("--entry", "5").errors() == ["withdrawn"]
    pack.replace({**pack.members(), "ledger.jsonl": before["ledger.jsonl"]})
    assert pack.errors() == ["pack"]

    pack.replace(before)
    pack.audit()
    site.run("checkpoint", "--out", site.top / "note")
    assert pack.errors("--checkpoint", site.top / "note") == ["checkpoint"]


def test_a_machine_that_lies_cannot_make_a_pack_that_passes(site, pack):
    pack.forge()
    pack.audit()
    write(site.workspace / "answer", "#!/bin/sh\nexit 1\n")
    site.run("verify", status=1)
    site.run("gate", "merge", status=1)
    assert "no warrant" in site.run("pack", "merge", "--out", pack.path, status=1).stderr
    entries = site.entries()
    pack.forge(warrant=7)
    assert pack.errors() == ["decision"]
    rewrite(site, [*entries[:-1], {**entries[-1], "type": "warrant"}])
    pack.forge(warrant=7)
    assert "is false" in pack.audit("--replay", status=1)["errors"][0]["message"]
    pack.forge(warrant=5)
    assert "entry 7" in pack.audit(status=1)["errors"][0]["message"]
    assert "entry 7" in site.refusal("attest", "merge", "--entry", "5", "--out", site.top / "out")
    rewrite(site, [entries[0], {**entries[1], "key": entries[3]["key"]}, *entries[2:]])
    pack.forge(warrant=5)
    assert pack.errors() == ["ledger"]


def test_an_old_warrant_passes_with_a_warning_and_is_chosen_by_entry_or_workspace(site, pack):
    shutil.copytree(site.workspace, site.top / "old")
    write(site.workspace / "new", "")
    site.visible(check("V1", "true"))
    assert site.earn() == pack.make().audit()["entry"]
    for flags in (["--entry", "5"], ["--workspace", site.top / "old"]):
        report = pack.make(*flags).audit()
        assert (report["entry"], report["warnings"][0]["code"]) == (5, "superseded")


@pytest.mark.parametrize("place, message", [("shop/pack", "in the workspace"),
                                            ("control/ledger/pack", "would change")])
def test_a_pack_is_not_written_where_a_builder_reads_it(site, pack, place, message):
    assert message in site.refusal("pack", "merge", "--out", site.top / place)
