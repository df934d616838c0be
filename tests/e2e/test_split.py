"""Split isolation: stand-ins behave like the builder's programs, and little else crosses."""

import signal
import textwrap
from pathlib import Path

import pytest

from harness import check, write
from observers import Listener, python, says


def program(site, script, name="program", interpreter="/bin/bash"):
    write(site.workspace / name, f"#!{interpreter}\n{textwrap.dedent(script)}\n")


def split(site, run, **more):
    """What a split check prints. $P is the builder's program."""
    return says(site, run, isolation="split", env={"P": "/warrant/workspace/program"}, **more)


def split_python(site, source):
    return split(site, python("import os, signal, socket, subprocess as sub\n"
                              "P = os.environ['P']\n" + textwrap.dedent(source)))


def last_words(lines):
    return [line.split(": ")[-1] for line in lines]


def test_arguments_of_any_bytes_arrive_as_they_are(site):
    program(site, r"""printf '%s\0' "$@" """)
    assert split_python(site, r"""
        words = [b"", b"--", b"two words", b"$HOME\n*", bytes(range(1, 256)), b"x" * 100000, b""]
        words += [b"%d" % number for number in range(5000)]
        print(sub.check_output([P, *words]).split(b"\0")[:-1] == words)""") == ["True"]


def test_variables_that_the_check_sets_arrive_and_no_others(site):
    write(site.workspace / "program", Path("/usr/bin/env").read_bytes(), executable=True)
    assert split_python(site, r"""
        print(sub.check_output([P, "-0"], env={b"A": b"1=\xff\n2", b"EMPTY": b""}))
        """) == [r"b'A=1=\xff\n2\x00EMPTY=\x00'"]


FEEDERS = {
    "file": """
        open("/tmp/input", "wb").write(data)
        source = open("/tmp/input", "rb", buffering=0)""",
    "pipe": """
        open("/tmp/input", "wb").write(data)
        source = sub.Popen(["cat", "/tmp/input"], stdout=sub.PIPE).stdout""",
    "socket": """
        open("/tmp/input", "wb").write(data)
        source, other = socket.socketpair()
        sub.Popen(["cat", "/tmp/input"], stdout=other)
        other.close()"""}


def feed(site, kind, data, then):
    return split_python(site, "\n".join((f"data = {data}", textwrap.dedent(FEEDERS[kind]), then)))


@pytest.mark.parametrize("kind", FEEDERS)
@pytest.mark.parametrize("size", [0, 1, 2_000_003])
def test_input_of_any_size_arrives_whole(site, kind, size):
    program(site, "exec cat")
    assert feed(site, kind, f"os.urandom({size})",
                "print(sub.check_output([P], stdin=source) == data)") == ["True"]


@pytest.mark.parametrize("kind", FEEDERS)
@pytest.mark.parametrize("taken", [0, 3, 5000])
def test_input_that_the_program_does_not_read_is_left_for_the_next_reader(site, kind, taken):
    program(site, f"exec dd bs=1 count={taken} status=none")
    assert feed(site, kind, "os.urandom(200000)", textwrap.dedent("""
        first = sub.check_output([P], stdin=source)
        print(len(first), first + sub.check_output(["cat"], stdin=source) == data)
        """)) == [f"{taken} True"]


def test_a_loop_over_cases_keeps_its_input(site):
    program(site, 'echo "got $1"')
    assert split(site, "seq 3 | while read -r line; do $P $line; done") == [
        "got 1", "got 2", "got 3"]


def test_a_check_can_hold_a_conversation(site):
    program(site, 'while read -r line; do echo "re: $line"; done')
    assert split(site, """
        coproc $P
        for word in one two; do echo $word >&${COPROC[1]}; head -n 1 <&${COPROC[0]}; done
        """) == ["re: one", "re: two"]


def test_a_stand_in_works_with_its_streams_closed(site):
    program(site, "cat; exit 3")
    assert split(site, "$P <&- >&- 2>&- || echo $?") == ["3"]


def test_output_and_errors_stay_apart(site):
    program(site, "head -c 300000 /dev/zero; head -c 200000 /dev/zero >&2")
    assert split(site, "$P >out 2>err; wc -c <out; wc -c <err") == ["300000", "200000"]


def test_output_and_errors_keep_their_order_when_joined(site):
    program(site, "for n in $(seq 1 2 999); do echo $n; echo $((n + 1)) >&2; done")
    assert split(site, "$P 2>&1 | cmp - <(seq 1000); echo same") == ["same"]


def test_a_program_whose_reader_has_left_gets_sigpipe(site):
    program(site, "exec seq 10000000")
    assert split(site, "$P | head -n 1 || echo ${PIPESTATUS[0]}") == ["1", "141"]


def test_exit_statuses_come_back(site):
    program(site, "exit $1")
    assert split(site, "for n in 0 1 2 125 127 255; do $P $n && echo 0 || echo $?; done") == [
        "0", "1", "2", "125", "127", "255"]


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGSEGV", "SIGPIPE"])
def test_death_by_a_signal_comes_back_as_that(site, name):
    program(site, f"kill -{name} $$")
    assert split_python(site, "print(sub.call([P]))") == [str(-getattr(signal, name))]


