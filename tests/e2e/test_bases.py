"""A change is measured against a base that its builder, and any stolen key, had no say in."""

import pytest

from agents import bind
from harness import check, write
from team import branch, ci_key, found
from test_commits import git

RISK = [{"name": "docs", "paths": ["*.md"]}, {"name": "code", "signoff": True}]
ALLOWED = {"filesystem": {"write": ["answer", "*.md"]}}
NAMING = pytest.mark.parametrize("flag", ["--base", "--merge-into"])


@pytest.fixture
def risky(site):
    """Main has earned the gate."""
    found(site, code="one\n")
    site.policy(risk=RISK)
    site.visible(check("V1", "true"))
    site.run("approve")
    site.run("signoff", "merge", "--rev", "main")
    site.first = site.earn("--rev", "main")
    return site


def docs_on(site, start):
    branch(site, "topic", start, **{"notes.md": "Docs.\n"})
    site.run("verify", "--rev", "topic")
    return "merge", "--rev", "topic"


@NAMING
def test_a_ref_to_warranted_files_is_a_base(risky, flag):
    assert risky.json("gate", *docs_on(risky, "main"), flag, "main")["risk"]["classes"] == ["docs"]


@pytest.mark.slow
@NAMING
def test_moving_main_does_not_shrink_a_change(risky, flag):
    moved = branch(risky, "main", pay="unseen\n")
    request = docs_on(risky, "main")
    assert risky.reasons(*request, flag, "main") == ["no_signoff"]
    assert risky.json("quote", *request, flag, "main")["paths"] == ["notes.md", "pay"]
    assert "main is no base" in risky.run("quote", *request, flag, "main").stdout
    assert risky.reasons(*request, flag, moved[:12]) == ["no_signoff"]
    if flag == "--merge-into":
        risky.run("verify", "--rev", "topic", flag, moved)
    risky.run("gate", *request, flag, moved)
    risky.run("log", "--verify")


def test_a_principal_can_accept_what_main_holds(risky):
    branch(risky, "main", pay="by a person\n")
    risky.run("signoff", "merge", "--rev", "main")
    risky.run("gate", *docs_on(risky, "main"), "--base", "main")


def test_a_ref_to_revoked_files_is_no_base(risky):
    risky.run("revoke", str(risky.first), "--reason", "It was wrong.")
    assert risky.reasons(*docs_on(risky, "main"), "--base", "main") == ["no_signoff"]


@pytest.fixture
def bound(site):
    """Under a contract that does not let `rules` be written."""
    site.start_commit = found(site, answer="42\n", rules="strict\n")
    return bind(site, ALLOWED)


def test_moving_main_does_not_hide_a_forbidden_file(bound):
    bound.run("verify", "--rev", "main", "--base", bound.start_commit)
    branch(bound, "main", rules="lax\n")
    branch(bound, "topic", **{"notes.md": ""})
    bound.run("verify", "--rev", "topic", "--merge-into", "main", status=None)
    assert bound.reasons("merge", "--rev", "topic", "--merge-into", "main") == ["violation"]


def test_the_first_snapshot_is_held_to_the_files_as_they_were_approved(bound):
    write(bound.workspace / "rules", "lax\n")
    bound.run("approve")
    bound.run("verify", status=None)
    assert bound.reasons("merge") == ["violation"]
    bound.run("log", "--verify")


@pytest.fixture
def baseless(site):
    """The same, but approved with no workspace at hand."""
    site.start_commit = found(site, answer="42\n", rules="strict\n")
    policy = site.policy
    site.policy = lambda **keys: policy(**keys, project={})
    site.here = "--workspace", site.workspace
    return bind(site, ALLOWED)


def test_a_contract_takes_no_first_base_from_a_ref_or_from_the_snapshot(baseless):
    told = baseless.refusal("verify", *baseless.here, "--rev", "main", "--base", "main")
    assert "main cannot be the base" in told and baseless.start_commit in told
    baseless.run("verify", *baseless.here)
    assert baseless.reasons("merge", *baseless.here) == ["contract_unchecked"]
    baseless.run("reopen", "--violations", *baseless.here)
    baseless.run("gate", "merge", *baseless.here)


def stolen_machine(site):
    return site.elsewhere("home", WARRANT_MACHINE_KEY=str(ci_key(site, "ci")))


@pytest.mark.slow
@pytest.mark.parametrize("change", ["same", "other"])
def test_a_base_that_a_compromised_key_has_set_is_void(bound, change):
    bound.run("verify", "--rev", "main", "--base", bound.start_commit, "--change", "same")
    forbidden = branch(bound, "topic", rules="lax\n")
    stolen_machine(bound).run("verify", "--rev", "topic", "--base", forbidden, "--change", "same")
    request = "--rev", "topic", "--change", change
    bound.run("verify", *request)
    warrant = bound.json("gate", "merge", *request)["entry"]
    bound.run("key", "revoke", "ci", "--compromised")
    assert bound.reasons("merge", *request) == ["contract_unchecked"]
    assert "compromised" in bound.json("why", str(warrant), status=None)["withdrawn"]
    bound.run("verify", *request, status=None)
    assert bound.reasons("merge", *request) == ["violation"]

    git(bound, "checkout", "-q", "main")
    branch(bound, "honest", **{"notes.md": ""})
    bound.earn("--rev", "honest", "--change", change)
    bound.run("log", "--verify")


def test_where_every_base_is_void_a_principal_must_name_one(baseless):
    forbidden = branch(baseless, "topic", rules="lax\n")
    topic, main = ((*baseless.here, "--rev", name) for name in ("topic", "main"))
    stolen_machine(baseless).run("verify", *topic, "--base", forbidden)
    baseless.run("key", "revoke", "ci", "--compromised")
    baseless.run("verify", *topic)
    assert baseless.reasons("merge", *topic) == ["contract_unchecked"]
    baseless.run("verify", *main, "--base", baseless.start_commit)
    baseless.run("gate", "merge", *main)


def test_a_compromised_keys_delivery_gives_a_gate_nothing_to_grant_on(site):
    write(site.workspace / "answer", "42\n")
    site.policy(pending=["G1"])
    site.visible(check("V1", "true"))
    site.run("approve")
    stolen_machine(site).run("deliver", "G1")
    site.earn()
    site.run("key", "revoke", "ci", "--compromised")
    assert site.reasons("merge") == ["no_checks"]
    site.run("deliver", "G1")
    site.run("gate", "merge")
    site.run("log", "--verify")


def test_a_word_for_one_purpose_vouches_for_no_other(site):
    found(site, answer="42\n", rules="strict\n")
    policy = site.policy
    site.policy = lambda **keys: policy(**keys, risk=RISK, gates={"merge": {}, "staging": {}})
    bind(site, ALLOWED).run("signoff", "merge", "--rev", "main")
    site.earn("--rev", "main")
    branch(site, "main", rules="lax\n")
    request = "--rev", "main", "--base", "main"
    site.run("signoff", "staging", "--rev", "main")
    site.run("verify", *request, status=None)
    assert site.reasons("merge", *request) == ["violation", "no_signoff"]
    site.run("reopen", "--violations", "--rev", "main")
    assert site.reasons("merge", *request) == ["no_signoff"]
