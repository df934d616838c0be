"""A check's services: started before it, on its loopback, and ended with it."""

import socket
from pathlib import Path

import pytest

from harness import check, write
from observers import PATIENCE, Descendants, Listener, says

SERVER = """
    #!/usr/bin/python3
    import os, socket, sys
    server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
    while True:
        with server.accept()[0] as caller:
            caller.sendall(f"served, beside {sorted(os.listdir())}\\n".encode())
    """
POSTGRES = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))

each_way = pytest.mark.parametrize(
    "isolation, flags", [("shared", []), ("split", []), ("shared", ["--no-sandbox"])],
    ids=["shared", "split", "no sandbox"])


def ask(port):
    return f"cat </dev/tcp/127.0.0.1/{port}"


def serving(program, port):
    return {"run": f"exec {program} {port}", "ready": ask(port)}


@each_way
def test_services_start_in_order_and_each_is_ready_before_the_next(site, isolation, flags):
    services = [{"run": f"sleep {delay}; echo {name} >>log; touch {name}; sleep 600",
                 "ready": ["test", "-e", name]} for name, delay in (("one", 0.2), ("two", 0))]
    assert says(site, "cat log", *flags, isolation=isolation, services=services) == ["one", "two"]


@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_each_check_has_its_service_on_a_loopback_of_its_own(site, isolation):
    write(site.control / "checks" / "public" / "server", SERVER)
    with Listener() as host:
        served = {"services": [serving("./server", host.port)]}
        site.visible(check("V1", ask(host.port), **served), check("V2", ask(host.port), **served),
                     check("V3", f"! {ask(host.port)} 2>/dev/null"), isolation=isolation)
        results = site.results("-j", "3")
        assert not host.was_called()
    assert [results[name]["output"] for name in ("V1", "V2")] == ["served, beside ['server']\n"] * 2


@each_way
def test_a_service_ends_with_its_check_even_as_a_daemon(site, isolation, flags):
    daemon = {"run": "trap '' TERM HUP; setsid sh -c 'touch up; exec sleep 617' &",
              "ready": "test -e up"}
    with Listener() as host:
        site.visible(host.check("V1", services=[daemon]), host.check("V2"), isolation=isolation)
        with site.start("verify", "-j", "1", *flags) as verify:
            assert host.arrival() == "V1"
            with Descendants(verify.pid) as family:
                assert any(b"617" in command for command in family.alive())
                host.release("V1")
                assert host.arrival() == "V2"
                assert not any(b"617" in command for command in family.alive())
                host.release("V2")
            assert verify.wait(PATIENCE) == 0


@each_way
@pytest.mark.parametrize("trouble, words", [("sleep 600", "not ready within"),
                                            ("exit 3", "ended before it was ready")])
def test_a_service_that_never_gets_ready_is_an_error_that_does_not_stand(
        site, isolation, flags, trouble, words):
    broken = write(site.top / "mounted" / "broken", "")
    site.policy(sandbox={"mounts": [str(broken.parent)]},
                gates={"merge": {"min_isolation": "none"}})
    service = {"run": f"echo starting; if test -e {broken}; then {trouble}; fi; sleep 600",
               "ready": f"test ! -e {broken}", "timeout": 1 if "sleep" in trouble else 30}
    site.visible(check("V1", "echo checked", services=[service], isolation=isolation))
    site.run("approve")
    row = site.results(*flags, status=1)["V1"]
    assert (row["result"], row["cause"]) == ("error", "service")
    assert "starting" in row["output"] and words in row["output"]
    assert "checked" not in row["output"]
    assert site.reasons("merge") == ["check_error"]
    broken.unlink()
    site.run("verify", *flags)
    assert site.json("gate", "merge")["granted"]


@pytest.mark.parametrize("service, words", [
    ({"run": ["no-such-server"], "ready": "false"}, "no-such-server"),
    ({"run": "sleep 600", "ready": ["no-such-probe"]}, "no-such-probe"),
    ({"run": "sleep 600", "ready": "sleep 600", "timeout": 1}, "not ready within")],
    ids=["no server", "no probe", "a probe that hangs"])
def test_the_error_says_which_service_failed_and_how(site, service, words):
    site.visible(check("V1", "true", services=[{"run": "sleep 600", "ready": "true"}, service]))
    row = site.results(status=1)["V1"]
    assert row["cause"] == "service" and "service 2" in row["output"] and words in row["output"]


