"""New decisions are made under the newest rules, and old ones are audited under their own."""

import json

import pytest

from agents import wanting_answer
from forgery import canonical, digest, rewrite
from harness import check, write
from team import branch, found, push, serve

BUILDER = "--audience", "builder"


def guess(site, answer, *flags):
    write(site.workspace / "answer", f"{answer}\n")
    return site.json("verify", *BUILDER, *flags, status=None)["attempts"]


def with_last(site, **members):
    """Signs the last entry again with these members, or without those that are None."""
    *before, last = site.entries()
    data = {key: value for key, value in {**last["data"], **members}.items()
            if key not in members or value is not None}
    rewrite(site, [*before, {**last, "data": data}])


def fail_often(site, times):
    """As many failed snapshots in a row, each in a run that Warrant has not had to make."""
    write(site.workspace / "answer", "0\n")
    site.run("verify", status=1)
    *before, last = site.entries()
    runs = [{**last, "data": {**last["data"], "snapshot": digest(b"%d" % each)}}
            for each in range(times - 1)]
    rewrite(site, [*before, last, *runs])


def test_a_change_has_25_attempts_by_default(site):
    fail_often(wanting_answer(site), 24)
    assert guess(site, 1) == {"failed": 25, "allowed": 25, "exhausted": False}
    assert guess(site, 2) == {"failed": 26, "allowed": 25, "exhausted": True}
    write(site.workspace / "answer", "42\n")
    site.run("verify")
    assert site.reasons("merge") == ["too_many_attempts"]


def test_none_lifts_the_limit(site):
    fail_often(wanting_answer(site, gates={"merge": {"max_attempts": "none"}, "release": {}}), 26)
    assert guess(site, 42)["allowed"] is None
    assert site.json("gate", "merge")["rule"]["max_attempts"] == "none"
    site.run("why", str(site.json("gate", "release")["entry"]))


def test_a_pass_starts_the_count_again_but_not_that_of_a_promise(site):
    wanting_answer(site, gates={"merge": {"max_attempts": 2}})
    assert [guess(site, each)["failed"] for each in (1, 2, 42, 3, 4)] == [1, 2, 0, 1, 2]
    wanting_answer(site, gates={"merge": {"max_attempts": 2}}, pending=["G2"])
    claim = "--change", "new", "--delivers", "G2"
    assert [guess(site, each, *claim)["failed"] for each in (5, 42, 6)] == [1, 1, 2]
    site.run("deliver", "G2")
    assert guess(site, 42, *claim)["failed"] == 0


def test_a_pass_of_only_some_hidden_checks_starts_nothing_again(site):
    wanting_answer(site)
    site.hidden(check("H1", 'test "$(warrant-run cat answer)" = 42'), check("H2", "true"))
    assert guess(site, 1)["failed"] == 1
    write(site.workspace / "answer", "42\n")
    assert site.json("verify", "--select", "id:H2")["attempts"]["failed"] == 1
    assert site.json("verify", "--select", "id:H1")["attempts"]["failed"] == 0


def test_a_shard_that_passes_does_not_answer_for_one_with_a_claimed_promises_check(site):
    wanting_answer(site, pending=["G2"])
    site.hidden(check("H1", "true", covers="G2"), check("H2", "true"))
    site.run("approve")
    flags = *BUILDER, "--delivers", "G2"
    for shard in ("1", "2"):
        site.run("verify", *flags, "--shard", f"{shard}/2", "--bundle", site.top / shard)
    collected = [site.json("collect", *flags, site.top / shard, status=None) for shard in "12"]
    assert [run["attempts"]["failed"] for run in collected] == [1, 0]


def test_runs_of_one_snapshot_at_once_are_an_attempt_each(site):
    write(site.workspace / "answer", "0\n")
    wanting_answer(site).run("verify", *BUILDER, status=1)
    *before, attempt, results = site.entries()
    rewrite(site, [*before, attempt, attempt, attempt, results])
    assert guess(site, 1)["failed"] == 4


def test_claiming_a_promise_that_is_not_pending_costs_nothing_more(site):
    wanting_answer(site)
    assert [guess(site, each, "--delivers", "G2")["failed"] for each in (1, 42, 2)] == [1, 0, 1]


