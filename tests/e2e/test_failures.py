"""A failure stands from the moment that it exists, however its run ends."""

import contextlib
import signal

import pytest

from harness import check, write
from observers import PATIENCE, Listener
from team import bare, ci_key, machine

BUILDER = "--audience", "builder"
SHARED = {"workspace": "../shop", "remote": "../remote.git"}


@pytest.fixture
def site(site):
    """Its checks do what the scripts in a mounted folder say, which is no part of the snapshot."""
    site.scripts = site.top / "scripts"
    site.scripts.mkdir()
    write(site.workspace / "answer", "42\n")
    site.policy(sandbox={"mounts": [str(site.scripts)]})
    return site


def scripted(site, name, **more):
    behave(site, **{name: "true"})
    return check(name, f"bash {site.scripts / name}", network=True, **more)


def behave(site, **scripts):
    for name, script in scripts.items():
        write(site.scripts / name, script + "\n")


def share_ledger(site):
    bare(site, "remote.git")
    site.policy(project=SHARED, sandbox={"mounts": [str(site.scripts)]})


@contextlib.contextmanager
def verifying(site, waiting, *flags):
    """Starts verify. The check `waiting` reports to a listener, and does what that then says."""
    with Listener() as listener:
        behave(site, **{waiting: f"exec 9<>{listener.address}; echo here >&9; read -r line <&9\n"
                                 'test "$line" = go'})
        with site.start("verify", "-j1", *flags) as process:
            listener.arrival()
            yield process, listener
            process.communicate(timeout=PATIENCE)
    behave(site, **{waiting: "true"})


def fail_a_trial(listener):
    listener.waiting.pop("here").close()
    listener.arrival()


def verify_entries(site):
    return [entry["data"] for entry in site.entries() if entry["type"] == "verify"]


def test_a_run_that_ends_is_one_entry(site):
    site.visible(scripted(site, "V1", trials=2))
    site.hidden(scripted(site, "H1"))
    site.earn()
    behave(site, V1="false", H1="false")
    site.run("verify", status=1)
    site.run("gate", "merge", status=1)
    assert [entry["type"] for entry in site.entries()[3:]] == [
        "verify", "warrant", "verify", "denial"]


def test_a_failure_stands_while_its_run_goes_on(site):
    site.visible(scripted(site, "V1"), scripted(site, "V2"))
    site.earn()
    behave(site, V1="false")
    with verifying(site, "V2") as (process, listener):
        assert site.reasons("merge") == ["flaky"]
        listener.release("here")
    assert process.returncode == 1


@pytest.mark.parametrize("command, status", [("attest", 1), ("pack", None)])
def test_a_warrant_is_not_passed_on_without_a_killed_runs_failure(site, command, status):
    site.visible(scripted(site, "V1"), scripted(site, "V2"))
    site.earn()
    behave(site, V1="false")
    with verifying(site, "V2") as (process, _):
        process.kill()
    site.run(command, "merge", "--out", site.top / "file", status=status)
    assert verify_entries(site)[-1]["results"][0]["result"] == "fail"


@pytest.mark.parametrize("kind", ["visible", "hidden"])
def test_each_failure_outlasts_a_kill(site, kind):
    getattr(site, kind)(*(scripted(site, name) for name in "ABC"))
    site.run("approve")
    behave(site, A="false", B="false")
    with verifying(site, "C") as (process, _):
        process.kill()
    behave(site, A="true", B="true")
    site.run("verify")
    assert site.reasons("merge") == ["flaky", "flaky"]
    site.run("log", "--verify")
    for name in "AB":
        site.run("reopen", name, "--reason", "It was the machine.")
    site.run("gate", "merge")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_cancelled_before_any_failure_needs_no_principal(site, ending):
    site.visible(scripted(site, "V1"))
    site.hidden(scripted(site, "H1"))
    site.run("approve")
    with verifying(site, "H1", *BUILDER) as (process, _):
        process.send_signal(ending)
    site.run("verify", *BUILDER)
    site.run("gate", "merge")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_breaking_off_does_not_renew_the_allowance_of_trials(site, ending):
    site.hidden(scripted(site, "H1", trials=2, pass_at_least=1))
    site.earn()
    with verifying(site, "H1") as (process, listener):
        fail_a_trial(listener)
        process.send_signal(ending)
    assert site.reasons("merge") == ["flaky"]
    assert "before other trials had made up" in site.run("report").stdout
    site.run("log", "--verify")


def test_a_failed_trial_that_is_made_up_for_leaves_no_failure(site):
    site.hidden(scripted(site, "H1", trials=2, pass_at_least=1))
    site.run("approve")
    with verifying(site, "H1") as (process, listener):
        fail_a_trial(listener)
        assert site.reasons("merge") == ["no_evidence"]
        listener.release("here")
    site.run("gate", "merge")
    assert len(verify_entries(site)) == 1


def test_a_failure_is_on_the_remote_before_its_machine_is_lost(site):
    share_ledger(site)
    site.visible(scripted(site, "V1"), scripted(site, "V2"))
    site.earn()
    behave(site, V1="false")
    worker = machine(site, "worker", ci_key(site))
    with verifying(worker, "V2") as (process, _):
        process.kill()
    assert site.reasons("merge") == ["flaky"]
    site.run("log", "--verify")


def test_a_failure_waits_for_a_remote_that_is_out_of_reach(site):
    share_ledger(site)
    site.visible(scripted(site, "V1"))
    site.earn()
    worker = machine(site, "worker", ci_key(site))
    with verifying(worker, "V1") as (process, listener):
        (site.top / "remote.git").rename(site.top / "away")
        listener.waiting.pop("here").close()
    assert process.returncode == 2
    assert "remote" in worker.refusal("gate", "merge", "--dry-run")
    (site.top / "away").rename(site.top / "remote.git")
    assert worker.reasons("merge") == site.reasons("merge") == ["flaky"]
    assert len(verify_entries(site)) == 2
    site.run("log", "--verify")


def test_the_entries_of_one_run_are_one_attempt_and_the_last_has_all_results(site):
    share_ledger(site)
    site.visible(scripted(site, "V1"))
    site.hidden(check("H1", "false"), check("H2", "false"))
    site.run("approve")
    found = site.json("verify", *BUILDER, status=1)
    assert (found["attempts"]["failed"], found["unchanged"]) == (1, False)
    assert [len(data["results"]) for data in verify_entries(site)] == [1, 1, 3]
    site.run("replay", str(found["entry"] - 1))


@pytest.mark.parametrize("has_remote", [False, True])
def test_leaving_out_a_failed_bundle_washes_nothing_out(site, has_remote):
    if has_remote:
        share_ledger(site)
    site.hidden(scripted(site, "H1"))
    site.run("approve")
    key = ci_key(site, roles=["examiner"])
    for name, script in (("dropped", "false"), ("kept", "true")):
        behave(site, H1=script)
        worker = machine(site, f"{name}-worker", key) if has_remote else site
        worker.run("verify", "--bundle", site.top / name)
    site.run("collect", site.top / "kept")
    assert site.reasons("merge") == ["flaky"]
    site.run("log", "--verify")
