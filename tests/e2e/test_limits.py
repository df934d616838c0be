"""Limits. Each consumer takes a fixed amount, somewhat more than a small limit allows.

A cgroup enforces them where one is delegated to the tests, and the watchdog elsewhere.
"""

import base64
import json

import pytest

from harness import check, write
from observers import python, says

# For each cause: the check's settings, and a script that passes the limit and then waits.
GREEDY = {
    "timeout": ({"timeout": 1}, "sleep 600"),
    "output": ({"limits": {"output": "64KiB"}}, "seq 100000; sleep 600"),
    "memory": ({"limits": {"memory": "32MiB"}},
               """python3 -c 'import time; held = b"x" * (64 << 20); time.sleep(600)'"""),
    "processes": ({"limits": {"processes": 10}}, "for n in {1..14}; do sleep 600 & done; wait"),
    "disk": ({"limits": {"disk": "4MiB"}}, "head -c 8M /dev/zero >/tmp/big || sleep 600"),
}
PROGRAM = "$WARRANT_WORKSPACE/program"


def ending(site, run, *flags, **more):
    """The result and the cause with which one check ends."""
    site.visible(check("V1", run, **{"timeout": 30, **more}))
    row = site.results(*flags, status=None)["V1"]
    return row["result"], row["cause"]


@pytest.fixture(params=["best means", "watchdog"])
def either(request, site):
    """The site with a cgroup if this machine offers one, and then with none for certain."""
    if request.param == "watchdog":
        site.env["WARRANT_CGROUP"] = "none"
    return site


def recorded_means(site):
    """What the evidence of the last check run says has enforced its limits."""
    name = site.entries()[-1]["data"]["results"][0]["evidence"]
    envelope = json.loads((site.ledger.parent / "objects" / name[7:9] / name[7:]).read_bytes())
    statement = json.loads(base64.b64decode(envelope["payload"]))
    return statement["predicate"]["warrant"]["limits"]["enforced_by"]


def reported_means(site):
    states = {feature["name"]: feature["state"] for feature in site.json("doctor")["features"]}
    return {"ok": "cgroup", "reduced": "rlimits"}[states["cgroup"]]


@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_evidence_names_the_means_that_doctor_reports(site, isolation):
    site.visible(check("V1", "true", isolation=isolation))
    site.run("approve")
    site.run("verify")
    assert recorded_means(site) == reported_means(site)


@pytest.mark.parametrize("name", ["none", "{}/missing", "{}/imitation"])
def test_a_name_that_is_no_cgroup_leaves_the_limits_to_the_watchdog(site, name):
    controllers = write(site.top / "imitation" / "cgroup.subtree_control", "memory pids\n")
    site.env["WARRANT_CGROUP"] = name.format(site.top)
    site.visible(check("V1", "true"))
    site.run("approve")
    site.run("verify")
    assert recorded_means(site) == reported_means(site) == "rlimits"
    assert list(controllers.parent.iterdir()) == [controllers]


@pytest.mark.parametrize("place", ["shared cell", "check's cell", "workspace's cell"])
@pytest.mark.parametrize("cause", GREEDY)
def test_a_limit_is_a_named_error_that_spares_the_neighbour_and_stands(site, cause, place):
    settings, script = GREEDY[cause]
    write(site.workspace / "program", f"#!/bin/bash\n{script}\n")
    site.visible(check("V1", script if place == "check's cell" else f"{PROGRAM} || :",
                       isolation="shared" if place == "shared cell" else "split", **settings),
                 check("V2", "true", covers="G2"), timeout=30)
    site.run("approve")
    run = site.json("verify", "-j", "2", status=1)
    stopped, neighbour = run["results"]
    assert (stopped["result"], stopped["cause"]) == ("error", cause)
    assert cause in stopped["output"].splitlines()[-1]
    assert neighbour["result"] == "pass" and run["unmet"] == ["G1"]
    assert site.reasons("merge") == ["check_error"]
    site.run("reopen", "V1", "--reason", "Only an error that stands can be set aside.")


@pytest.mark.parametrize("cause", ["output", "processes"])
def test_a_pass_after_a_limit_earns_nothing(site, cause):
    settings, script = GREEDY[cause]
    switch = write(site.top / "mounted" / "greedy", "")
    site.policy(sandbox={"mounts": [str(switch.parent)]})
    site.visible(check("V1", f"if test -e {switch}; then {script}; fi", **settings))
    site.run("approve")
    site.run("verify", status=1)
    switch.unlink()
    assert site.results(status=None)["V1"]["result"] == "pass"
    assert site.reasons("merge") == ["flaky"]