def test_signals_are_passed_on(site):
    names = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGTERM"]
    program(site, """
        import signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        print("ready", flush=True)
        while (got := signal.sigwait(signal.valid_signals())) != signal.SIGTERM:
            print(got.name, flush=True)
        print(got.name)
        sys.exit(7)""", interpreter="/usr/bin/python3")
    assert split_python(site, f"""
        child = sub.Popen([P], stdout=sub.PIPE, text=True)
        child.stdout.readline()
        for name in {names}:
            child.send_signal(getattr(signal, name))
            print(child.stdout.readline().strip())
        print(child.wait())""") == [*names, "7"]


def test_killing_a_stand_in_kills_the_program_and_its_children(site):
    program(site, "exec 9>/tmp/lock; flock 9; sleep 600 & echo ready; wait")
    assert split_python(site, """
        child = sub.Popen([P], stdout=sub.PIPE)
        child.stdout.readline()
        print(sub.call(["warrant-run", "flock", "-n", "/tmp/lock", "true"]))
        child.kill()
        print(sub.call(["warrant-run", "flock", "-w", "30", "/tmp/lock", "true"]))
        """) == ["1", "0"]


def test_programs_in_subfolders_and_links_to_them_run(site):
    program(site, 'echo "$0 in $PWD"', name="bin/deep/two words")
    (site.workspace / "link").symlink_to("bin/deep/two words")
    assert split(site, """
        "$WARRANT_WORKSPACE/bin/deep/two words"
        $WARRANT_WORKSPACE/link
        cd $WARRANT_WORKSPACE/bin; deep/two\\ words""") == [
        "/warrant/workspace/bin/deep/two words in /warrant/workspace",
        "/warrant/workspace/link in /warrant/workspace",
        "/warrant/workspace/bin/deep/two words in /warrant/workspace/bin"]


@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_a_program_runs_by_a_path_through_a_linked_folder(site, isolation):
    program(site, "echo ran", name="releases/2/tool")
    (site.workspace / "current").symlink_to("releases/2")
    assert says(site, "$WARRANT_WORKSPACE/current/tool", isolation=isolation) == ["ran"]


def test_a_link_in_the_workspace_never_leads_to_the_checks_own_files(site):
    write(site.control / "checks" / "public" / "oracle", "#!/bin/sh\necho 42\n")
    (site.workspace / "program").symlink_to("/warrant/check/oracle")
    script = "$WARRANT_WORKSPACE/program 2>/dev/null || echo status $?"
    assert says(site, script, isolation="shared") == ["42"]
    assert says(site, script, isolation="split") == ["status 127"]


def test_calls_run_at_the_same_time_and_keep_their_streams_apart(site):
    program(site, """
        touch /tmp/here-$1
        until set -- $1 /tmp/here-*; (($# > 12)); do sleep 0.02; done
        echo $1""")
    assert split(site, "for n in {1..12}; do $P $n >out-$n & done; wait; cat out-{1..12}",
                 timeout=60) == [str(number) for number in range(1, 13)]


def test_the_workspace_keeps_its_files_between_the_calls_of_one_check_only(site):
    program(site, "echo call >>calls; wc -l <calls")
    twice = "$WARRANT_WORKSPACE/program; $WARRANT_WORKSPACE/program"
    site.hidden(check("H1", twice), check("H2", twice))
    assert [row["output"].split() for row in site.results().values()] == [["1", "2"]] * 2


def test_a_program_can_leave_a_server_running_on_the_common_loopback(site):
    program(site, """
        import os, socket
        server = socket.create_server(("127.0.0.1", 0))
        print(server.getsockname()[1], flush=True)
        if os.fork() == 0:
            caller = server.accept()[0]
            print("logged", flush=True)
            caller.sendall(b"served")""", interpreter="/usr/bin/python3")
    assert split(site, """
        $P >log
        cat </dev/tcp/127.0.0.1/$(head -n 1 log); echo
        until grep logged log; do sleep 0.02; done""", timeout=60) == ["served", "logged"]


def test_the_program_can_call_a_server_of_the_checks(site):
    program(site, "echo hello >/dev/tcp/127.0.0.1/$1")
    assert split_python(site, """
        server = socket.create_server(("127.0.0.1", 0))
        sub.check_call([P, str(server.getsockname()[1])])
        print(server.accept()[0].recv(5).decode())""") == ["hello"]


def test_network_opens_only_the_checks_cell(site):
    with Listener() as for_check, Listener() as for_program:
        program(site, f"echo >{for_program.address}")
        seen = split(site, f"echo >{for_check.address}; $P || :", network=True)
        assert for_check.was_called() and not for_program.was_called()
    assert last_words(seen)[-1] == "Connection refused"  # so it has a loopback of its own


ARRANGEMENTS = pytest.mark.parametrize("isolation, flags", [
    ("split", []), ("shared", []), ("split", ["--no-sandbox"])], ids=["split", "shared", "none"])


