"""Clocks that are set back, or run ahead. The tests sign entries of other times in their place."""

import re
from datetime import datetime, timedelta, timezone

import pytest

from forgery import rewrite
from harness import check, needs_extra, write


@pytest.fixture
def site(site):
    site.visible(check("V1", "test ! -e broken", cwd="workspace"))
    site.policy(gates={"merge": {}, "release": {"after": "merge", "max_age": "2m"}})
    site.earn()
    return site


def date_head(site, **ahead):
    """Adds an entry as if that much time had passed, and the clock had then been set back."""
    site.run("incident", "add", f"INC-{len(site.entries())}", "Time has passed.")
    *earlier, head = site.entries()
    time = f"{datetime.now(timezone.utc) + timedelta(**ahead):%Y-%m-%dT%H:%M:%SZ}"
    rewrite(site, [*earlier, {**head, "time": time}])
    return time


def override(site, span):
    write(site.workspace / "broken", "")
    site.run("override", "merge", "--for", span, "--reason", "Rolling back.")


@pytest.mark.parametrize("minutes", [4, 180])
def test_stale_evidence_stays_stale(site, minutes):
    site.run("gate", "release")
    date_head(site, minutes=minutes)
    assert "stale_evidence" in site.run("attest", "release", "--out", "../a", status=1).stderr
    assert site.reasons("release", "--dry-run") == ["stale_evidence"]
    assert site.reasons("release") == ["stale_evidence"]
    site.run("log", "--verify")


@pytest.mark.parametrize("minutes", [4, 180])
def test_a_spent_override_stays_spent(site, minutes):
    override(site, "2m")
    site.run("gate", "merge")
    date_head(site, minutes=minutes)
    site.run("gate", "merge", "--dry-run", status=1)
    site.run("gate", "merge", status=1)
    site.run("log", "--verify")


def test_no_entry_is_dated_before_the_head(site):
    time = date_head(site, hours=3)
    count = len(site.entries())
    site.earn()
    assert [entry["time"] for entry in site.entries()[count:]] == 3 * [time]


def test_old_entries_that_are_out_of_order_still_verify(site):
    *earlier, head = site.entries()
    rewrite(site, [*earlier, {**head, "time": "2020-01-01T00:00:00Z"}])
    site.run("gate", "merge")
    assert site.json("log", "--verify")["decisions"] == 2


def test_clocks_that_differ_a_little_hinder_nobody(site):
    date_head(site, minutes=4)
    site.run("verify")
    site.run("gate", "release")
    override(site, "2m")
    site.run("gate", "merge")


def test_a_principal_takes_back_the_time_of_a_clock_that_ran_far_ahead(site):
    time = date_head(site, days=3650)
    message = site.refusal("override", "merge", "--reason", "It would never end.")
    assert time in message
    site.run("log", "--accept", re.search(r"--accept (\S+)", message)[1])
    site.run("verify")
    site.run("gate", "release")
    override(site, "1h")
    site.run("gate", "merge")
    assert site.entries()[-1]["time"] < time
    site.run("log", "--verify")


def test_under_a_head_that_is_far_ahead_evidence_ages_by_this_clock(site):
    date_head(site, days=3650)
    assert site.reasons("release") == ["stale_evidence"]
    site.run("verify")
    site.run("gate", "release")
    site.run("log", "--verify")
    *earlier, run, warrant = site.entries()
    earlier_run = {**run, "data": {**run["data"], "ran": "2020-01-01T00:00:00Z"}}
    rewrite(site, [*earlier, earlier_run])
    assert warrant["data"]["lag"] > 0 and site.reasons("release") == ["stale_evidence"]


def test_an_override_from_a_clock_that_is_far_ahead_is_not_yet_in_force(site):
    override(site, "1h")
    *earlier, head = site.entries()
    rewrite(site, [*earlier, {**head, "time": "2100-01-01T00:00:00Z",
                              "data": {**head["data"], "until": "2100-01-01T01:00:00Z"}}])
    site.run("gate", "merge", status=1)


@needs_extra("outcomes")
def test_no_bond_is_held_under_a_date_that_is_far_ahead(site):
    site.policy(risk=[{"name": "all", "paths": "*", "bond": 40}])
    site.run("approve")
    site.run("bond", "grant", "one", "100")
    date_head(site, days=3650)
    assert "clock" in site.refusal("gate", "merge", "--as", "one")
