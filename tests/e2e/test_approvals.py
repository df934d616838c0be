"""What a principal is shown before she signs, and gates that need several of them."""

import pytest

from harness import check, write


@pytest.fixture
def site(site):
    write(site.control / "checks" / "holdout" / "answers", "42\n")
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "true"), check("H2", "true", covers="G2"))
    return site


def changes(site):
    return {(row["kind"], row["part"], row["name"]): (row["was"], row["is"])
            for row in site.json("approve", "--dry-run")["changes"]}


def test_approve_shows_each_change_since_the_last_approval(site):
    site.run("approve")
    write(site.control / "intent.md", """
        ## Goals
        Be kind.
        - G1: The first promise,
          but weaker.
        - G2: The second promise.
        - G4: The fourth promise.
        """)
    write(site.control / "checks" / "holdout" / "answers", "43\n")
    site.visible(check("V2", "true"))
    site.hidden(check("H1", ["false"], timeout=5), check("H2", "true", covers="G2"))
    site.policy(gates={"merge": {"min_isolation": "none"}})
    found = changes(site)
    assert set(found) == {
        ("changed", "promise", "G1"), ("removed", "promise", "G3"), ("added", "promise", "G4"),
        ("added", "intent", "line"), ("removed", "check", "V1"), ("added", "check", "V2"),
        ("changed", "check", "H1.run"), ("changed", "check", "H1.timeout"),
        ("changed", "check", "H1.files.answers"), ("changed", "check", "H2.files"),
        ("changed", "policy", "gates.merge.min_isolation")}
    assert found["changed", "promise", "G1"] == \
        ("The first promise.", "The first promise, but weaker.")
    assert [entry["type"] for entry in site.entries()] == ["genesis", "approve", "pin"]
    text = site.run("approve").stdout
    assert 'gates.merge.min_isolation: "shared" -> "none"' in text and "Be kind." in text
    assert "Nothing has changed" in site.run("approve").stdout


def test_a_change_that_is_only_one_of_layout_or_order_is_still_shown(site):
    site.run("approve")
    site.hidden(check("H2", "true", covers="G2"), check("H1", "true"))
    assert list(changes(site)) == [("changed", "check", "order")]
    intent = site.control / "intent.md"
    intent.write_text(intent.read_text() + "\n\n")
    assert list(changes(site)) == [("changed", "intent", "layout")]


def test_lost_files_hide_the_changes_but_do_not_stop_the_approval(site):
    name = site.json("approve")["baseline"][7:]
    (site.ledger.parent / "objects" / name[:2] / name).unlink()
    site.visible(check("V1", "false"))
    assert site.json("approve")["changes"] is None


def test_expect_signs_only_the_baseline_that_was_reviewed(site):
    reviewed = site.json("approve", "--dry-run")["baseline"]
    assert f"--expect {reviewed}" in site.run("approve", "--dry-run").stdout
    assert "64 digits" in site.refusal("approve", "--expect", reviewed[:30])
    answers = write(site.control / "checks" / "holdout" / "answers", "0\n")
    assert "nothing was approved" in site.run("approve", "--expect", reviewed, status=1).stderr
    assert site.entries() == []
    write(answers, "42\n")
    assert site.json("approve", "--expect", reviewed)["baseline"] == reviewed


@pytest.fixture
def pair(site):
    """Two principals' keys, and a gate release that needs both."""
    site.policy(gates={"merge": {}, "release": {"approvals": 2}})
    site.run("key", "new", "second")
    site.run("key", "add", "second", "--role", "principal")
    site.run("verify")
    return site


def both(site):
    site.run("approve")
    site.run("approve", "--key", "second")


def test_approvals_counts_distinct_keys_of_the_current_baseline(pair):
    pair.run("approve", "--by", "one")
    assert "1 of the 2" in pair.run("approve", "--by", "another").stdout
    assert pair.reasons("release") == ["too_few_approvals"]
    assert pair.reasons("release", "--audience", "builder") == ["too_few_approvals"]
    pair.run("gate", "merge")
    pair.run("approve", "--key", "second")
    assert len(pair.json("gate", "release")["backing"]["others"]) == 1
    assert [row["signer"] for row in pair.json("why")["approvals"]] == ["principal", "second"]

    pair.visible(check("V1", "true"), check("V2", "true"))
    pair.run("approve", "--key", "second")
    pair.visible(check("V1", "true"))
    pair.run("approve")
    assert pair.reasons("release") == ["too_few_approvals"]
    pair.run("log", "--verify")


@pytest.mark.parametrize("before, after", [
    ({"release": {"approvals": 2}}, {"release": {}}),
    ({"merge": {"approvals": 2}, "release": {"after": "merge"}}, {"release": {}})])
def test_one_principal_cannot_lower_the_number_alone(pair, before, after):
    pair.policy(gates=before)
    both(pair)
    for gates in ({"other": {}}, after):
        pair.policy(gates=gates)
        pair.run("approve")
    assert pair.reasons("release") == ["too_few_approvals"]
    pair.run("approve", "--key", "second")
    pair.run("gate", "release")
    pair.policy(gates={**after, "other": {}})
    pair.run("approve")
    pair.run("gate", "release")
    pair.run("log", "--verify")


def test_no_change_hides_behind_an_approval_that_was_not_enough(pair):
    both(pair)
    for checks in (["V2"], ["V2", "V3"]):
        pair.visible(check("V1", "true"), *(check(name, "true") for name in checks))
        pair.run("approve", "--key", "second")
    assert set(changes(pair)) == {("added", "check", "V2"), ("added", "check", "V3")}


def test_a_number_that_a_compromised_key_helped_to_lower_is_back(pair):
    pair.run("key", "new", "third")
    pair.run("key", "add", "third", "--role", "principal")
    both(pair)
    pair.policy(gates={"release": {}})
    both(pair)
    pair.policy(gates={"release": {}, "other": {}})
    pair.run("approve")
    warrant = str(pair.json("gate", "release")["entry"])
    pair.run("key", "revoke", "second", "--compromised")
    assert pair.reasons("release") == ["too_few_approvals"]
    assert "compromised" in pair.json("why", warrant)["withdrawn"]
    pair.run("log", "--verify")


def test_a_team_that_has_lost_a_key_is_not_locked_out(pair):
    both(pair)
    pair.run("key", "revoke", "second")
    pair.run("gate", "release")
    pair.run("key", "revoke", "second", "--compromised")
    assert pair.reasons("release") == ["too_few_approvals"]
    assert "the ledger names 1" in pair.json("check")["warnings"][0]
    pair.policy(gates={"release": {}})
    pair.run("approve")
    pair.run("gate", "release")
    pair.run("log", "--verify")


@pytest.mark.parametrize("setting", [{"approvals": 0}, {"approvals": "two"}, {"max_age": 0},
                                     {"max_age": "soon"}])
def test_a_setting_that_makes_no_sense_is_refused(site, setting):
    site.policy(gates={"merge": setting})
    assert f"{next(iter(setting))} must be" in site.refusal("check")