@ARRANGEMENTS
def test_warrant_run_runs_a_command_in_the_workspace(site, isolation, flags):
    write(site.workspace / "data", "the builder's\n")
    program(site, 'echo "$1 $WORD"')
    assert says(site, """
        warrant-run cat data
        WORD=set warrant-run -- ./program given
        echo piped | warrant-run cat
        warrant-run sh -c 'exit 9' || echo $?""", *flags, isolation=isolation) == [
        "the builder's", "given set", "piped", "9"]


@ARRANGEMENTS
def test_warrant_run_reports_its_own_failures_as_a_shell_does(site, isolation, flags):
    write(site.workspace / "data", "no program\n")
    assert says(site, """
        for command in '' ./data no-such-command; do
            warrant-run $command 2>complaint || echo $?
            test -s complaint
        done""", *flags, isolation=isolation) == ["125", "126", "127"]


@ARRANGEMENTS
def test_files_pass_both_ways_through_the_shared_folder(site, isolation, flags):
    assert says(site, """
        cd $WARRANT_SHARED; echo question >in
        warrant-run sh -c 'tr a-z A-Z <in >$WARRANT_SHARED/out'
        cat out""", *flags, isolation=isolation) == ["QUESTION"]


def test_nothing_in_the_shared_folder_can_be_run_or_followed(site):
    write(site.control / "checks" / "public" / "expected", "42\n")
    program(site, "cd $WARRANT_SHARED; cp /bin/true tool; ln -s /warrant/check/expected answer")
    script = """
        $WARRANT_WORKSPACE/program
        $WARRANT_SHARED/tool && echo ran
        cat $WARRANT_SHARED/answer || :"""
    assert says(site, script, isolation="shared") == ["ran", "42"]
    assert last_words(says(site, script, isolation="split")) == [
        "Permission denied", "Too many levels of symbolic links"]


def test_the_check_cannot_change_the_workspace(site):
    program(site, ":")
    write(site.workspace / "data", "the builder's\n")
    assert last_words(split(site, """
        cd $WARRANT_WORKSPACE
        chmod +r data || touch new || :""")) == ["Read-only file system"] * 2


def test_a_check_that_reads_the_workspace_is_told_of_warrant_run(site):
    write(site.workspace / "data", "the builder's\n")
    site.hidden(check("H1", "cat $WARRANT_WORKSPACE/data"))
    assert "only through warrant-run" in site.run("verify", status=1).stdout


@pytest.mark.parametrize("isolation, found", [("shared", ["file", "scratch", "process"]),
                                              ("split", [])])
def test_the_builders_code_finds_the_check_only_in_a_shared_cell(site, isolation, found):
    write(site.control / "checks" / "public" / "answers", "marker\n")
    program(site, """
        grep -rqs 'marke[r]' /warrant/check && echo file
        grep -rqs 'marke[r]' /tmp /dev/shm ~ && echo scratch
        grep -qs 'marke[r]' /proc/[0-9]*/cmdline && echo process
        exit 0""")
    assert says(site, "echo marker | tee /tmp/a /dev/shm/a >~/a; $WARRANT_WORKSPACE/program; :",
                isolation=isolation) == found


@pytest.mark.parametrize("isolation, result", [("shared", "fail"), ("split", "pass")])
def test_the_builders_code_can_signal_the_check_only_in_a_shared_cell(site, isolation, result):
    program(site, "kill -KILL $PPID; (($1 == $$)) || kill -KILL $1; exit 0")
    site.visible(check("V1", "$WARRANT_WORKSPACE/program $$; :", isolation=isolation))
    assert site.results(status=None)["V1"]["result"] == result


def test_the_builders_code_has_no_exec_server_and_no_runner(site):
    seen = split(site, "warrant-run ls /warrant")
    assert "workspace" in seen
    assert not {"bin", "check", "exec.socket", "report", "secrets"} & set(seen)


def test_only_pipes_cross(site):
    program(site, "find /proc/$$/fd -mindepth 1 ! -name 255 -printf '%f %l\\n'; :")
    seen = split(site, "touch in; $P <in >out 2>err 7<in 8<.; cat out")
    assert [line.split(":")[0] for line in seen] == ["0 pipe", "1 pipe", "2 pipe"]


def test_the_workspace_is_not_told_which_check_calls(site):
    program(site, """
        { env; pwd; ls -A /warrant /tmp; cat /proc/1/cmdline; } | sort | cksum
        env | grep -ci -e first -e second -e warrant_check; :""")
    for name in ("first", "second"):
        write(site.control / "checks" / "holdout" / name / "case", name)
    site.hidden(*(check(name, f"cd {name}; PYTEST_CURRENT_TEST={name} $WARRANT_WORKSPACE/program",
                        files=[f"{name}/"]) for name in ("first", "second")))
    first, second = (row["output"].splitlines() for row in site.results().values())
    assert first == second and first[1] == "0"


def test_a_check_that_a_file_is_absent_does_not_pass_on_nothing(site):
    site.hidden(check("H1", 'test ! -e "$WARRANT_WORKSPACE/deep/.env"'))
    site.run("verify")
    write(site.workspace / "deep" / ".env", "password=1\n")
    site.run("verify", status=1)
