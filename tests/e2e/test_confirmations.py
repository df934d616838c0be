"""The more often a hidden check has failed in a change, the more often it must pass."""

import pytest

from agents import wanting_answer
from harness import check, write
from observers import PATIENCE, Listener
from test_trials import scripted

BUILDER = "--audience", "builder"


def fail(site, times, *flags):
    for answer in range(times):
        write(site.workspace / "answer", f"{answer}\n")
        site.run("verify", *flags, status=1)
    write(site.workspace / "answer", "42\n")


def count_trials(found):
    return {row["check"]: len(row["trials"]) for row in found["results"]}


@pytest.mark.parametrize("failures, runs", [(0, 1), (2, 3), (6, 6)])
def test_a_pass_is_confirmed_once_for_each_failure_up_to_five(site, failures, runs):
    site.visible(check("V1", "grep 42 answer", cwd="workspace"))
    site.hidden(check("H1", "echo $WARRANT_SEED; warrant-run grep 42 answer"), check("H2", "true"))
    site.run("approve")
    fail(site, failures)
    found = site.json("verify")
    assert count_trials(found) == {"V1": 1, "H1": runs, "H2": 1}
    assert len({trial["seed"] for trial in found["results"][1]["trials"]}) == runs
    site.run("gate", "merge")
    replayed = site.json("replay", str(found["entry"]))["results"]
    assert [row["output"] for row in replayed] == [row["output"] for row in found["results"]]


def test_another_changes_failures_demand_nothing(site):
    fail(wanting_answer(site), 2, "--change", "other")
    assert count_trials(site.json("verify"))["H1"] == 1


def test_a_lucky_pass_after_a_new_blank_line_earns_nothing(site):
    with scripted(["false", "true", "false"]) as command:
        site.hidden(check("H1", command, network=True))
        site.run("approve")
        fail(site, 1, *BUILDER)
        assert site.json("verify", *BUILDER, status=1)["unmet"] == ["G1"]
    assert site.reasons("merge") == ["check_failed"]


def test_each_confirming_run_has_all_the_trials_of_its_check(site):
    with scripted("false false  false true  false true".split()) as command:
        site.hidden(check("H1", command, network=True, trials=2, pass_at_least=1))
        fail(site, 1)
        trials = site.results()["H1"]["trials"]
    assert [trial["result"] for trial in trials] == ["fail", "pass"] * 2


def test_a_run_that_a_builder_broke_off_may_have_been_about_to_fail(site):
    with Listener() as listener:
        site.hidden(listener.check("H1"))
        with site.start("verify", *BUILDER) as process:
            listener.arrival()
            process.kill()
            process.wait(PATIENCE)
    site.hidden(check("H1", "true"))
    assert count_trials(site.json("verify")) == {"H1": 2}


def test_shards_confirm_too(site):
    bundle = site.top / "bundle"
    fail(wanting_answer(site), 2, "--change", "topic")
    site.run("verify", "--bundle", bundle)
    assert "same --change" in site.refusal("collect", bundle, "--change", "topic")
    site.run("verify", "--bundle", bundle, "--change", "topic")
    assert count_trials(site.json("collect", bundle, "--change", "topic"))["H1"] == 3
    site.run("gate", "merge", "--change", "topic")
