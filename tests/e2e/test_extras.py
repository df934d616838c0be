"""The core without its extras refuses what needs one, and warrant starts only its own."""

import os
import shutil

import pytest

from agents import agent, bind
from harness import TOOLS, WARRANT, check, needs_extra, write

PROBE = {"id": "P", "gate": "merge", "covers": "G1", "statement": "It is live.",
         "source": "the world", "run": "true"}
CALL = '{"tool_name": "Task"}'
KEYS = {
    "contract": ("contracts", {"builder": {"contract": "contract.yaml"}}),
    "mutation": ("mutation", {"mutation": {"max": 5}}),
    "min_mutation_score": ("mutation", {"gates": {"merge": {"min_mutation_score": 50}}}),
    "probes": ("outcomes", {"probes": [PROBE]}),
    "bond": ("outcomes", {"risk": [{"name": "any", "bond": 5}]}),
}


@pytest.fixture
def core(site):
    """Options with which the site runs a warrant that was built without extras."""
    site.visible(check("V1", "true"))
    write(site.workspace / "app.py", "")
    return {"executable": TOOLS / "warrant-core"}


def test_the_core_alone_grants_and_denies(site, core):
    site.run("approve", **core)
    site.run("gate", "merge", status=1, **core)
    site.run("verify", **core)
    site.run("gate", "merge", **core)
    for command in (["report"], ["why"], ["quote", "merge"], ["log", "--verify"]):
        site.run(*command, **core)
    site.run("log", "--verify")


def test_both_builds_derive_each_others_decisions_on_risk(site, core):
    site.policy(risk=[{"name": "any"}])
    site.earn()
    site.run("gate", "merge", **core)
    site.run("log", "--verify", **core)
    site.run("log", "--verify")


@pytest.mark.parametrize("key", KEYS)
def test_a_policy_that_needs_a_missing_extra_is_refused(site, core, key):
    extra, keys = KEYS[key]
    site.policy(**keys)
    for command in (["approve"], ["verify"], ["gate", "merge", "--audience", "builder"]):
        assert f'key "{key}" needs the extra "{extra}"' in site.refusal(*command, **core)


@needs_extra("mutation")
def test_a_stored_policy_that_needs_a_missing_extra_is_not_audited_without_it(site, core):
    site.policy(**KEYS["min_mutation_score"][1])
    site.run("approve")
    site.run("gate", "merge", status=1)
    site.policy()
    for command in (["why"], ["log", "--verify"]):
        assert 'needs the extra "mutation"' in site.refusal(*command, **core)


@needs_extra("outcomes")
def test_a_ledger_with_an_entry_of_a_missing_extra_grants_nothing(site, core):
    site.earn()
    site.run("bond", "grant", "agent", "5")
    for command in (["gate", "merge"], ["log", "--verify"]):
        assert 'type credit needs the extra "outcomes"' in site.refusal(*command, **core)
    assert "credit" in site.run("log", **core).stdout


def put_call(site, status, **options):
    with open(write(site.top / "call.json", CALL)) as given:
        return site.run("hook", "pre-tool-use", stdin=given, status=status, **options).stderr


def test_the_core_alone_runs_an_agent_and_records_its_calls(site, core):
    site.run("approve", **core)
    site.run("build", "--until", "merge", *agent(f"echo '{CALL}' | warrant hook pre-tool-use"),
             **core)
    assert "call" in [entry["type"] for entry in site.entries()]


def test_the_core_alone_allows_no_call_and_no_run_under_a_contract(site, core):
    site.policy(**KEYS["contract"][1])
    assert 'needs the extra "contracts"' in site.refusal("build", "--", "true", **core)
    assert 'needs the extra "contracts"' in put_call(site, 2, **core)


@needs_extra("contracts")
def test_no_call_is_allowed_if_the_program_of_contracts_is_missing(site):
    bind(site, {"tools": ["Task"]})
    lone = site.top / "prefix/bin/warrant"
    lone.parent.mkdir(parents=True)
    shutil.copy(WARRANT, lone)
    put_call(site, 0)
    assert 'cannot start the extra "contracts"' in put_call(site, 2, executable=lone)


@pytest.mark.parametrize("extra, command", [
    ("contracts", "contract validate x"), ("contracts", "log --otel"),
    ("contracts", "mcp --proxy -- cat"), ("contracts", "reopen --violations"),
    ("mutation", "mutate"), ("outcomes", "bond list"),
    ("page", "report --format html"), ("records", "records verify x")])
def test_a_command_of_a_missing_extra_names_it(site, core, extra, command):
    assert f'needs the extra "{extra}"' in site.refusal(*command.split(), **core)
    assert "Extras" not in site.run("--help", "--all", **core).stdout


@needs_extra("page")
def test_an_extra_starts_in_the_folder_that_c_names(site, core):
    done = site.run("-C", "control", "report", "--format", "markdown", cwd=site.top)
    assert "The first promise." in done.stdout


@needs_extra("page")
def test_an_extra_is_never_taken_from_the_path_or_from_another_user(site, core):
    lone = site.top / "prefix/bin/warrant"
    lone.parent.mkdir(parents=True)
    shutil.copy(WARRANT, lone)
    script = f"#!/bin/sh\ntouch {site.top}/started\n"
    for name in ("page", "warrant-page"):
        write(site.top / "path" / name, script)
    options = {"executable": lone, "env": {**site.env, "PATH": f"{site.top}/path:/usr/bin:/bin"}}
    said = site.refusal("report", "--format", "html", **options)
    assert 'cannot start the extra "page"' in said and "make install" in said
    if os.getuid() == 0:
        write(site.top / "prefix/libexec/warrant/page", script)
        os.chown(site.top / "prefix/libexec", 4242, 4242)
        assert "another owner" in site.refusal("report", "--format", "html", **options)
    assert not (site.top / "started").exists()
