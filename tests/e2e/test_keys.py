"""Teams: keys and their roles, passphrases, revocation, and how a new machine comes to trust."""

import os
import pty
import shutil

import pytest

from forgery import digest, key_id, openssl, rewrite
from harness import WARRANT, check, write


@pytest.fixture
def site(site):
    write(site.workspace / "code", "1\n")
    site.visible(check("V1", "test ! -e $WARRANT_WORKSPACE/bad"))
    return site


def join(site, name, *roles):
    """Another machine, with a key that the ledger gives these roles."""
    other = site.elsewhere(name, WARRANT_TRUST=str(site.public_key("principal")))
    other.run("key", "new", name, cwd=site.top)
    site.run("key", "add", name, other.public_key(name), *(f"--role={role}" for role in roles))
    return other


def keys(site):
    return {key["name"]: key for key in site.json("key", "list")["keys"]}


def test_the_usual_keys_are_principal_and_machine_and_export_as_public_pem(site):
    site.run("approve")
    assert {name: key["roles"] for name, key in keys(site).items()} == \
        {"principal": ["principal"], "machine": ["examiner", "gatekeeper"]}
    for name, key in keys(site).items():
        private = site.home / "keys" / f"{name}.pem"
        assert site.run("key", "export", name, cwd=site.top).stdout.encode() == \
            openssl("pkey", "-in", private, "-pubout")
        assert site.json("key", "export", name)["id"] == key["id"] == key_id(private)


def test_a_new_key_is_private_has_no_role_and_overwrites_nothing(site):
    made = site.json("key", "new", "spare")
    assert (site.home / "keys" / "spare.pem").stat().st_mode & 0o777 == 0o600
    assert (keys(site)["spare"]["state"], keys(site)["spare"]["id"]) == ("unlisted", made["id"])
    assert "already" in site.refusal("key", "new", "spare")
    assert key_id(site.home / "keys" / "spare.pem") == made["id"]


@pytest.mark.parametrize("line, message", [
    ("key new ../out", "not a name"), ("key export ../keys/machine", "not a name"),
    ("key export nobody", "there is no key nobody"), ("key add nobody --role examiner", "no key"),
    ("key add machine --role principal", "names that key already"),
    ("key add spare --role boss", "--role must be"),
    ("key add spare --role principal,examiner", "no other role"),
    ("key add machine ../home/keys/spare.pub --role examiner", "gives the name machine"),
    ("key add x ../home/keys/spare.pem --role examiner", "is a private key"),
    ("key add x intent.md --role examiner", "not an Ed25519 public key"),
    ("key revoke spare", "names no key"), ("key revoke principal", "last principal"),
    ("approve --key machine", "lacks the role principal"),
    ("approve --key spare", "does not name the spare key"), ("approve --key ../x", "key's name")])
def test_a_mistake_with_keys_is_named_and_records_nothing(site, line, message):
    site.run("approve")
    site.run("key", "new", "spare")
    assert message in site.refusal(*line.split())


@pytest.mark.parametrize("saved", [lambda pem: pem.replace(b"\n", b"\r\n"), bytes.rstrip,
                                   lambda pem: b"\xef\xbb\xbf" + pem, lambda pem: b"Hi,\n\n" + pem])
def test_a_public_key_is_read_as_it_was_mailed_and_named_after_its_file(site, saved):
    made = site.elsewhere("other").json("key", "new", "machine")
    file = write(site.top / "runner.pub", saved(made["pem"].encode()))
    added = site.json("key", "add", file, "--role", "examiner")
    assert (added["name"], added["id"]) == ("runner", made["id"])


def test_a_lone_principal_is_told_to_add_a_second_key(site):
    assert all("second key" in site.run(*line).stdout for line in (["approve"], ["key", "list"]))
    join(site, "second", "principal")
    assert not any("second key" in site.run(*line).stdout
                   for line in (["approve"], ["key", "list"]))


