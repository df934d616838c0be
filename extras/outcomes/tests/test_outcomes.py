"""Probes, their verdicts, and the bonds that those settle."""

import json
import socket
import time

import pytest

from agents import told
from forgery import rewrite
from harness import WARRANT, check, write
from observers import Listener

GATES = {"merge": {}, "release": {}}


def probe(run, name="P1", **more):
    return {"id": name, "gate": "release", "covers": "G1", "statement": "It is live.",
            "source": "the world", "run": run, **more}


def release(site, *probes, credit=100, **risk):
    """Earns a warrant for release, which holds 40 of the credit of the builder `one`."""
    site.policy(gates=GATES, probes=list(probes),
                risk=[{"name": "all", "paths": "*", "bond": 40, **risk}])
    site.run("approve")
    site.json("bond", "grant", "one", str(credit))
    return again(site)


def again(site, status=0):
    write(site.workspace / "version", str(len(site.entries())))
    site.run("verify")
    return site.json("gate", "release", "--as", "one", status=status)


def balance(site):
    row = site.json("bond", "list")["builders"][0]
    return row["available"], row["held"], row["slashed"]


@pytest.fixture
def site(site):
    site.visible(check("V1", "true"))
    return site


@pytest.mark.parametrize("probes, status, left", [
    ([probe("true"), probe("true", "P2")], 0, (100, 0, 0)),
    ([probe("true"), probe("false", "P2", independent=False)], 0, (100, 0, 0)),
    ([probe("true"), probe("false", "P2"), probe("exit 2", "P3")], 1, (60, 0, 40)),
    ([probe("true"), probe("exit 2", "P2")], 2, (60, 40, 0)),
    ([probe("true", independent=False)], 2, (60, 40, 0)),
    ([probe("false", gate="merge")], 2, (60, 40, 0)),
    *(([each], 2, (60, 40, 0)) for each in (
        probe(["absent"]), probe("absent"), probe("kill -9 $$"), probe("sleep 99", timeout=1),
        probe("false", secrets="UNSET")))])
def test_only_independent_probes_decide_and_only_a_mismatch_slashes(site, probes, status, left):
    release(site, *probes)
    found = site.json("outcome", "release", status=status)
    assert found["verdict"] == ["warranted", "refuted", "unverifiable"][status]
    assert balance(site) == left
    assert len(site.json("incident", "list")["incidents"]) == (status == 1)
    site.run("log", "--verify")


def test_a_probe_has_no_workspace_no_control_side_and_no_claim(site):
    warrant = release(site, probe(f"""
        echo $WARRANT_ENTRY $WARRANT_SNAPSHOT $TOKEN
        test ! -e {site.workspace} -a ! -e {site.control} -a ! -e /warrant/workspace/version
        ! env | grep -q Deployed""", secrets="TOKEN"))
    site.env["TOKEN"] = "canary"
    found = site.json("outcome", "release", "--claim", write(site.top / "claim", "Deployed."))
    words = found["results"][0]["output"].split()
    assert words == [str(warrant["entry"]), warrant["snapshot"], "***"]
    name = found["claim"][7:]
    assert (site.ledger.parent / "objects" / name[:2] / name).read_text() == "Deployed."


def test_a_probe_has_the_network_only_if_it_asks(site):
    with Listener() as listener:
        reach = f"echo here >{listener.address} || exit 2"
        release(site, probe(reach), probe(reach, "P2", network=True))
        found = site.json("outcome", "release", status=2)
    assert [row["match"] for row in found["results"]] == ["inconclusive", "match"]


def test_a_refutation_stops_that_gate_whatever_its_settings(site):
    release(site, probe("echo the old one; false"))
    assert "the old one" in site.run("outcome", "release", status=1).stdout
    incident = site.json("outcome", "release", status=1)["incident"]
    assert [row["id"] for row in site.json("incident", "list")["incidents"]] == [incident]
    assert [reason["code"] for reason in again(site, 1)["reasons"]] == ["incident_open"]
    site.run("gate", "merge", "--as", "one", "--dry-run")
    site.run("incident", "close", incident, "--reason", "Mended.")
    site.run("gate", "release", "--as", "one")


