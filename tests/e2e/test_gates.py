"""What a gate grants and denies, and what a principal can do about it."""

import time
from datetime import datetime, timedelta

import pytest

from harness import check, write

BUILDER = ("--audience", "builder")


def examine(site, *arguments, status=0):
    site.run("approve")
    site.run("verify", *arguments, status=status)


def rebuttals(site, *arguments):
    granted = site.json("gate", "merge", *arguments)
    return {note["code"]: note["promises"] for note in granted["rebuttals"]}


def moment(text):
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S%z")


@pytest.fixture
def tool(site):
    """A program outside the baseline and the snapshot, which V1 runs. It is not there yet."""
    (site.top / "tools").mkdir()
    site.policy(sandbox={"path": ["../tools"]})
    site.visible(check("V1", ["tool"], timeout=3))
    site.run("approve")
    return lambda script: write(site.top / "tools/tool", f"#!/bin/sh\n{script}\n")


@pytest.fixture
def failing(site):
    site.policy(gates={"merge": {}, "release": {"after": ["merge"]}})
    site.visible(check("V1", "false"))
    examine(site, status=1)
    return site


def test_a_warrant_is_laid_out_as_an_argument(site):
    site.visible(check("V1", "true", strength="proved"))
    site.hidden(check("H1", "true", covers=["G1", "G2", "G3"]))
    baseline = site.json("approve", "--by", "Ada")["baseline"]
    snapshot = site.json("verify")["snapshot"]
    warrant = site.json("gate", "merge")
    assert warrant["granted"] and not warrant["overridden"] and snapshot in warrant["claim"]
    assert [(ground["check"], ground["entry"]) for ground in warrant["grounds"]] == \
        [("V1", 4), ("H1", 4)]
    assert warrant["rule"] == {"checks": ["all"], "min_strength": "tested", "after": [],
                               "min_isolation": "shared", "cover_all_intent": False,
                               "require_regressions": False}
    assert warrant["backing"] == {"entry": 2, "by": "Ada", "baseline": baseline}
    assert (warrant["qualifier"], warrant["reasons"], warrant["rebuttals"]) == ("tested", [], [])
    entry = site.entries()[warrant["entry"] - 1]
    assert (entry["type"], entry["data"]["grounds"]) == ("warrant", warrant["grounds"])
    assert [line.split()[0] for line in site.run("gate", "merge").stdout.splitlines() if line] == \
        ["GRANTED", "claim", "grounds", "rule", "backing", "qualifier", "The"]
    assert site.run("gate", "merge", *BUILDER).stdout.startswith("GRANTED")


def test_a_denial_lists_all_of_its_reasons(site):
    site.policy(gates={"merge": {"checks": ["id:V1"]},
                       "release": {"after": ["merge"], "min_isolation": "split",
                                   "cover_all_intent": True, "require_regressions": True}})
    site.visible(check("V1", "false"), check("V2", ["no-such-tool"]), check("V3", "true"))
    site.hidden(check("H1", "true", strength="judged", isolation="shared"))
    site.run("verify", "--select=id:V1", "--select=id:V2", "--select=holdout", status=1)
    site.run("incident", "add", "INC-1", "It broke.")
    reasons = site.json("gate", "release", status=1)["reasons"]
    assert sorted((reason["code"], reason.get("check")) for reason in reasons) == [
        ("check_error", "V2"), ("check_failed", "V1"), ("incident_open", None),
        ("no_evidence", "V3"), ("not_approved", None), ("prior_gate", None), ("uncovered", None),
        ("weak_isolation", "H1"), ("weak_strength", "H1")]
    assert [reason["code"] for reason in site.entries()[-1]["data"]["reasons"]] == \
        [reason["code"] for reason in reasons]
    text = site.run("gate", "release", status=1).stdout
    messages = [reason["message"].replace(") failed: ", ") failed to show: ") for reason in reasons]
    assert all(f"- {message}\n" in text for message in messages)
    assert "ask_principal" in site.reasons("release", *BUILDER)