def test_a_ci_machine_verifies_and_gates_but_cannot_approve(site):
    site.run("approve")
    ci = join(site, "ci", "examiner", "gatekeeper")
    ci.run("verify")
    ci.run("gate", "merge")
    assert site.json("why")["signer"] == "ci"
    for line in ("approve", "approve --key ci", "key add x ../ci/keys/ci.pub --role principal",
                 "override merge --reason x", "revoke 6 --reason x", "key revoke machine"):
        ci.refusal(*line.split())
    assert sorted(path.name for path in (ci.home / "keys").iterdir()) == ["ci.pem", "ci.pub"]


@pytest.mark.parametrize("kind", ["approve", "add_key"])
def test_a_principals_entry_that_a_ci_key_has_signed_stops_the_gate(site, kind):
    site.run("approve")
    ci = join(site, "ci", "examiner", "gatekeeper")
    entries = site.entries()
    model = next(entry for entry in entries if entry["type"] == kind)
    rewrite(site, [*entries, {**model, "key": key_id(ci.home / "keys" / "ci.pem")}, entries[1]])
    assert "entry 5: its key has no role" in ci.refusal("gate", "merge")


def test_each_role_signs_only_its_own(site):
    site.run("approve")
    examiner, gatekeeper = join(site, "lab", "examiner"), join(site, "door", "gatekeeper")
    assert "role examiner" in gatekeeper.refusal("verify")
    examiner.run("verify")
    assert "role gatekeeper" in examiner.refusal("gate", "merge")
    gatekeeper.run("gate", "merge")
    site.run("log", "--verify")


def test_a_ci_key_comes_from_the_file_that_a_variable_names_and_is_in_no_cell(site):
    secrets = site.top / "secrets"
    site.policy(sandbox={"mounts": [str(secrets)]})
    site.visible(check("V1", f"cat {secrets}/other; ! grep -rs PRIVATE {secrets}"))
    site.run("approve")
    ci = join(site, "ci", "examiner", "gatekeeper")
    key = write(secrets / "key", (ci.home / "keys" / "ci.pem").read_bytes())
    write(secrets / "other", "seen\n")
    shutil.rmtree(ci.home)
    assert "needs the machine key" in ci.refusal("verify")
    ci.env["WARRANT_MACHINE_KEY"] = str(key)
    assert ci.results()["V1"]["output"] == "seen\n"
    ci.run("gate", "merge")
    assert not (ci.home / "keys").exists()


@pytest.mark.parametrize("variable", ["WARRANT_MACHINE_KEY", "WARRANT_TRUST"])
def test_a_variable_names_no_key_in_the_workspace_and_is_not_echoed(site, variable):
    site.run("approve")
    private = (site.home / "keys" / "machine.pem").read_text()
    site.env[variable] = str(write(site.workspace / "key", private))
    assert "lies in the workspace" in site.refusal("verify")
    site.env[variable] = private
    assert private.splitlines()[1] not in site.refusal("verify")
    if variable == "WARRANT_MACHINE_KEY":
        site.env[variable] = private.splitlines()[1]
        assert private.splitlines()[1] not in site.refusal("verify")


@pytest.mark.slow
def test_a_key_with_a_passphrase_signs_only_with_it(site):
    locked = {"env": {**site.env, "WARRANT_PASSPHRASE": "sésame ouvre"}}
    site.run("key", "new", "principal", "--passphrase", **locked)
    private = site.home / "keys" / "principal.pem"
    assert site.run("key", "export", "principal").stdout.encode() == \
        openssl("pkey", "-in", private, "-passin", "pass:sésame ouvre", "-pubout")
    assert "no terminal" in site.refusal("approve", start_new_session=True)
    assert "not the passphrase" in site.refusal(
        "approve", env={**site.env, "WARRANT_PASSPHRASE": "x"})
    site.run("approve", **locked)
    site.run("verify", start_new_session=True)
    site.run("gate", "merge", start_new_session=True)
    assert keys(site)["principal"]["passphrase"]


def converse(site, arguments, answers, meanwhile=lambda: None):
    """Runs warrant on a terminal of its own, and types an answer at each prompt."""
    child, terminal = pty.fork()
    if child == 0:
        os.chdir(site.control)
        os.execve(WARRANT, ["warrant", *arguments], site.env)
    shown = b""
    for count, answer in enumerate(answers, 1):
        while shown.count(b"Passphrase of") < count or not shown.endswith(b": "):
            shown += os.read(terminal, 4096)
        meanwhile()
        os.write(terminal, answer + b"\n")
    try:
        while part := os.read(terminal, 4096):
            shown += part
    except OSError:  # EIO, once no one has the terminal open
        pass
    os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), shown


