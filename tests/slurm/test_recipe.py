"""integrations/slurm, on a real cluster."""

import json
import os
import pwd
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from cluster import PATIENCE, TOP, Cluster, own_address, until

WARRANT = TOP / "build/warrant"
RECIPE = TOP / "integrations/slurm"
SIGN = '#!/bin/sh\nif [ "$1" -lt 0 ]; then echo negative; fi\n'
NEGATIVE = 'test -n "$(sh "$WARRANT_WORKSPACE/sign" -1)"'
ANSWER = "echo canary; warrant-run grep 42 answer"


class Project:
    """Of two shards, the first has the visible check and the second the hidden one.

    Each check is a script in a mounted folder, so a test can change it under the same baseline.
    """

    def __init__(self, top: Path, cluster: Cluster) -> None:
        self.top, self.cluster = top, cluster
        self.submitters: list[subprocess.Popen[str]] = []
        self.env = {**cluster.env, "HOME": str(top), "WARRANT_HOME": str(top / "home"),
                    "WARRANT": str(WARRANT), "GIT_CONFIG_NOSYSTEM": "1"}
        self.write("control/intent.md", "## Goals\n- G1: It knows signs.\n- G2: It answers.\n")
        for folder, name, promise, isolation, script in (("public", "V1", "G1", "shared", NEGATIVE),
                                                         ("holdout", "H1", "G2", "split", ANSWER)):
            self.write(f"outside/{name}", script)
            self.write(f"control/checks/{folder}/checks.yaml", json.dumps({"checks": [{
                "id": name, "covers": promise, "statement": "It holds.", "strength": "tested",
                "isolation": isolation, "run": f"sh {top}/outside/{name}"}]}))
        self.write("shop/sign", SIGN)
        self.git("init", "-q", "--template=", "--initial-branch=main")
        self.first = self.commit("answer", "42\n")
        self.approve()

    def write(self, name: str, text: str) -> None:
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_text(text)

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(
            ["git", "-c", "user.name=Builder", "-c", "user.email=builder@example.org", *arguments],
            cwd=self.top / "shop", env=self.env, text=True).strip()

    def commit(self, name: str, text: str) -> str:
        self.write(f"shop/{name}", text)
        self.git("add", "--all")
        self.git("commit", "-qm", "Change")
        return self.git("rev-parse", "HEAD")

    def run(self, *command: str | Path, status: int = 0) -> str:
        done = subprocess.run(command, cwd=self.top / "control", env=self.env, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)
        assert done.returncode == status, done
        return done.stdout + done.stderr

    def approve(self, **gate: int) -> None:
        self.write("control/warrant.yaml", json.dumps({
            "version": 1, "project": {"workspace": "../shop"}, "gates": {"merge": gate},
            "mutation": {"max": 3}, "sandbox": {"mounts": [str(self.top / "outside")]}}))
        self.run(WARRANT, "approve")

    def stall(self, check: str) -> None:
        """Until `release`, after which the check passes."""
        self.write(f"outside/{check}", f"until [ -e {self.top}/outside/go ]; do sleep 0.2; done")

    def release(self) -> None:
        self.write("outside/go", "")

    def submit(self, *flags: str) -> None:
        self.submitters.append(subprocess.Popen(
            [RECIPE / "submit", "--shards", "2", *flags, "merge", "../100% runs"], text=True,
            cwd=self.top / "control", env=self.env, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT))

    def told(self, status: int) -> str:
        """Waits for the submitter, and insists on its status."""
        told = self.submitters[-1].communicate(timeout=PATIENCE)[0]
        logs = {log.name: log.read_text() for log in self.top.glob("*/run-*/*.log")}
        assert self.submitters[-1].returncode == status, f"{told}{logs}\n{self.cluster.log()}"
        return told

    def gate_job(self) -> str:
        until(lambda: self.cluster.jobs("--name=warrant-gate"), "the gate to be queued")
        return self.cluster.jobs("--name=warrant-gate")[0]

    def last_task(self) -> str:
        """Waits until the second task runs alone, and gives its array's ID."""
        self.gate_job()
        until(lambda: [job[-2:] for job in self.cluster.jobs("--name=warrant-verify")] == ["_2"],
              "the first task to end")
        until(lambda: self.cluster.jobs("--states=RUNNING"), "the second task to start")
        return self.cluster.jobs("--name=warrant-verify")[0][:-2]

    def folder(self) -> Path:
        only, = self.top.glob("100% runs/run-*")
        return only

    def recorded(self, *kinds: str) -> list[Any]:
        lines = (self.top / "control/ledger/ledger.jsonl").read_text().splitlines()
        return [entry["data"] for entry in map(json.loads, lines) if entry["type"] in kinds]

    def reasons(self) -> list[str]:
        """Why the one decision in the ledger denies."""
        decision, = self.recorded("warrant", "denial")
        return [reason["code"] for reason in decision["reasons"]]