@pytest.mark.parametrize("selectors, bound", [
    (["all"], ["V1", "V2", "H1"]), (["public"], ["V1", "V2"]), (["holdout"], ["H1"]),
    (["tag:money"], ["V2", "H1"]), (["id:V1", "holdout"], ["V1", "H1"])])
def test_a_gate_demands_the_checks_that_it_selects(site, selectors, bound):
    site.policy(gates={"merge": {"checks": selectors}})
    site.visible(check("V1", "true"), check("V2", "true", tags=["money"]))
    site.hidden(check("H1", "true", tags=["money"]))
    site.run("approve")
    assert [reason["check"] for reason in site.json("gate", "merge", status=1)["reasons"]] == bound


def test_a_failure_that_the_gate_does_not_select_does_not_stop_it(site):
    site.policy(gates={"merge": {"checks": ["id:V1"]}})
    site.visible(check("V1", "true"), check("V2", "false", covers="G2"))
    examine(site, status=1)
    assert rebuttals(site)["unchecked"] == ["G2", "G3"]


@pytest.mark.parametrize("strength, granted", [
    ("judged", ["judged"]), ("tested", ["judged", "tested"]),
    ("proved", ["judged", "tested", "proved"])])
def test_min_strength_refuses_weaker_checks(site, strength, granted):
    gates = {name: {"min_strength": name} for name in ("judged", "tested", "proved")}
    site.policy(gates=gates)
    site.visible(check("V1", "true", strength=strength))
    examine(site)
    for name in gates:
        decision = site.json("gate", name, status=int(name not in granted))
        assert decision["qualifier"] == strength
        assert [note["code"] for note in decision["reasons"]] == \
            ([] if name in granted else ["weak_strength"])


def test_min_isolation_split_binds_hidden_checks_only(site):
    site.policy(gates={"merge": {"min_isolation": "split"}})
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "true", isolation="shared"))
    examine(site)
    [reason] = site.json("gate", "merge", status=1)["reasons"]
    assert (reason["code"], reason["check"]) == ("weak_isolation", "H1")
    site.hidden(check("H1", "true"))
    examine(site)
    assert site.json("gate", "merge")["granted"]


def test_a_run_without_a_sandbox_counts_only_where_the_gate_allows_it(site):
    site.policy(gates={"merge": {"min_isolation": "none"}, "release": {}})
    site.visible(check("V1", "true"))
    examine(site, "--no-sandbox")
    assert rebuttals(site)["unsandboxed"] == ["G1"]
    assert site.reasons("release") == ["weak_isolation"]
    site.run("verify")
    site.run("verify", "--no-sandbox")
    assert site.json("gate", "release")["granted"]


def test_cover_all_intent_counts_only_the_gates_own_checks(site):
    site.policy(gates={"merge": {"cover_all_intent": True},
                       "release": {"cover_all_intent": True, "checks": ["id:V1"]}})
    site.visible(check("V1", "true"), check("V2", "true", covers=["G2", "G3"]))
    examine(site)
    assert site.json("gate", "merge")["granted"]
    [reason] = site.json("gate", "release", status=1)["reasons"]
    assert (reason["code"], reason["promises"]) == ("uncovered", ["G2", "G3"])


def test_after_demands_that_the_earlier_gate_grants_now(site):
    site.policy(gates={"merge": {"checks": ["id:V1"], "require_regressions": True},
                       "release": {"checks": ["id:V2"], "after": ["merge"]}})
    site.visible(check("V1", "true"), check("V2", "true"))
    examine(site)
    assert [ground["check"] for ground in site.json("gate", "release")["grounds"]] == ["V1", "V2"]
    site.run("gate", "merge")
    site.run("incident", "add", "INC-1", "It broke.")
    assert site.reasons("release") == ["incident_open", "prior_gate"]


