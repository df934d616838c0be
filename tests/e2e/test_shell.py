"""The shell command: the principal in a check's cell."""

import json
import signal

import pytest

from harness import check, validator, write
from observers import PATIENCE, Descendants, Terminal


def piped(site, script, *arguments, **options):
    with open(write(site.top / "script", script)) as typed:
        return site.run("shell", *arguments, stdin=typed, **options).stdout


def test_a_shared_shell_sees_what_the_check_sees_and_keeps_nothing(site):
    write(site.workspace / "a", "source\n")
    write(site.control / "checks" / "public" / "expected", "answer\n")
    site.visible(check("V1", "true", env={"COLOUR": "red"}))
    assert piped(site, f"""
        echo $WARRANT_CHECK_ID $COLOUR; cat expected; cd $WARRANT_WORKSPACE; cat a
        echo changed >a; test -e {site.control} || echo hidden >&2
        """, "V1").splitlines() == ["V1 red", "answer", "source", "hidden"]
    assert (site.workspace / "a").read_text() == "source\n"
    assert not site.ledger.parent.exists()


def test_a_shell_sees_what_setup_built(site):
    site.policy(setup=[{"run": "echo built >made"}])
    site.visible(check("V1", "true"))
    assert piped(site, "cat $WARRANT_WORKSPACE/made", "V1") == "built\n"


def test_a_split_shell_runs_the_builders_programs_and_cannot_read_its_files(site):
    write(site.workspace / "greet", "#!/bin/sh\necho hello $1\n")
    write(site.workspace / "a", "source\n")
    site.hidden(check("H1", '"$WARRANT_WORKSPACE/greet" check'))
    assert piped(site, """
        $WARRANT_WORKSPACE/greet shell </dev/null; check </dev/null
        cat $WARRANT_WORKSPACE/a 2>/dev/null || echo refused
        """, "H1").splitlines() == ["hello shell", "hello check", "refused"]


@pytest.mark.parametrize("run", ["echo \"it's\" '$HOME'; exit 3",
                                 ["sh", "-c", 'echo "$0" "$1"; exit 3', "it's", "$HOME"]])
def test_check_runs_the_checks_command(site, run):
    site.visible(check("V1", run))
    assert piped(site, "check; echo $?", "V1").splitlines() == ["it's $HOME", "3"]


def test_check_starts_where_the_check_does_wherever_the_shell_has_gone(site):
    write(site.control / "checks" / "public" / "test.sh", "echo ran\n")
    site.visible(check("V1", ["sh", "test.sh"]))
    assert piped(site, "cd /tmp; check; pwd", "V1").splitlines() == ["ran", "/tmp"]


def test_a_shell_that_fails_gives_no_and_records_nothing(site):
    site.visible(check("V1", "false"))
    site.run("approve")
    before = site.entries()
    printed = json.loads(piped(site, "exit 7", "V1", "--json", status=1))
    validator("shell").validate(printed)
    assert printed == {"check": "V1", "exit_status": 7} and site.entries() == before


def test_much_input_and_output_cross_whole(site):
    site.visible(check("V1", "true"))
    lines = "".join(f"{number}\n" for number in range(100_000))
    assert piped(site, "cat\n" + lines, "V1") == lines


def test_a_shell_works_without_a_sandbox(site):
    site.visible(check("V1", "echo ran"))
    assert piped(site, "check", "V1", "--no-sandbox") == "ran\n"


def test_an_unknown_check_and_a_failed_setup_are_refused(site):
    site.visible(check("V1", "true"))
    assert "there is no check V2" in site.refusal("shell", "V2")
    site.policy(setup=[{"run": "false"}])
    assert "step 1 of setup failed" in site.refusal("shell", "V1")


@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_a_shell_on_a_terminal_is_interactive_and_gives_the_terminal_back(site, isolation):
    site.visible(check("V1", "echo $((6 * 7))th", isolation=isolation))
    with Terminal(site, "shell", "V1") as terminal:
        terminal.type("", until="V1:")
        assert terminal.modes() != terminal.first_modes
        terminal.type("check\r", until="42th")
        terminal.type("echo $TERM $(stty size)\r", until="vt100 30 90")
        terminal.type("sh -c 'echo $((1 + 1))nd; exec sleep 600'\r", until="2nd")
        terminal.type("\x03", until="V1:")
        terminal.type("echo status $?\r", until="status 130")
        terminal.type("exit\r")
        assert terminal.process.wait(PATIENCE) == 0
        assert terminal.modes() == terminal.first_modes


def test_a_shell_that_is_terminated_gives_the_terminal_back_and_leaves_no_process(site):
    site.visible(check("V1", "true"))
    with Terminal(site, "shell", "V1") as terminal:
        terminal.type("", until="V1:")
        with Descendants(terminal.process.pid) as family:
            assert family.cells() > 0
            terminal.process.send_signal(signal.SIGTERM)
            assert terminal.process.wait(PATIENCE) != 0
            assert family.alive(PATIENCE) == []
        assert terminal.modes() == terminal.first_modes
