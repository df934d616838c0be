"""Claude Code's hooks, for which only the status 2 blocks."""

import json
import shlex

import pytest

from agents import bind, told, wanting_answer
from harness import write

ALLOWED = {"tools": ["Task", "lookup"], "shell": {"commands": ["make *", "git status"]},
           "network": ["https://docs.example.invalid/*"],
           "filesystem": {"read": ["src/**", "README"], "write": ["src/**", "/scratch/*"]}}


def hook(site, name, request, status, *flags):
    text = request if isinstance(request, bytes) else json.dumps(request).encode()
    with open(write(site.top / "request", text)) as given:
        done = site.run("hook", name, *flags, stdin=given, status=status)
    assert done.stdout == "" and bool(done.stderr) == (status != 0)
    return done.stderr


def call(tool, session="one", **arguments):
    return {"hook_event_name": "PreToolUse", "session_id": session, "tool_name": tool,
            "tool_input": arguments}


@pytest.mark.parametrize("request_, clause", [
    (call("Task"), None), (call("mcp__shop__lookup"), None), (call("mcp__warrant__verify"), None),
    (call("Bash", command="make check"), None), (call("Read", file_path="README"), None),
    (call("Edit", file_path="src/new/a.py"), None), (call("Grep", path="src"), None),
    (call("WebFetch", url="https://docs.example.invalid/a"), None),
    (call("Write", file_path="/scratch/a"), None),
    (call("Write", file_path="/scratch/../a"), "filesystem.write"),
    (call("WebSearch"), "tools"), (call("mcp__shop__erase"), "tools"),
    (call("Bash", command="rm -r src"), "shell"), (call("Bash", command="make a; rm b"), "shell"),
    (call("Read", file_path=".env"), "filesystem.read"), (call("Grep"), "filesystem.read"),
    (call("Read", file_path="../control/warrant.yaml"), "filesystem.read"),
    (call("Read", file_path="src/link"), "filesystem.read"),
    (call("Write", file_path="src/dangling"), "filesystem.write"),
    (call("Write", file_path="src/up/../README"), "filesystem.write"),
    (call("Write", file_path="src/../README"), "filesystem.write"),
    (call("WebFetch", url="https://other.invalid/"), "network")])
def test_a_call_is_held_to_the_contract(site, request_, clause):
    write(site.workspace / ".env", "")
    write(site.workspace / "src/a", "")
    write(site.workspace / "lib/a", "")
    (site.workspace / "src/link").symlink_to("../.env")
    (site.workspace / "src/dangling").symlink_to("../new")
    (site.workspace / "src/up").symlink_to("../lib")
    bind(site, ALLOWED)
    reason = hook(site, "pre-tool-use", request_, 2 if clause else 0)
    last = site.entries()[-1]
    assert (last["type"], last["data"].get("clause")) == ("violation" if clause else "call", clause)
    assert not clause or clause in reason


def test_a_denied_call_denies_the_gate(site):
    write(site.workspace / "answer", "42\n")
    bind(site, ALLOWED).earn()
    hook(site, "pre-tool-use", call("WebSearch"), 2)
    assert site.reasons("merge") == ["violation"]


@pytest.mark.parametrize("name", ["pre-tool-use", "stop"])
@pytest.mark.parametrize("given", [b"", b"{", b"[]", b"\xff", b"[" * 100000, b" " * (16 << 20)],
                         ids=len)
def test_what_cannot_be_read_blocks(site, name, given):
    write(site.workspace / "answer", "42\n")
    hook(wanting_answer(site), name, given, 2)


@pytest.mark.parametrize("name", ["pre-tool-use", "stop"])
def test_a_failure_of_ours_blocks_and_tells_nothing_hidden(site, name):
    wanting_answer(site)
    write(site.control / "checks/holdout/checks.yaml", "canary: 1")
    assert "canary" not in hook(site, name, call("Task"), 2)
    hook(site, name, call("Task"), 2, "--no-such-flag")
    site.env["WARRANT_SOCKET"] = str(site.top / "absent")
    hook(site, name, call("Task"), 2)


def test_budgets_count_the_calls_of_one_session(site):
    bind(site, budgets={"max_tool_calls": 3, "max_shell_commands": 1})
    hook(site, "pre-tool-use", call("Bash", command="ls"), 0)
    assert "max_shell_commands" in hook(site, "pre-tool-use", call("Bash", command="ls"), 2)
    for status in (0, 0, 2):
        hook(site, "pre-tool-use", call("Task"), status)
    hook(site, "pre-tool-use", call("Task", session="two"), 0)


def test_in_a_cell_a_new_session_is_no_new_budget(site):
    bind(site, budgets={"max_tool_calls": 2})
    assert told(site, "\n".join(
        f"echo {shlex.quote(json.dumps(call('Task', session)))} | warrant hook pre-tool-use;echo $?"
        for session in "abc")) == ["0", "0", "2"]


def test_in_a_cell_warrants_own_commands_need_no_listing(site):
    bind(site, ALLOWED)
    commands = {"warrant verify 2>&1": "0", 'warrant ask "Is it > 100; or not?"': "0",
                "warrant brief; rm a": "2", 'warrant ask "$(rm a)"': "2", "warrant brief >a": "2",
                "warrant ask \\'; rm a; \\'": "2", "warrant brief #'\nrm a #'": "2"}
    assert told(site, "\n".join(
        f"printf %s {shlex.quote(json.dumps(call('Bash', command=command)))} |"
        "warrant hook pre-tool-use; echo $?" for command in commands)) == [*commands.values()]


def test_stop_sends_an_agent_back_that_has_changed_what_it_may_not(site):
    write(site.workspace / "answer", "42\n")
    bind(site, ALLOWED).earn()
    write(site.workspace / "README", "new\n")
    assert "README" in hook(site, "stop", {}, 2)


def test_stop_sends_an_agent_back_while_promises_are_unmet(site):
    wanting_answer(site)
    reason = hook(site, "stop", {"stop_hook_active": False}, 2)
    assert "G2" in reason and "H1" not in reason
    write(site.workspace / "answer", "41\n")
    hook(site, "stop", {"stop_hook_active": True}, 2)
    write(site.workspace / "answer", "42\n")
    hook(site, "stop", {"stop_hook_active": True}, 0)


def test_stop_lets_an_agent_go_that_was_sent_back_and_has_changed_nothing(site):
    wanting_answer(site)
    assert told(site, """for active in false true; do
        echo "{\\"stop_hook_active\\": $active}" | warrant hook stop; echo $?
        done""") == ["2", "0"]
    site.run("gate", "merge", status=1)
