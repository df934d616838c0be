"""Track records: what is counted, from which sources, and how they are shown."""

import json
import math
import shutil
import statistics

import pytest

from harness import Site, check, write
from test_page import page

STATUSES = {"warranted": 0, "refuted": 1, "unverifiable": 2}


def prepare(site, domain="shops", **keys):
    """The probe ends with the status that the variable WORLD holds."""
    probe = {"id": "P1", "gate": "merge", "covers": "G1", "statement": "It is live.",
             "source": "the world", "run": "exit $WORLD", "secrets": ["WORLD"]}
    site.policy(project={"workspace": "../shop", "domain": domain}, probes=[probe], **keys)
    site.visible(check("V1", "true"))
    site.run("approve")
    return site


@pytest.fixture
def site(site):
    return prepare(site)


@pytest.fixture
def other(site):
    """Another team's project, on its own machine."""
    (site.top / "other").mkdir()
    return prepare(Site(site.top / "other"), "banks")


def examine(site, content):
    write(site.workspace / "file", f"{content}\n")
    site.run("verify")


def probe(site, verdict, *flags):
    status = STATUSES[verdict]
    site.run("outcome", "merge", *flags, status=status, env={**site.env, "WORLD": str(status)})


def ship(site, content, *verdicts, builder="ada"):
    examine(site, content)
    site.run("gate", "merge", "--as", builder)
    for verdict in verdicts:
        probe(site, verdict)


def rows(site, *arguments, **options):
    return site.json("rep", *arguments, **options)["rows"]


def outcomes(site, *arguments, **options):
    """Those of the only row: warranted, refuted, unverifiable."""
    (row,) = rows(site, *arguments, **options)
    return tuple(row["outcomes"][verdict] for verdict in STATUSES)


def wilson(good, trials):
    z, share = statistics.NormalDist().inv_cdf(0.975), good / trials
    spread = z * math.sqrt(share * (1 - share) / trials + z * z / (4 * trials * trials))
    return (share + z * z / (2 * trials) - spread) / (1 + z * z / trials)


def test_where_there_is_no_data_there_is_no_score(site):
    assert rows(site) == [] and "No warrant" in site.run("rep").stdout
    examine(site, 1)
    site.run("gate", "merge")
    probe(site, "unverifiable")
    before = site.ledger.read_bytes()
    assert rows(site) == [{
        "builder": "unnamed", "domain": "shops", "warrants": 1, "attempts": 1,
        "attempts_per_warrant": 1, "outcomes": {"warranted": 0, "refuted": 0, "unverifiable": 1},
        "incidents": 0, "bonds": {"held": 0, "honored": 0, "slashed": 0, "reclaimed": 0},
        "score": None, "lower_bound": None}]
    assert "Score none" in " ".join(site.run("rep").stdout.split())
    assert site.ledger.read_bytes() == before


def test_the_score_has_its_wilson_bound(site):
    for number, verdict in enumerate(["warranted"] * 3 + ["refuted"], 1):
        ship(site, number, verdict)
        (row,) = rows(site)
        assert row["score"] == min(number, 3) / number
        assert row["lower_bound"] == pytest.approx(wilson(min(number, 3), number), abs=1e-12)
    assert row["incidents"] == 1
    assert "0.75, with a lower bound of 0.30" in site.run("rep").stdout


def test_asking_again_earns_nothing_and_moves_no_blame(site):
    ship(site, 1, "unverifiable", "warranted", "warranted", "unverifiable")
    ship(site, 1, "warranted")
    assert outcomes(site) == (1, 0, 0)
    ship(site, 1, "refuted", "warranted", builder="bob")
    (row,) = rows(site)
    assert (row["builder"], row["warrants"], row["score"], row["lower_bound"]) == ("ada", 1, 0, 0)


def test_attempts_are_the_new_snapshots_of_the_change(site):
    for content in (1, 2, 1):
        examine(site, content)
    write(site.workspace / "file", "elsewhere\n")
    site.run("verify", "--change", "another")
    ship(site, 3)
    ship(site, 4)
    examine(site, 5)
    (row,) = rows(site)
    assert (row["warrants"], row["attempts"], row["attempts_per_warrant"]) == (2, 4, 2)


def test_bonds_and_incidents_go_to_the_builder_of_the_warrant(site):
    prepare(site, risk=[{"name": "any", "paths": ["**"], "bond": 5}])
    for builder in ("ada", "bob"):
        site.run("bond", "grant", builder, "20")
    ship(site, 1, "warranted", builder="bob")
    ship(site, 2)
    ship(site, 3)
    site.run("incident", "add", "I1", "It broke.", "--warrant", str(site.entries()[-1]["seq"]))
    site.run("incident", "add", "I2", "Nobody knows why.")
    assert [(row["builder"], row["incidents"], row["bonds"]) for row in rows(site)] == [
        ("ada", 1, {"held": 1, "honored": 0, "slashed": 1, "reclaimed": 0}),
        ("bob", 0, {"held": 0, "honored": 1, "slashed": 0, "reclaimed": 0})]


def test_harnesses_are_told_apart_on_request(site):
    ship(site, 1)
    site.run("build", "--as", "ada", "--harness", "loom", "--", "true")
    ship(site, 2)
    assert [row["warrants"] for row in rows(site) if "harness" not in row] == [2]
    assert [row["harness"] for row in rows(site, "--by-harness")] == [None, "loom"]
    assert "ada in shops, with loom" in site.run("rep", "--by-harness").stdout


