"""What a cell is like, seen from inside a check."""

import os
import shutil
import signal

import pytest

from harness import TOOLS, check, write
from observers import Listener, python, says

NAMESPACES = ("user", "mnt", "pid", "net", "ipc", "uts", "cgroup")


@pytest.fixture(params=["shared", "check side", "workspace side"])
def inside(request, site):
    """Runs a bash script in each of the three kinds of cell, and gives the lines it prints."""
    def run(script, **more):
        if request.param == "workspace side":
            write(site.workspace / "program", "#!/bin/bash -e\n" + script)
            script = 'exec "$WARRANT_WORKSPACE/program"'
        isolation = "shared" if request.param == "shared" else "split"
        return says(site, script, isolation=isolation, **more)
    return run


def test_a_cell_has_namespaces_of_its_own(inside):
    links = [f"/proc/self/ns/{name}" for name in NAMESPACES]
    seen = inside("readlink " + " ".join(links))
    assert [name.split(":")[0] for name in seen] == list(NAMESPACES)
    assert not set(seen) & set(map(os.readlink, links))


def test_a_cell_sees_only_its_own_processes(inside):
    assert inside("echo /proc/[0-9]* $$") == ["/proc/1 /proc/2 2"]


def test_only_a_cells_scratch_folders_and_own_devices_are_writable(inside):
    writable = inside("awk '$6 !~ /^ro/ {print $5}' /proc/self/mountinfo")
    assert "/tmp" in writable
    assert set(writable) <= {"/tmp", "/dev/shm", "/dev/pts", "/proc", "/warrant/home",
                             "/warrant/git",
                             "/warrant/shared", "/warrant/workspace", "/warrant/check",
                             "/warrant/exec.socket"}


def test_the_system_folders_are_read_only(inside):
    seen = inside("for top in / /usr /usr/bin /etc /dev; do mkdir $top/new 2>&1 || :; done")
    assert [line.split(": ")[-1] for line in seen] == ["Read-only file system"] * 5


def test_the_kernels_settings_are_read_only(site, inside):
    site.env["WARRANT_CGROUP"] = "none"
    present = [path for path in ("/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus",
                                 "/proc/cgroups")
               if os.path.exists(path)]
    assert inside("awk '$5 ~ /^.proc./ && $6 ~ /^ro/ {print $5}' /proc/self/mountinfo") == present


def test_the_hosts_other_folders_and_devices_are_absent(site, inside):
    note = write(site.top / "tmp" / "note", "the host's")
    assert inside(f"""
        for path in {note} /home /root /run /sys/class /etc/shadow /.staging /host; do
            if test -e $path; then echo $path; fi
        done
        ls /dev""") == ("fd full null ptmx pts random shm stderr stdin stdout tty urandom "
                        "zero").split()


def test_a_cell_has_no_capabilities_and_cannot_gain_any(inside):
    seen = inside("grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status")
    assert dict(map(str.split, seen)) == {
        **{f"Cap{kind}:": "0" * 16 for kind in ("Inh", "Prm", "Eff", "Bnd", "Amb")},
        "NoNewPrivs:": "1", "Seccomp:": "2"}


def test_the_first_process_is_confined_too_and_cannot_be_read(inside):
    seen = inside("""
        grep -E '^(CapEff|Seccomp):' /proc/1/status
        for part in environ maps mem fd/0 root/etc/passwd; do
            (: </proc/1/$part) 2>&1 || :
        done""")
    assert [line.split() for line in seen[:2]] == [["CapEff:", "0" * 16], ["Seccomp:", "2"]]
    assert [line.split(": ")[-1] for line in seen[2:]] == ["Permission denied"] * 5


def test_the_first_process_cannot_be_killed_or_stopped(inside):
    assert inside("for name in INT TERM STOP KILL; do kill -$name 1; done; echo on") == ["on"]


def test_the_first_process_reaps_orphans(inside):
    assert inside("""
        orphan=$(sh -c 'true & echo $!')
        while test -e /proc/$orphan; do sleep 0.01; done
        echo reaped""", timeout=30) == ["reaped"]


