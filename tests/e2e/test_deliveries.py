"""A builder learns of a pending promise's hidden checks only by an attempt to deliver it."""

import json

import pytest

from agents import agent, told, wanting_answer
from harness import check, write
from team import branch, found, push, serve
from test_commits import git

BUILDER = "--audience", "builder"
DELIVERS = "--delivers", "G2"
NOTHING = {"passed": 0, "failed": 0}


@pytest.fixture
def site(site):
    write(site.workspace / "answer", "41\n")
    return wanting_answer(site, pending=["G2"])


def examined(site):
    return {result["check"] for entry in site.entries() if entry["type"] == "verify"
            for result in entry["data"]["results"]}


def test_they_run_for_a_builder_only_under_delivers(site):
    free = site.json("verify", *BUILDER)
    assert (free["hidden"], free["unmet_pending"], examined(site)) == (NOTHING, [], {"V1"})
    site.run("gate", "merge", *BUILDER)
    assert site.json("verify", *BUILDER, *DELIVERS, *DELIVERS, status=1)["unmet"] == ["G2"]
    assert [(entry["type"], entry["data"].get("delivers")) for entry in site.entries()[-2:]] == [
        ("attempt", ["G2"]), ("verify", ["G2"])]
    write(site.workspace / "answer", "42\n")
    site.run("verify", *BUILDER, *DELIVERS)
    site.run("gate", "merge", *BUILDER, *DELIVERS)
    site.run("log", "--verify")


def test_a_principal_sees_them_unasked_and_everyone_once_it_is_delivered(site):
    assert site.json("verify")["unmet_pending"] == ["G2"]
    site.run("deliver", "G2")
    assert site.json("verify", *BUILDER, status=1)["unmet"] == ["G2"]


def test_a_principals_run_tells_a_builder_nothing_of_them(site):
    views = []
    for answer in (41, 42):
        write(site.workspace / "answer", f"{answer}\n")
        site.run("verify")
        views.append([site.json(*words, *BUILDER, status=None) | {"snapshot": None, "changes": None}
                      for words in (["report"], ["gate", "merge", "--dry-run", *DELIVERS])])
    assert views[0] == views[1] and views[0][0]["hidden"] == NOTHING


def test_claiming_a_delivery_without_running_them_buys_no_view_of_them(site):
    site.run("verify")
    site.run("verify", *BUILDER, *DELIVERS, "--select", "public")
    assert site.json("report", *BUILDER)["hidden"] == NOTHING


def test_a_delivery_costs_an_attempt_though_a_principal_has_run_them(site):
    site.run("verify")
    assert site.json("verify", *BUILDER, *DELIVERS, status=1)["attempts"]["failed"] == 1


def test_a_report_calls_no_promise_kept_whose_hidden_checks_have_not_run(site):
    site.visible(check("V1", "true"), check("V2", "true", covers="G2"))
    write(site.workspace / "answer", "42\n")
    for flags, state in (((), "unchecked"), (DELIVERS, "kept")):
        site.run("verify", *BUILDER, *flags)
        promises = site.json("report", *BUILDER)["promises"]
        assert [promise["state"] for promise in promises[:2]] == ["kept", state]


def test_an_unknown_promise_is_refused(site):
    for words in (["verify"], ["collect", "none"], ["build", "true"]):
        assert "G9" in site.refusal(words[0], "--delivers", "G9", *words[1:])


def test_an_agent_may_ask_for_them_over_the_socket(site):
    assert told(site, """
        warrant verify >/dev/null; echo $?
        warrant verify --delivers G2 >/dev/null; echo $?""") == ["0", "1"]


def test_until_goes_on_until_the_promise_is_delivered(site):
    site.run("build", "--until", "merge", *agent("true"))
    assert examined(site) == {"V1"}
    build = site.json("build", "--until", "merge", *DELIVERS, *agent("""
        grep -q 'checks them: G2' $WARRANT_BRIEF && test "$WARRANT_UNMET" = G2 && echo 42 >answer
        """))
    assert (build["granted"], len(build["runs"])) == (True, 2)
    assert site.entries()[-1]["data"]["delivers"] == ["G2"]


