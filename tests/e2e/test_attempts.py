"""Each verdict tells a little of the hidden checks, so each change has only so many."""

import signal

import pytest

from agents import agent, wanting_answer
from harness import check, write
from observers import PATIENCE, Listener

BUILDER = "--audience", "builder"


@pytest.fixture
def site(site):
    return wanting_answer(site, gates={"merge": {"max_attempts": 2}})


def guess(site, answer, *flags, status=1):
    write(site.workspace / "answer", f"{answer}\n")
    return site.json("verify", *BUILDER, *flags, status=status)


def exhaust(site, *flags):
    return [guess(site, answer, *flags) for answer in (1, 2, 3)][-1]


def test_a_warrant_tells_how_many_snapshots_failed_here_and_in_all(site):
    guess(site, 1)
    guess(site, 2, "--change", "other")
    guess(site, 3, "--change", "other")
    guess(site, 42, status=0)
    note, = (note for note in site.json("gate", "merge")["rebuttals"] if note["code"] == "attempts")
    assert "1 snapshot failed hidden checks for this change, and 3 in all" in note["message"]
    site.run("log", "--verify")


def test_as_many_failures_as_are_allowed_still_earn_a_warrant(site):
    assert [guess(site, answer)["attempts"]["failed"] for answer in (1, 2)] == [1, 2]
    guess(site, 42, status=0)
    site.run("gate", "merge")


def test_past_the_limit_a_builder_cannot_tell_right_from_wrong(site):
    assert exhaust(site)["attempts"] == {"failed": 3, "allowed": 2, "exhausted": True}
    views = []
    for answer in (41, 42):
        found = guess(site, answer)
        site.run("verify", status=None)
        views.append([found["unmet"], found["hidden"], found["attempts"]["exhausted"],
                      *({**site.json(*words, *BUILDER, status=None), "snapshot": None,
                         "rebuttals": None, "reasons": None, "gates": None}
                        for words in (["report"], ["gate", "merge", "--dry-run"])),
                      site.reasons("merge", *BUILDER)])
    assert views[0] == views[1] and views[0][:2] == [[], {"passed": 0, "failed": 0}]
    assert site.reasons("merge") == ["too_many_attempts"]
    site.run("log", "--verify")


def test_a_principal_reopens_the_attempts(site):
    exhaust(site)
    assert "--change" in site.refusal("reopen", "--attempts", "--change", "other")
    site.json("reopen", "--attempts")
    assert guess(site, 42, status=0)["attempts"]["failed"] == 0
    assert "3 in all" in site.run("gate", "merge").stdout
    site.run("log", "--verify")


def test_one_change_locks_out_no_other(site):
    exhaust(site, "--change", "pr-1")
    guess(site, 42, "--change", "pr-2", status=0)
    site.run("gate", "merge", "--change", "pr-2")
    assert site.reasons("merge", "--change", "pr-1") == ["too_many_attempts"]


def test_an_unchanged_snapshot_is_told_so_and_costs_nothing(site):
    found = [guess(site, answer) for answer in (1, 1, 2, 1)]
    assert [(each["unchanged"], each["attempts"]["failed"]) for each in found] == [
        (False, 1), (True, 1), (False, 2), (True, 2)]
    assert "unchanged" in site.run("verify", *BUILDER, status=1).stdout


def test_visible_checks_and_a_failed_setup_cost_nothing(site):
    assert guess(site, 1, "--select", "public", status=0)["attempts"]["failed"] == 0
    site.policy(gates={"merge": {"max_attempts": 2}}, setup=[{"run": "false"}])
    assert guess(site, 2)["attempts"]["failed"] == 0


def test_a_pending_promise_costs_only_the_change_that_delivers_it(site):
    wanting_answer(site, gates={"merge": {"max_attempts": 2}}, pending=["G2"])
    assert [guess(site, each, status=0)["attempts"]["failed"] for each in (1, 2, 3)] == [0] * 3
    claims = [guess(site, each, "--delivers", "G2") for each in (1, 2, 3)]
    assert [each["attempts"]["failed"] for each in claims] == [1, 2, 3]
    write(site.workspace / "answer", "42\n")
    site.run("verify")
    site.run("gate", "merge")
    assert site.reasons("merge", "--delivers", "G2") == ["too_many_attempts"]
    site.run("reopen", "--attempts")
    site.run("gate", "merge", "--delivers", "G2")
    site.run("log", "--verify")


def test_a_gate_without_a_limit_tells_an_exhausted_builder_no_more(site):
    wanting_answer(site, gates={"merge": {"max_attempts": 2}, "stage": {}})
    exhaust(site)
    write(site.workspace / "answer", "42\n")
    site.run("verify")
    told = site.json("gate", "stage", *BUILDER, status=1)
    assert (told["hidden"], told["entry"]) == ({"passed": 0, "failed": 0}, None)
    site.run("gate", "stage")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_broken_off_counts(site, ending):
    with Listener() as listener:
        site.hidden(listener.check("H1"))
        with site.start("verify", *BUILDER) as process:
            listener.arrival()
            process.send_signal(ending)
            process.wait(PATIENCE)
    site.hidden(check("H1", "false"))
    assert guess(site, 1)["attempts"]["failed"] == 2


def test_hanging_up_on_the_socket_does_not_hide_an_attempt(site):
    site.policy(gates={"merge": {}}, builder={"network": True})
    with Listener() as listener:
        site.hidden(listener.check("H1", after="false"))
        with site.start("build", *agent(f"""
                warrant verify & exec 9<>{listener.address}; echo agent >&9; read -r <&9
                kill -9 $!""")) as process:
            assert {listener.arrival(), listener.arrival()} == {"agent", "H1"}
            listener.release("agent")
            listener.release("H1")
            process.wait(PATIENCE)
    assert site.json("verify", "--select", "public")["attempts"]["failed"] == 1


def test_until_ends_with_the_attempts(site):
    build = site.json("build", "--until", "merge", "--change", "pr-1",
                      *agent("echo $WARRANT_RUN >answer"), status=1)
    assert len(build["runs"]) == 3 and "attempts" in build["stopped"]