def test_the_first_process_does_not_show_the_check_on_its_command_line(inside):
    assert inside("tr -d '\\0' </proc/1/cmdline") == ["warrant-cell"]


def test_a_cells_user_has_a_name_a_home_and_utf8(inside):
    assert inside("""
        id -un; id -gn; uname -n; locale charmap
        test "$(getent passwd "$USER" | cut -d: -f6)" = "$HOME"
        touch ~/mine; ls -A ~""") == ["warrant", "warrant", "warrant", "UTF-8", "mine"]


@pytest.mark.unshared
@pytest.mark.skipif(os.getuid() != 0, reason="only root could lend root's rights to a cell")
def test_a_cell_started_by_root_cannot_read_roots_files(site, inside):
    tools = site.top / "tools"
    for name, mode in (("anyone", 0o644), ("group", 0o640), ("owner", 0o600)):
        write(tools / name, name + "\n").chmod(mode)
    site.policy(sandbox={"mounts": [str(tools)]})
    assert inside(f"cat {tools}/* 2>/dev/null || :") == ["anyone"]


def test_ordinary_programs_find_what_they_need(site):
    assert says(site, python("""
        import getpass, multiprocessing, os, socket, subprocess, zipfile
        with multiprocessing.Pool(1) as pool:
            print(pool.map(abs, [-1]))
        print(os.ttyname(os.openpty()[1]), getpass.getuser())
        server = socket.create_server(("localhost", 0))
        socket.create_connection(("localhost", server.getsockname()[1])).sendall(b"hello")
        print(server.accept()[0].recv(5).decode())
        zipfile.ZipFile("/tmp/a.zip", "w").write(os.environ["WARRANT_WORKSPACE"])
        print(subprocess.getoutput("ulimit -v; awk 'BEGIN {print 6 * 7}'"))
        """)) == ["[1]", "/dev/pts/0 warrant", "hello", "unlimited", "42"]


def test_a_cell_has_only_a_loopback(inside):
    assert inside("""
        tail -n +2 /proc/net/route
        awk -F'[ .]+' '$2 == "|--" {print $3}' /proc/net/fib_trie | sort -u""") == ["127"]


@pytest.mark.parametrize("isolation", ["shared", "split"])
@pytest.mark.parametrize("network", [False, True])
def test_the_hosts_loopback_is_reachable_only_with_network(site, isolation, network):
    with Listener() as host:
        says(site, f"(echo >{host.address}) || :", isolation=isolation, network=network)
        assert host.was_called() == network


def test_the_environment_is_fixed(site):
    site.env.update(TOKEN="the user's", LANG="de_DE", PATH="/usr/bin:/bin:/opt/elsewhere")
    variables = dict(line.split("=", 1) for line in says(site, ["env"]))
    assert variables.pop("WARRANT_SEED").isdigit() and variables == {
        "PATH": "/usr/local/bin:/usr/bin:/bin:/warrant/bin", "HOME": "/warrant/home",
        "TMPDIR": "/tmp", "USER": "warrant", "LOGNAME": "warrant", "LANG": "C.UTF-8",
        "WARRANT_WORKSPACE": "/warrant/workspace", "WARRANT_CHECK_DIR": "/warrant/check",
        "WARRANT_SHARED": "/warrant/shared", "WARRANT_CHECK_ID": "V1"}


def test_a_checks_variables_come_before_the_defaults_and_the_policys(site):
    site.policy(sandbox={"env": {"A": "policy", "B": "policy", "C": "policy"}})
    site.visible(check("V1", 'echo "$A $B $C"', env={"C": "own = é"}),
                 env={"B": "defaults", "C": "defaults"})
    assert site.results()["V1"]["output"].strip() == "policy defaults own = é"


def test_the_callers_umask_and_signal_settings_are_not_inherited(inside):
    def names_in(mask):
        return [number.name for number in signal.Signals if int(mask, 16) >> (number - 1) & 1]

    def unusual():
        os.umask(0o077)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    seen = inside("exec grep -E '^(Umask|SigBlk|SigIgn)' /proc/self/status",
                  options={"preexec_fn": unusual})
    umask, blocked, ignored = (line.split()[1] for line in seen)
    assert (umask, names_in(blocked), names_in(ignored)) == ("0022", [], [])


