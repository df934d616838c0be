"""Checking, comparing and drafting contract files, with no project."""

import json
import re

import pytest

from harness import TOP, validator, write

MANUAL = (TOP / "extras/contracts/README.md").read_text()
SAMPLE = re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1]
RUNS = [
    {"agent": {"name": "fixer"}, "usage": {"cost_usd": 0.5, "total_tokens": 1000},
     "tool_calls": [{"name": "Read"}, {"tool": "Edit"}], "latency_ms": 1500,
     "files_read": ["./lib/a.py", ".env", "/etc/hosts", "lib/../../up"]},
    {"events": [{"type": "shell", "command": "ls   *.py"},
                {"type": "file_write", "path": "lib/b.py"},
                {"url": "https://me:secret@a.test/v1?key=secret"}, {"url": "https://*/"}]},
]


@pytest.fixture
def contract(site):
    """Runs a contract command outside the project."""
    def run(*arguments, status=0):
        return site.run("contract", *arguments, status=status, cwd=site.workspace)
    return run


def report(contract, command, *arguments, status=0):
    value = json.loads(contract(command, *arguments, "--json", status=status).stdout)
    validator(f"contract-{command}").validate(value)
    return value


def trace(site, runs):
    lines = "".join(json.dumps(run) + "\r\n\r\n" for run in runs)
    return write(site.top / "trace.jsonl", lines.encode("utf-8-sig"))


def test_validate_lists_what_is_not_enforced(site, contract):
    file = write(site.top / "c.yaml", SAMPLE + "delegation: {max_depth: 1}\nx-team: shop\n")
    assert "not enforced:\n  delegation\n  x-team\n" in contract("validate", file).stdout
    found = report(contract, "validate", file)
    assert found["valid"] and found["contract"]["name"] == "pricing-fixer"
    assert (found["checks"], found["unenforced"]) == (["totals"], ["delegation", "x-team"])


def test_an_invalid_file_is_a_no_and_a_missing_one_is_an_error(site, contract):
    file = write(site.top / "c.yaml", SAMPLE.replace("authorized", "authorised"))
    assert f"{file}:4: unknown key" in contract("validate", file, status=1).stdout
    found = report(contract, "validate", file, status=1)
    assert not found["valid"] and 'the nearest is "authorized"' in found["error"]
    assert "gone.yaml" in contract("validate", "gone.yaml", status=2).stderr
    assert f"{file}:4: " in contract("compat", file, file, status=2).stderr


def test_compat_lists_each_excess(site, contract):
    narrow = write(site.top / "narrow.yaml", SAMPLE)
    wide = write(site.top / "wide.yaml", SAMPLE.replace("pricing/*", "*").replace("200", "201")
                 .replace("sync_block", "sync_warn"))
    assert report(contract, "compat", narrow, wide)["fits"]
    found = report(contract, "compat", wide, narrow, status=1)
    assert [excess["key"] for excess in found["excesses"]] == [
        "effects.authorized.filesystem.write", "resources.budgets.max_tool_calls",
        "contract.postconditions"]
    assert "is 201; the outer limit is 200" in contract("compat", wide, narrow, status=1).stdout


def test_infer_drafts_what_the_trace_shows(site, contract):
    draft = report(contract, "infer", trace(site, RUNS))
    assert draft["name"] == "fixer" and "secret" not in draft["text"]
    assert re.findall(r'- "(.*)"', draft["text"]) == [
        "Edit", "Read", "https://a.test/*", ".env", "lib/**", "lib/**", "ls [*].py"]
    assert re.findall(r'# Seen.*"(.*)"', draft["text"]) == [
        "https://*/", "/etc/hosts", "lib/../../up"]
    assert dict(re.findall(r"max_(\w+): (.*)", draft["text"])) == {
        "cost_usd": "0.6", "tokens": "1200", "tool_calls": "3", "shell_commands": "2",
        "duration_seconds": "1.8"}


def test_a_draft_in_a_file_is_valid(site, contract):
    out = site.top / "draft.yaml"
    assert contract("infer", trace(site, RUNS), "--name", "a: b", "--out", out).stdout == ""
    assert report(contract, "validate", out)["contract"]["name"] == "a: b"


@pytest.mark.parametrize("lines, cause", [
    (b"{}\n{\n", ":2: not a JSON object"), (b"[]", ":1: not a JSON object"), (b"\n", "is empty")])
def test_a_damaged_trace_gives_no_draft(site, contract, lines, cause):
    out = site.top / "draft.yaml"
    done = contract("infer", write(site.top / "t.jsonl", lines), "--out", out, status=2)
    assert cause in done.stderr and not out.exists()


def test_infer_needs_something_to_draft_from(contract):
    assert "a trace or --entry" in contract("infer", status=2).stderr
