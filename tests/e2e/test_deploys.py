"""What the command of gate --exec can reach: all of the user's, and nothing of the control side."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from agents import Server
from harness import check, write
from test_commits import git
from test_doctor import NO_USER_NAMESPACES, confined


@pytest.fixture
def site(site):
    write(site.workspace / "deploy", '#!/bin/sh\neval "$SCRIPT"\n')
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "true # canary"))
    write(site.control / "notes", "a note\n")
    return site


def deploy(site, script, *command, **options):
    """What the builder's script prints."""
    site.env["SCRIPT"] = script
    return site.run("gate", "merge", "--json", "--exec", "--", *(command or ["./deploy"]),
                    **options).stderr


def search(site):
    return f"grep -rhs -e canary -e 'PRIVATE KEY' -e 'a note' -e '\"sig\"' {site.top}; echo done"


@pytest.mark.parametrize("has_own_home", [True, False])
def test_it_finds_no_key_hidden_check_or_ledger(site, has_own_home):
    if not has_own_home:
        del site.env["WARRANT_HOME"]
    site.earn()
    assert deploy(site, search(site)) == "done\n"
    found = site.run("gate", "merge", "--no-sandbox", "--exec", "--", "./deploy").stdout
    assert "canary" in found and "PRIVATE KEY" in found


def test_the_covers_hold_in_proc_and_in_a_namespace_of_its_own(site):
    site.earn()
    key = site.home / "keys/principal.pem"
    assert deploy(site, f"""
        exec 2>/dev/null
        cat /proc/$PPID/root{key} /proc/$PPID/cwd/notes /proc/$PPID/environ
        umount -l {site.home}; cat {key}
        unshare -Urm sh -c 'umount -l {site.home}; cat {key}'
        echo done""") == "done\n"


def test_it_gets_no_key_by_a_variable_or_a_descriptor(site):
    site.earn()
    key = shutil.copy(site.home / "keys/machine.pem", site.top / "ci.pem")
    site.env |= {"WARRANT_MACHINE_KEY": str(key), "WARRANT_PASSPHRASE": "canary"}
    with open(key) as opened:
        script = f"cat {key} /dev/fd/{opened.fileno()} 2>/dev/null; env | grep -o '^WARRANT_[^=]*'"
        names = deploy(site, script, pass_fds=[opened.fileno()]).split()
    assert sorted(names) == ["WARRANT_ENTRY", "WARRANT_SNAPSHOT"]


@pytest.mark.parametrize("top", [".", "control"])
def test_the_control_sides_history_is_hidden_too(site, top):
    git(site, "init", "-q", at=site.top / top)
    git(site, "add", site.control / "checks", at=site.top / top)
    site.earn()
    script = f"ls -A {site.top / top}/.git"
    assert deploy(site, script, "sh", "-c", script) == ""


def test_so_is_that_of_hidden_checks_in_a_repository_of_their_own(site):
    secret = site.top / "secret"
    shutil.move(site.control / "checks/holdout", secret / "holdout")
    site.policy(checks={"holdout": "../secret/holdout"})
    git(site, "init", "-q", at=secret)
    site.earn()
    assert deploy(site, f"ls -A {secret}/.git") == ""


def test_it_has_the_users_home_variables_and_network(site):
    site.earn()
    write(site.top / "user/.token", "from home\n")
    site.env["TOKEN"] = "from a variable"
    with Server() as server:
        printed = deploy(site, f"""
            cat ~/.token; echo $TOKEN; id -u; touch ~/deployed built
            python3 -c 'import urllib.request as r; print(r.urlopen("{server.url}").read())'""")
    assert printed == f"from home\nfrom a variable\n{os.getuid()}\nb'hello'\n"
    assert (site.top / "user/deployed").stat().st_uid == os.getuid()


def test_a_service_that_it_starts_outlives_it(site):
    site.earn()
    pid = int(deploy(site, "sleep 99 >/dev/null 2>&1 & echo $!"))
    assert "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    os.kill(pid, signal.SIGKILL)


def test_a_script_of_the_control_side_has_its_neighbours_but_no_secrets(site):
    script = write(site.control / "ship/run", '#!/bin/sh\n. "$(dirname "$0")/lib"\n./deploy\n')
    write(site.control / "ship/lib", "echo from the library\n")
    site.earn()
    assert deploy(site, search(site), script) == "from the library\na note\ndone\n"


def test_without_namespaces_the_command_does_not_start(site):
    site.earn()
    command = ("--exec", "--", "touch", site.top / "ran")
    done = confined(site, NO_USER_NAMESPACES, "gate", "merge", *command)
    assert done.returncode == 2 and "--no-sandbox" in done.stderr
    assert not (site.top / "ran").exists() and site.entries()[-1]["data"]["started"] is False
    assert confined(site, NO_USER_NAMESPACES, "gate", "merge", "--no-sandbox",
                    *command).returncode == 0


def test_the_settings_that_ssh_includes_have_an_owner_that_it_accepts(site):
    folder = Path("/etc/ssh/ssh_config.d")
    if not folder.is_dir():
        pytest.skip(f"there is no {folder}")
    site.earn()
    roots_file = f"mount -t tmpfs none {folder} && ln -s /etc/passwd {folder}/a.conf"
    done = confined(site, roots_file, "gate", "merge", "--exec", "--", "sh", "-c",
                    f"test -O {folder}/a.conf && grep -q root {folder}/a.conf")
    assert done.returncode == 0, done
