"""Branches, a server that they are pushed to, and CI machines that start with nothing."""

import shutil
import subprocess

from harness import WARRANT, check, write
from observers import Listener
from test_commits import commit, git


def branch(site, name, start="main", **files):
    """Commits these files on a new branch, or on one that is there if `start` is its name."""
    git(site, "checkout", "-qB", name, start)
    for file, content in files.items():
        write(site.workspace / file, content)
    return commit(site)


def found(site, **files):
    git(site, "init", "-q", "--template=")
    for file, content in files.items():
        write(site.workspace / file, content)
    return commit(site)


def bare(site, name):
    git(site, "init", "-q", "--bare", "--template=", site.top / name, at=site.top)
    return site.top / name


def serve(site, flags=""):
    """A bare repository that has the workspace's main, and from then on the hook."""
    server = bare(site, "server.git")
    git(site, "config", "receive.advertisePushOptions", "true", at=server)
    git(site, "remote", "add", "origin", server)
    git(site, "push", "-q", "origin", "main")
    write(server / "hooks/pre-receive",
          f"#!/bin/sh\nexec {WARRANT} -C {site.control} hook pre-receive {flags}\n")
    return server


def start_push(site, *arguments):
    return subprocess.Popen(["git", "push", "origin", *arguments], cwd=site.workspace, text=True,
                            env=site.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def push(site, *arguments, accepted=True):
    """What the pusher is told."""
    process = start_push(site, *arguments)
    told = process.communicate(timeout=120)[0]
    assert (process.returncode == 0) == accepted and "Sanitizer" not in told, told
    return told


def ci_key(site, name="ci", roles=("examiner", "gatekeeper")):
    site.run("key", "new", name)
    site.run("key", "add", name, *(f"--role={role}" for role in roles))
    return site.home / "keys" / f"{name}.pem"


def machine(site, name, key):
    """One with the control files, a key and the principal's public key, and no ledger."""
    other = site.elsewhere(f"{name}-home", WARRANT_MACHINE_KEY=str(key),
                           WARRANT_TRUST=str(site.public_key("principal")))
    other.control = site.top / name
    other.ledger = other.control / "ledger" / "ledger.jsonl"
    shutil.copytree(site.control, other.control, ignore=shutil.ignore_patterns("ledger"))
    return other


def carried(site):
    """The snapshots on the ledger's remote."""
    listed = git(site, "ls-tree", "-r", "--name-only", "warrant-ledger:snapshots", at=site.remote)
    return {"sha256:" + path.rpartition("/")[2] for path in listed.split()}


def break_off(site, *arguments):
    """Runs verify, and stops it once V1 has failed and V2 has begun. Gives the exit status."""
    with Listener() as listener:
        site.visible(check("V1", "false"),
                     check("V2", f"echo begun >{listener.address}; sleep 99", network=True))
        with site.start("verify", "-j1", *arguments) as process:
            listener.arrival()
            process.terminate()
            process.communicate(timeout=120)
    return process.returncode
