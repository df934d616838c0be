"""How a run goes: what overlaps, what is shown meanwhile, and what is left when it ends."""

import contextlib
import fcntl
import json
import os
import re
import signal
import subprocess
import time

import pytest

from harness import check, write
from observers import PATIENCE, Descendants, Listener, on_terminal

# Leaves a process in a session of its own, which ignores what signals it can.
DAEMON = """read -r < <(setsid -f sh -c 'trap "" HUP INT TERM; echo up; exec sleep 600' 2>&1)"""
ARRANGEMENTS = pytest.mark.parametrize("isolation, flags", [
    ("split", []), ("shared", []), ("shared", ["--no-sandbox"])], ids=["split", "shared", "none"])


@pytest.fixture
def host():
    with Listener() as listener:
        yield listener


@contextlib.contextmanager
def verifying(site, *flags):
    """A verify under way, in a process group of its own, as a shell would start it."""
    with site.start("verify", "--json", *flags, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome(process):
    out, _ = process.communicate(timeout=PATIENCE)
    return [(row["check"], row["result"]) for row in json.loads(out)["results"]]


def cells(process):
    with Descendants(process.pid) as processes:
        return processes.cells()


def temporary_files(site):
    folders = (site.home / "cache", site.ledger.parent / "tmp", site.top / "tmp")
    cached = [site.home / "cache" / kind for kind in ("trees", "pinned", "rosters")]
    return [path for folder in folders for path in folder.glob("*") if path not in cached]


def leave_daemons(site):
    """A script that leaves one daemon of the check's, and one of the builder's."""
    write(site.workspace / "program", f"#!/bin/bash\n{DAEMON}\n")
    return f"{DAEMON}; $WARRANT_WORKSPACE/program; touch $TMPDIR/file"


def test_checks_run_at_once_and_are_reported_in_the_order_written(site, host):
    names = ["Z", "A", "M"]
    site.visible(*map(host.check, names))
    with verifying(site, "-j", "3") as process:
        assert {host.arrival() for _ in names} == set(names)
        assert cells(process) == 3
        for name in reversed(names):
            host.release(name)
        assert outcome(process) == [(name, "pass") for name in names]


def test_with_one_job_no_two_checks_overlap(site, host):
    names = ["Z", "A", "M", "B"]
    site.visible(*map(host.check, names))
    with verifying(site, "-j", "1") as process:
        for name in names:
            assert (host.arrival(), cells(process), host.was_called()) == (name, 1, False)
            host.release(name)
        assert outcome(process) == [(name, "pass") for name in names]


def test_a_slow_check_holds_up_only_its_own_job(site, host):
    site.visible(*map(host.check, "ABC"))
    with verifying(site, "-j", "2") as process:
        assert {host.arrival(), host.arrival()} == {"A", "B"} and cells(process) == 2
        host.release("B")
        assert host.arrival() == "C"
        host.release("C")
        host.release("A")
        assert outcome(process) == [(name, "pass") for name in "ABC"]


def test_hidden_checks_never_overlap_visible_ones(site, host):
    site.visible(host.check("V1"), host.check("V2"))
    site.hidden(host.check("H1"), host.check("H2"), isolation="shared")
    with verifying(site, "-j", "4") as process:
        for first, last in (("V1", "V2"), ("H1", "H2")):
            assert {host.arrival(), host.arrival()} == {first, last} and cells(process) == 2
            host.release(first)
            assert not host.was_called()
            host.release(last)
        assert outcome(process) == [(name, "pass") for name in ("V1", "V2", "H1", "H2")]


def test_progress_is_shown_only_when_standard_error_is_a_terminal(site):
    site.visible(check("V1", "true"))
    drawn = on_terminal(site, "verify", streams=["stderr"])
    assert "[0/1] running V1" in drawn and drawn.endswith("\r\033[K")
    assert "running" not in on_terminal(site, "verify", streams=["stdout"])
    piped = site.run("verify")
    assert piped.stderr == "" and "running" not in piped.stdout


@ARRANGEMENTS
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_an_interrupted_run_leaves_no_process_file_or_entry(site, host, number, isolation, flags):
    site.visible(check("V1", "true"), host.check("V2", leave_daemons(site)), isolation=isolation)
    site.run("approve")
    before = site.entries()
    with verifying(site, "-j", "1", *flags) as process:
        host.arrival()
        with Descendants(process.pid) as processes:
            assert processes.alive() and temporary_files(site)
            os.killpg(process.pid, number)
            assert process.wait(PATIENCE) == -number
            assert processes.alive() == []
        assert process.stdout.read() == b""
    assert temporary_files(site) == [] and site.entries() == before


def test_interrupting_a_run_does_not_unsay_a_failure(site, host):
    site.visible(check("V1", "false"), host.check("V2"))
    site.run("approve")
    with verifying(site, "-j", "1") as process:
        host.arrival()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
    assert temporary_files(site) == []
    assert site.reasons("merge") == ["check_failed", "no_evidence"]
    site.run("log", "--verify")


def test_a_failure_is_recorded_though_the_wait_for_the_ledger_is_interrupted(site, host):
    site.visible(host.check("V1", after="false"))
    site.run("approve")
    with verifying(site) as process, open(site.ledger.with_name("lock")) as lock:
        host.arrival()
        fcntl.flock(lock, fcntl.LOCK_SH)
        host.release("V1")
        deadline = time.monotonic() + PATIENCE
        while not re.search(rf"-> FLOCK +\w+ +WRITE {process.pid} ", open("/proc/locks").read()):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(signal.SIGQUIT)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.3)
        fcntl.flock(lock, fcntl.LOCK_UN)
        assert process.wait(PATIENCE) == -signal.SIGQUIT
    assert site.reasons("merge") == ["check_failed"]


