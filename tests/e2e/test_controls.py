"""check --controls: the checks, tried on workspaces whose right results are known."""

import pytest

from harness import check, write

ANSWERS = 'test "$("$WARRANT_WORKSPACE/answer")" = 42'
GATES = {"merge": {"require_controls": True}}


@pytest.fixture
def site(site):
    site.check_defaults = {}
    for folder, answer in ((site.workspace, 42), (site.top / "good", 42), (site.top / "bad", 41)):
        write(folder / "answer", f"#!/bin/sh\necho {answer}\n")
    return site


def flaws(site):
    found = site.json("check", "--controls", status=None)["controls"]
    site.run("check", "--controls", status=int(not found["sound"]))
    return [" ".join(filter(None, (flaw[key] for key in ("code", "check", "promise"))))
            for flaw in found["flaws"]]


@pytest.mark.parametrize("isolation", ["shared", "split"])
def test_a_check_that_passes_without_code_is_named(site, isolation):
    site.hidden(check("H1", ANSWERS), check("H2", "true"), check("H3", f"{ANSWERS} || true"),
                check("H4", "true", passes_on_empty=True),
                check("H5", '"$WARRANT_WORKSPACE/answer"'),
                check("H6", '! "$WARRANT_WORKSPACE/answer" --nonsense'),
                check("H7", '! "${WARRANT_WORKSPACE}/bin/unwritten"'), isolation=isolation)
    assert flaws(site) == ["vacuous H2", "vacuous H3"]
    assert "does nothing passes H5." in site.run("check", "--controls", status=1).stdout
    assert "echo 42" in (site.workspace / "answer").read_text()


@pytest.mark.parametrize("build", ["cp answer built; chmod 555 built", "false"])
def test_programs_that_setup_builds_do_nothing_too(site, build):
    site.policy(setup=[{"run": build}])
    site.visible(check("V1", "true"), check("V2", "test $(./built) = 42", cwd="workspace"),
                 check("V3", "test ! -e built", cwd="workspace"))
    assert flaws(site) == ["vacuous V1"] + ["vacuous V3"] * (build == "false")


def test_a_check_that_was_found_vacuous_stays_so_on_another_workspace(site):
    site.policy(gates=GATES)
    site.visible(check("V1", "test ! -e other", cwd="workspace"))
    site.run("approve")
    site.run("verify")
    assert flaws(site) == ["vacuous V1"]
    write(site.top / "good/other", "")
    assert "stands" in site.run("check", "--controls", "--workspace", "../good", status=1).stdout
    assert site.reasons("merge") == ["controls_failed"]


def test_no_workspace_is_needed(site):
    site.policy(project={})
    site.visible(check("V1", ANSWERS))
    assert flaws(site) == []


def test_known_workspaces_must_come_out_as_known(site):
    site.policy(pending="G3", controls=[
        {"workspace": "../good"}, {"workspace": "../bad", "breaks": ["G1", "G2"]}])
    site.hidden(check("H1", ANSWERS), check("H2", '"$WARRANT_WORKSPACE/answer"', covers="G2"),
                check("H3", "false"), check("H4", "false", covers="G3"))
    assert flaws(site) == ["fails_good H3", "misses_broken G2"]


def test_a_control_that_does_not_build_shows_nothing(site):
    site.policy(setup=[{"run": "./answer | grep 42"}],
                controls=[{"workspace": "../bad", "breaks": "G1"}])
    site.visible(check("V1", ANSWERS))
    assert flaws(site) == ["setup_failed"]


@pytest.mark.parametrize("control, cause", [
    ({"workspace": "../absent"}, "absent"), ({"breaks": "G1"}, "workspace"),
    ({"workspace": "../bad", "breaks": "G7"}, "G7"), ({"workspace": "a", "breaks": []}, "breaks"),
    ({"workspace": "../shop", "breaks": "G1"}, "the builder can write"),
    ({"workspace": "../tmp", "breaks": "G1"}, "is empty")])
def test_a_bad_control_is_refused_with_its_line(site, control, cause):
    site.policy(controls=[control])
    site.visible(check("V1", ANSWERS))
    message = site.run("check", "--controls", status=2).stderr
    assert cause in message and "warrant.yaml:" in message and site.entries() == []


def test_a_good_control_is_in_no_cell(site):
    site.top.chmod(0o755)
    site.policy(controls=[{"workspace": "../good"}], sandbox={"mounts": [".."]})
    site.visible(check("V1", f"cd {site.top}; test -e bad/answer; test ! -e good/answer"))
    site.run("verify")


def test_a_gate_demands_sound_controls_of_the_present_checks(site):
    site.policy(gates=GATES)
    site.hidden(check("H1", ANSWERS), check("canary", "true"))
    site.run("approve")
    site.run("verify")
    assert site.reasons("merge") == site.reasons("merge", "--audience", "builder") == [
        "no_controls"]
    flaws(site)
    assert site.reasons("merge") == ["controls_failed"]
    assert site.reasons("merge", "--audience", "builder") == ["ask_principal"]
    site.hidden(check("H1", ANSWERS))
    site.run("approve")
    assert site.reasons("merge") == ["no_controls"] and not site.json("check")["warnings"]
    flaws(site)
    assert site.json("gate", "merge")["granted"] and site.json("report")["controls"]["sound"]
    assert site.json("verify")["attempts"]["failed"] == 0
    site.run("log", "--verify")


def test_a_test_that_fails_on_the_reference_spoils_no_control_and_catches_none(site):
    for folder in (site.workspace, site.top / "good", site.top / "bad"):
        write(folder / "test_lib.py", """
            import unittest
            class Lib(unittest.TestCase):
                def test_nothing(self): pass
                def test_known_bug(self): self.fail()
            """)
    site.policy(controls=[{"workspace": "../good"}, {"workspace": "../bad", "breaks": ["G1"]}])
    site.visible({"id": "suite", "covers": "G1", "statement": "It passes.", "tests": "unittest"})
    site.run("approve")
    found = site.json("check", "--controls", status=1)["controls"]
    assert [flaw["code"] for flaw in found["flaws"]] == ["misses_broken"]
