"""Looking back: why a decision was made, whether it was true, and whether it can be repeated."""

import shutil

import pytest

from forgery import rewrite
from harness import check, write


@pytest.fixture
def site(site):
    write(site.workspace / "answer", "#!/bin/sh\necho 42\n")
    write(site.control / "checks" / "holdout" / "expected", "42\n")
    site.visible(check("V1", "test -x $WARRANT_WORKSPACE/answer"))
    site.hidden(check("H1", "$WARRANT_WORKSPACE/answer | diff expected -", covers="G2"))
    return site


def deny(site):
    write(site.workspace / "answer", "#!/bin/sh\necho 41\n")
    site.run("verify", status=1)
    return site.json("gate", "merge", status=1)["entry"]


def test_why_walks_from_a_decision_to_its_rule_approval_evidence_and_promises(site):
    site.run("approve", "--by", "Zoë", "--note", "Read it.")
    site.run("verify")
    warrant = site.json("gate", "merge")
    deny(site)
    shutil.rmtree(site.control / "checks")
    (site.control / "intent.md").unlink()

    trace = site.json("why", str(warrant["entry"]))
    assert (trace["verdict"], trace["rule"]) == ("granted", warrant["rule"])
    assert [(row["by"], row["note"], row["signer"]) for row in trace["approvals"]] == \
        [("Zoë", "Read it.", "principal")]
    assert [row["finding"]["evidence"] for row in trace["evidence"]] == \
        [ground["evidence"] for ground in warrant["grounds"]]
    assert [(row["id"], row["state"], row["checks"]) for row in trace["promises"]] == \
        [("G1", "kept", ["V1"]), ("G2", "kept", ["H1"]), ("G3", "unchecked", [])]
    latest = site.run("why").stdout
    for part in ("was denied", "H1 (G2) failed", "The statement of H1.",
                 "broken     G2  The second"):
        assert part in latest


def test_why_needs_a_decision(site):
    assert "no decision" in site.run("why", status=1).stderr
    site.earn()
    assert "no decision" in site.refusal("why", "2") and "no entry 9" in site.refusal("why", "9")


def test_why_tells_of_lost_evidence(site):
    site.earn()
    name = site.json("why")["evidence"][0]["finding"]["evidence"][7:]
    (site.ledger.parent / "objects" / name[:2] / name).unlink()
    assert "is missing" in site.json("why", status=1)["problem"]


LIES = {
    "a denial turned into a warrant": lambda warrant, denial: {**denial, "type": "warrant"},
    "another snapshot's grounds": lambda warrant, denial: {
        **warrant, "data": {**warrant["data"], "snapshot": denial["data"]["snapshot"]}},
    "an unknown snapshot": lambda warrant, denial: {
        **warrant, "data": {**warrant["data"], "snapshot": "sha256:" + 64 * "a"}},
    "a warrant turned into a denial": lambda warrant, denial: {**warrant, "type": "denial"},
    "an override that nobody gave": lambda warrant, denial: {**denial, "type": "overridden"},
    "no rebuttals": lambda warrant, denial: {
        **warrant, "data": {**warrant["data"], "rebuttals": []}},
    "a stronger qualifier": lambda warrant, denial: {
        **warrant, "data": {**warrant["data"], "qualifier": "proved"}},
    "another gate": lambda warrant, denial: {
        **warrant, "data": {**warrant["data"], "action": "release"}},
    "no data": lambda warrant, denial: {**warrant, "data": {}}}


@pytest.mark.parametrize("lie", LIES)
def test_log_verify_exposes_a_gatekeeper_that_lied(site, lie):
    good = (site.workspace / "answer").read_bytes()
    site.run("approve")
    denial = deny(site)
    write(site.workspace / "answer", good)
    site.run("verify")
    warrant = site.json("gate", "merge")["entry"]
    entries = site.entries()
    rewrite(site, [*entries, entries[warrant - 1], entries[denial - 1]])
    assert site.json("log", "--verify")["decisions"] == 4
    rewrite(site, [*entries, LIES[lie](entries[warrant - 1], entries[denial - 1])])
    assert "entry 8, signed by the key machine, is false" in \
        site.json("log", "--verify", status=1)["problem"]
    assert site.run("why", "8", status=None).returncode != 0
    for command in ("pack", "attest"):
        refused = site.run(command, "merge", "--entry", "8", "--out", site.top / "out", status=None)
        assert refused.returncode != 0 and not (site.top / "out").exists()


def test_a_warrant_before_its_evidence_or_approval_is_false(site):
    site.earn()
    genesis, approval, pin, run, warrant = site.entries()
    for order in ([approval, pin, warrant, run], [run, pin, warrant, approval]):
        rewrite(site, [genesis, *order])
        assert "entry 4" in site.json("log", "--verify", status=1)["problem"]


@pytest.mark.parametrize("answer", [
    "revoke 8 --reason Forged.", "key revoke machine --compromised"])
def test_a_lie_that_a_principal_has_answered_is_still_told_but_fails_nothing(site, answer):
    site.earn()
    deny(site)
    rewrite(site, [*site.entries(), {**site.entries()[-1], "type": "warrant"}])
    site.run(*answer.split())
    [told] = site.json("log", "--verify")["answered"]
    assert "entry 8" in told