@ARRANGEMENTS
def test_after_sigkill_no_process_survives_and_the_next_run_sweeps(site, host, isolation, flags):
    site.visible(host.check("V1", leave_daemons(site)), check("V2", "true"), isolation=isolation)
    with verifying(site, "-j", "1", *flags) as process:
        host.arrival()
        with Descendants(process.pid) as processes:
            assert processes.alive()
            process.kill()
            assert processes.alive(PATIENCE) == []
    assert temporary_files(site) and site.entries() == []
    site.run("verify", "--select", "id:V2")
    assert temporary_files(site) == []


def test_a_run_does_not_sweep_away_the_files_of_one_under_way(site, host):
    write(site.workspace / "file", "text")
    site.visible(host.check("V1", after="cat $WARRANT_WORKSPACE/file"), check("V2", "true"))
    with verifying(site, "--select", "id:V1") as process:
        host.arrival()
        site.run("verify", "--select", "id:V2")
        host.release("V1")
        assert outcome(process) == [("V1", "pass")]
    site.run("log", "--verify")


@ARRANGEMENTS
def test_nothing_outlives_its_check(site, host, isolation, flags):
    site.visible(host.check("V1", leave_daemons(site)), host.check("V2"), isolation=isolation)
    with verifying(site, "-j", "1", *flags) as process:
        host.arrival()
        with Descendants(process.pid) as processes:
            def daemons():
                return [line for line in processes.alive() if line.startswith((b"sh\0", b"sleep"))]

            assert len(daemons()) == 2
            host.release("V1")
            assert host.arrival() == "V2" and daemons() == []
            host.release("V2")
            assert outcome(process) == [("V1", "pass"), ("V2", "pass")]
            assert processes.alive() == []
    assert temporary_files(site) == []


def test_locked_and_deep_folders_are_cleared_away_without_a_sandbox(site):
    site.visible(check("V1", "mkdir -p locked/$(printf 'd/%.0s' {1..300}); chmod 0 locked . ~"))
    site.run("verify", "--no-sandbox")
    assert temporary_files(site) == []


@ARRANGEMENTS
def test_checks_see_the_snapshot_and_not_the_live_folder(site, host, isolation, flags):
    write(site.workspace / "file", "as hashed\n")
    write(site.workspace / "node_modules" / "file", "left out\n")
    digest = site.run("snapshot").stdout.strip()
    site.visible(host.check("V1"), check("V2", "warrant-run grep -rh . ."), isolation=isolation)
    with verifying(site, "-j", "1", *flags) as process:
        host.arrival()
        write(site.workspace / "file", "changed\n")
        write(site.workspace / "new", "added\n")
        host.release("V1")
        run = json.loads(process.communicate(timeout=PATIENCE)[0])
    assert (run["snapshot"], run["results"][1]["output"].strip()) == (digest, "as hashed")


def test_a_check_whose_file_changes_during_the_run_never_runs_the_new_bytes(site, host):
    script = write(site.control / "checks" / "public" / "test", "#!/bin/sh\nexit 1\n")
    site.visible(host.check("V1", files=[]), check("V2", ["./test"]))
    site.run("approve")
    with verifying(site, "-j", "1") as process:
        host.arrival()
        write(script, "#!/bin/sh\nexit 0\n")
        host.release("V1")
        assert process.wait(PATIENCE) in (1, 2)
    write(script, "#!/bin/sh\nexit 1\n")
    site.run("gate", "merge", status=1)
