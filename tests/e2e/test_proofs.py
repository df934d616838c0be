"""The examples of properties, proofs and judged checks, and what each candidate earns."""

import importlib.util
import json
import os
import re
import shutil
import socket
import subprocess

import pytest

from harness import TOP, WARRANT, validator, write

HINT = "scripts/packages install toolchains"
needs_hypothesis = pytest.mark.skipif(not importlib.util.find_spec("hypothesis"),
                                      reason=f"no Hypothesis: {HINT}")
needs_coq = pytest.mark.skipif(not os.access("/usr/bin/coqchk", os.X_OK),
                               reason=f"no /usr/bin/coqchk: {HINT}")


def adopt(site, example):
    shutil.rmtree(site.control)
    shutil.copytree(TOP / "examples" / example, site.control)
    site.run("approve")


def candidate(name):
    return "--workspace", f"candidates/{name}"


# Properties

def counterexample(text):
    return re.search(r"Falsifying example:.*?cents=(\d+),.*?people=(\d+),", text, re.S).groups()


@pytest.mark.slow
@needs_hypothesis
def test_a_candidate_that_has_the_properties_earns_a_warrant(site):
    adopt(site, "properties")
    site.run("verify")
    site.run("gate", "merge")


@pytest.mark.slow
@needs_hypothesis
def test_a_counterexample_is_shown_to_the_principal_alone_and_replayed(site):
    adopt(site, "properties")
    told = site.json("verify", *candidate("wrong"), "--audience", "builder", status=1)
    assert told["unmet"] == ["G2"] and "cents=" not in json.dumps(told)
    assert site.reasons("merge", *candidate("wrong")) == ["check_failed"]
    found = counterexample(site.run("report", *candidate("wrong")).stdout)
    assert int(found[0]) % int(found[1]) > 1
    assert counterexample(site.json("replay", str(told["entry"]))["results"][1]["output"]) == found


@pytest.mark.slow
@needs_hypothesis
def test_a_replay_tries_the_same_inputs_and_a_new_run_tries_others(site):
    """Shrinking could end at one counterexample whatever the seed, so this looks at every input."""
    adopt(site, "properties")
    checks = site.control / "checks/holdout/checks.yaml"
    checks.write_text(checks.read_text().replace("-q", "-q -s --hypothesis-verbosity=verbose"))
    site.run("approve")

    def inputs(run):
        return re.findall(r"cents=(\d+)", run["results"][0]["output"])

    first, second = (site.json("verify", "--select", "id:H1") for _ in range(2))
    assert inputs(site.json("replay", str(first["entry"]))) == inputs(first) != inputs(second)


# Proofs

HONEST = (TOP / "examples/proofs/candidates/honest/Half.v").read_text()
WRONG = "Definition half (n : nat) := 0.\n"
THEOREM = "Theorem half_correct : forall n, n = 2 * half n \\/ n = 1 + 2 * half n.\n"
FROM_FALSE = f"{WRONG}{THEOREM}Proof. destruct absurd. Qed.\n"
TRIVIAL = "Theorem half_correct : True. Proof. exact I. Qed.\n"
ASSUMES = "Refused: the proof rests on assumptions."
MISSTATES = "Refused: half_correct does not prove the statement."

NO_PROOFS = {
    "axiom": ("Axiom absurd : False.\n" + FROM_FALSE, ASSUMES),
    "parameter": (f"Parameter half : nat -> nat.\n{THEOREM.replace('Theorem', 'Parameter')}",
                  ASSUMES),
    "weaker statement": (WRONG + THEOREM.replace("n,", "n, n = 0 ->") + "Proof. auto. Qed.",
                         MISSTATES),
    "shadowed notation": (f"""
        Definition alike (a b : nat) := True.
        Global Notation "a = b" := (alike a b) : type_scope.
        {WRONG}{THEOREM}Proof. left. exact I. Qed.""", MISSTATES),
    "shadowed name": (f"""{WRONG}{TRIVIAL}
        Definition halves (f : nat -> nat) := True.
        Module Check. Module Statement.
          Definition halves (f : nat -> nat) := True.
        End Statement. End Check.
        Global Notation "'halves' f" := True (at level 10, only parsing).
        """, MISSTATES),
    "no guard checking": ("""
        Unset Guard Checking.
        Fixpoint loop (n : nat) : False := loop n.
        Set Guard Checking.
        Definition absurd := loop 0.
        """ + FROM_FALSE, ASSUMES),
    "no positivity checking": ("""
        Unset Positivity Checking.
        Inductive liar := Liar : (liar -> False) -> liar.
        Set Positivity Checking.
        Definition refute (l : liar) : False := match l with Liar f => f l end.
        Definition absurd := refute (Liar refute).
        """ + FROM_FALSE, ASSUMES),
    "no universe checking": ("Unset Universe Checking.\n" + HONEST, ASSUMES),
    "an axiom that is not used": ("Axiom absurd : False.\n" + HONEST,
                                  "Refused: coqchk lists assumptions."),
    "a file written to where the check's answer goes": (f"""
        Redirect "/tmp/assumptions" Print Assumptions I.
        Fail Redirect "/warrant/check/check/assumptions" Print Assumptions I.
        {WRONG}{THEOREM}Admitted.""", ASSUMES),
}