def test_the_wait_for_a_service_does_not_count_against_the_checks_timeout(site):
    slow = {"run": "sleep 3.2; touch up; sleep 600", "ready": "test -e up"}
    assert says(site, ["echo", "checked"], timeout=3, services=[slow]) == ["checked"]


def test_a_service_counts_against_its_checks_limits(site):
    greedy = {"run": "for n in {1..14}; do sleep 600 & done; wait", "ready": "false"}
    site.visible(check("V1", "true", services=[greedy], limits={"processes": 10}))
    assert site.results(status=1)["V1"]["cause"] == "processes"


@pytest.mark.parametrize("program", ["$WARRANT_WORKSPACE/server", "warrant-run ./server"])
def test_the_builders_server_is_a_service_in_the_workspaces_cell_under_split(site, program):
    write(site.workspace / "server", SERVER)
    write(site.control / "checks" / "public" / "answers", "42")
    seen = says(site, ask(8080), isolation="split", services=[serving(program, 8080)])
    assert seen == ["served, beside ['.git', 'server']"]


@pytest.mark.parametrize("run, more", [
    ("$WARRANT_WORKSPACE/server", {"isolation": "split"}),
    ("warrant-run sh server", {"isolation": "split"}),
    ("$WARRANT_WORKSPACE/server", {"isolation": "shared"}),
    ("/usr/bin/python3 -m app", {"isolation": "shared", "cwd": "workspace"})])
def test_the_crash_of_a_builders_server_stands(site, run, more):
    broken = write(site.top / "mounted" / "broken", "")
    site.policy(sandbox={"mounts": [str(broken.parent)]})
    write(site.workspace / "server", f"#!/bin/sh\necho crashed; test ! -e {broken} && sleep 600\n")
    write(site.workspace / "app.py", "import os; os.execv('./server', ['server'])")
    service = {"run": run, "ready": f"test ! -e {broken}"}
    site.hidden(check("H1", "true", services=[service], **more))
    site.run("approve")
    row = site.results(status=1)["H1"]
    assert row["result"] == "fail" and "service 1: it ended before it was ready" in row["output"]
    told = site.json("verify", "--audience", "builder", status=1)
    assert told["unmet"] == ["G1"] and "crashed" not in str(told)
    broken.unlink()
    site.run("verify", status=None)
    site.run("gate", "merge", status=1)


def test_a_builders_server_that_hangs_has_failed_too(site):
    write(site.workspace / "server", "#!/bin/sh\nsleep 600\n")
    site.hidden(check("H1", "true", services=[
        {"run": "$WARRANT_WORKSPACE/server", "ready": "false", "timeout": 1}]))
    assert site.results(status=1)["H1"]["result"] == "fail"


@pytest.mark.parametrize("more", [{"isolation": "split"}, {"cwd": "workspace"}])
def test_the_principals_service_is_no_builders_even_beside_one_or_in_the_workspace(site, more):
    write(site.workspace / "server", SERVER)
    own = {"run": """echo starting >log; cat log
                     PATH=$WARRANT_WORKSPACE/bin:$PATH env python3 -c 'import json; exit(3)'""",
           "ready": "false"}
    site.visible(check("V1", "true", services=[serving("$WARRANT_WORKSPACE/server", 8080), own],
                       **more))
    assert site.results(status=1)["V1"]["cause"] == "service"


def test_a_service_of_a_check_with_network_leaves_no_port_open(site):
    write(site.control / "checks" / "public" / "server", SERVER)
    with Listener() as spare:
        port = spare.port
    assert says(site, ask(port), network=True, services=[serving("./server", port)])
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


@pytest.mark.slow
@pytest.mark.skipif(not POSTGRES, reason="PostgreSQL is not in /usr/lib/postgresql")
def test_postgresql_serves_a_split_check_and_the_builders_program(site):
    write(site.workspace / "order", """
        #!/bin/sh
        psql -qc "insert into orders values ($1)"
        """)
    site.policy(sandbox={"env": {"PGHOST": "localhost", "PGDATABASE": "postgres"}})
    database = {"run": f"""PATH={POSTGRES[-1].parent}:$PATH
                           initdb --no-sync -A trust /tmp/data >/dev/null
                           exec postgres -D /tmp/data -k /tmp 2>/tmp/log""",
                "ready": ["pg_isready"]}
    assert says(site, """
        psql -qc 'create table orders (cents integer)'
        $WARRANT_WORKSPACE/order 40; $WARRANT_WORKSPACE/order 2
        psql -Atc 'select sum(cents) from orders'
        """, isolation="split", services=[database]) == ["42"]
