"""warrant build: what an agent sees and can do in its cell, and what is recorded of it."""

import json
import os
import signal
import stat

import pytest

from agents import FETCH, Server, agent, ran, told, wanting_answer
from harness import check, needs_extra, write
from observers import PATIENCE, Descendants, Listener, Terminal, python


@pytest.fixture
def site(site):
    return wanting_answer(site)


def test_an_agent_writes_the_real_workspace_and_its_run_is_recorded(site):
    assert told(site, "pwd; echo 42 >answer", "--as", "ada", "--harness", "bash") == [
        str(site.workspace)]
    start, finish = (entry["data"] for entry in site.entries()[-2:])
    assert (start["builder"], start["harness"], start["program"]) == ("ada", "bash", "bash")
    assert (finish["exit_status"], finish["written"]) == (0, ["answer"])
    assert finish["snapshot"] == site.run("snapshot").stdout.strip() != start["snapshot"]
    site.earn()
    site.run("log", "--verify")


@pytest.mark.parametrize("script, status", [("exit 1", 1), ("exit 2", 2), ("kill -9 $$", None)])
def test_any_failure_of_the_agent_is_the_status_1(site, script, status):
    assert ran(site, script, status=1)["exit_status"] == status


def test_a_program_that_is_not_there_is_named(site):
    assert "no-such-agent" in site.run("build", "--", "no-such-agent", status=1).stderr


def test_a_program_that_is_named_by_a_path_is_shown_alone_and_read_only(site):
    write(site.top / "beside", "")
    script = '#!/bin/sh\n! test -e "${0%/*}/beside" && ! touch "$0" && echo 42 >answer\n'
    write(site.top / "agent.sh", script).chmod(0o777)
    site.run("build", "--until", "merge", "--", "../agent.sh")