@pytest.fixture(scope="session")
def cluster() -> Iterator[Cluster]:
    if not own_address().startswith("127."):
        pytest.skip(f"Slurm would listen beyond loopback: the host's name gives {own_address()}")
    try:
        pwd.getpwuid(os.getuid())
    except KeyError:
        pytest.skip(f"Slurm refuses the user {os.getuid()}, who has no entry in passwd")
    # Not in pytest's folder: the path of a socket must be short.
    with tempfile.TemporaryDirectory(prefix="slurm-") as top:
        cluster = Cluster(Path(top))
        with cluster.running():
            yield cluster


@pytest.fixture
def project(tmp_path: Path, cluster: Cluster) -> Iterator[Project]:
    cluster.run("scontrol", "update", "PartitionName=all", "State=UP")
    project = Project(tmp_path, cluster)
    yield project
    cluster.clear()
    for submitter in project.submitters:
        if submitter.returncode is None:
            submitter.communicate(timeout=PATIENCE)


def test_the_cluster_listens_on_loopback_alone(cluster: Cluster) -> None:
    rows = [line.split() for table in Path("/proc/net").glob("tcp*")
            for line in table.read_text().splitlines()[1:]]
    listening = [row[1].split(":") for row in rows if row[3] == "0A"]
    assert [socket.inet_ntoa(bytes.fromhex(address)[::-1]) for address, port in listening
            if int(port, 16) in cluster.ports] == [own_address()] * 2


def test_a_good_commit_is_granted_with_a_machines_key_alone(project: Project) -> None:
    project.run(WARRANT, "key", "new", "ci")
    project.run(WARRANT, "key", "add", "ci", "--role=examiner", "--role=gatekeeper")
    project.write("principal.pub", project.run(WARRANT, "key", "export", "principal"))
    project.env.update(WARRANT_HOME=str(project.top / "cluster-home"),
                       WARRANT_MACHINE_KEY=str(project.top / "home/keys/ci.pem"),
                       WARRANT_TRUST=str(project.top / "principal.pub"))
    project.submit()
    assert project.first in project.told(0)
    assert project.reasons() == [] and len(project.recorded("verify")) == 2
    assert project.folder().stat().st_mode & 0o077 == 0
    project.run(WARRANT, "log", "--verify")


def test_a_hidden_failure_is_denied_and_stays_hidden(project: Project) -> None:
    project.commit("answer", "41\n")
    project.submit("--audience", "builder", "--mutate-shards", "1")
    told = project.told(1)
    assert "It answers." in told and "canary" not in told and "H1" not in told
    assert project.reasons() == ["check_failed"]


def test_branches_that_move_after_submission_change_nothing(project: Project) -> None:
    project.git("checkout", "-qb", "topic")
    project.commit("answer", "42, surely\n")
    project.git("checkout", "-q", "main")
    project.commit("notes", "Only on main.\n")
    subject = ("--rev", "topic", "--merge-into", "main")
    merged = json.loads(project.run(WARRANT, "snapshot", "--json", *subject))["snapshot"]
    project.cluster.run("scontrol", "update", "PartitionName=all", "State=DOWN")
    project.submit(*subject, "--base", "main~", "--change", "topic", "--workspace", "../shop")
    project.gate_job()
    project.commit("sign", "exit 1\n")
    project.git("checkout", "-q", "topic")
    project.commit("answer", "41\n")
    project.cluster.run("scontrol", "update", "PartitionName=all", "State=UP")
    project.told(0)
    assert [each["snapshot"] for each in project.recorded("warrant")] == [merged]


