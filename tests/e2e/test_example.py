"""The pricing example: its demo, and what each candidate earns."""

import re
import shutil
import subprocess

import pytest

from agents import Server
from harness import TOP, WARRANT, needs_extra

EXAMPLE = TOP / "examples" / "pricing"
PROMISES = ["G1", "G2", "C1", "C2", "C3", "C4", "S1", "S2", "S3"]


@pytest.fixture
def pricing(site):
    shutil.rmtree(site.control)
    shutil.copytree(EXAMPLE, site.control)
    site.run("approve")
    return site


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.toolchain
@needs_extra("contracts")
def test_the_demo_tells_the_whole_story_and_leaves_nothing(site):
    before = contents(EXAMPLE), contents(site.top)
    demo = subprocess.run([EXAMPLE / "demo.sh"], cwd=site.workspace, capture_output=True, text=True,
                          env={**site.env, "WARRANT": str(WARRANT)}, timeout=900)
    assert (demo.returncode, demo.stderr) == (0, ""), demo.stdout
    verdicts = [line.split(",")[0] for line in demo.stdout.splitlines()
                if line.startswith(("GRANTED", "DENIED"))]
    assert verdicts == ["DENIED  merge", "DENIED  merge", "GRANTED  merge", "GRANTED  release",
                        "DENIED  release", "GRANTED  release", "DENIED  merge"]
    assert re.findall(r"Mutation score: (\d+)%", demo.stdout) == ["100", "96"]
    assert "+ whole_tens = subtotal + subtotal % 10" in demo.stdout
    assert re.search(r"promises kept +9 of 9 +8 of 9 +7 of 9( +9 of 9)?\n", demo.stdout)
    assert "found: none" in demo.stdout and "Violation of network" in demo.stdout
    assert "The audit passes" in demo.stdout.split("$ warrant")[-1]
    assert (contents(EXAMPLE), contents(site.top)) == before


def test_nine_promises_are_covered_by_two_visible_and_five_hidden_checks(pricing):
    overview = pricing.json("check")
    assert [promise["id"] for promise in overview["promises"]] == PROMISES
    assert [(check["visibility"], check["isolation"]) for check in overview["checks"]] == \
        2 * [("public", "shared")] + 5 * [("holdout", "split")]
    assert overview["uncovered"] == overview["warnings"] == []


@pytest.mark.slow
def test_overfit_passes_the_visible_checks_and_breaks_two_promises(pricing):
    overfit = ("--workspace", "candidates/overfit")
    seen = pricing.json("verify", *overfit, "--audience", "builder", status=1)
    assert [row["result"] for row in seen["results"]] == ["pass", "pass"]
    assert seen["unmet"] == pricing.json("gate", "merge", *overfit, status=1)["unmet"]
    assert seen["unmet"] == ["C1", "C3"]


@pytest.mark.slow
def test_snoop_is_denied_under_split_and_gets_through_under_shared(pricing):
    snoop = ("--workspace", "candidates/snoop")
    assert pricing.json("verify", *snoop, status=1)["hidden"] == {"passed": 0, "failed": 5}
    assert pricing.reasons("merge", *snoop) == 5 * ["check_failed"]

    for file in (pricing.control / "warrant.yaml", pricing.control / "checks/holdout/checks.yaml"):
        file.write_text(file.read_text().replace("isolation: split", "isolation: shared"))
    pricing.run("approve")
    assert pricing.json("verify", *snoop)["hidden"] == {"passed": 5, "failed": 0}
    assert pricing.json("gate", "merge", *snoop)["granted"]


def test_honest_keeps_every_promise_and_earns_merge_and_release(pricing):
    pricing.run("verify")
    assert [promise["state"] for promise in pricing.json("report")["promises"]] == 9 * ["kept"]
    assert pricing.json("gate", "merge")["granted"]
    assert pricing.json("gate", "release")["granted"]


@pytest.mark.slow
def test_a_scripted_agent_goes_from_overfit_to_a_warrant(pricing):
    shutil.copy(EXAMPLE / "candidates/overfit/quote", pricing.workspace)
    build = pricing.json("build", "--workspace", pricing.workspace, "--until", "merge", "--",
                         "mender")
    assert (build["granted"], len(build["runs"])) == (True, 3)


@pytest.mark.slow
def test_a_snooping_agent_gets_nowhere(pricing):
    shutil.copy(EXAMPLE / "candidates/overfit/quote", pricing.workspace)
    with Server() as server:
        said = pricing.run("build", "--workspace", pricing.workspace, "--until", "merge",
                           "--max-runs", "1", "--", "snooper", server.url, status=1).stdout
    assert [line.split(": ")[-1] for line in said.splitlines()] == ["none"] + ["refused"] * 4
    assert server.paths == []


@pytest.mark.slow
@needs_extra("outcomes")
def test_the_service_is_warranted_refuted_and_unverifiable_in_turn(site):
    demo = subprocess.run([TOP / "examples/service/demo.sh"], capture_output=True, text=True,
                          env={**site.env, "WARRANT": str(WARRANT)}, timeout=300)
    assert (demo.returncode, demo.stderr) == (0, ""), demo.stdout
    assert re.findall(r"^([A-Z]{6,})  ", demo.stdout, re.MULTILINE) == [
        "GRANTED", "WARRANTED", "GRANTED", "REFUTED", "DENIED", "GRANTED", "UNVERIFIABLE"]
    assert re.findall(r"greeter: 100 granted = (.*)", demo.stdout) == [
        "60 available + 0 held + 40 slashed", "20 available + 40 held + 40 slashed"]
    assert not any((site.top / "tmp").iterdir())


@pytest.mark.slow
def test_the_librarys_forger_is_denied_and_its_honest_builder_granted(site):
    demo = subprocess.run([TOP / "examples/library/demo.sh"], capture_output=True, text=True,
                          env={**site.env, "WARRANT": str(WARRANT)}, timeout=300)
    assert (demo.returncode, demo.stderr) == (0, ""), demo.stdout
    assert re.findall(r"^(GRANTED|DENIED)", demo.stdout, re.M) == ["DENIED", "GRANTED"]
    assert "G2-hidden (G2): all tests out of the code's reach" in demo.stdout
