"""The doctor command. Features are taken away only inside namespaces that a test makes."""

import json
import os
import subprocess

import pytest

from harness import WARRANT, check, validator, write

NO_USER_NAMESPACES = "echo 0 >/proc/sys/user/max_user_namespaces"
NO_NETWORK_NAMESPACES = "echo 0 >/proc/sys/user/max_net_namespaces"
COVERED_PROC = "mount --bind /dev/null /proc/version"


def confined(site, damage, *arguments):
    """Runs warrant as an ordinary user, in namespaces in which `damage` was done."""
    script = f'{damage} && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"'
    return subprocess.run(["unshare", "--map-user=1000", "--map-group=1000", "--keep-caps",
                           "--mount", "sh", "-c", script, "sh", WARRANT, *arguments],
                          cwd=site.control, env=site.env, capture_output=True, text=True)


def broken(site, damage):
    """The fix for each feature that is then broken."""
    done = confined(site, damage, "doctor", "--json")
    assert done.returncode == 1, done
    found = json.loads(done.stdout)
    validator("doctor").validate(found)
    assert not found["ok"]
    return {row["name"]: row["fix"] for row in found["features"] if row["state"] == "broken"}


def test_doctor_tries_each_feature_and_real_cells_without_a_project(site):
    found = site.json("doctor", cwd=site.top / "user")
    states = {row["name"]: row["state"] for row in found["features"]}
    assert found["ok"] and len(states) == len(found["features"])
    assert {states.pop("overlays"), states.pop("cgroup")} <= {"ok", "reduced"}
    assert states == dict.fromkeys(["kernel", "user namespaces", "other namespaces", "mounts",
                                    "proc", "loopback", "seccomp", "shared", "split", "git"], "ok")
    assert all((row["fix"] is None) == (row["state"] == "ok") for row in found["features"])


def test_doctor_works_beside_a_broken_policy_and_records_nothing(site):
    write(site.control / "warrant.yaml", "nonsense: [")
    assert site.run("doctor").stdout.endswith("Checks run in cells here, fully isolated.\n")
    assert not site.ledger.parent.exists()


def test_doctor_names_the_setting_that_turns_user_namespaces_off(site):
    fixes = broken(site, NO_USER_NAMESPACES)
    assert list(fixes) == ["user namespaces"]
    assert "sysctl user.max_user_namespaces=" in fixes["user namespaces"]


def test_doctor_names_the_setting_that_turns_another_namespace_off(site):
    fixes = broken(site, NO_NETWORK_NAMESPACES)
    assert list(fixes) == ["other namespaces", "loopback"]
    assert "sysctl user.max_net_namespaces=" in fixes["other namespaces"]


def test_doctor_tells_how_to_uncover_proc(site):
    fixes = broken(site, COVERED_PROC)
    assert list(fixes) == ["proc"] and "systempaths=unconfined" in fixes["proc"]


@pytest.mark.parametrize("damage", [NO_USER_NAMESPACES, COVERED_PROC])
def test_where_doctor_finds_no_cell_verify_refuses_to_run(site, damage):
    site.visible(check("V1", "true"))
    assert "No cell can be made here" in confined(site, damage, "doctor").stdout
    done = confined(site, damage, "verify")
    assert done.returncode == 2 and "warrant doctor" in done.stderr, done
    assert site.entries() == []


def test_doctor_names_a_cache_that_cannot_be_written(site):
    write(site.home / "cache", "a file")
    last = site.json("doctor", status=1)["features"][-1]
    assert last["state"] == "broken" and os.fspath(site.home / "cache") in last["detail"]
    assert "WARRANT_HOME" in last["fix"]