def test_only_approved_probes_of_a_warrant_are_run(site):
    site.policy(gates=GATES, probes=[probe("true")])
    site.run("approve")
    assert "no warrant" in site.refusal("outcome", "release")
    release(site, probe("false"))
    site.policy(gates=GATES, probes=[probe("true")])
    assert "approve" in site.refusal("outcome", "release")


def test_other_probes_than_a_bonds_own_do_not_settle_it(site):
    release(site, probe("true"))
    site.policy(gates=GATES, probes=[probe("false")])
    site.run("approve")
    assert "is still held" in site.run("outcome", "release", status=1).stdout
    assert balance(site) == (60, 40, 0)


def test_a_refutation_that_its_guard_has_missed_opens_another_incident(site):
    warrant = release(site, probe("false"))["entry"]
    first = site.json("outcome", "release", status=1)["incident"]
    site.visible(check("V1", "true", regression_for=first))
    site.run("approve")
    site.run("verify")
    second = site.json("outcome", "release", status=1)["incident"]
    assert site.reasons("release") == ["incident_open"]
    trace = site.json("why", str(warrant))
    assert (trace["incidents"], trace["bond"]["state"]) == ([first, second], "slashed")
    assert "Its bond is slashed" in site.run("why", str(warrant)).stdout


def test_what_was_never_deployed_or_has_been_replaced_is_not_probed(site):
    release(site, probe("false"))
    site.run("gate", "release", "--exec", "--", "/nonexistent", status=2)
    assert "could not start" in site.refusal("outcome", "release")
    site.run("gate", "release")
    write(site.workspace / "version", "an old one")
    site.run("override", "release", "--reason", "Rolling back.")
    site.run("gate", "release")
    assert "another snapshot" in site.refusal("outcome", "release")
    assert balance(site) == (60, 40, 0)
    site.run("revoke", str(again(site)["entry"]), "--reason", "A mistake.")
    assert "revoked" in site.refusal("outcome", "release")


def test_a_deployment_is_probed_only_once_it_has_ended(site):
    release(site, probe("false"))
    during = site.run("gate", "release", "--no-sandbox", "--exec", "--", WARRANT, "-C",
                      site.control, "outcome", "release", status=1)
    assert "has not ended" in during.stderr and balance(site) == (60, 40, 0)
    site.run("outcome", "release", status=1)


def test_a_warrant_that_is_granted_while_the_probes_run_voids_their_verdict(site):
    with socket.create_server(("127.0.0.1", 0)) as world:
        world.settimeout(60)
        release(site, probe(f"read </dev/tcp/127.0.0.1/{world.getsockname()[1]}", network=True))
        with site.start("outcome", "release") as probing:
            with world.accept()[0]:
                again(site)
            assert b"while the probes ran" in probing.communicate()[1]
    assert balance(site) == (20, 80, 0)


def test_a_later_run_in_the_workspace_does_not_take_over_a_snapshots_bond(site):
    release(site, probe("false"))
    told(site, "true", "--as", "two")
    assert site.json("gate", "release")["builder"] == "one"


def test_releasing_a_snapshot_again_after_a_slash_takes_credit_again(site):
    release(site, probe("false"), credit=40)
    incident = site.json("outcome", "release", status=1)["incident"]
    site.run("incident", "close", incident, "--reason", "Mended.")
    assert site.reasons("release") == ["out_of_credit"]


def test_asking_the_gate_again_neither_doubles_a_bond_nor_shelters_it(site):
    release(site, probe("false"))
    assert site.json("gate", "release", "--as", "one")["bond"] is None
    site.run("gate", "release")
    assert balance(site) == (60, 40, 0)
    assert site.json("outcome", "release", status=1)["builder"] == "one"
    assert balance(site) == (60, 0, 40)