def test_a_program_in_a_private_place_is_never_shown(site):
    write(site.control / "agent.sh", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    (site.top / "link").symlink_to(site.control / "agent.sh")
    for path in ["./agent.sh", "../link"]:
        assert "kept from every agent" in site.refusal("build", "--", path)
    write(site.top / "mine.sh", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    (site.workspace / "planted").symlink_to(site.top / "mine.sh")
    site.run("build", "--", site.workspace / "planted", status=1)
    assert not (site.workspace / "ran").exists()


def test_an_agent_that_never_started_is_not_judged(site):
    script = write(site.top / "agent.sh", "echo 42 >answer\n")
    before = len(site.entries())
    site.run("build", "--until", "merge", "--", "no-such-agent", status=1)
    said = site.run("build", "--until", "merge", "--", "sh", script, status=1).stderr
    assert f"names {script}" in said and "builder.mounts" in said
    assert [entry["type"] for entry in site.entries()[before:]] == ["build", "finish"] * 2


def test_the_next_brief_judges_by_what_is_to_be_delivered(site):
    site.policy(pending=["G2"])
    site.run("approve")
    said = site.run("build", "--delivers", "G2", "--until", "merge", "--max-runs", "2",
                    *agent("cat $WARRANT_BRIEF"), status=1).stdout
    assert "would deny" in said and "would grant" not in said


def test_its_streams_are_kept_apart_and_pass_any_bytes(site):
    with open(write(site.top / "typed", b"a\0b" * 100000)) as typed:
        done = site.run("build", *agent("cat; echo aside >&2"), stdin=typed)
    assert done.stdout == "a\0b" * 100000 and done.stderr.startswith("aside\n")


def test_an_interactive_agent_has_a_terminal_of_its_own(site):
    with Terminal(site, "build", "--", "bash", "--norc") as terminal:
        terminal.type("stty size; tty\n", until="30 90\r\n/dev/pts/0")
        terminal.type("sh -c 'echo $((6 * 7)); exec sleep 600'\n", until="42")
        terminal.type("\x03echo $((7 * 7))\nexit 0\n", until="bash exited with 0")
        assert terminal.process.wait(PATIENCE) == 0 and terminal.modes() == terminal.first_modes


def test_it_reads_the_brief_and_the_visible_checks_but_cannot_change_them(site):
    write(site.control / "checks/public/cases", "open\n")
    lines = told(site, """
        cat $WARRANT_CHECK_DIR/cases; warrant brief | cmp - $WARRANT_BRIEF && echo same
        for file in $WARRANT_BRIEF $WARRANT_CHECK_DIR/{cases,new} $(which warrant); do
            touch $file 2>/dev/null && echo wrote $file
        done; true""")
    assert lines == ["open", "same"]


def test_no_hidden_check_key_or_variable_is_in_its_cell(site):
    site.policy(builder={"mounts": [str(site.top)]})
    site.top.chmod(0o755)
    site.env["TOKEN"] = "canary"
    assert told(site, f"""
        grep -rls 'c[a]nary\\|PRIVATE [K]EY' {site.top} /warrant/[gh]*/[bc][rh]* /proc/*/environ
        find {site.control} {site.home} -type f 2>/dev/null; true""") == []


def test_the_policy_names_its_variables_and_folders(site):
    write(site.top / "tools/helper", "#!/bin/sh\necho helped\n")
    (site.top / "state").mkdir()
    site.policy(builder={"env": ["TOKEN", "UNSET"], "path": ["../tools"], "writable": ["../state"]})
    site.env["TOKEN"] = "sesame"
    assert told(site, f"""
        echo $TOKEN ${{UNSET-none}}; helper; echo kept >{site.top}/state/note
        touch {site.top}/tools/new 2>/dev/null || echo sealed""") == [
            "sesame none", "helped", "sealed"]
    assert (site.top / "state/note").read_text() == "kept\n"
    assert b"sesame" not in site.ledger.read_bytes()


@pytest.mark.parametrize("key, folder", [
    ("writable", "."), ("writable", ".."), ("writable", "checks/holdout"), ("writable", "../home"),
    ("mounts", "."), ("mounts", "checks/holdout"), ("mounts", "../home"), ("path", "ledger")])
def test_no_folder_of_the_builders_uncovers_the_control_side(site, key, folder):
    site.policy(builder={key: [folder]})
    assert "builder" in site.refusal("build", "--", "true")


def test_what_it_writes_is_the_callers_and_never_setuid(site):
    assert told(site, """
        mkdir made; cp /bin/true made/a
        chmod 4755 made/a || chmod 2755 made/a || chown 0 made/a || echo refused
        python3 -c 'import os; os.open("made/b", os.O_CREAT, 0o6755)'
        python3 -c 'import os; os.mknod("made/c", 0o104755)'
        grep CapEff /proc/self/status; cat /etc/shadow; id -u""") == [
            "refused", "CapEff:\t0000000000000000", "1000"]
    for path in site.workspace.rglob("*"):
        assert path.stat().st_uid == os.getuid()
        assert not path.stat().st_mode & (stat.S_ISUID | stat.S_ISGID)


def test_it_asks_the_examiner_always_as_the_builder(site):
    lines = told(site, """
        warrant verify --json >v; echo $?; warrant report >r; echo $?
        env -i $(which warrant) gate merge --dry-run --audience builder >g; echo $?""")
    assert lines == ["1", "0", "1"]
    assert json.loads((site.workspace / "v").read_text())["unmet"] == ["G2"]
    assert not any("H1" in (site.workspace / name).read_text() for name in "vrg")


@pytest.mark.parametrize("words", [
    "approve", "gate merge", "log", "why", "check", "snapshot", "deliver G1", "shell H1",
    "reopen --attempts", "override merge --reason x", "key list", "build -- true", "init",
    "verify --audience principal", "verify --workspace /tmp", "verify --change fresh",
    "verify --no-sandbox", "verify --rev HEAD", "verify -C /", "verify --select id:H1",
    "brief --out /tmp/x", "report --out x", "hook pre-tool-use --run 1", "mcp --change fresh"])
def test_anything_else_is_refused(site, words):
    assert told(site, f"warrant {words} </dev/null; echo $?") == ["2"]
    assert [entry["type"] for entry in site.entries()[3:]] == ["build", "finish"]


def test_the_socket_itself_refuses_what_the_client_would(site):
    done = site.run("build", "--", *python(r"""
        import os, socket
        def words(*items): return b"".join(b"+%s\0" % item for item in items) + b"."
        for request in (b"", b"junk", words(), words(b"approve"), words(b"--", b"approve"),
                        words(b"verify", b"--audience=principal"), words(b"gate", b"merge"),
                        words(b"hook", b"stop"), words(*[b"brief"] * 999),
                        words(b"brief") + bytes(17 << 20), words(b"brief")):
            with socket.socket(socket.AF_UNIX) as peer:
                peer.connect(os.environ["WARRANT_SOCKET"])
                try:
                    peer.sendall(request)
                    peer.shutdown(socket.SHUT_WR)
                except OSError:
                    pass
                print(chr(peer.recv(2)[1]))
        """))
    assert done.stdout.split() == ["2"] * 10 + ["0"]


def test_a_fault_of_the_control_side_is_not_described_to_it(site):
    site.policy(builder={"network": True})
    with Listener() as listener, site.start("build", *agent(f"""
            exec 9<>{listener.address}; echo here >&9; read -r <&9; exec 9<&-
            warrant verify; warrant report; warrant brief""")) as process:
        listener.arrival()
        site.hidden(check("H1", "true", canary=1))
        listener.release("here")
        said = b"".join(process.communicate(timeout=PATIENCE))
    assert b"only a principal may see" in said and b"canary" not in said and b"H1" not in said


def test_a_question_shows_in_the_report_until_the_next_approval(site):
    told(site, "warrant ask $'Up or \\e[2Jdown?' --promise G2")
    assert "Up or" in site.run("report").stdout and "\x1b" not in site.run("report").stdout
    assert [question["promise"] for question in site.json("report")["questions"]] == ["G2"]
    assert site.json("report", "--audience", "builder", "--change", "other")["questions"] == []
    write(site.control / "intent.md", (site.control / "intent.md").read_text() + "- G4: Down.\n")
    site.run("approve")
    assert site.json("report")["questions"] == []


def test_questions_cannot_flood_the_report(site):
    for number in range(20):
        site.json("ask", f"Question {number}?")
    assert "20 questions" in site.refusal("ask", "One more?")
    assert "4 KiB" in site.refusal("ask", "?" * 4097, "--change", "other")


def test_it_has_no_network_but_the_listed_hosts(site):
    with Server() as listed, Server() as other:
        assert told(site, FETCH + f"fetch {listed.url}") == ["refused"]
        site.policy(builder={"network": [listed.url]})
        assert told(site, FETCH + f"""fetch {listed.url}/a; fetch {other.url}
            unset http_proxy HTTP_PROXY; fetch {listed.url}/b""") == ["hello", "refused", "refused"]
    assert (listed.paths, other.paths) == (["/a"], [])
    assert site.entries()[-1]["data"]["refused"] == [other.url]


def test_nothing_outlives_a_run(site):
    assert told(site, "(sleep 1; echo late >late) & setsid sleep 600 & echo done") == ["done"]
    assert not any(site.workspace.iterdir()) and not any((site.top / "tmp").iterdir())


def test_an_interrupted_run_is_ended_and_recorded(site):
    with site.start("build", *agent("echo 42 >answer; echo ready; sleep 600")) as process:
        assert process.stdout.readline() == b"ready\n"
        with Descendants(process.pid) as family:
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == -signal.SIGINT and family.alive() == []
    finish = site.entries()[-1]
    assert finish["type"] == "finish" and finish["data"]["written"] == ["answer"]


def test_until_starts_it_again_with_the_unmet_promises(site):
    build = site.json("build", "--until", "merge", *agent("""
        test "$WARRANT_UNMET" = G2 && grep -q 'Your last run' $WARRANT_BRIEF && echo 42 >answer
        ! grep -q 'H1\\|canary' $WARRANT_BRIEF || echo leaked >answer"""))
    assert (build["granted"], len(build["runs"])) == (True, 2)
    assert site.entries()[-1]["type"] == "warrant"
    site.run("log", "--verify")


@pytest.mark.parametrize("script, runs, cause", [
    ("touch $WARRANT_RUN", 3, "--max-runs"), ("true", 2, "changed nothing"),
    ("exit 3", 2, "changed nothing"), ("touch made; kill -INT $$", 1, "interrupted")])
def test_until_ends_where_another_run_is_of_no_use(site, script, runs, cause):
    build = site.json("build", "--until", "merge", "--max-runs", "3", *agent(script), status=1)
    assert len(build["runs"]) == runs and cause in build["stopped"]


def test_an_agent_that_changed_nothing_is_told_so_and_gets_another_run(site):
    build = site.json("build", "--until", "merge", *agent("""
        test $WARRANT_RUN != 1 || echo 41 >answer
        if grep -q 'changed no file' $WARRANT_BRIEF; then echo 42 >answer; fi"""))
    assert (build["granted"], len(build["runs"])) == (True, 3)


def test_until_ends_where_only_a_principal_can_help(site):
    site.policy(gates={"merge": {"cover_all_intent": True}})
    assert "warrant approve" in site.refusal("build", "--until", "merge", "--", "true")
    site.run("approve")
    build = site.json("build", "--until", "merge", "--", "touch", "made", status=1)
    assert len(build["runs"]) == 1 and "ask the principal" in build["stopped"]


@needs_extra("outcomes")
def test_help_lists_only_what_an_agent_has(site):
    listed = [line.split()[0] for line in told(site, "warrant --help | grep '^  [a-z]'")]
    assert listed == ["brief", "verify", "gate", "report", "mcp", "ask", "hook", "hook", "quote",
                      "bond"]


@pytest.mark.parametrize("flags, cause", [
    (["--until", "mrege"], "merge"), (["--max-runs", "2"], "--until"), (["--as", "a b"], "--as"),
    (["--until", "merge", "--max-runs", "0"], "1 to"), (["--input", "intent.md"], "intent.md:1"),
    (["--change", ""], "--change")])
def test_a_bad_order_starts_nothing(site, flags, cause):
    assert cause in site.refusal("build", *flags, "--", "touch", "started")
    assert not any(site.workspace.iterdir())
