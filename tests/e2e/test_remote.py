"""project.remote: one ledger for machines that are thrown away."""

import shutil

import pytest

from harness import WARRANT, check, write
from team import bare, branch, break_off, carried, ci_key, found, machine
from test_commits import git

PROJECT = {"workspace": "../shop", "remote": "../remote.git"}
HEAD = ("--rev", "HEAD")


@pytest.fixture
def site(site):
    site.remote = bare(site, "remote.git")
    found(site, answer="42\n")
    site.policy(project=PROJECT)
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "warrant-run grep 42 answer"))
    site.run("approve")
    site.key = ci_key(site)
    return site


def ci(site, name):
    return machine(site, name, site.key)


def test_each_step_can_be_on_a_machine_that_starts_with_nothing(site):
    ci(site, "first").run("verify", *HEAD)
    entry = ci(site, "second").json("gate", "merge", *HEAD)["entry"]
    assert site.json("sync")["entries"] == entry
    assert site.ledger.read_bytes() == (site.top / "second/ledger/ledger.jsonl").read_bytes()
    site.run("log", "--verify")
    site.run("why")


@pytest.mark.slow
def test_snapshots_are_rebuilt_from_git_and_do_not_travel(site):
    branch(site, "main", more="1\n")
    ci(site, "first").run("verify", *HEAD)
    ci(site, "second").run("gate", "merge", *HEAD)
    pinned = [entry["data"]["snapshot"] for entry in site.entries() if entry["type"] == "pin"]
    assert carried(site) == set(pinned)
    third = ci(site, "third")
    third.run("replay", str(len(third.json("log")["entries"]) - 1))
    site.run("pack", "merge", "--out", site.top / "pack.tar")
    site.run("audit", site.top / "pack.tar", "--trust", site.public_key("principal"), "--replay")


def test_a_failure_stands_on_every_machine(site):
    branch(site, "main", answer="41\n")
    ci(site, "first").run("verify", *HEAD, status=1)
    assert site.reasons("merge", *HEAD) == ["check_failed"]


def test_a_gate_sees_what_was_recorded_elsewhere_a_moment_ago(site):
    other = ci(site, "other")
    other.run("verify")
    entry = other.json("gate", "merge")["entry"]
    site.run("revoke", str(entry), "--reason", "It is wrong.")
    assert other.reasons("merge") == ["revoked"]


def test_a_writer_that_loses_the_race_decides_again(site):
    other = ci(site, "other")
    other.run("verify")
    entry = other.json("gate", "merge")["entry"]
    real = shutil.which("git")
    write(site.top / "bin/git", f"""
        #!/bin/sh
        case "$*" in *" push "*) ! mkdir {site.top}/once 2>/dev/null ||
            env -i PATH=/usr/bin:/bin WARRANT_HOME={site.home} {WARRANT} -C {site.control} \\
                revoke {entry} --reason Late. >&2 </dev/null
        esac
        exec {real} "$@"
        """)
    other.env["PATH"] = f"{site.top}/bin:{other.env['PATH']}"
    assert other.reasons("merge") == ["revoked"]
    assert [each["type"] for each in other.entries()[entry:]] == ["revoke", "denial"]


def test_racing_machines_all_get_into_one_chain(site):
    machines = [ci(site, f"ci{number}") for number in range(4)]
    before = len(site.entries())
    for process in [each.start("verify") for each in machines]:
        streams = process.communicate(timeout=120)
        assert process.returncode == 0, streams
    assert site.json("sync")["entries"] == before + 4
    site.run("log", "--verify")


def test_without_the_remote_nothing_is_granted_or_recorded(site):
    site.run("verify")
    site.remote.rename(site.top / "away")
    assert "remote" in site.refusal("gate", "merge")
    assert "remote.git" not in site.refusal("gate", "merge", "--audience", "builder")
    for view in (["report"], ["log"], ["log", "--verify"]):
        site.run(*view)


def test_a_push_that_is_refused_records_nothing(site):
    site.run("verify")
    write(site.remote / "hooks/pre-receive", "#!/bin/sh\necho 'read only'; exit 1\n")
    assert "read only" in site.refusal("gate", "merge")


def test_a_failure_is_not_told_unless_it_is_recorded(site):
    write(site.workspace / "answer", "41\n")
    write(site.remote / "hooks/pre-receive", "#!/bin/sh\nexit 1\n")
    site.refusal("verify", "--audience", "builder")


def test_a_remote_that_was_cut_back_is_filled_again(site):
    site.run("verify")
    git(site, "update-ref", "refs/heads/warrant-ledger", "warrant-ledger^", at=site.remote)
    assert site.json("sync")["pushed"] == 1
    ci(site, "other").run("gate", "merge")


def test_a_remote_with_another_history_stops_the_gate(site):
    site.run("verify")
    git(site, "update-ref", "refs/heads/warrant-ledger", "warrant-ledger^", at=site.remote)
    ci(site, "other").run("gate", "merge", status=1)
    assert "remote" in site.refusal("gate", "merge")


def test_an_altered_entry_is_not_taken_in(site):
    ci(site, "other").run("verify")
    clone = site.top / "clone"
    git(site, "clone", "-qb", "warrant-ledger", site.remote, clone)
    last = max(clone.glob("entries/*/*"))
    last.write_text(last.read_text().replace('"pass"', '"fail"'))
    git(site, "commit", "-qam", "Alter", at=clone)
    git(site, "push", "-q", at=clone)
    assert "remote" in site.refusal("sync")
    site.run("log", "--verify")


def test_a_fetched_ledger_needs_trust(site):
    other = ci(site, "other")
    del other.env["WARRANT_TRUST"]
    assert "WARRANT_TRUST" in other.run("verify", status=2).stderr


def test_a_ledger_that_is_there_already_can_be_given_a_remote(site):
    site.run("verify")
    bare(site, "new.git")
    site.policy(project={**PROJECT, "remote": f"file://{site.top}/new.git"})
    assert site.json("sync")["pushed"] == len(site.entries())
    site.run("approve")
    ci(site, "other").run("gate", "merge")


def test_the_remote_is_in_no_cell_and_in_no_workspace(site):
    site.top.chmod(0o755)
    site.policy(project=PROJECT, sandbox={"mounts": [str(site.top)]})
    site.visible(check("V1", f"test -d {site.top} && test ! -e {site.remote}/HEAD"))
    site.run("verify")
    site.policy(project={**PROJECT, "remote": "../shop/.git"})
    assert "remote" in site.refusal("verify")


def test_sync_needs_a_remote(site):
    site.policy()
    assert "project.remote" in site.refusal("sync")


def test_breaking_off_washes_no_failure_out(site):
    assert break_off(site) < 0
    assert "check_failed" in ci(site, "other").reasons("merge")


def test_a_remotes_name_is_not_completed_to_another_repositorys(site):
    builders = bare(site, "server.git")
    site.policy(project={**PROJECT, "remote": "../server"})
    site.refusal("approve")
    assert git(site, "for-each-ref", at=builders) == ""


@pytest.mark.slow
def test_twin_machines_each_record_their_own_entry(site):
    site.run("verify")
    before = len(site.entries())
    twins = [ci(site, f"twin{number}") for number in range(3)]
    for process in [twin.start("gate", "merge") for twin in twins]:
        process.communicate(timeout=120)
    assert site.json("sync")["entries"] == before + 3