def test_a_denial_or_a_dry_run_holds_nothing(site):
    release(site)
    write(site.workspace / "version", "unverified")
    site.run("gate", "release", "--as", "one", status=1)
    site.run("verify")
    site.run("gate", "release", "--as", "one", "--dry-run")
    assert balance(site) == (60, 40, 0)


def test_a_builder_out_of_credit_needs_a_signoff(site):
    first = release(site, credit=79)["entry"]
    assert [reason["code"] for reason in again(site, 1)["reasons"]] == ["out_of_credit"]
    quoted = site.json("quote", "release", "--as", "one")
    assert (quoted["bond"], quoted["available"], quoted["requires"]["signoff"]) == (40, 39, True)
    site.run("signoff", "release")
    assert site.json("gate", "release", "--as", "one")["bond"] is None
    assert balance(site) == (39, 40, 0)
    site.run("log", "--verify")
    site.run("attest", "release", "--entry", str(first), "--out", site.top / "attestation")
    site.run("pack", "release", "--out", site.top / "pack")
    site.run("audit", site.top / "pack", "--trust", site.public_key("principal"))


def test_an_incident_against_the_warrant_slashes_and_another_does_not(site):
    entry = str(release(site)["entry"])
    site.run("incident", "add", "I1", "Unrelated.")
    assert "no warrant" in site.refusal("incident", "add", "I2", "It broke.", "--warrant", "1")
    assert balance(site) == (60, 40, 0)
    assert site.json("incident", "add", "I2", "It broke.", "--warrant", entry)["builder"] == "one"
    assert balance(site) == (60, 0, 40)


def test_an_expired_bond_is_reclaimed_and_cannot_be_slashed(site):
    release(site, probe("false"), expiry=1)
    time.sleep(1)
    site.run("outcome", "release", status=1)
    assert balance(site) == (100, 0, 0)
    assert site.json("bond", "list")["bonds"][0]["state"] == "reclaimed"


def test_a_stolen_keys_credit_is_void(site):
    release(site, credit=40)
    site.run("key", "new", "second")
    site.run("key", "add", "second", "--role", "principal")
    site.run("bond", "grant", "one", "500", "--key", "second")
    site.run("key", "revoke", "second", "--compromised")
    assert balance(site) == (0, 40, 0)


@pytest.mark.parametrize("kind, forged", [
    ("warrant", {"bond": None}), ("outcome", {"verdict": "warranted"})])
def test_a_bond_that_was_not_held_or_a_flipped_verdict_is_exposed(site, kind, forged):
    release(site, probe("false"))
    site.run("outcome", "release", status=1)
    entries = site.entries()
    rewrite(site, entries)
    site.run("log", "--verify")
    rewrite(site, [{**each, "data": {**each["data"], **forged}} if each["type"] == kind else each
                   for each in entries])
    site.run("log", "--verify", status=1)


def test_an_agent_sees_its_own_bonds_and_answers_for_its_run(site):
    release(site)
    site.run("bond", "grant", "two", "50")
    seen = json.loads(told(site, "echo >new; warrant bond list --json", "--as", "two")[0])
    assert [row["builder"] for row in seen["builders"]] == ["two"] and seen["bonds"] == []
    site.run("verify")
    assert site.json("gate", "release")["bond"]["builder"] == "two"


@pytest.mark.parametrize("amount", ["0", "1.5", "1e3", "1000000001", "ten"])
def test_credit_is_a_whole_number(site, amount):
    assert "whole number" in site.refusal("bond", "grant", "one", amount)


@pytest.mark.parametrize("probes, cause", [
    ([{"id": "P1"}], '"gate"'), (2 * [probe("true")], "two probes"),
    ([probe("true", gate="ship")], 'no gate "ship"'), ([probe("true", covers="G9")], "G9")])
def test_a_bad_probe_is_refused_by_its_line(site, probes, cause):
    site.policy(gates=GATES, probes=probes)
    assert cause in (said := site.refusal("check")) and "warrant.yaml:" in said