def test_a_warrant_keeps_the_domain_that_it_was_granted_in(site):
    ship(site, 1)
    prepare(site, "<i>banks</i>")
    ship(site, 2)
    assert [row["domain"] for row in rows(site, site.ledger)] == ["<i>banks</i>", "shops"]
    shown = page(site)
    assert "ada in <i>banks</i>" in shown.text and "<i>banks" not in shown.source


def test_a_compromised_key_can_refute_but_not_warrant(site):
    ship(site, 1, "warranted")
    ship(site, 2, "refuted")
    site.run("key", "revoke", "machine", "--compromised")
    assert outcomes(site) == (0, 1, 0)


def test_a_ledger_counts_once_however_it_is_named(site):
    ship(site, 1, "warranted")
    prefix = write(site.top / "prefix" / "ledger.jsonl", site.ledger.read_bytes())
    ship(site, 2, "refuted")
    copy = write(site.top / "copy" / "ledger.jsonl", site.ledger.read_bytes())
    assert outcomes(site, prefix, cwd=site.top) == (1, 0, 0)
    assert rows(site, prefix, "control", "control/ledger", copy, site.ledger,
                cwd=site.top) == rows(site) == rows(site, "ledger.jsonl", cwd=copy.parent)
    assert list(copy.parent.iterdir()) == [copy]


def test_ledgers_that_begin_alike_and_then_differ_are_refused(site):
    fork = site.elsewhere("forked-home")
    fork.control = shutil.copytree(site.control, site.top / "fork")
    shutil.copytree(site.home, fork.home, symlinks=True)
    ship(site, 1, "refuted")
    ship(fork, 2, "warranted", "warranted")
    assert "neither continues" in site.refusal("rep", ".", fork.control)


def test_another_teams_ledger_must_be_trusted_and_whole(site, other):
    ship(site, 1, "warranted")
    ship(other, 1, "refuted")
    trust = ("--trust", other.public_key("principal"))
    assert "--trust" in site.refusal("rep", ".", other.control)
    site.refusal("rep", other.control, "--trust", other.public_key("machine"))
    assert [(row["domain"], row["score"]) for row in rows(site, ".", other.control, *trust)] == [
        ("banks", 0), ("shops", 1)]
    other.ledger.write_bytes(other.ledger.read_bytes().replace(b'"ada"', b'"bob"', 1))
    assert str(other.ledger) in site.refusal("rep", other.control, *trust)


def test_trust_does_not_excuse_a_ledger_that_was_cut_short(site):
    ship(site, 1)
    before = site.ledger.read_bytes()
    probe(site, "refuted")
    site.ledger.write_bytes(before)
    assert "cut short" in site.refusal("rep", ".", "--trust", site.public_key("principal"))


def test_a_source_that_is_none_is_named(site):
    for source in ("absent", site.workspace, write(site.top / "a.warrant.json", "{}")):
        assert str(source) in site.refusal("rep", ".", source)
    assert "warrant.yaml" in site.refusal("rep", cwd=site.top)


def test_outcome_files_count_once_for_each_warrant(site):
    first, second = site.top / "1.warrant.json", site.top / "2.warrant.json"
    ship(site, 1)
    probe(site, "warranted", "--out", first)
    prefix = write(site.top / "prefix" / "ledger.jsonl", site.ledger.read_bytes())
    probe(site, "refuted", "--out", second)
    assert outcomes(site, first, first) == (1, 0, 0)
    assert outcomes(site, second, first) == outcomes(site, prefix, second) == (0, 1, 0)
    assert rows(site, first, ".", second) == rows(site)
    assert rows(site, first)[0]["attempts_per_warrant"] is None
    trust = ("--trust", site.public_key("principal"), "--trust", site.public_key("machine"))
    site.run("key", "revoke", "machine")
    assert "no trusted key" in site.refusal("rep", first)
    assert outcomes(site, first, *trust) == (1, 0, 0)
    assert "given twice" in site.refusal("audit", first, *trust)
    site.run("key", "revoke", "machine", "--compromised")
    assert outcomes(site, first, *trust) == (0, 0, 0)
    assert outcomes(site, second, *trust) == (0, 1, 0)


def test_an_outcome_file_must_be_trusted_and_unaltered(site, other):
    file = site.top / "theirs.warrant.json"
    ship(other, 1)
    probe(other, "refuted", "--out", file)
    trust = ("--trust", other.public_key("machine"))
    assert str(file) in site.refusal("rep", file)
    assert outcomes(site, file, *trust, cwd=site.top) == (0, 1, 0)
    assert outcomes(site, file, other.control, "--trust", other.public_key("principal")) == (
        0, 1, 0)
    file.write_text(json.dumps(json.loads(file.read_text())).replace('"refuted"', '"warranted"'))
    assert str(file) in site.refusal("rep", file, *trust)


def test_the_page_shows_track_records_to_the_principal_alone(site):
    assert "Track records" not in page(site).text
    ship(site, 1, "warranted")
    assert "ada in shops Score: 1.00, with a lower bound of 0.21." in page(site).text
    assert "Track records" not in page(site, "--audience", "builder").text