def test_a_passphrase_is_typed_unseen_and_keeps_no_other_writer_waiting(site):
    new = ["key", "new", "principal", "--passphrase"]
    assert converse(site, new, [b"hunter22", b"hunter23"])[0] == 2
    assert converse(site, new, [b"hunter22", b"hunter22"])[0] == 0
    assert converse(site, ["approve"], [b"hunter22"])[0] == 0
    status, shown = converse(site, ["approve"], [b"hunter22"], lambda: site.run("verify"))
    assert status == 0 and b"hunter22" not in shown
    assert [entry["type"] for entry in site.entries()][-2:] == ["verify", "approve"]


def test_a_revoked_key_signs_nothing_more_but_its_evidence_counts(site):
    site.run("approve")
    ci = join(site, "ci", "examiner", "gatekeeper")
    ci.run("verify")
    assert site.json("key", "revoke", "ci")["compromised"] is False
    assert "revoked" in ci.refusal("verify") and "revoked" in ci.refusal("gate", "merge")
    assert "for good" in site.refusal("key", "add", "again", ci.home / "keys" / "ci.pub",
                                      "--role", "examiner")
    site.run("gate", "merge")
    site.run("log", "--verify")
    entries = site.entries()
    rewrite(site, [*entries, entries[4], entries[1]])
    assert "entry 8: its key has no role" in site.refusal("gate", "merge")


@pytest.mark.parametrize("revoked_before", [False, True])
def test_a_compromised_key_voids_its_passes_and_warrants_but_not_its_failures(site, revoked_before):
    site.run("approve")
    ci = join(site, "ci", "examiner", "gatekeeper")
    ci.run("verify")
    warrant = str(ci.json("gate", "merge")["entry"])
    bad = write(site.workspace / "bad", "")
    ci.run("verify", status=1)
    if revoked_before:
        site.run("key", "revoke", "ci")
    site.run("key", "revoke", keys(site)["ci"]["id"], "--compromised")
    assert site.reasons("merge") == ["check_failed"]
    bad.unlink()
    assert site.reasons("merge") == ["void_evidence"]
    assert "compromised" in site.json("why", warrant)["withdrawn"]
    site.run("verify")
    site.run("gate", "merge")
    assert site.json("log", "--verify")["decisions"] == 4


def test_a_compromised_principal_takes_back_all_that_she_allowed(site):
    site.policy(gates={"merge": {"require_regressions": True}})
    site.run("approve")
    thief = join(site, "thief", "principal")
    thief.run("key", "new", "friend")
    write(site.workspace / "bad", "")
    site.run("verify", status=1)
    site.run("incident", "add", "I1", "It broke.")
    site.policy(gates={"merge": {"require_regressions": True, "min_strength": "judged"}})
    for line in ("approve", "reopen V1 --reason x", "incident close I1 --reason x",
                 "override merge --reason x", "key add friend --role examiner"):
        thief.run(*line.split())
    assert site.json("gate", "merge")["overridden"]
    assert "friend" in site.refusal("key", "revoke", "thief", "--compromised")
    assert "friend" in site.run("key", "revoke", "thief", "--compromised", "--keep=none").stdout
    assert site.reasons("merge") == ["not_approved", "incident_open", "check_failed"]
    site.policy(gates={"merge": {"require_regressions": True}})
    assert "not_approved" in site.reasons("merge")
    site.run("log", "--verify")


def test_the_keys_that_a_thief_has_added_are_void_with_his_unless_they_are_kept(site):
    site.run("approve")
    thief = join(site, "thief", "principal")
    for name in ("forger", "colleague"):
        thief.run("key", "new", name)
        thief.run("key", "add", name, "--role=examiner")
    thief.elsewhere("thief", WARRANT_MACHINE_KEY=str(thief.home / "keys/forger.pem")).run("verify")
    thief.run("key", "revoke", "forger")
    site.run("gate", "merge")
    done = site.json("key", "revoke", "thief", "--compromised", "--keep", "colleague")
    assert (done["voided_keys"], done["added_keys"]) == (["forger"], ["colleague"])
    assert site.reasons("merge") == ["void_evidence"]
    site.run("log", "--verify")