@pytest.mark.parametrize("how", [[], ["--batch", "--signal=USR1"]], ids=["cancelled", "killed"])
def test_a_task_that_dies_is_a_denial(project: Project, how: list[str]) -> None:
    project.stall("H1")
    project.submit()
    project.cluster.run("scancel", *how, f"{project.last_task()}_2")
    assert "Missing shards: 2/2" in project.told(1)
    assert project.reasons() == ["no_evidence"]


def test_an_array_that_never_ran_is_a_denial(project: Project) -> None:
    project.cluster.run("scontrol", "update", "PartitionName=all", "State=DOWN")
    project.submit()
    project.gate_job()
    project.cluster.run("scancel", *project.cluster.jobs("--name=warrant-verify"))
    project.cluster.run("scontrol", "update", "PartitionName=all", "State=UP")
    project.told(1)
    assert set(project.reasons()) == {"no_evidence"}


def test_requeueing_finishes_a_task_and_washes_no_failure_out(project: Project) -> None:
    project.write("outside/V1", "false")
    project.stall("H1")
    project.submit()
    array = project.last_task()
    failed = (project.folder() / "verify-1.bundle").read_bytes()
    project.write("outside/V1", "true")
    project.cluster.run("scontrol", "requeue", f"{array}_1,{array}_2")
    until(lambda: not project.cluster.jobs("--states=RUNNING,COMPLETING"), "the task to stop")
    project.release()
    assert "Missing" not in project.told(1)
    assert "there already" in (project.folder() / "verify-1.log").read_text()
    assert (project.folder() / "verify-1.bundle").read_bytes() == failed
    assert project.reasons() == ["check_failed"]


def test_a_cancelled_gate_is_no_grant_and_can_be_run_by_hand(project: Project) -> None:
    project.stall("H1")
    project.submit()
    project.cluster.run("scancel", project.gate_job())
    project.release()
    assert "gave no verdict" in project.told(2)
    assert project.recorded("warrant", "denial") == []
    until(lambda: not project.cluster.jobs(), "the array to end")
    project.run(RECIPE / "gate.sbatch", project.folder())
    assert project.reasons() == []


def test_a_refused_bundle_does_not_leave_the_gate_to_older_evidence(project: Project) -> None:
    project.run(WARRANT, "verify", "--rev", "HEAD")
    project.stall("H1")
    project.submit()
    project.last_task()
    (project.folder() / "verify-1.bundle").write_text("torn")
    project.release()
    assert "verify-1.bundle" in project.told(2)
    assert project.recorded("warrant", "denial") == []


def test_shards_of_mutate_give_the_score_that_the_gate_demands(project: Project) -> None:
    project.approve(min_mutation_score=1)
    project.submit("--mutate-shards", "2", "--audience", "builder")
    assert "-lt" not in project.told(0)
    assert len(list(project.folder().glob("mutate-*.bundle"))) == 2
    project.run(WARRANT, "mutate", "--rev", "HEAD")
    sharded, whole = project.recorded("mutation")
    assert sharded["mutants"] == whole["mutants"]


def test_a_missing_shard_of_mutate_is_a_denial(project: Project) -> None:
    project.approve(min_mutation_score=1)
    project.cluster.run("scontrol", "update", "PartitionName=all", "State=DOWN")
    project.submit("--mutate-shards", "2")
    project.gate_job()
    project.cluster.run("scancel", project.cluster.jobs("--name=warrant-mutate")[0])
    project.cluster.run("scontrol", "update", "PartitionName=all", "State=UP")
    project.told(1)
    assert project.reasons() == ["no_mutation_score"]


@pytest.mark.parametrize("flags, cause", [
    (["--rev", "nowhere"], "nowhere"), (["--shards", "0"], "usage"), (["--bogus", "1"], "usage"),
    (["--shards", "5000", "--mutate-shards", "2"], "Invalid job array"),
    (["--mutate-shards", "5000"], "Invalid job array")])
def test_a_refused_submission_leaves_no_job(project: Project, flags: list[str], cause: str) -> None:
    project.cluster.run("scontrol", "update", "PartitionName=all", "State=DOWN")
    project.submit(*flags)
    assert cause in project.told(2)
    assert project.cluster.jobs() == []