@pytest.mark.parametrize("flags, status", [((), 0), (DELIVERS, 2)])
def test_the_stop_hook_demands_what_is_to_be_delivered(site, flags, status):
    with write(site.top / "request", "{}").open() as request:
        site.run("hook", "stop", *flags, stdin=request, status=status)
    assert ("H1" in examined(site)) == bool(flags)


@pytest.mark.parametrize("flags, arguments, unmet", [
    ((), {}, False), (DELIVERS, {}, True), ((), {"delivers": ["G2"]}, True)])
def test_mcp_runs_them_only_for_a_delivery(site, flags, arguments, unmet):
    messages = [
        {"id": 1, "method": "initialize", "params": {
            "protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": {"name": "test", "version": "1"}}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "verify", "arguments": arguments}}]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    with write(site.top / "requests", lines).open() as requests:
        answer = json.loads(site.run("mcp", *flags, stdin=requests).stdout.splitlines()[-1])
    assert answer["result"]["structuredContent"]["hidden"]["failed"] == unmet


@pytest.mark.slow
def test_a_push_runs_them_only_for_a_delivery(site):
    found(site)
    serve(site)
    branch(site, "main", other="1")
    push(site, "main")
    assert examined(site) == {"V1"}
    branch(site, "main", answer="42\n")
    push(site, "-o", "delivers=G2", "main")
    assert examined(site) == {"V1", "H1"}
    branch(site, "main", answer="41\n")
    assert "The second promise" in push(site, "main", accepted=False)


def test_the_next_task_in_a_folder_must_keep_what_was_delivered_until_that_is_revoked(site):
    site.run("build", "--until", "merge", *DELIVERS, *agent("echo 42 >answer"))
    warrant = site.entries()[-1]["seq"]
    write(site.workspace / "answer", "43\n")
    assert site.json("verify", *BUILDER, status=1)["unmet"] == ["G2"]
    site.run("gate", "merge", status=1)
    site.run("revoke", str(warrant), "--reason", "It is thrown away.")
    site.run("verify")
    site.run("gate", "merge")
    site.run("log", "--verify")


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_a_delivery_binds_only_where_it_has_landed_even_by_a_squash(site, isolation):
    def verdict(name, *flags):
        source = ("--rev", name, "--merge-into", git(site, "rev-parse", "main"), *flags)
        site.run("verify", *source, *BUILDER, status=None)
        return site.json("gate", "merge", *source, status=None)["granted"]

    site.visible(check("V1", "true", isolation=isolation))
    site.run("approve")
    found(site)
    branch(site, "feature", answer="42\n")
    assert verdict("feature", *DELIVERS)
    branch(site, "other", other="1")
    assert verdict("other")

    branch(site, "main", answer="42\n")
    git(site, "commit", "-q", "--amend", "-m", "Squashed.")
    branch(site, "breaks", answer="43\n")
    assert not verdict("breaks")
    # A commit that no gate has seen does not make the promise pending again.
    branch(site, "main", note="1")
    assert not verdict("breaks")
    site.run("log", "--verify")


@pytest.mark.parametrize("shard_flags", [(), (*BUILDER, *DELIVERS)])
def test_collect_tells_a_builder_of_them_only_under_delivers(site, shard_flags):
    bundle = site.top / "bundle"
    site.run("verify", "--bundle", bundle, *shard_flags)
    assert site.json("collect", bundle, *BUILDER)["hidden"] == NOTHING
    for _ in range(2):
        collected = site.json("collect", bundle, *BUILDER, *DELIVERS, status=1)
        assert (collected["unmet"], collected["attempts"]["failed"]) == (["G2"], 1)