def test_a_second_principal_goes_on_when_the_first_key_is_lost(site):
    site.run("approve")
    second = join(site, "second", "principal")
    shutil.rmtree(site.home)
    second.run("key", "revoke", "principal", "--compromised")
    assert "compromised" in second.refusal("approve")
    second.env["WARRANT_TRUST"] = str(second.public_key("second"))
    second.run("key", "new", "machine")
    second.run("key", "add", "laptop", second.public_key("machine"), "--role=examiner,gatekeeper")
    second.earn()
    second.run("log", "--verify")


PINS = {"key": lambda site: str(site.public_key("principal")),
        "its ID": lambda site: keys(site)["principal"]["id"],
        "first entry": lambda site: digest(site.ledger.read_bytes().splitlines()[0]),
        "head": lambda site: site.json("log")["head"][7:].upper()}


@pytest.mark.parametrize("pin", PINS)
def test_warrant_trust_pins_the_ledger_on_a_new_machine(site, pin):
    site.earn()
    new = site.elsewhere("new")
    assert "WARRANT_TRUST" in new.refusal("gate", "merge", "--dry-run")
    new.env["WARRANT_TRUST"] = PINS[pin](site)
    new.run("gate", "merge", "--dry-run")

    shutil.rmtree(site.ledger.parent)
    assert "missing or empty" in new.refusal("approve")
    impostor = site.elsewhere("impostor")
    impostor.run("key", "add", "listed", site.home / "keys" / "principal.pub", "--role=principal")
    impostor.earn()
    assert "does not vouch" in new.refusal("gate", "merge", "--dry-run")
    assert not new.json("log", "--verify", status=1)["intact"]


def test_a_pinned_head_exposes_a_ledger_that_was_cut_short(site):
    site.earn()
    site.run("incident", "add", "I1", "It broke.")
    new = site.elsewhere("new", WARRANT_TRUST=site.json("log")["head"])
    site.ledger.write_bytes(b"".join(site.ledger.read_bytes().splitlines(keepends=True)[:-1]))
    assert "does not vouch" in new.refusal("gate", "merge", "--dry-run")


def test_a_pin_is_no_machines_key_and_a_signature_is_needed_not_a_name(site):
    site.earn()
    second = join(site, "second", "principal")
    new = site.elsewhere("new", WARRANT_TRUST=str(site.public_key("machine")))
    assert "no principal's" in new.refusal("report")
    new.env["WARRANT_TRUST"] = str(second.public_key("second"))
    assert "signed no entry" in new.refusal("report")
    second.run("approve")
    new.run("report")


def test_a_spare_key_alone_gets_a_principal_back_in(site):
    site.earn()
    spare = join(site, "spare", "principal")
    del spare.env["WARRANT_TRUST"]
    shutil.rmtree(site.home)
    assert list(keys(spare)) == ["principal", "machine", "spare"]
    spare.run(*spare.refusal("approve").split("once: warrant ")[1].split())
    spare.run("approve")


@pytest.mark.parametrize("kind, change", [
    ("incident", lambda data: {}), ("verify", lambda data: {"snapshot": data["snapshot"]}),
    ("warrant", lambda data: {**data, "baseline": digest(b"lost")}),
    ("warrant", lambda data: {**data, "snapshot": digest(b"lost")}),
    ("verify", lambda data: {**data, "results": [{**data["results"][0], "check": "X"}]})])
def test_nothing_that_a_stolen_key_has_signed_spoils_the_ledger_for_good(site, kind, change):
    site.earn()
    thief = join(site, "ci", "examiner", "gatekeeper")
    entries = site.entries()
    model = entries[4 if kind == "warrant" else 3]
    rewrite(site, [*entries, {**model, "type": kind, "data": change(model["data"]),
                              "key": key_id(thief.home / "keys" / "ci.pem")}])
    site.run("log", "--verify", status=1)
    site.run("key", "revoke", "ci", "--compromised")
    site.earn()
    assert site.json("log", "--verify")["answered"]
