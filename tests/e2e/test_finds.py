"""What `make fuzz` and `make stress` have found."""

import json

import pytest

import injection
from harness import WARRANT, check, write
from observers import python
from scenes import Scene, Tally


@pytest.mark.parametrize("after, is_served", [(b"", True), (b"+more\0.", False)])
def test_the_exec_server_takes_no_request_with_bytes_after_it(site, after, is_served):
    site.visible(check("V1", python(f"""
        import os, socket
        request = os.memfd_create("request")
        os.pwrite(request, b"+/bin/true\\0.+/\\0.+true\\0.." + {after!r}, 0)
        server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        server.connect("/warrant/exec.socket")
        socket.send_fds(server, [bytes(4)], [0, 1, 2, request])
        assert server.recv(4) == bytes(4)
        """), isolation="split"))
    assert (site.results(status=None)["V1"]["result"] == "pass") == is_served


@pytest.mark.parametrize("writer, fault", [
    ("after a short torn line", "ENOSPC"), ("after a torn first line", injection.KILL)])
def test_a_torn_line_is_recorded_though_its_first_finder_fails(tmp_path, writer, fault):
    scene, tally = Scene(WARRANT, tmp_path, writer), Tally()
    sync = next(point for point in injection.points(scene)
                if point.is_on_ledger and point.call in injection.SYNCS)
    injection.strike(scene, sync, fault, tally)
    assert (tally.trials, tally.breaks) == (1, [])


def test_mcp_answers_a_malformed_request_under_its_whole_number(site):
    with open(write(site.top / "line", '{"id": 7, "method": "ping", "method": "ping"}\n')) as line:
        assert json.loads(site.run("mcp", stdin=line).stdout)["id"] == 7
