"""warrant mcp, in raw JSON-RPC."""

import json
import os
import signal
import subprocess

import pytest

from harness import check, needs_extra, validator, write
from mcp_peer import HANDSHAKES, META, STATELESS, Peer, request, text_of, tool_call
from observers import PATIENCE, Descendants, Listener

REVISIONS = [STATELESS, *HANDSHAKES]
LATEST = HANDSHAKES[0]
WITH_BATCHES = "2025-03-26"
MIB = 1024 * 1024


@pytest.fixture
def site(site):
    """G1 is kept, and a hidden check finds G2 broken."""
    site.visible(check("V1", "echo fine", tags=["quick"]))
    site.hidden(check("Hsecret", "echo secret words; exit 3", covers="G2", tags=["secret"]))
    site.run("approve")
    return site


def entries_of(site, kind):
    return [entry for entry in site.entries() if entry["type"] == kind]


def cancel(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


@pytest.mark.parametrize("revision", REVISIONS)
def test_tools_are_listed_without_a_project_and_without_touching_a_file(site, revision):
    def files():
        return {path: path.lstat().st_ctime_ns for path in site.top.rglob("*")}

    before = files()
    for folder in (site.top, site.control):
        with Peer(site, revision=revision, cwd=folder) as peer:
            tools = peer.ask("tools/list")["result"]["tools"]
        assert {tool["name"]: sorted(tool["inputSchema"]["properties"]) for tool in tools} == {
            "brief": [], "verify": ["delivers", "select"], "report": [],
            "ask": ["promise", "question"],
            "quote": ["action"], "bond_list": []}
    assert files() == before


@pytest.mark.parametrize("asked", ["1999-01-01", STATELESS])
def test_initialize_offers_its_latest_revision_for_one_that_it_lacks(site, asked):
    with Peer(site) as peer:
        assert peer.initialize(asked)["protocolVersion"] == LATEST


def test_the_stateless_revision_needs_no_handshake_and_keeps_no_state(site):
    with Peer(site, revision=STATELESS) as peer:
        found = peer.ask("server/discover")["result"]
        assert (found["supportedVersions"], found["resultType"]) == (REVISIONS, "complete")
        assert found["_meta"][META + "serverInfo"]["name"] == "warrant"
        for meta in ({}, {META + "protocolVersion": STATELESS}, {META + "protocolVersion": 1}):
            assert peer.exchange(request(1, "tools/list", _meta=meta))["error"]["code"] == -32602
        error = peer.exchange(request(1, "ping", _meta={META + "protocolVersion": "3000"}))["error"]
        assert error["code"] == -32022
        assert error["data"] == {"supported": REVISIONS, "requested": "3000"}


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_failed_check_is_a_result_from_one_run(site, revision):
    with Peer(site, revision=revision) as peer:
        assert text_of(peer.call("brief")) == site.run("brief").stdout
        verified, reported = peer.call("verify"), peer.call("report")
    assert len(entries_of(site, "verify")) == 1
    assert not verified["isError"] and not reported["isError"]
    assert "Unmet promises" in text_of(verified) and "The second promise." in text_of(reported)
    assert ("structuredContent" in verified) == (revision >= "2025-06-18")
    if "structuredContent" in verified:
        validator("verify").validate(verified["structuredContent"])
        validator("report").validate(reported["structuredContent"])
        assert verified["structuredContent"]["unmet"] == ["G2"]
        assert json.loads(verified["content"][-1]["text"]) == verified["structuredContent"]


@needs_extra("outcomes")
def test_a_builder_gets_a_quote_and_its_own_bonds(site):
    site.policy(risk=[{"name": "all", "paths": "*", "checks": "holdout", "bond": 7}])
    site.run("approve")
    site.run("bond", "grant", "ada", "9")
    site.run("bond", "grant", "rival", "5")
    with Peer(site, "--as", "ada", revision=STATELESS) as peer:
        quote = peer.call("quote", action="merge")["structuredContent"]
        bonds = peer.call("bond_list")["structuredContent"]
        assert peer.call("quote", action="--base=HEAD")["isError"]
    validator("quote").validate(quote)
    validator("bond-list").validate(bonds)
    assert quote["risk"] == "all" and quote["bond"] == 7
    assert [row["available"] for row in bonds["builders"]] == [9]
    assert "secret" not in peer.heard and "rival" not in peer.heard


@pytest.mark.parametrize("revision", [STATELESS, WITH_BATCHES])
def test_nothing_of_a_hidden_check_shows(site, revision):
    assert "secret" in site.run("verify", status=1).stdout
    with Peer(site, revision=revision) as peer:
        for tool in ("brief", "verify", "report"):
            assert not peer.call(tool)["isError"]
        write(site.control / "checks/holdout/checks.yaml", "checks: [{id: Hsecret, secret: 1}]")
        assert "secret" in site.refusal("verify")
        for tool in ("brief", "verify", "report"):
            assert peer.call(tool)["isError"]
    assert "secret" not in peer.heard and peer.process.stderr.read() == b""


def test_select_chooses_checks_and_cannot_tell_a_hidden_name_from_none(site):
    with Peer(site, revision=LATEST) as peer:
        results = peer.call("verify", select=["tag:quick", "id:V1"])["structuredContent"]
        assert (results["hidden"]["failed"], results["unmet"]) == (0, [])
        hidden, absent = (peer.call("verify", select=[f"id:{id}"]) for id in ("Hsecret", "Hnone"))
        assert hidden["isError"] and text_of(hidden).replace("Hsecret", "Hnone") == text_of(absent)


@pytest.mark.parametrize("tool, arguments, complaint", [
    ("verify", {"audience": "principal"}, 'no argument "audience"'),
    ("report", {"workspace": "/"}, 'no argument "workspace"'),
    ("verify", {"rev": "HEAD"}, 'no argument "rev"'),
    ("brief", {"change": "other"}, 'no argument "change"'),
    ("verify", {"select": ["--no-sandbox"]}, "not a selector"),
    ("verify", {"select": ["all --no-sandbox"]}, "not a selector"),
    ("verify", {"select": "all"}, "must be a list"),
    ("verify", {"select": ["all"] * 33}, "at most 32"),
    ("verify", {"select": [7]}, "must be a string"),
    ("ask", {}, '"question" must be a string'),
    ("ask", {"question": "?" * 4097}, "1 to 4096 bytes"),
])
def test_a_bad_argument_is_a_tool_error_and_nothing_is_recorded(site, tool, arguments, complaint):
    before = site.entries()
    with Peer(site, revision=LATEST) as peer:
        result = peer.call(tool, **arguments)
    assert result["isError"] and complaint in text_of(result)
    assert site.entries() == before


def test_the_workspace_is_the_one_that_the_server_was_given(site):
    other = write(site.top / "other" / "file", "content").parent
    with Peer(site, "--workspace", other, revision=LATEST) as peer:
        examined = peer.call("verify")["structuredContent"]["snapshot"]
    assert examined == site.json("snapshot", "--workspace", other)["snapshot"]
    assert examined != site.json("snapshot")["snapshot"]


def test_a_question_is_recorded_and_reported_even_if_it_looks_like_an_option(site):
    with Peer(site, revision=LATEST) as peer:
        assert not peer.call("ask", question="--rounded up?", promise="G2")["isError"]
        assert peer.call("ask", question="And this?", promise="G9")["isError"]
        assert "--rounded up?" in text_of(peer.call("report"))
    assert len(entries_of(site, "question")) == 1


@pytest.mark.parametrize("line, code, id", [
    (b"{", -32700, None), (b'"\xff"', -32700, None), (b"[" * 100000, -32700, None),
    (b"7", -32600, None), (b"[]", -32600, None), (b"x" * (3 * MIB), -32600, None),
    (b'{"jsonrpc":"2.0","id":4,"method":"ping","method":"ping"}', -32700, 4),
    (b'{"jsonrpc":"2.0","id":4,"method":"ping\\u0000"}', -32700, 4),
    (b'{"jsonrpc":"2.0","id":4,"method":"ping","params":' + b'{"a":' * 64 + b"1" + b"}" * 65,
     -32600, 4),
    ({"id": 4, "method": "ping"}, -32600, 4), (request(None, "ping"), -32600, None),
    (request(4, ["ping"]), -32600, 4), ([request(4, "ping")], -32600, None),
    (request(4, "resources/list"), -32601, 4), (tool_call(4, "approve"), -32602, 4),
    (request(4, "tools/call", name="brief", arguments=[]), -32602, 4),
], ids=lambda value: repr(value)[:30])
def test_a_bad_line_is_answered_once_and_the_next_is_served(site, line, code, id):
    with Peer(site, revision=LATEST) as peer:
        answer = peer.exchange(line)
        assert (answer["error"]["code"], answer.get("id")) == (code, id)
        assert peer.ask("ping")["result"] == {}


def test_a_line_may_be_as_long_as_the_limit(site):
    line = json.dumps(request(1, "ping")).encode()
    with Peer(site) as peer:
        assert peer.exchange(line.ljust(MIB))["result"] == {}
        assert "1 MiB" in peer.exchange(line.ljust(MIB + 1))["error"]["message"]


def test_notifications_responses_and_blank_lines_get_no_answer(site):
    with Peer(site, revision=LATEST) as peer:
        peer.send(b"", b" \r", cancel(9), {"jsonrpc": "2.0", "id": 1, "result": {}},
                  {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "verify"}})
    assert not entries_of(site, "verify")


