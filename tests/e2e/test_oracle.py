"""A builder that spells hidden inputs in its verdicts gets no more than SPEC.md says."""

import collections
import itertools
import json
import math

import pytest

from harness import check, write
from test_trials import scripted

BUILDER = "--audience", "builder"
COVERS = {"H1": "G1", "H2": "G1", "H3": "G2"}
# The builder's program reads a hidden input, and ends in one of the ways that a check can tell.
PROGRAM = """
    #!/bin/bash
    read -r symbol
    case $symbol in
    pass) echo right ;;
    wrong) echo wrong; exit 7 ;;
    flood) yes >&2 ;;
    crash) kill -SEGV $$ ;;
    esac
    """
FAILURES = ("wrong", "flood", "crash")


def figure(covers):
    """In bits, for a run in which the machinery does not fail."""
    return sum(math.log2(size + 1) for size in collections.Counter(covers.values()).values())


def without_the_builders_own(value):
    """Less what the builder knew before the run, or measures in its visible checks."""
    if isinstance(value, list):
        return [without_the_builders_own(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {key: without_the_builders_own(item) for key, item in value.items()
            if key not in ("snapshot", "entry", "milliseconds", "seed")}


def observe(site, change):
    """All that a builder's commands tell of one run."""
    before = len(site.entries())
    seen = []
    for words in (["verify"], ["verify", "--select", "holdout"], ["report"], ["gate", "merge"]):
        done = site.run(*words, *BUILDER, "--change", change, "--json", status=None)
        value = json.loads(done.stdout)
        value.pop("rebuttals", None)  # they count the failures of the whole ledger
        entries = (value.get("entry") or before) - before
        seen.append([done.returncode, done.stderr, entries, without_the_builders_own(value)])
        if done.returncode == 0 and words == ["verify"]:
            break
    return json.dumps(seen)


@pytest.mark.slow
def test_no_more_secrets_can_be_told_apart_than_the_figure_allows(site):
    inputs = site.top / "inputs"
    inputs.mkdir()
    write(site.workspace / "program", PROGRAM)
    site.policy(sandbox={"mounts": [str(inputs)]})
    site.visible(check("V1", "true"))
    site.hidden(*(check(name, f"warrant-run ./program <{inputs / name}", covers=promise,
                        limits={"output": "64KiB"}) for name, promise in COVERS.items()))
    site.run("approve")
    # Each choice of failing checks, and then each of those again with other kinds of failure.
    secrets = {tuple(FAILURES[(place + shift) % len(FAILURES)] if fails else "pass"
                     for place, fails in enumerate(failing))
               for failing in itertools.product((False, True), repeat=len(COVERS))
               for shift in (0, 1)}
    observations = set()
    for number, secret in enumerate(sorted(secrets)):
        for name, symbol in zip(COVERS, secret):
            write(inputs / name, symbol + "\n")
        write(site.workspace / "number", str(number))
        observations.add(observe(site, f"change-{number}"))
    allowed = round(2 ** figure(COVERS))
    assert (len(secrets), len(observations), allowed) == (15, 6, 6)


def test_hidden_tests_that_do_not_build_add_one_bit_for_the_whole_run(site):
    inputs = site.top / "inputs"
    site.policy(sandbox={"mounts": [str(inputs)]})
    site.hidden(*({"id": name, "covers": "G1", "statement": "It loads.", "tests": "unittest",
                   "files": "test_z.py"} for name in ("H1", "H2")))
    write(site.control / "checks/holdout/test_z.py", "import program\n")
    write(site.workspace / "program.py", f"""
        import os
        exec(open("{inputs}/" + os.environ["WARRANT_CHECK_ID"]).read())
        """)
    inputs.mkdir()
    site.run("approve")
    secrets = [("os._exit(0)", "os._exit(3)"), ("import absent", "os._exit(0)"), ("1 / 0", "(")]
    observations = []
    for number, secret in enumerate(secrets):
        for name, symbol in zip(("H1", "H2"), secret):
            write(inputs / name, symbol)
        write(site.workspace / "number", str(number))
        observations.append(observe(site, f"change-{number}"))
    assert observations[0] != observations[1] == observations[2]


def test_a_failed_snapshot_answers_no_second_question(site):
    """Its code could choose the question by the clock, and a snapshot counts as one attempt."""
    with scripted(["false", "true", "false", "false"]) as command:
        site.hidden(check("H1", command, network=True),
                    check("H2", command, network=True, covers="G2"))
        runs = [site.json("verify", "-j1", *BUILDER, status=1) for _ in range(2)]
        assert [(run["unmet"], run["flaky"], run["hidden"]) for run in runs] == [
            (["G1"], [], {"passed": 1, "failed": 1})] * 2
        assert site.json("verify", "-j1", status=1)["unmet"] == ["G1", "G2"]


def test_a_reopened_failure_is_run_again_for_a_builder(site):
    with scripted(["false", "true", "true"]) as command:
        site.hidden(check("H1", command, network=True))
        site.run("approve")
        site.run("verify", *BUILDER, status=1)
        site.run("reopen", "H1", "--reason", "It was the machine.")
        site.run("verify", *BUILDER)
    site.run("gate", "merge")