def test_a_decision_tells_a_builder_nothing_of_a_principals_run_on_a_pending_promise(site):
    wanting_answer(site, pending=["G2"])
    told = []
    for answer in (42, 41):
        write(site.workspace / "answer", f"{answer}\n")
        site.run("verify")
        decision = site.json("gate", "merge", "--dry-run", "--delivers", "G2", *BUILDER, status=1)
        told.append({**decision, "snapshot": None})
    assert told[0] == told[1]


def test_a_decision_is_audited_under_the_edition_that_it_names(site):
    wanting_answer(site, gates={"merge": {"max_attempts": 1}})
    assert [guess(site, each)["failed"] for each in (1, 42, 2, 42)] == [1, 0, 1, 0]
    assert site.json("gate", "merge")["edition"] == 2
    with_last(site, claim="In other words.")
    site.run("log", "--verify")
    with_last(site, edition=None)
    assert "too_many_attempts" in site.run("log", "--verify", status=1).stdout
    with_last(site, edition=99)
    assert "a newer warrant" in site.run("log", "--verify", status=2).stderr


@pytest.mark.slow
def test_a_gatekeeper_cannot_go_back_to_rules_that_suit_it(site):
    wanting_answer(site)
    for answer in [*range(26), 42]:
        write(site.workspace / "answer", f"{answer}\n")
        site.run("verify", "--select", "all" if answer == 42 else "holdout", status=None)
    site.run("gate", "merge", status=1)
    *before, denial = site.entries()
    data = {key: value for key, value in denial["data"].items()
            if key not in ("edition", "pinning")}
    warrant = {**denial, "type": "warrant", "data": {**data, "reasons": []}}
    rewrite(site, [*before, warrant])
    site.run("log", "--verify")
    rewrite(site, [*before, denial, warrant])
    assert "older rules" in site.run("log", "--verify", status=1).stdout
    assert "older rules" in site.run("pack", "merge", "--out", "../pack.tar", status=1).stderr


def stored(site, name):
    return site.ledger.parent / "objects" / name[7:9] / name[7:]


def store(site, value):
    name = digest(canonical(value))
    write(stored(site, name), canonical(value))
    return name


def test_a_stored_policy_opens_though_it_could_not_be_written_today(site):
    wanting_answer(site, risk=[{"name": "docs", "paths": ["*.md"]}, {"name": "rest"}])
    guess(site, 42)
    warrant = site.json("gate", "merge")["entry"]
    old = site.entries()[-1]["data"]["baseline"]
    baseline = json.loads(stored(site, old).read_text())
    policy = json.loads(stored(site, baseline["policy"]).read_text())
    policy["risk"][0]["paths"] = ["*.{md,txt}"]
    policy["pending"] = ["X9"]
    new = store(site, {**baseline, "policy": store(site, policy)})
    rewrite(site, json.loads(json.dumps(site.entries()).replace(old, new)))
    site.run("log", "--verify")
    site.run("why", str(warrant))


@pytest.fixture
def spent(site):
    """A change with no attempt left, a gate without a limit of its own, and an override of it."""
    found(site, answer="0\n")
    wanting_answer(site, gates={"merge": {"max_attempts": 1}, "release": {}})
    assert [guess(site, each, "--change", "c")["exhausted"] for each in (1, 2)] == [False, True]
    branch(site, "topic", answer="3\n")
    site.run("override", "release", "--rev", "topic", "--reason", "A hotfix.")
    return site


def test_an_export_under_an_override_is_recorded_though_attempts_are_spent(spent):
    out = spent.top / "release.tar"
    told = spent.json("gate", "release", *BUILDER, "--rev=topic", "--change=c", "--export", out)
    assert out.exists() and spent.entries()[told["entry"] - 1]["type"] == "overridden"


def test_a_push_under_an_override_is_recorded_though_attempts_are_spent(spent):
    serve(spent, "--gate release --change c")
    push(spent, "topic:main")
    assert spent.entries()[-1]["type"] == "overridden"
