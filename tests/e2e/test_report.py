"""What verify and report show to each audience, and where --out puts it."""

import os

import pytest

from harness import check, write

BUILDER = ("--audience", "builder")


@pytest.fixture
def site(site):
    """G1 is kept, a hidden check finds G2 broken, and no check covers G3."""
    site.visible(check("V1", "echo fine", tags=["quick"]))
    site.hidden(check("H1", "echo wanted 7, got 8; exit 3", covers="G2"))
    site.run("approve")
    return site


def states(site, *arguments):
    return [promise["state"] for promise in site.json("report", *arguments)["promises"]]


def lines(done):
    return [" ".join(line.split()) for line in done.stdout.splitlines() if line]


def test_verify_shows_each_check_and_the_words_of_those_that_failed(site):
    assert lines(site.run("verify", status=1))[1:] == [
        "Visible checks", "pass V1 The statement of V1. (G1)",
        "Hidden checks", "fail H1 The statement of H1. (G2)", "| wanted 7, got 8",
        "Unmet promises", "G2 The second promise.",
        "1 of 2 checks passed. Recorded as entry 4.",
        "Attempts that failed hidden checks: 1 of the 25 allowed."]
    results = site.json("verify", status=1)
    assert [(row["check"], row["result"], row["isolation"], row["exit_status"], row["output"])
            for row in results["results"]] == [("V1", "pass", "shared", 0, "fine\n"),
                                               ("H1", "fail", "split", 3, "wanted 7, got 8\n")]
    assert (results["snapshot"], results["unmet"]) == (site.json("snapshot")["snapshot"], ["G2"])


def test_verify_shows_a_builder_counts_and_promises(site):
    assert lines(site.run("verify", *BUILDER, status=1))[1:] == [
        "Visible checks", "pass V1 The statement of V1. (G1)", "Hidden checks: 0 passed, 1 failed",
        "Unmet promises", "G2 The second promise.", "1 of 2 checks passed. Recorded as entry 5.",
        "Attempts that failed hidden checks: 1 of the 25 allowed."]
    assert list(site.results(*BUILDER, status=1)) == ["V1"]


@pytest.mark.parametrize("selectors, ran", [
    (["public"], ["V1"]), (["holdout"], ["H1"]), (["tag:quick"], ["V1"]),
    (["id:H1", "id:V1", "all"], ["V1", "H1"])])
def test_verify_runs_only_the_selected_checks(site, selectors, ran):
    options = [f"--select={selector}" for selector in selectors]
    assert list(site.results(*options, status=int("H1" in ran))) == ran


def test_verify_warns_that_a_changed_baseline_is_not_approved(site):
    site.hidden(check("H1", "true"))
    assert "every gate denies until" in site.run("verify").stdout
    assert site.json("verify")["approval"] == "stale"


def test_the_report_speaks_of_promises_then_gates_then_incidents(site):
    site.run("verify", status=1)
    site.run("incident", "add", "INC-1", "It overcharged.", "--clause", "G2")
    recorded = site.entries()
    assert lines(site.run("report"))[1:-1] == [
        "Promises: 1 kept, 1 broken, 1 unchecked", "Goals",
        "kept G1 The first promise.",
        "broken G2 The second promise.", "fail H1 The statement of H1. (G2)", "| wanted 7, got 8",
        "unchecked G3 The third promise.", "no check covers it",
        "Gates", "would deny merge", "- H1 (G2) failed to show: The statement of H1.",
        "Open incidents", "open INC-1 It overcharged."]
    report = site.json("report")
    assert report["promises"][1]["results"][0]["output"] == "wanted 7, got 8\n"
    assert [incident["description"] for incident in report["incidents"]] == ["It overcharged."]
    assert site.entries() == recorded


def test_a_builders_report_names_broken_promises_and_open_incidents(site):
    site.run("verify", status=1)
    site.run("incident", "add", "INC-1", "It overcharged.", "--clause", "G2")
    assert states(site, *BUILDER) == ["kept", "broken", "undisclosed"]
    assert site.json("report", *BUILDER)["incidents"] == [{"id": "INC-1", "promises": ["G2"]}]
    assert lines(site.run("report", *BUILDER))[-4:] == [
        "would deny merge", "- hidden checks found G2 unmet on this snapshot",
        "Open incidents", "INC-1, which concerns G2"]


def test_a_promise_is_unchecked_until_all_of_its_checks_have_run_on_this_snapshot(site):
    site.hidden(check("H1", "true"))
    site.run("verify", "--select", "public")
    assert states(site)[0] == "unchecked"
    assert "not run on this snapshot: H1" in site.run("report").stdout
    site.run("verify", "--select", "holdout")
    assert states(site)[0] == "kept"
    write(site.workspace / "new", "code")
    assert states(site)[0] == "unchecked"


def test_a_check_that_cannot_start_leaves_its_promise_unchecked_and_says_why(site):
    site.visible(check("V1", ["no-such-tool"]))
    site.run("verify", status=1)
    assert states(site)[0] == "unchecked"
    assert "no-such-tool" in site.run("report").stdout


def test_long_output_is_shown_by_its_start_and_its_end(site):
    site.visible(check("V1", "seq 100000; false"))
    for text in (lines(site.run("verify", status=1)), lines(site.run("report"))):
        assert "| 1" in text and "| 100000" in text and len(text) < 60


@pytest.mark.parametrize("command", ["report", "report --json", "brief", "brief --json"])
def test_out_writes_what_would_have_been_printed(site, command):
    printed = site.run(*command.split()).stdout
    file = write(site.top / "saved", "an older and longer text\n" * 1000)
    assert site.run(*command.split(), "--out", file).stdout == ""
    assert file.read_text() == printed
    assert site.run(*command.split(), "--out", "/dev/stdout").stdout == printed


def test_out_writes_into_a_named_pipe(site):
    pipe = site.top / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        site.run("report", "--out", pipe)
        assert pipe.is_fifo()
        assert reader.read() == site.run("report").stdout


def test_a_principals_report_is_refused_inside_the_workspace(site):
    (site.top / "link").symlink_to(site.workspace)
    (site.top / "other").mkdir()
    for options in (["--out", "../shop/report.txt"], ["--out", "../link/report.txt"],
                    ["--out", "../shop/report.txt", "--workspace", "../other"]):
        assert "--audience builder" in site.refusal("report", *options)
    assert list(site.workspace.iterdir()) == []
    site.run("report", "--out", "../shop/report.txt", *BUILDER)
    site.run("brief", "--out", "../shop/BRIEF.md")
    assert sorted(os.listdir(site.workspace)) == ["BRIEF.md", "report.txt"]


def test_out_does_not_follow_a_link_in_the_workspace(site):
    precious = write(site.top / "precious", "mine")
    (site.workspace / "BRIEF.md").symlink_to(precious)
    site.run("brief", "--out", "../shop/BRIEF.md")
    assert precious.read_text() == "mine"
    assert (site.workspace / "BRIEF.md").read_text().startswith("# Brief")


@pytest.mark.parametrize("command", ["report", "brief", "snapshot"])
@pytest.mark.parametrize("path, message", [
    ("intent.md", "would change the intent"), ("ledger/ledger.jsonl", "would change the ledger"),
    ("checks/public/note", "would change the folder of visible checks"),
    ("../nowhere/file", "No such file"), ("../user", "is a folder"),
    ("/dev/full", "No space left")])
def test_out_refuses_a_place_where_it_cannot_or_must_not_write(site, command, path, message):
    before = sorted(site.top.rglob("*"))
    assert message in site.refusal(command, "--out", path)
    assert sorted(site.top.rglob("*")) == before