def test_every_kind_of_setting_survives_being_stored_and_derived_again(site):
    site.env["TOKEN"] = "secret"
    write(site.workspace / "node_modules" / "x", "")
    for number in range(25):
        write(site.workspace / f"caf\u00e9 %41 {number}.log", "")
    write(site.control / "checks" / "holdout" / "lib" / "a b%.sh", "#!/bin/sh\ntrue\n")
    (site.control / "checks" / "holdout" / "link").symlink_to("expected")
    site.policy(project={"name": "null", "workspace": "../shop"}, pending=["G3"],
                snapshot={"exclude": ["*.log"]},
                sandbox={"env": {"A": "1=2", "B": ""}, "copy": True, "limits": {"disk": "1GiB"}},
                setup=[{"run": ["touch", "built"], "inputs": [], "env": {"C": "~"}},
                       {"run": "true", "secrets": "TOKEN", "timeout": "2m"}],
                gates={"env": {"max_age": "1d"}, "merge": {"after": "env", "checks": "tag:t"}})
    site.hidden(check("H1", 'grep 42 link; "lib/a b%.sh"; test "$A$D" = 1=2x', env={"D": "x"},
                      files=["lib", "lib/a b%.sh", "link", "expected"], tags="t", secrets="TOKEN",
                      services=[{"run": "sleep 9", "ready": "true"}], regression_for="I1"),
                check("H2", ["test", "", "!=", "null"], covers="G3"))
    site.run("approve")
    site.run("verify")
    warrant = site.json("gate", "merge", "--delivers", "G3")["entry"]
    site.run("log", "--verify")
    assert [row["same"] for row in site.json("replay", str(warrant))["results"]] == [True] * 3


def test_replay_runs_the_stored_checks_on_the_stored_snapshot_and_records_nothing(site):
    warrant, denial = site.earn(), deny(site)
    before = site.entries()
    shutil.rmtree(site.control / "checks")
    shutil.rmtree(site.workspace)
    for entry, result in ((warrant, "pass"), (denial, "fail"), (denial - 1, "fail")):
        replay = site.json("replay", str(entry))
        assert replay["same"] and replay["results"][1]["replayed"]["result"] == result
    assert site.entries() == before and not list(site.top.glob("control/ledger/tmp/*"))


def test_replay_shows_a_check_that_comes_out_otherwise(site):
    flag = write(site.top / "world" / "flag", "")
    site.policy(sandbox={"mounts": str(flag.parent)})
    site.visible(check("V1", f"ls {flag}"))
    warrant = str(site.earn())
    flag.unlink()
    assert [row["same"] for row in site.json("replay", warrant, status=1)["results"]] == [
        False, True]
    assert "pass then, fail now" in site.run("replay", warrant, status=1).stdout


def test_replay_of_an_empty_workspace_works(site):
    (site.workspace / "answer").unlink()
    site.hidden()
    site.visible(check("V1", "true"))
    site.run("replay", str(site.earn()))


def test_replay_refuses_what_is_not_approved_not_stored_or_altered(site):
    site.run("verify")
    assert "approved" in site.refusal("replay", "2")
    warrant = str(site.earn())
    denial = str(deny(site))
    site.run("gc", "--older-than", "0")
    assert "is missing" in site.refusal("replay", denial)
    [expected] = [path for path in site.ledger.parent.glob("objects/*/*")
                  if path.read_bytes() == b"42\n"]
    expected.write_text("41\n")
    assert "was altered" in site.refusal("replay", warrant)
    assert "no decision" in site.refusal("replay", "1")


def test_replay_passes_over_no_check(site):
    site.earn()
    site.hidden(check("H1", "true"))
    warrant = site.earn()
    entries = site.entries()
    name = entries[-2]["data"]["results"][1]["digest"][7:]
    (site.ledger.parent / "objects" / name[:2] / name).unlink()
    assert "H1 is missing" in site.refusal("replay", str(warrant))
    entries[-2]["data"]["baseline"] = entries[1]["data"]["baseline"]
    rewrite(site, entries)
    assert "not of the baseline" in site.refusal("replay", str(warrant - 1))


def test_log_filters_by_type_time_and_snapshot(site):
    site.earn()
    deny(site)
    rewrite(site, [{**entry, "time": f"2020-01-0{entry['seq']}T12:00:00Z"}
                   for entry in site.entries()])
    site.run("incident", "add", "I1", "It broke.")
    first = site.entries()[2]["data"]["snapshot"]
    for line, expected in (("--type warrant --type denial", [5, 7]),
                           ("--type verify,approve", [2, 4, 6]),
                           ("--since 2020-01-06", [6, 7, 8]), ("--until 2020-01-02", [1, 2]),
                           ("--since 2020-01-02T12:00:01Z --until 2020-01-04T12:00:00Z", [3, 4]),
                           ("--since 2020-01-07T13:00:00+01:00", [7, 8]), ("--since 2d", [8]),
                           (f"--snapshot {first}", [3, 4, 5]),
                           (f"--snapshot {first[7:15]} --type verify", [4]), ("--type prune", [])):
        assert [entry["seq"] for entry in site.json("log", *line.split())["entries"]] == expected
    assert site.run("log", "--type", "prune").stdout == "No entry matches.\n"


@pytest.mark.parametrize("line, message", [
    ("--type warant", 'nearest is "warrant"'), ("--since 2020", "takes a time"),
    ("--until 2020-13-01", "takes a time"), ("--snapshot xyz123", "takes a digest"),
    ("--by Zoe", "no filters"), ("--verify --type warrant", "no filter"),
    ("--checkpoint x", "goes with --verify")])
def test_a_filter_that_makes_no_sense_is_refused(site, line, message):
    assert message in site.refusal("log", *line.split())
