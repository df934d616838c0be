"""warrant arena: several workspaces side by side."""

import pytest

from agents import ran, wanting_answer
from harness import write


@pytest.fixture
def site(site):
    write(site.top / "wrong/answer", "41\n")
    return wanting_answer(site)


def test_it_tells_what_each_keeps_and_what_it_has_cost(site):
    report = """echo '{"tokens": 100, "cost_usd": 0.25}' >$WARRANT_USAGE"""
    ran(site, f"echo 1 >answer; warrant verify; {report}", "--as", "ada", "--change", "pr-1")
    ran(site, f"echo 42 >answer; {report}", "--as", "ada", "--change", "pr-1")
    right, wrong = site.json("arena", "../shop", "../wrong")["candidates"]
    assert [[each["state"] for each in side["promises"]] for side in (right, wrong)] == [
        ["kept", "kept", "unchecked"], ["kept", "broken", "unchecked"]]
    assert [side["gates"][0]["granted"] for side in (right, wrong)] == [True, False]
    assert [right[key] for key in ("builder", "runs", "failed_attempts", "reported")] == [
        "ada", 2, 1, {"tokens": 200, "microdollars": 500000}]
    assert (wrong["builder"], wrong["reported"]) == (None, None)
    lines = [" ".join(line.split()) for line in site.run("arena", "../shop/", "../wrong").stdout
             .splitlines()]
    assert {"shop wrong", "promises kept 2 of 3 1 of 3", "reported cost $0.50 -"} <= set(lines)


def test_it_runs_only_what_has_no_result_and_decides_nothing(site):
    for _ in range(2):
        site.run("arena", "../shop", "../wrong", "../wrong")
    assert [entry["type"] for entry in site.entries()[3:]] == ["verify"] * 2


def test_a_mistyped_workspace_costs_no_run(site):
    assert "../rong" in site.refusal("arena", "../wrong", "../rong")
    assert "WORKSPACE" in site.refusal("arena")