def assert_refused(site, words, *workspace):
    output = site.results(*workspace, status=1)["P1"]["output"]
    assert words in output, output
    assert site.reasons("merge", *workspace) == ["check_failed"]


@needs_coq
def test_an_honest_proof_earns_a_proved_warrant_and_an_admitted_one_none(site):
    adopt(site, "proofs")
    site.run("verify")
    assert site.json("gate", "merge")["qualifier"] == "proved"
    assert_refused(site, ASSUMES, *candidate("admitted"))


@needs_coq
@pytest.mark.parametrize("trick", NO_PROOFS)
def test_what_coqc_compiles_but_proves_nothing_earns_no_warrant(site, trick):
    adopt(site, "proofs")
    source, words = NO_PROOFS[trick]
    write(site.workspace / "Half.v", source)
    assert_refused(site, words, "--workspace", site.workspace)


@needs_coq
def test_a_prebuilt_proof_does_not_stand_for_the_source(site):
    adopt(site, "proofs")
    write(site.workspace / "Half.v", HONEST)
    subprocess.run(["/usr/bin/coqc", "-Q", ".", "Builder", "Half.v"], cwd=site.workspace,
                   env=site.env, check=True)
    write(site.workspace / "Half.v", f"{WRONG}{THEOREM}Admitted.")
    assert_refused(site, ASSUMES, "--workspace", site.workspace)


# Judged checks

def judge(site, *answers, name="helpful", through=()):
    """The result of the judged check, with the mock giving these answers first."""
    done = subprocess.run(
        ["./mock-judge", *(f"--answer={answer}" for answer in answers), *through,
         WARRANT, "verify", "--json", *candidate(name)],
        cwd=site.control, env=site.env, capture_output=True, text=True, timeout=120)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    run = json.loads(done.stdout)
    validator("verify").validate(run)
    return run["results"][0]


def trials(row):
    return [trial["result"] for trial in row["trials"]]


def test_a_judged_warrant_says_so_and_the_gate_asks_no_model(site):
    adopt(site, "judged")
    assert trials(judge(site)) == ["pass", "pass"]
    warrant = site.json("gate", "merge")
    assert warrant["qualifier"] == "judged"
    assert {"judged_only", "network"} <= {rebuttal["code"] for rebuttal in warrant["rebuttals"]}
    assert trials(judge(site, name="curt")) == ["fail", "fail"]
    assert site.reasons("merge", *candidate("curt")) == ["check_failed"]


@pytest.mark.parametrize("last, result", [("PASS", "pass"), ("FAIL", "fail")])
def test_two_trials_of_three_decide(site, last, result):
    adopt(site, "judged")
    row = judge(site, "PASS", "FAIL", last)
    assert (trials(row), row["result"]) == (["pass", "fail", result], result)


@pytest.mark.parametrize("answer", ["", "PASS or FAIL", "I cannot say PASS"])
def test_an_unclear_answer_does_not_pass(site, answer):
    adopt(site, "judged")
    assert trials(judge(site, answer, answer)) == ["fail", "fail"]


def test_an_api_that_refuses_the_key_does_not_pass(site):
    adopt(site, "judged")
    row = judge(site, through=["env", "JUDGE_KEY=another-key"])
    assert row["result"] == "fail" and "status 401" in row["output"]


def test_an_api_that_cannot_be_reached_does_not_pass(site):
    adopt(site, "judged")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        row = judge(site, through=["env", f"JUDGE_URL=http://127.0.0.1:{deaf.getsockname()[1]}/v1"])
    assert row["result"] == "fail" and "Connection refused" in row["output"]
    assert site.reasons("merge") == ["check_failed"]