def test_a_dry_run_decides_the_same_and_records_nothing(site):
    site.visible(check("V1", "true"))
    assert site.reasons("merge", "--dry-run") == ["not_approved", "no_evidence"]
    assert not site.ledger.parent.exists() and not site.home.exists()
    examine(site)
    before = sorted(site.top.rglob("*")), site.entries()
    dry = site.json("gate", "merge", "--dry-run")
    assert "nothing was recorded" in site.run("gate", "merge", "--dry-run").stdout
    assert (sorted(site.top.rglob("*")), site.entries()) == before
    assert dry == {**site.json("gate", "merge"), "entry": None}


def test_a_warrant_names_its_known_limits(site):
    site.policy(gates={"merge": {"min_strength": "judged"}})
    site.visible(check("V1", "true", network=True))
    site.hidden(check("H1", "true", covers="G2", strength="judged"))
    write(site.workspace / "node_modules/left-pad.js", "code")
    examine(site)
    site.run("incident", "add", "INC-1", "It broke.", "--clause", "G2")
    assert rebuttals(site) == {"unchecked": ["G3"], "visible_only": ["G1"], "judged_only": ["G2"],
                               "shared_only": ["G1"], "network": ["G1"],
                               "incident_unguarded": ["G2"], "left_out": []}
    assert "1 path left out of the snapshot: node_modules" in site.run("gate", "merge").stdout
    assert list(rebuttals(site, *BUILDER)) == ["network", "left_out"]


@pytest.mark.parametrize("script, code", [("exit 1", "check_failed"), ("sleep 60", "check_error")])
def test_a_failure_stands_until_a_principal_reopens_it(site, tool, script, code):
    tool(script)
    site.run("verify", status=1)
    assert site.reasons("merge") == [code]
    tool("exit 0")
    assert site.json("verify")["flaky"] == ["G1"]
    assert site.reasons("merge") == ["flaky"]
    assert site.json("report")["promises"][0]["state"] == "broken"
    site.run("approve")
    assert site.reasons("merge") == ["flaky"]

    assert site.json("reopen", "V1", "--reason", "The tool was broken.")["check"] == "V1"
    assert rebuttals(site)["reopened"] == ["G1"]
    tool("exit 1")
    site.run("verify", status=1)
    assert site.reasons("merge") == ["flaky"]


def test_a_failure_stands_for_its_own_snapshot_only(site, tool):
    tool("exit 1")
    site.run("verify", status=1)
    tool("exit 0")
    fix = write(site.workspace / "fix", "code")
    site.run("verify")
    assert site.json("gate", "merge")["granted"]
    fix.unlink()
    assert site.reasons("merge") == ["check_failed"]


def test_reopening_is_no_pass(failing):
    failing.run("reopen", "V1", "--reason", "Try again.")
    assert failing.reasons("merge") == ["no_evidence"]


def test_an_error_of_the_machinery_does_not_stand(site, tool):
    assert site.results(status=1)["V1"]["cause"] == "start"
    assert site.reasons("merge") == ["check_error"]
    tool("exit 0")
    assert site.json("verify")["flaky"] == []
    assert rebuttals(site)["earlier_error"] == ["G1"]


def test_a_pending_promise_binds_only_its_own_change_until_it_is_delivered(site):
    site.policy(pending=["G2"])
    site.visible(check("V1", "true"), check("V2", "false", covers="G2"))
    site.run("approve")
    results = site.json("verify")
    assert (results["unmet"], results["unmet_pending"]) == ([], ["G2"])
    assert rebuttals(site)["pending"] == ["G2"]
    assert site.reasons("merge", "--delivers", "G2") == ["check_failed"]
    assert site.json("gate", "merge")["granted"]

    assert site.json("deliver", "G2")["promise"] == "G2"
    assert site.reasons("merge") == ["check_failed"]
    assert site.json("verify", status=1)["unmet"] == ["G2"]
    assert "G2 was delivered" in site.json("check")["warnings"][0]
    site.run("deliver", "G2")


def test_a_check_that_also_covers_a_built_promise_binds(site):
    site.policy(pending=["G2"])
    site.visible(check("V1", "false", covers=["G1", "G2"]))
    examine(site, status=1)
    assert site.reasons("merge") == ["check_failed"]


