"""gate --export and --exec: what ships is what was examined."""

import hashlib
import signal

import pytest

from harness import WARRANT, check, write


@pytest.fixture
def site(site):
    write(site.workspace / "answer", "42\n")
    write(site.workspace / "deploy", '#!/bin/sh\ncat answer; ls -A; exit "$1"\n')
    site.policy(snapshot={"exclude": ["*.tmp"]}, setup=[{"run": "touch built"}])
    site.visible(check("V1", "touch litter; grep -q 42 answer", cwd="workspace"))
    site.earn()
    return site


def spoil(site):
    write(site.workspace / "answer", "41\n")


def test_the_export_has_the_warrants_digest(site):
    out = site.top / "release.tar"
    decision = site.json("gate", "merge", "--export", out)
    assert decision["snapshot"] == "sha256:" + hashlib.sha256(out.read_bytes()).hexdigest()


def test_a_denial_writes_and_runs_nothing(site):
    spoil(site)
    out = write(site.top / "out/release.tar", "the last one")
    site.run("gate", "merge", "--export", out, "--exec", "--", "touch", site.top / "ran", status=1)
    assert out.read_text() == "the last one" and list(out.parent.iterdir()) == [out]
    assert not (site.top / "ran").exists()


def test_the_command_runs_in_a_copy_of_nothing_but_the_snapshot(site):
    write(site.workspace / "planted.tmp", "")
    shown = site.run("gate", "merge", "--exec", "--", "./deploy", "0").stdout
    assert "42\nanswer\ndeploy\nThe command ended" in shown and "GRANTED" in shown.split("42\n")[0]


def test_the_command_is_told_its_warrant_and_its_copy_goes(site):
    told = site.top / "told"
    script = f"echo $WARRANT_SNAPSHOT $WARRANT_ENTRY $PWD >{told}; echo noise; rm answer"
    decision = site.json("gate", "merge", "--exec", "--", "sh", "-c", script)
    snapshot, entry, folder = told.read_text().split()
    assert (snapshot, int(entry)) == (decision["snapshot"], decision["entry"])
    assert not (site.top / folder).exists() and (site.workspace / "answer").exists()


@pytest.mark.parametrize("command, status", [
    (["./deploy", "3", "canary"], 3), (["sh", "-c", "kill -9 $$"], 137)])
def test_a_failed_deployment_is_recorded_without_its_arguments(site, command, status):
    decision = site.json("gate", "merge", "--exec", "--", *command, status=1)
    last = site.json("log")["entries"][-1]
    assert decision["granted"] and decision["deployment"]["exit_status"] == status
    assert (last["type"], last["data"]["exit_status"]) == ("deploy", status)
    assert last["data"]["warrant"] == decision["entry"] and "canary" not in site.ledger.read_text()
    assert f"exited with {status}" in site.run("log").stdout
    site.run("log", "--verify")


def test_a_command_that_cannot_start_is_on_the_record(site):
    done = site.run("gate", "merge", "--exec", "--", "absent", status=2)
    assert "cannot start absent" in done.stderr
    assert site.entries()[-1]["data"]["exit_status"] == 127


def test_an_interrupted_deployment_is_recorded(site):
    script = "echo begun; exec sleep 99"
    with site.start("gate", "merge", "--exec", "--", "sh", "-c", script) as gate:
        while gate.stdout.readline() not in (b"begun\n", b""):
            pass
        gate.send_signal(signal.SIGTERM)
    assert site.entries()[-1]["data"]["exit_status"] == 128 + signal.SIGTERM


def test_the_command_can_use_the_ledger_only_without_the_sandbox(site):
    command = ("--exec", "--", WARRANT, "-C", site.control, "gate", "merge")
    site.run("gate", "merge", *command, status=1)
    site.run("gate", "merge", "--no-sandbox", *command)


def test_an_override_exports_but_runs_nothing(site):
    spoil(site)
    site.run("override", "merge", "--reason", "Rolling back.")
    site.run("gate", "merge", "--export", site.top / "old.tar")
    done = site.run("gate", "merge", "--exec", "--", "touch", site.top / "ran", status=1)
    assert "takes a warrant" in done.stdout
    assert (site.top / "old.tar").exists() and not (site.top / "ran").exists()


def test_a_damaged_store_ships_nothing(site):
    for chunk in (site.control / "ledger/chunks").rglob("*"):
        if chunk.is_file():
            chunk.unlink()
            chunk.write_bytes(b"rot")
    site.run("gate", "merge", "--export", site.top / "out.tar", status=2)
    site.run("gate", "merge", "--exec", "--", "touch", site.top / "ran", status=2)
    assert not (site.top / "out.tar").exists() and not (site.top / "ran").exists()


@pytest.mark.parametrize("words, cause", [
    (["--exec"], "needs a command"), (["true"], "goes with --exec"),
    (["--dry-run", "--exec", "--", "true"], "dry run"), (["--export", "-"], "needs a file"),
    (["--export", "intent.md"], "intent"), (["--export", "../absent/out.tar"], "absent")])
def test_misuse_is_refused_before_anything_is_decided(site, words, cause):
    assert cause in site.refusal("gate", "merge", *words)


def test_the_export_may_go_into_the_workspace_but_not_onto_a_folder(site):
    assert "is a folder" in site.refusal("gate", "merge", "--export", site.top / "tmp")
    site.run("gate", "merge", "--export", site.workspace / "release.tar")
