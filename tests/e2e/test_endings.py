"""Warrants end: by the age of their evidence, and by revocation."""

import datetime

import pytest

from forgery import rewrite
from harness import check, write


@pytest.fixture
def site(site):
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "true"))
    site.policy(gates={"merge": {}, "release": {"after": "merge", "max_age": "2h"}})
    return site


def shift(site, hours):
    """Moves every entry so far by that much."""
    moment = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(hours=hours)
    rewrite(site, [{**entry, "time": f"{moment:%Y-%m-%dT%H:%M:%SZ}"} for entry in site.entries()])


@pytest.mark.parametrize("hours, is_fresh", [(-1, True), (-3, False), (1, False)])
def test_max_age_bounds_the_age_of_evidence(site, hours, is_fresh):
    site.earn()
    shift(site, hours)
    site.run("gate", "merge")
    if not is_fresh:
        assert site.reasons("release") == ["stale_evidence"] * 2
        told = site.run("gate", "release", "--audience", "builder", status=1).stdout
        assert "H1" not in told and "warrant verify" in told
        site.run("verify")
    site.run("gate", "release")


def test_an_old_warrant_is_judged_by_its_own_time_but_no_longer_stands(site):
    site.earn()
    site.run("gate", "release")
    shift(site, -3)
    site.run("log", "--verify")
    site.run("why")
    refused = site.run("attest", "release", "--out", site.top / "file", status=1)
    assert "stale_evidence" in refused.stderr and not (site.top / "file").exists()


def test_a_fresh_pass_without_a_cell_serves_where_the_policy_allows_it(site):
    site.policy(gates={"merge": {"max_age": "2h", "min_isolation": "none"},
                       "strict": {"max_age": 60}})
    site.earn()
    shift(site, -3)
    site.run("verify", "--no-sandbox")
    assert "unsandboxed" in [note["code"] for note in site.json("gate", "merge")["rebuttals"]]
    assert site.reasons("strict") == ["stale_evidence"] * 2
    site.run("log", "--verify")


@pytest.mark.parametrize("by_name", [False, True])
def test_a_revoked_snapshot_earns_no_new_warrant_until_it_is_reopened(site, by_name):
    warrant = str(site.earn())
    release = str(site.json("gate", "release")["entry"])
    assert site.json("revoke", warrant, "--reason", "It leaks.")["action"] == "merge"
    assert "already" in site.refusal("revoke", warrant, "--reason", "Again.")
    site.run("approve")
    site.run("verify")
    assert site.reasons("merge") == ["revoked"]
    assert site.reasons("release") == ["revoked", "prior_gate"]
    assert "leaks" not in site.run("gate", "merge", "--audience", "builder", status=1).stdout

    site.json("reopen", "merge" if by_name else warrant, "--reason", "It does not.")
    assert "reinstated" in [note["code"] for note in site.json("gate", "merge")["rebuttals"]]
    assert site.json("why")["withdrawn"] is None
    assert all("It leaks." in site.json("why", old)["withdrawn"] for old in (warrant, release))
    assert "no revocation" in site.refusal("reopen", warrant, "--reason", "Again.")
    site.run("log", "--verify")


def test_a_revocation_touches_no_other_snapshot_and_no_earlier_gate(site):
    site.earn()
    site.run("revoke", str(site.json("gate", "release")["entry"]), "--reason", "Not this one.")
    site.run("gate", "merge")
    write(site.workspace / "new", "")
    site.run("verify")
    site.run("gate", "release")


def test_a_revocation_ends_an_earlier_override_but_not_a_later_one(site):
    warrant = str(site.earn())
    site.run("override", "merge", "--reason", "In case.")
    site.run("revoke", warrant, "--reason", "No.")
    site.run("gate", "merge", status=1)
    site.run("override", "merge", "--reason", "A rollback.")
    assert site.json("gate", "merge")["overridden"]
    site.run("log", "--verify")


@pytest.mark.parametrize("entry, message", [("2", "no warrant"), ("99", "no entry 99"),
                                            ("0", "not the number"), ("4x", "not the number")])
def test_only_a_warrant_can_be_revoked(site, entry, message):
    site.earn()
    assert message in site.refusal("revoke", entry, "--reason", "No.")