def test_a_delivery_needs_a_check_and_a_gate_needs_one_that_binds(site):
    site.policy(pending=["G1", "G2", "G3"], gates={"merge": {"cover_all_intent": True}})
    site.visible(check("V1", "true"))
    examine(site)
    assert site.reasons("merge") == ["no_checks"]
    assert site.json("gate", "merge", "--delivers", "G1")["delivers"] == ["G1"]
    assert site.reasons("merge", "--delivers", "G1", "--delivers", "G2") == ["uncovered"]


def test_an_override_lets_a_snapshot_through_without_a_warrant(failing):
    override = failing.json("override", "merge", "--reason", "Roll back.")
    assert moment(override["until"]) - moment(failing.entries()[-1]["time"]) == timedelta(hours=1)
    decision = failing.json("gate", "merge")
    assert (decision["granted"], decision["overridden"], decision["override"]) == \
        (False, True, override["entry"])
    assert [reason["code"] for reason in decision["reasons"]] == ["check_failed"]
    assert failing.run("gate", "merge", *BUILDER).stdout.startswith("OVERRIDDEN")
    assert "Roll back." in failing.run("gate", "merge").stdout
    assert [gate["overridden"] for gate in failing.json("report")["gates"]] == [True, False]
    assert [entry["type"] for entry in failing.entries()[5:]] == 3 * ["overridden"]


def test_an_override_is_for_one_gate_and_one_snapshot(failing):
    failing.run("override", "merge", "--reason", "Roll back.")
    assert failing.reasons("release") == ["check_failed", "prior_gate"]
    write(failing.workspace / "more", "code")
    assert failing.reasons("merge") == ["no_evidence"]


def test_an_override_ends_and_a_shorter_one_ends_a_longer(failing):
    failing.run("override", "merge", "--reason", "Roll back.", "--for", "2d")
    failing.run("gate", "merge")
    until = failing.json("override", "merge", "--reason", "Done.", "--for", "1s")["until"]
    time.sleep(max(0, moment(until).timestamp() + 0.1 - time.time()))
    assert failing.reasons("merge") == ["check_failed"]


def test_an_incident_stops_releases_until_an_approved_check_for_it_passes(site):
    site.policy(gates={"merge": {"checks": ["public"]},
                       "release": {"checks": ["public"], "require_regressions": True}})
    site.visible(check("V1", "true"))
    examine(site)
    assert "It stops release until" in site.run("incident", "add", "INC-1", "It broke.").stdout
    assert site.reasons("release") == ["incident_open"]
    assert site.json("gate", "merge")["granted"]

    site.hidden(check("H1", '"$WARRANT_WORKSPACE/fix"', regression_for=["INC-1"]))
    assert site.reasons("release") == ["baseline_changed", "no_evidence"]
    examine(site, status=1)
    assert site.reasons("release") == ["check_failed"]
    write(site.workspace / "fix", "#!/bin/sh\n")
    site.run("verify")
    assert site.json("gate", "release")["granted"]
    [incident] = site.json("incident", "list")["incidents"]
    assert (incident["state"], incident["checks"]) == ("guarded", ["H1"])


def test_an_incident_is_recorded_once_and_closed_once(site):
    site.policy(gates={"merge": {"require_regressions": True}})
    site.visible(check("V1", "true"))
    examine(site)
    assert site.run("incident", "list").stdout == "No incident is recorded.\n"
    assert site.json("incident", "add", "INC-1", "A flood.", "--clause", "G1")["promises"] == ["G1"]
    assert "already recorded" in site.refusal("incident", "add", "INC-1", "A fire.")
    assert site.reasons("merge") == ["incident_open"]
    site.json("incident", "close", "INC-1", "--reason", "No code was at fault.", "--by", "Ada")
    assert "already closed" in site.refusal("incident", "close", "INC-1", "--reason", "Again.")
    assert site.json("gate", "merge")["granted"] and site.json("report")["incidents"] == []
    closed = site.json("incident", "list")["incidents"][0]["closed"]
    assert (closed["by"], closed["reason"]) == ("Ada", "No code was at fault.")
    assert "closed by Ada" in site.run("incident", "list").stdout
