"""warrant mcp --proxy: what reaches the server behind it, and how both end."""

import json
import os
import signal

import pytest

from harness import check, write
from mcp_peer import MIRROR, STATELESS, Peer, request, text_of, tool_call
from observers import PATIENCE, Descendants, python

READY = """echo '{"jsonrpc":"2.0","method":"ready"}'"""


def proxy(site, *server, **options):
    return Peer(site, "--proxy", "--", *server, **options)


def seen(site):
    path = site.control / "seen"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def bound(site):
    """A project whose contract allows two calls of the tool `lookup`."""
    write(site.control / "AGENT_CONTRACT.yaml", """
        agent_contract: "1.0.0"
        identity: {name: shopkeeper, version: "1.0.0"}
        contract:
          postconditions: [{name: answers, check: output is not None}]
        effects:
          authorized: {tools: [lookup]}
        resources:
          budgets: {max_tool_calls: 2}
        """)
    site.policy(builder={"contract": "AGENT_CONTRACT.yaml"})
    site.visible(check("V1", "true"))
    site.run("approve")
    return site


def test_an_allowed_call_is_sealed_and_then_reaches_the_server(bound):
    with proxy(bound, *MIRROR) as peer:
        result = peer.call("lookup", word="aubergine")
    assert seen(bound) == [json.loads(text_of(result))] == [
        tool_call("asked", "lookup", word="aubergine")]
    assert [entry["type"] for entry in bound.entries()].count("call") == 1
    assert b"aubergine" not in bound.ledger.read_bytes()


def test_an_unlisted_tool_is_a_violation_that_the_server_never_sees(bound):
    with proxy(bound, *MIRROR) as peer:
        result = peer.call("erase")
    assert result["isError"] and "erase" in text_of(result)
    assert seen(bound) == [] and bound.entries()[-1]["type"] == "violation"


def test_calls_past_the_budget_are_denied(bound):
    with proxy(bound, *MIRROR) as peer:
        assert ["isError" in peer.call("lookup") for _ in range(3)] == [False, False, True]
    assert len(seen(bound)) == 2


def test_a_call_that_cannot_be_judged_is_denied_and_the_rest_is_relayed(site):
    write(site.control / "warrant.yaml", "{")
    with proxy(site, *MIRROR, revision=STATELESS) as peer:
        result = peer.call("lookup")
        assert (result["isError"], result["resultType"]) == (True, "complete")
        assert "tools/list" in text_of(peer.ask("tools/list")["result"])
    assert [message["method"] for message in seen(site)] == ["tools/list"]


def test_a_server_that_ends_lines_at_a_carriage_return_finds_no_call_inside_one(site):
    server = python("""
        for line in open(0, newline=None):
            print(line, end="", flush=True)
        """)
    inner = json.dumps(tool_call(2, "erase")).encode()
    with proxy(site, *server) as peer:
        answer = peer.exchange(b'{"jsonrpc":"2.0","id":1,"method":"ping","params":\r%s\r}' % inner)
    assert answer["method"] == "ping"


def test_both_sides_may_be_busy_at_once(site):
    """The server writes megabytes before it reads, while the client does the same."""
    server = python("""
        import json, sys
        for _ in range(40):
            print(json.dumps({"jsonrpc": "2.0", "method": "note", "params": {"a": "x" * 200000}}))
        print(json.dumps({"jsonrpc": "2.0", "method": "read", "params": {"n": len([*sys.stdin])}}))
        """)
    with proxy(site, *server) as peer:
        peer.send(*[request(1, "ping", a="y" * 200000), b"not JSON"] * 40)
        peer.process.stdin.close()
        heard = [peer.receive() for _ in range(81)]
    assert sum("error" in message for message in heard) == 40
    assert heard[-1]["params"] == {"n": 40}


@pytest.mark.parametrize("ending, status", [("exit 0", 0), ("exit 3", 1)])
def test_the_proxy_ends_with_the_server_and_takes_its_children(site, ending, status):
    script = f"sleep 600 & {READY}; read -r line; {READY}; {ending}"
    with proxy(site, "sh", "-c", script, status=status) as peer:
        peer.receive()
        with Descendants(peer.process.pid) as descendants:
            assert peer.exchange(request(1, "ping"))["method"] == "ready"
            peer.process.wait(PATIENCE)
            assert descendants.alive(PATIENCE) == []


@pytest.mark.parametrize("number", [0, signal.SIGTERM, signal.SIGKILL])
def test_a_stubborn_server_ends_with_the_proxy(site, number):
    """With no signal, it is the input that ends."""
    script = f"trap '' TERM; {READY}; exec sleep 600"
    with proxy(site, "sh", "-c", script, status=-number) as peer:
        peer.receive()
        with Descendants(peer.process.pid) as descendants:
            assert len(descendants.alive()) == 1
            os.kill(peer.process.pid, number)
            peer.process.stdin.close()
            assert descendants.alive(PATIENCE) == []


def test_a_server_that_cannot_start_is_named(site):
    assert "cannot start ./absent: No such file" in site.refusal("mcp", "--proxy", "--", "./absent")