def test_a_writer_whose_reader_has_left_ends_by_sigpipe(inside):
    assert inside("set +o pipefail; seq 999999 | head -n 1; echo $PIPESTATUS") == ["1", "141"]


def test_no_descriptor_is_inherited(site, inside):
    with open(write(site.top / "note", "the user's\n")) as note:
        seen = inside("cat; exec ls /proc/self/fd",
                      options={"stdin": note, "pass_fds": [note.fileno()]})
    assert seen == ["0", "1", "2", "3"]  # ls reads the folder through the last


def test_the_users_terminal_is_out_of_reach(inside):
    screen, terminal = os.openpty()
    name = os.ttyname(terminal)
    with open(screen, "rb"), open(terminal, "rb"):
        seen = inside("""
            for fd in 0 1 2; do if test -t $fd; then echo $fd; fi; done
            ls /dev/pts; (: </dev/tty) 2>&1 || :""", options={
            "stdin": terminal, "stderr": terminal, "start_new_session": True,
            "preexec_fn": lambda: os.close(os.open(name, os.O_RDWR))})
    assert [line.split(": ")[-1] for line in seen] == ["ptmx", "No such device or address"]


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]], ids=["in cells", "without"])
def test_what_one_check_writes_reaches_neither_the_next_nor_the_real_folders(site, flags):
    real = [write(folder / "file", "first\n")
            for folder in (site.workspace, site.control / "checks" / "public")]
    script = f"""
        for folder in $WARRANT_WORKSPACE $WARRANT_CHECK_DIR $WARRANT_SHARED $HOME $TMPDIR \\
                      {"" if flags else "/dev/shm"}; do
            find $folder -type f -exec cat {{}} +
            echo changed >$folder/file; echo added >$folder/new
        done"""
    site.visible(check("V1", script), check("V2", script))
    results = site.results("-j", "1", *flags)
    assert [row["output"].split() for row in results.values()] == [["first", "first"]] * 2
    for path in real:
        assert path.read_text() == "first\n" and not path.with_name("new").exists()


def test_a_check_can_rename_and_remove_the_snapshots_folders(site):
    write(site.workspace / "src" / "deep" / "file", "text\n")
    write(site.workspace / "old" / "file", "text\n")
    assert says(site,
                "mv src lib; rm -r old; mkdir old; find . -mindepth 1 ! -name .git | sort",
                cwd="workspace") == ["./lib", "./lib/deep", "./lib/deep/file", "./old"]


@pytest.mark.parametrize("listed, seen", [
    ({}, ["a.py", "b.py", "lib/c.py"]),
    ({"files": ["a.py", "lib/"]}, ["a.py", "lib/c.py"]),
    ({"files": []}, [])], ids=["all but the manifest", "some", "none"])
def test_a_check_sees_the_files_that_it_lists(site, listed, seen):
    for name in ("a.py", "b.py", "lib/c.py", "__pycache__/a.pyc"):
        write(site.control / "checks" / "public" / name, "pass")
    assert says(site, "find . -type f -printf '%P\\n' | sort", **listed) == seen


@pytest.mark.parametrize("given, folder", [({}, "check"), ({"cwd": "workspace"}, "workspace")])
def test_a_check_starts_in_the_folder_that_it_names(site, given, folder):
    assert says(site, ["pwd"], **given) == [f"/warrant/{folder}"]


def test_a_mount_is_read_only_and_at_the_same_path(site, inside):
    data = write(site.top / "data" / "table", "rows\n")
    data.chmod(0o666)
    site.policy(sandbox={"mounts": [str(data.parent)]})
    seen = inside(f"cat {data}; (echo more >>{data}) 2>&1 || :")
    assert [line.split(": ")[-1] for line in seen] == ["rows", "Read-only file system"]


def test_a_setting_of_the_host_can_be_mounted(site, inside):
    count = "(ls -d /etc/shells /etc/skel/.profile 2>/dev/null || :) | wc -l"
    assert inside(count) == ["0"]
    site.policy(sandbox={"mounts": ["/etc/shells", "/etc/skel"]})
    assert inside(count) == ["2"]


