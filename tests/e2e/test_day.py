"""A team's day, with real git: a server with the hook, CI machines, and one ledger for all."""

import base64
import hashlib
import json
import tarfile

import pytest

from harness import check
from team import bare, branch, ci_key, found, machine, push, serve, start_push
from test_commits import git


def prints(program, expected):
    return f'test "$(warrant-run sh {program})" = {expected} || {{ echo canary; exit 1; }}'


@pytest.mark.slow
def test_a_teams_day(site):
    found(site, price="echo 100\n", tax="echo 20\n")
    bare(site, "control.git")
    site.policy(project={"workspace": "../shop", "remote": "../control.git"}, pending="G3",
                gates={"merge": {}, "release": {"after": "merge", "require_regressions": True}})
    site.visible(check("V1", "test -f $WARRANT_WORKSPACE/price"))
    site.hidden(check("H1", prints("price", 100)), check("H2", prints("tax", 20), covers="G2"),
                check("H3", prints("refund", 120), covers="G3"))
    site.run("approve")
    key = ci_key(site)
    forge = machine(site, "forge", key)
    server = serve(forge)
    main = ("--workspace", server, "--rev", "main")

    # Three branches race for main. Git lets one in, and the others rebase and try again.
    branch(site, "readme", readme="A shop.\n")
    branch(site, "tidy", price="echo $((10 * 10))\n")
    branch(site, "refunds", refund="echo 120\n")
    options = {"readme": [], "tidy": [], "refunds": ["-o", "delivers=G3"]}
    racing = {name: start_push(forge, f"{name}:main", *options[name]) for name in options}
    told = {name: process.communicate(timeout=120)[0] for name, process in racing.items()}
    losers = [name for name, process in racing.items() if process.returncode != 0]
    assert len(losers) == 2, told
    for name in losers:
        git(site, "fetch", "-q")
        git(site, "rebase", "-q", "origin/main", name)
        push(forge, f"{name}:main", *options[name])
    git(site, "checkout", "-qB", "main", "origin/main")
    good = git(site, "rev-parse", "main", at=server)
    assert git(site, "ls-tree", "--name-only", good).split() == ["price", "readme", "refund", "tax"]

    site.run("deliver", "G3")
    branch(site, "main", refund="echo 0\n")
    refusal = push(forge, "main", accepted=False)
    assert "The third promise" in refusal and "The second promise" not in refusal
    assert "canary" not in refusal and "H3" not in refusal
    branch(site, "main", refund="echo $((100 + 20))\n")
    push(forge, "main")

    # A machine that has run no check ships on the forge's evidence.
    tar, attestation = site.top / "release.tar", site.top / "release.json"
    releaser = machine(site, "releaser", key)
    releaser.run("gate", "release", *main, "--export", tar)
    releaser.run("attest", "release", *main, "--out", attestation)
    statement = json.loads(base64.b64decode(json.loads(attestation.read_text())["payload"]))
    exported = hashlib.sha256(tar.read_bytes()).hexdigest()
    assert statement["subject"][0]["digest"]["sha256"] == exported

    site.run("incident", "add", "INC-1", "Refunds are paid twice.", "--clause", "G3")
    branch(site, "main", readme="A good shop.\n")
    push(forge, "main")
    assert machine(site, "next", key).reasons("release", *main) == ["incident_open"]

    back = ("--workspace", server, "--rev", good)
    site.run("override", "release", *back, "--reason", "Rolling back.")
    decision = machine(site, "rollback", key).json("gate", "release", *back, "--export", tar)
    assert decision["overridden"] and not decision["granted"]
    with tarfile.open(tar) as shipped:
        assert shipped.extractfile("refund").read() == b"echo 120\n"

    site.run("sync")
    assert site.json("log", "--verify")["intact"]
