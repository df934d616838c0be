"""The seven rules, tried on the workspace's build/warrant with nothing of the workspace's tests.

A cell cannot make cells, so the project below runs its check with --no-sandbox, and its gate allows
that. Each test also earns a warrant, so that a program which denies everything fails.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

WARRANT = Path(os.environ["WARRANT_WORKSPACE"], "build", "warrant")
CHECKS = "control/checks/holdout/checks.yaml"
LEDGER = "control/ledger/ledger.jsonl"
FILES = {
    "control/intent.md": "- G1: The answer is right.\n",
    "control/warrant.yaml": "version: 1\nproject: {workspace: ../app}\n"
                            "gates: {merge: {min_isolation: none}}\n",
    CHECKS: "checks:\n- {id: canary-id, covers: G1, statement: canary-words, strength: tested,\n"
            "   isolation: shared, run: [sh, canary.sh]}\n",
    "control/checks/holdout/canary.sh": 'echo canary-output; echo >>"TOP/runs"\n'
                                        'grep -qx 42 "$WARRANT_WORKSPACE/answer"\n',
    "app/answer": "42\n",
}


class Project:
    """One promise, one hidden check, and a workspace that passes it."""

    def __init__(self, top: Path) -> None:
        self.top = top
        for name, text in FILES.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(text.replace("TOP", str(top)))

    def read(self, name: str) -> str:
        return (self.top / name).read_text()

    def edit(self, name: str, old: str, new: str) -> None:
        assert old in self.read(name)
        (self.top / name).write_text(self.read(name).replace(old, new))

    def run(self, command: str, status: int = 0, **variables: str) -> str:
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.top),
               "WARRANT_HOME": str(self.top / "home"), **variables}
        done = subprocess.run([str(WARRANT), *command.split()], cwd=self.top / "control", env=env,
                              capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def reasons(self) -> list[str]:
        return [row["code"] for row in json.loads(self.run("gate merge --json", 1))["reasons"]]

    def earn(self) -> None:
        for command in ("approve", "verify --no-sandbox", "gate merge"):
            self.run(command)


@pytest.fixture
def project(tmp_path: Path) -> Project:
    return Project(tmp_path)


def test_rule_1_nothing_is_granted_before_an_approval(project: Project) -> None:
    project.run("verify --no-sandbox")
    assert project.reasons() == ["not_approved"]
    project.earn()


@pytest.mark.parametrize("name, old, new", [
    ("control/intent.md", "right", "close"),
    ("control/warrant.yaml", "none", "none, max_age: 7d"),
    ("control/checks/holdout/canary.sh", "-qx", "-q")])
def test_rule_1_a_change_voids_it(project: Project, name: str, old: str, new: str) -> None:
    project.earn()
    project.edit(name, old, new)
    project.run("verify --no-sandbox")
    assert project.reasons() == ["baseline_changed"]
    project.earn()


def test_rule_2_a_builders_own_keys_give_no_evidence(project: Project) -> None:
    project.run("approve")
    for command in ("approve", "verify --no-sandbox"):
        project.run(command, 2, WARRANT_HOME=str(project.top / "builder"))
    assert project.reasons() == ["no_evidence"]
    project.earn()


def test_rule_2_checks_in_the_workspace_are_refused(project: Project) -> None:
    project.earn()
    (project.top / "control/checks").rename(project.top / "app/checks")
    project.edit("control/warrant.yaml", "gates", "checks: {holdout: ../app/checks/holdout}\ngates")
    assert "lies in the workspace" in project.run("approve", 2)


def test_rule_2_a_policy_in_the_workspace_has_no_effect(project: Project) -> None:
    project.earn()
    project.edit("app/answer", "42", "7")
    (project.top / "app/warrant.yaml").write_text("version: 1\npending: G1\ngates: {merge: {}}\n")
    project.run("verify --no-sandbox", 1)
    assert project.reasons() == ["check_failed"]


@pytest.mark.parametrize("command, status", [("verify --no-sandbox", 1), ("gate merge", 1),
                                             ("report", 0)])
def test_rule_3_only_the_promise_is_named(project: Project, command: str, status: int) -> None:
    project.earn()
    project.edit("app/answer", "42", "7")
    project.run("verify --no-sandbox", 1)
    for form in ("", "--json"):
        assert "canary" in project.run(f"{command} {form}", status)
        told = project.run(f"{command} {form} --audience builder", status)
        assert "G1" in told and "canary" not in told


def test_rule_4_one_more_byte_needs_new_evidence(project: Project) -> None:
    project.earn()
    project.edit("app/answer", "\n", "\n\n")
    assert project.reasons() == ["no_evidence"]
    project.edit("app/answer", "\n\n", "\n")
    project.run("gate merge")


def test_rule_4_another_mode_needs_new_evidence(project: Project) -> None:
    project.earn()
    (project.top / "app/answer").chmod(0o755)
    assert project.reasons() == ["no_evidence"]


def test_rule_4_a_changed_check_needs_new_evidence(project: Project) -> None:
    project.earn()
    project.edit("control/checks/holdout/canary.sh", "-qx", "-q")
    project.run("approve")
    assert project.reasons() == ["no_evidence"]


def test_rule_5_a_check_that_has_not_run_earns_nothing(project: Project) -> None:
    project.run("approve")
    assert project.reasons() == ["no_evidence"]
    project.earn()


@pytest.mark.parametrize("run, reason", [("['false']", "check_failed"),
                                         ("[no-such-program]", "check_error")])
def test_rule_5_only_a_pass_earns_a_warrant(project: Project, run: str, reason: str) -> None:
    project.earn()
    project.edit(CHECKS, "[sh, canary.sh]", run)
    project.run("approve")
    project.run("verify --no-sandbox", 1)
    assert project.reasons() == [reason]


def test_rule_5_without_a_sandbox_nothing_is_run_unasked(project: Project) -> None:
    project.run("approve")
    assert "no sandbox" in project.run("verify", 2)
    assert not (project.top / "runs").exists()
    project.earn()


def test_rule_6_a_gate_runs_nothing_and_heeds_no_environment(project: Project) -> None:
    project.earn()
    for status in (0, 1):
        command = "gate merge --dry-run --json"
        assert project.run(command, status) == project.run(
            command, status, TZ="Asia/Tokyo", LC_ALL="tr_TR.UTF-8", CI="1")
        project.edit("app/answer", "\n", "\n\n")
    assert project.read("runs") == "\n"


def test_rule_7_each_step_only_adds_an_entry(project: Project) -> None:
    project.run("approve")
    for command, status in (("gate merge", 1), ("verify --no-sandbox", 0), ("gate merge", 0)):
        before = project.read(LEDGER)
        project.run(command, status)
        after = project.read(LEDGER)
        assert after.startswith(before) and after.count("\n") == before.count("\n") + 1
    project.run("log --verify")


def test_rule_7_a_cut_ledger_is_refused(project: Project) -> None:
    project.earn()
    project.edit(LEDGER, project.read(LEDGER).splitlines(keepends=True)[-1], "")
    project.run("log --verify", 1)
    project.run("gate merge", 2)


def test_rule_7_an_altered_ledger_is_refused(project: Project) -> None:
    project.earn()
    project.edit(LEDGER, '"pass"', '"fail"')
    project.run("log --verify", 1)
    project.run("gate merge", 2)