def test_a_toolchain_under_a_private_home_works_and_the_rest_of_the_home_is_absent(site, inside):
    home = site.top / "user"
    write(home / ".tool" / "bin" / "sort", "#!/bin/sh\ncat ~/.toolchain/version\n")
    write(home / ".toolchain" / "version", "1.2\n")
    write(home / "diary", "private\n")
    home.chmod(0o700)
    site.policy(sandbox={"mounts": ["~/.toolchain"], "path": ["~/.tool/bin"]})
    assert inside(f"sort; ls -A {home}") == ["1.2", ".tool", ".toolchain"]


def test_a_mount_that_contains_the_control_side_keys_and_workspace_shows_none(site, inside):
    write(site.top / "beside", "shown")
    write(site.workspace / "live", "the builder's")
    site.top.chmod(0o755)
    site.policy(sandbox={"mounts": [str(site.top)]})
    site.visible(check("V1", "true"))
    site.run("approve")
    site.home.chmod(0o755)
    assert inside(f"cd {site.top}; find . -mindepth 1 -printf '%P\\n' | sort") == [
        "beside", "control", "home", "shop", "tmp", "user"]


def test_parts_of_the_control_side_that_lie_elsewhere_are_covered_too(site):
    outer = site.top / "outer"
    write(outer / "beside", "shown\n")
    write(outer / "held" / "checks.yaml", "checks: []\n")
    (site.control / "intent.md").rename(outer / "intent.md")
    site.policy(project={"workspace": "../shop", "intent": "../outer/intent.md",
                         "ledger": "../outer/ledger"},
                checks={"holdout": "../outer/held"}, sandbox={"mounts": [str(outer)]})
    site.visible(check("V1", "true"))
    site.run("approve")
    assert says(site, f"find {outer} ! -type d -exec cat {{}} + 2>/dev/null || :") == ["shown"]


def test_a_mount_named_through_a_link_covers_the_control_side_too(site):
    write(site.top / "beside", "shown\n")
    site.top.chmod(0o755)
    (site.top / "user" / "all").symlink_to(site.top)
    site.policy(sandbox={"mounts": ["~/all"]})
    assert says(site, "find ~/all/ -type f -printf '%P\\n'") == ["beside"]


REFUSED = ("unshare-user unshare-mount unshare-network clone-user clone-pid setns mount chroot "
           "add_key request_key keyctl bpf perf_event_open userfaultfd "
           "TIOCSTI TIOCSTI-high TIOCLINUX TIOCLINUX-high").split()
UNKNOWN = ("clone3 io_uring_setup io_uring_enter "
           "socket-vsock socket-vsock-high socket-packet socket-audit").split()
LEFT_TO_THE_KERNEL = {"unshare-nothing": "EINVAL", "clone-nothing": "EINVAL",
                      "socket-inet": "EINVAL", "TIOCGWINSZ": "ENOTTY"}


def answers(lines):
    return dict(word.split("=") for word in " ".join(lines).split())


def test_the_filter_refuses_dangerous_calls_with_an_errno(site, inside):
    (site.top / "tools").mkdir()
    shutil.copy(TOOLS / "try-calls", site.top / "tools")
    site.policy(sandbox={"path": [str(site.top / "tools")]})
    assert answers(inside("try-calls")) == {
        **dict.fromkeys(REFUSED, "EPERM"), **dict.fromkeys(UNKNOWN, "ENOSYS"),
        **LEFT_TO_THE_KERNEL}


def test_without_a_cell_the_same_calls_reach_the_kernel(site):
    write(site.control / "checks" / "public" / "try-calls", (TOOLS / "try-calls").read_bytes(),
          executable=True)
    seen = answers(says(site, ["./try-calls"], "--no-sandbox"))
    assert [seen[name] for name in ("unshare-user", "clone-user", "setns", "TIOCSTI-high")] == [
        "EINVAL", "EINVAL", "EBADF", "ENOTTY"]