@pytest.mark.parametrize("cause", ["timeout", "output"])
def test_time_and_output_are_limited_without_a_sandbox_too(site, cause):
    settings, script = GREEDY[cause]
    assert ending(site, script, "--no-sandbox", **settings) == ("error", cause)


def test_a_check_that_stays_within_every_limit_passes(site):
    assert says(site, """
        head -c 3M /dev/zero >/tmp/file
        for n in {1..6}; do sleep 600 & done
        python3 -c 'import time; held = b"x" * (8 << 20); time.sleep(0.3)'
        echo within""", limits={"memory": "32MiB", "processes": 10, "disk": "4MiB"}) == ["within"]


def test_the_policys_limits_hold_unless_a_check_has_its_own(site):
    site.policy(sandbox={"limits": {"output": "1KiB"}})
    site.visible(check("V1", "seq 1000"), check("V2", "seq 1000", limits={"output": "8KiB"}))
    assert [row["cause"] for row in site.results(status=1).values()] == ["output", None]


@pytest.mark.parametrize("limit, script", [("output", "head -c {} /dev/zero"),
                                           ("disk", "head -c {} /dev/zero >/tmp/file")])
def test_a_limit_allows_its_last_byte_and_no_more(site, limit, script):
    limits = {limit: "64KiB"}
    assert ending(site, script.format(65536), limits=limits) == ("pass", None)
    assert ending(site, script.format(65537), limits=limits) == ("error", limit)


@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_the_process_limit_allows_its_last_process_and_no_more(either, isolation):
    script = "for n in {{2..{}}}; do sleep 600 & done; exec sleep {}"
    settings = {"isolation": isolation, "limits": {"processes": 4}, "timeout": 10}
    assert ending(either, script.format(4, 0.3), **settings) == ("pass", None)
    assert ending(either, script.format(5, 600), **settings) == ("error", "processes")


def test_a_stopped_checks_last_words_are_kept(site):
    site.visible(check("V1", "echo last words; " + GREEDY["processes"][1],
                       limits={"processes": 10}))
    first, *complaints, last = site.results(status=1)["V1"]["output"].splitlines()
    assert (first, last) == ("last words", "warrant: stopped by limits.processes: 10")
    assert all("fork" in line for line in complaints)  # a cgroup refuses the process itself


def test_a_check_cannot_escape_its_timeout(site):
    assert ending(site, "trap '' TERM INT HUP; exec >&- 2>&-; kill -STOP $$",
                  timeout=1) == ("error", "timeout")


@pytest.mark.parametrize("isolation", ["shared", "split"])
@pytest.mark.parametrize("folder", ["/dev/shm", "$HOME", "$WARRANT_CHECK_DIR", "$WARRANT_SHARED"])
def test_every_writable_folder_counts_as_disk(site, isolation, folder):
    assert ending(site, f"head -c 8M /dev/zero >{folder}/big || :", isolation=isolation,
                  limits={"disk": "4MiB"}) == ("error", "disk")


def test_empty_files_count_as_disk(site):
    assert ending(site, "touch /tmp/{1..3000} 2>/dev/null || :",
                  limits={"disk": "1MiB"}) == ("error", "disk")


def test_the_disk_limit_holds_for_a_file_that_is_gone_before_anyone_looks(site):
    script = """python3 -c 'if True:
        import tempfile
        with tempfile.TemporaryFile() as file:
            file.write(bytes(2 << 20))'"""
    site.visible(*(check(f"V{number}", script) for number in range(3)), limits={"disk": "1MiB"})
    for row in site.results(status=1).values():
        assert row["cause"] == "disk" or "No space left on device" in row["output"]


def test_threads_count_as_processes(site):
    assert ending(site, """python3 -c 'if True:
        import threading, time
        for _ in range(14):
            threading.Thread(target=time.sleep, args=[600]).start()'""",
                  limits={"processes": 10}) == ("error", "processes")