def test_a_batch_is_answered_as_one_where_the_revision_has_batches(site):
    with Peer(site, revision=WITH_BATCHES) as peer:
        peer.send([cancel(9)])
        answers = peer.exchange([tool_call(1, "brief"), request(2, "ping"), 7,
                                 tool_call(3, "report"), tool_call(4, "verify"), cancel(4)])
    assert sorted(answer.get("id", 0) for answer in answers) == [0, 1, 2, 3]
    assert not entries_of(site, "verify")


def test_pings_and_cancellations_are_heard_while_checks_run(site):
    with Listener() as listener, Peer(site, revision=LATEST) as peer:
        site.visible(listener.check("V1"))
        peer.send(tool_call(1, "verify"))
        assert listener.arrival() == "V1"
        assert peer.exchange(tool_call(1, "brief"))["error"]["code"] == -32600
        peer.send(*(tool_call(id, "verify") for id in range(2, 17)))
        assert "too many calls" in text_of(peer.call("brief"))
        peer.send(*map(cancel, range(1, 17)))
        assert peer.ask("ping")["result"] == {}
        listener.release("V1")
    assert len(entries_of(site, "verify")) == 1


def test_what_was_asked_before_the_end_of_input_is_answered(site):
    lines = [request(1, "initialize", protocolVersion=LATEST), tool_call(2, "verify")]
    with open(write(site.top / "input", "\n".join(map(json.dumps, lines)))) as stdin:
        done = site.run("mcp", "--json", stdin=stdin)
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [1, 2]


def test_it_ends_when_nobody_reads_its_output(site):
    with site.start("mcp", stdin=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.wait(PATIENCE) == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_without_waiting_for_the_checks(site, number):
    with Listener() as listener, Peer(site, revision=LATEST, status=-number) as peer:
        site.visible(listener.check("V1"))
        peer.send(tool_call(1, "verify"))
        listener.arrival()
        with Descendants(peer.process.pid) as descendants:
            os.kill(peer.process.pid, number)
            peer.process.wait(PATIENCE)
            listener.waiting.pop("V1").close()
            assert descendants.alive(PATIENCE) == []


def test_a_server_and_proxy_go_together(site):
    assert "--proxy needs a server" in site.refusal("mcp", "--proxy")
    assert "goes with --proxy" in site.refusal("mcp", "cat")
