"""Stored and cached things that are not what they were, and steps that must not undo each other."""

import pytest

from harness import check, write


@pytest.fixture
def granted(site):
    write(site.workspace / "code", "1\n")
    site.visible(check("V1", "true"))
    for command in (["approve"], ["verify"], ["gate", "merge"]):
        site.run(*command)
    return site


def stored(site, kind):
    return sorted(site.ledger.parent.glob(f"{kind}/*/*"))


@pytest.mark.parametrize("lines", [0, 1])
def test_gc_does_not_take_a_shortened_list_of_chunks_at_its_word(granted, lines):
    [listing], chunks = stored(granted, "snapshots"), stored(granted, "chunks")
    listing.write_text("".join(listing.read_text().splitlines(keepends=True)[:lines]))
    assert f"{listing} was altered" in granted.run("gc", status=2).stderr
    assert stored(granted, "chunks") == chunks != []


@pytest.mark.parametrize("kind", ["chunks", "snapshots"])
def test_a_warrant_stores_again_what_its_snapshot_has_lost(granted, kind):
    stored(granted, kind)[0].write_text("")
    granted.run("log", "--verify", status=1)
    granted.run("gate", "merge")
    granted.run("log", "--verify")


@pytest.mark.parametrize("copy", [False, True])
def test_a_step_with_inputs_does_not_undo_an_earlier_step(site, copy):
    write(site.workspace / "version", "draft\n")
    site.policy(sandbox={"copy": copy}, snapshot={"generated": "version"},
                setup=[{"run": "echo stamped >version"},
                       {"run": "cp version seen", "inputs": "version"}])
    site.visible(check("V1", "cat version seen", cwd="workspace"))
    assert site.results()["V1"]["output"] == "stamped\ndraft\n"


def test_a_blot_does_not_confirm_a_guess_at_another_checks_secret(site):
    site.env["PIN"] = "4711"
    site.visible(check("V1", "seq 4710 4712"))
    site.hidden(check("H1", "echo $PIN", secrets="PIN"))
    results = site.results()
    assert (results["V1"]["output"], results["H1"]["output"]) == ("4710\n4711\n4712\n", "***\n")


def test_a_warrant_says_that_the_checks_saw_what_setup_left(site):
    site.policy(setup=[{"run": "true"}])
    site.visible(check("V1", "true"))
    site.run("approve")
    site.run("verify")
    assert "setup" in [rebuttal["code"] for rebuttal in site.json("gate", "merge")["rebuttals"]]
