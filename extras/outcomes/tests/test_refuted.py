"""A warrant that the ledger shows to have been wrong passes no audit, and is not attested."""

import pytest

from harness import check, write

PROBE = {"id": "P1", "gate": "release", "covers": "G1", "statement": "It is live.",
         "source": "the world", "run": "false"}


@pytest.fixture
def site(site):
    site.visible(check("V1", "true"))
    site.policy(gates={"merge": {}, "release": {"after": "merge"}}, probes=[PROBE])
    site.merge = site.earn()
    site.release = site.json("gate", "release")["entry"]
    return site


def errors(site, entry, action="release"):
    """The codes of an audit's errors. Without one, `pack` and `attest` need no persuading."""
    pack = site.top / "pack.tar"
    site.run("pack", action, "--entry", str(entry), "--out", pack)
    report = site.json("audit", pack, "--trust", site.public_key("principal"), status=None)
    codes = [error["code"] for error in report["errors"]]
    site.run("audit", pack, "--trust", site.public_key("principal"), status=int(bool(codes)))
    for command in ("pack", "attest"):
        site.run(command, action, "--out", site.top / command, status=int(bool(codes)))
    return codes


def blame(site, entry):
    site.run("incident", "add", "INC-1", "It broke.", "--warrant", str(entry))


def test_a_refuted_warrant_stays_refuted_when_its_incident_is_closed(site):
    site.run("outcome", "release", status=1)
    assert errors(site, site.release) == ["refuted"]
    site.run("incident", "close", site.entries()[-1]["data"]["incident"], "--reason", "Mended.")
    assert errors(site, site.release) == ["refuted"]
    assert errors(site, site.merge, "merge") == []
    assert errors(site, site.json("gate", "release")["entry"]) == []


@pytest.mark.parametrize("blamed", ["merge", "release"])
def test_an_incident_against_it_or_the_gate_before_it_counts_too(site, blamed):
    blame(site, getattr(site, blamed))
    assert errors(site, site.release) == ["refuted"]


def test_asking_the_gate_again_answers_no_incident_but_a_regression_check_does(site):
    blame(site, site.release)
    assert errors(site, site.json("gate", "release")["entry"]) == ["refuted"]
    site.visible(check("V1", "true", regression_for="INC-1"))
    site.earn()
    assert errors(site, site.json("gate", "release")["entry"]) == []


def test_incidents_about_other_code_leave_it_sound(site):
    blame(site, site.release)
    site.run("incident", "add", "INC-2", "Something else broke.")
    write(site.workspace / "mended", "")
    site.earn()
    assert errors(site, site.json("gate", "release")["entry"]) == []


def test_a_later_failure_of_the_same_snapshot_refutes_it_until_it_is_reopened(site):
    luck = write(site.top / "mounted/luck", "")
    site.policy(sandbox={"mounts": [str(luck.parent)]})
    site.visible(check("V1", f"test -e {luck}"))
    entry = site.earn()
    luck.unlink()
    site.run("verify", status=1)
    assert errors(site, entry, "merge") == ["refuted"]
    write(luck, "")
    site.run("reopen", "V1", "--reason", "The machine was at fault.")
    site.run("verify")
    assert errors(site, entry, "merge") == []