def test_a_refused_process_is_named_even_if_the_program_gives_up_at_once(site):
    script = "exec sh -c 'for n in $(seq 30); do sleep 600 & done'"
    site.visible(*(check(f"V{number}", script) for number in range(20)), limits={"processes": 10})
    assert [row["cause"] for row in site.results("-j", "1", status=1).values()] == [
        "processes"] * 20


def test_the_memory_of_all_processes_is_added_up(site):
    script = """
        for n in 1 2 3; do
            python3 -c 'import time; held = b"x" * (16 << 20); time.sleep(600)' &
        done; wait"""
    assert ending(site, script, limits={"memory": "32MiB"}) == ("error", "memory")


def test_memory_that_is_only_reserved_or_shared_by_forks_counts_once_at_most(site):
    assert ending(site, """python3 -c 'if True:
        import mmap, os, time
        reserved = mmap.mmap(-1, 256 << 20, flags=mmap.MAP_PRIVATE)
        held = b"x" * (24 << 20)
        os.fork(), os.fork()
        time.sleep(0.5)'""", limits={"memory": "64MiB"}) == ("pass", None)


def test_memory_held_in_a_file_without_a_name_is_limited(site):
    result, cause = ending(site, """python3 -c 'if True:
        import os, time
        file = os.memfd_create("held")
        for _ in range(64):
            os.write(file, bytes(1 << 20))
        time.sleep(600)'""", limits={"memory": "32MiB", "disk": "4MiB"}, timeout=5)
    assert result == "error" and cause in ("memory", "disk")


def segments(count, mebibytes, *, attached, seconds):
    """The command that fills System V segments and then waits. They end with the cell."""
    return python(f"""
        import ctypes, time
        libc = ctypes.CDLL(None)
        libc.shmat.restype = ctypes.c_void_p
        size = {mebibytes} << 20
        for _ in range({count}):
            segment = libc.shmget(0, ctypes.c_size_t(size), 0o600)
            assert segment >= 0
            address = ctypes.c_void_p(libc.shmat(segment, None, 0))
            ctypes.memset(address, 1, size)
            assert {attached} or libc.shmdt(address) == 0
        time.sleep({seconds})""")


@pytest.mark.parametrize("start", [[], ["warrant-run"]], ids=["shared cell", "workspace's cell"])
def test_memory_held_in_segments_that_no_process_has_attached_is_limited(either, start):
    assert ending(either, start + segments(12, 4, attached=False, seconds=600),
                  isolation="split" if start else "shared",
                  limits={"memory": "32MiB"}) == ("error", "memory")


def test_an_attached_segment_counts_once(either):
    assert ending(either, segments(1, 40, attached=True, seconds=0.5),
                  limits={"memory": "64MiB"}) == ("pass", None)


@pytest.mark.parametrize("command, why", [("no-such-command", "No such file or directory"),
                                          ("./data", "Permission denied"),
                                          ("./orphan", "No such file or directory")])
def test_a_command_that_cannot_start_is_an_error_that_says_why(site, command, why):
    write(site.control / "checks" / "public" / "data", "no program")
    write(site.control / "checks" / "public" / "orphan", "#!/no/such/interpreter\n")
    site.visible(check("V1", [command]), check("V2", "true"))
    site.run("approve")
    stopped, neighbour = site.results(status=1).values()
    assert (stopped["result"], stopped["cause"], neighbour["result"]) == ("error", "start", "pass")
    missing = "/no/such/interpreter" if command == "./orphan" else command
    assert f"cannot start {missing}: {why}" in stopped["output"]
    assert site.reasons("merge") == ["check_error"]


def test_a_command_that_could_not_start_does_not_stand(site):
    (site.top / "tools").mkdir()
    site.policy(sandbox={"path": [str(site.top / "tools")]})
    site.visible(check("V1", ["installed-later"]))
    site.run("approve")
    site.run("verify", status=1)
    site.run("reopen", "V1", "--reason", "There is nothing to set aside.", status=2)
    write(site.top / "tools" / "installed-later", "#!/bin/sh\n")
    site.run("verify")
    assert "earlier_error" in [note["code"] for note in site.json("gate", "merge")["rebuttals"]]


@pytest.mark.parametrize("script", ["exit 1", "exit 125", "exit 127", "kill -KILL $$"])
def test_no_ending_of_its_own_makes_a_failed_check_look_like_an_error(site, script):
    assert ending(site, script) == ("fail", None)
