"""The command line: help, usage, finding the project, colour, and the commands that set it up."""

import contextlib
import json
import os
import pty
import re
import shutil

import jsonschema
import pytest

from harness import SCHEMAS, check, has_extra, validator, write

COMMANDS = ["init", "check", "approve", "brief", "verify", "gate", "report", "pin",
            "collect", "sync", "snapshot", "incident add", "incident list", "incident close",
            "deliver", "reopen", "override", "revoke", "log", "why", "replay", "pack", "audit",
            "attest", "checkpoint", "key new", "key list", "key export", "key add", "key revoke",
            "shell", "build", "ask", "hook pre-tool-use", "hook stop", "hook pre-receive", "mcp",
            "doctor", "gc", "promise", "quote", "signoff"]
COMMANDS_OF_EXTRAS = {
    "contracts": ["contract validate", "contract compat", "contract infer"],
    "mutation": ["mutate", "arena"],
    "outcomes": ["outcome", "outcome verify", "bond grant", "bond list", "rep"],
    "records": ["records export", "records verify", "records probe"]}
COMMANDS += [name for extra, names in COMMANDS_OF_EXTRAS.items() if has_extra(extra)
             for name in names]


@pytest.fixture
def site(site):
    site.visible(check("V1", "true"))
    return site


def on_terminal(site, *arguments, stream="stdout", status=0, **variables):
    """What a terminal gets from one of the two streams."""
    ours, theirs = pty.openpty()
    site.run(*arguments, status=status, env={**site.env, "TERM": "xterm", **variables},
             **{stream: theirs})
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while part := terminal.read(4096):
            shown += part
    return shown.decode().replace("\r\n", "\n")


def listed_in(text):
    return re.findall(r"^  ([a-z]+(?: [a-z-]+)?)  ", text, re.MULTILINE)


def test_help_lists_the_commands_of_daily_use_and_tells_of_the_others(site):
    text = site.run("--help").stdout
    assert listed_in(text) == ["init", "approve", "promise", "brief", "build", "verify", "gate",
                               "pin", "report", "why", "doctor"]
    assert "warrant --help --all" in text


def test_the_whole_help_lists_every_command_and_each_has_a_schema(site):
    listed = listed_in(site.run("--help", "--all").stdout)
    assert sorted(listed) == sorted(COMMANDS)
    names = [command.replace(" ", "-") for command in listed]
    assert {file.stem for file in SCHEMAS.iterdir()} >= {*names, "log-verify", "log-accept"}


def test_the_schemas_are_valid_and_leave_room_for_later_fields():
    for file in SCHEMAS.glob("*.json"):
        jsonschema.Draft202012Validator.check_schema(json.loads(file.read_text()))
        assert '"additionalProperties": false' not in file.read_text()


def test_a_field_that_no_schema_describes_fails_these_tests(site):
    results = site.json("verify")
    results["results"][0]["novelty"] = 1
    with pytest.raises(jsonschema.ValidationError, match="novelty"):
        validator("verify").validate(results)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_explains_itself_without_a_project(site, command):
    text = site.run(*command.split(), "--help", cwd=site.top).stdout
    assert text.startswith(f"Usage: warrant {command}") and "--json" in text
    assert site.run("help", *command.split(), cwd=site.top).stdout == text


def test_a_familys_help_lists_its_commands_alone(site):
    text = site.run("incident", "--help").stdout
    assert listed_in(text) == ["incident add", "incident list", "incident close"]


def test_the_version_is_one_line(site):
    assert re.fullmatch(r"warrant \d+\.\d+\.\d+\S*\n", site.run("--version").stdout)


def test_no_command_is_a_usage_error(site):
    assert "no command" in site.run(status=2).stderr


@pytest.mark.parametrize("line, message", [
    ("verfy", 'unknown command "verfy"; the nearest is "verify"'),
    ("verify --audiance builder", "the nearest is --audience"),
    ("verify --work ../shop", "unknown option --work"),
    ("verify --audience", "--audience needs a value"),
    ("verify --audience=", "--audience needs a value"),
    ("verify --audience agent", "--audience must be principal or builder"),
    ("verify --audience builder --audience principal", "--audience is given twice"),
    ("verify --dry-run", "verify has no option --dry-run"),
    ("verify -j 0", "-j must be a number"),
    ("verify -j 2x --audience builder", "-j must be a number"),
    ("verify --select V1", '"V1" is not a selector'),
    ("verify --select tag:none", 'the selector "tag:none" matches no check'),
    ("verify --workspace nowhere", "the workspace nowhere does not exist"),
    ("verify --workspace nowhere --audience builder", "the workspace nowhere does not exist"),
    ("check -C nowhere", "-C nowhere: No such file"),
    ("check --json=yes", "--json takes no value"),
    ("gate", "gate needs ACTION"),
    ("gate merge now", 'unexpected argument "now"'),
    ("gate deploy --json", 'there is no gate "deploy"; the gates are: merge'),
    ("gate merge --delivers G7 --audience builder", "the intent has no promise G7"),
    ("incident", "incident add, incident list, incident close"),
    ("incident add INC-1", "needs DESCRIPTION"),
    ("incident add INC/1 text", '"INC/1" is not a name'),
    ("incident add INC-1 text --clause G7", "the intent has no promise G7"),
    ("incident close INC-1", "needs --reason TEXT"),
    ("incident close INC-1 --reason why", "no incident INC-1"),
    ("deliver G7", "the intent has no promise G7"),
    ("deliver G1", "G1 is not pending"),
    ("reopen V7 --reason why", "there is no check V7"),
    ("reopen V1 --reason why", "no failure of V1 stands"),
    ("override merge", "needs --reason TEXT"),
    ("override deploy --reason why", 'there is no gate "deploy"'),
    ("override merge --reason why --for 0", "--for must be"),
    ("override merge --reason why --for soon", "--for must be"),
    ("override merge --reason why --for 400d", "--for must be"),
    ("log --verify --accept 0123456789ab", "not both"),
])
def test_a_usage_error_names_its_cause(site, line, message):
    assert message in site.refusal(*line.split())


def test_a_forgotten_reason_does_not_swallow_the_next_option(site):
    assert "--reason" in site.refusal("override", "merge", "--reason", "--json")


def test_options_may_stand_anywhere_and_two_dashes_end_them(site):
    site.run("--by=Ada", "incident", "add", "--clause", "G2", "--", "INC-1", "--force lost data")
    [incident] = site.json("incident", "list")["incidents"]
    assert (incident["description"], incident["promises"], incident["recorded"]["by"]) == \
        ("--force lost data", ["G2"], "Ada")


def test_the_project_is_found_upward_from_the_current_folder_or_from_C(site):
    expected = site.run("check").stdout
    assert site.run("check", cwd=site.control / "checks/public").stdout == expected
    assert site.run("-C", "control/checks", "check", cwd=site.top).stdout == expected
    message = site.refusal("check", cwd=site.top)
    assert "no warrant.yaml" in message and "warrant init" in message


def test_paths_on_the_command_line_start_from_C(site):
    write(site.top / "other/a", "a")
    taken = site.json("snapshot", "-C", "control/checks", "--workspace", "../../other",
                      "--out", "../../a.tar", cwd=site.top)
    assert taken["files"] == 1 and (site.top / "a.tar").stat().st_size == taken["bytes"]


def test_without_a_workspace_verify_says_how_to_name_one(site):
    site.policy(project={})
    assert "--workspace" in site.refusal("verify")
    assert site.json("check")["workspace"] is None
    site.run("verify", "--workspace", site.workspace)


@pytest.mark.parametrize("config, folder", [(None, "user/.config"), ("xdg", "xdg")])
def test_keys_are_made_in_the_users_configuration_and_kept_private(site, config, folder):
    del site.env["WARRANT_HOME"]
    if config:
        site.env["XDG_CONFIG_HOME"] = str(site.top / config)
    site.run("approve")
    keys = (site.top / folder / "warrant/keys").glob("*.pem")
    assert {key.stem: key.stat().st_mode & 0o777 for key in keys} == \
        {"principal": 0o600, "machine": 0o600}


def test_colour_follows_the_terminal_and_NO_COLOR(site):
    plain = site.run("report").stdout
    coloured = on_terminal(site, "report")
    assert "\x1b" not in plain and "\x1b[" in coloured
    assert re.sub(r"\x1b\[[0-9;]*m", "", coloured) == plain
    assert on_terminal(site, "report", NO_COLOR="1") == plain
    assert on_terminal(site, "report", TERM="dumb") == plain
    assert on_terminal(site, "report", NO_COLOR="") == coloured


def test_json_and_files_get_no_colour_on_a_terminal(site):
    assert json.loads(on_terminal(site, "report", "--json")) == site.json("report")
    assert on_terminal(site, "report", "--out", site.top / "report.txt") == ""
    assert (site.top / "report.txt").read_text() == site.run("report").stdout


def test_progress_is_shown_on_a_terminal_only(site):
    assert "running V1" in on_terminal(site, "verify", stream="stderr")
    assert site.run("verify").stderr == ""


def test_check_shows_coverage_separation_and_approval_and_records_nothing(site):
    site.hidden(check("H1", "true", covers=["G1", "G2"]))
    text = site.run("check").stdout
    for line in ("control: 3 promises, 2 checks (1 visible, 1 hidden), 1 gate",
                 "G1 visible V1; hidden H1", "G2 hidden H1", "G3 not covered by any check",
                 f"Separation: the control side is outside {site.workspace}", "not approved yet"):
        assert line in re.sub(" +", " ", text)
    overview = site.json("check")
    assert (overview["uncovered"], overview["approval"]) == (["G3"], "none")
    assert not site.ledger.parent.exists() and not site.home.exists()


def test_check_and_approve_warn_of_a_gate_that_nothing_could_pass(site):
    site.policy(gates={"merge": {"min_strength": "proved"}})
    warning = "merge cannot grant: V1 (G1) is tested, and the gate merge demands proved"
    assert site.json("check")["warnings"] == [warning]
    assert f"Warning: {warning}" in site.run("approve").stdout


def test_approve_records_who_and_why(site):
    approval = site.json("approve", "--by", "Zoë", "--note", "Read it twice.")
    overview = site.json("check")
    pin = {"entry": 3, "snapshot": site.json("snapshot")["snapshot"],
           "pinned": {"tests": 0, "harness": 0}}
    assert approval == {"baseline": overview["baseline"], "note": "Read it twice.", "entry": 2,
                        "toolchains": None,
                        "since": None, "changes": [], "pin": pin}
    assert (overview["approval"], overview["last_approved"]["by"]) == ("current", "Zoë")
    assert "approved by Zoë" in site.run("check").stdout


def test_the_brief_holds_the_intent_the_visible_checks_and_the_commands_to_run(site):
    site.policy(pending=["G3"], snapshot={"exclude": ["*.log"]})
    site.visible(check("V1", ["sh", "run me.sh"]))
    write(site.control / "checks/public/run me.sh", "echo '```'\n")
    text = site.run("brief").stdout
    for part in ("- G2: The second promise.", "The statement of V1.", "sh 'run me.sh'", "*.log",
                 "````\necho '```'\n````", "warrant gate merge --audience builder --dry-run"):
        assert part in text
    brief = site.json("brief")
    assert (brief["text"], brief["pending"], brief["gates"]) == (text, ["G3"], ["merge"])


def test_the_log_has_a_line_for_each_thing_that_was_done(site):
    assert site.run("log").stdout == "The ledger is empty.\n"
    assert site.json("log")["entries"] == []
    site.policy(pending=["G3"])
    site.visible(check("V1", "false"))
    text = site.run("approve", "--note", "first").stdout
    assert all(says in text for says in ("Approved baseline", "entry 2.", "Pinned snapshot"))
    for line, status, says in [
            ("verify", 1, "0 of 1 check passed."),
            ("gate merge", 1, "DENIED"),
            ("reopen V1 --reason unfair", 0, "is set aside; it has yet to pass"),
            ("override merge --reason outage", 0, "may pass merge without a warrant"),
            ("gate merge", 0, "OVERRIDDEN"),
            ("deliver G3", 0, "G3 is delivered"),
            ("incident add INC-1 overcharged", 0, "It stops nothing"),
            ("incident close INC-1 --reason refunded", 0, "is closed")]:
        text = site.run(*line.split(), status=status).stdout
        assert says in text and f"entry {len(site.entries())}." in text
    lines = [line.split() for line in site.run("log").stdout.splitlines()]
    assert [(words[2], words[-1]) for words in lines] == [
        ("genesis", "keys"), ("approve", "first"), ("pin", "first"),
        ("verify", "V1"), ("denial", "check_failed"),
        ("reopen", "unfair"), ("override", "outage"), ("overridden", "no_evidence"),
        ("deliver", "G3"), ("incident", "overcharged"), ("close", "refunded")]
    assert site.json("log")["entries"] == site.entries()


def test_init_writes_a_project_that_passes_check_and_says_what_to_do_next(site):
    assert "warrant approve" in site.run("init", "new/greeter", cwd=site.top).stdout
    overview = site.json("check", cwd=site.top / "new/greeter")
    assert (overview["project"], overview["uncovered"], overview["warnings"]) == ("greeter", [], [])


@pytest.mark.parametrize("name", ["intent.md", "warrant.yaml", "checks/holdout/checks.yaml"])
def test_init_overwrites_nothing(site, name):
    mine = write(site.workspace / name, "mine")
    assert f"{mine} is in the way" in site.refusal("init", cwd=site.workspace)
    assert [path for path in site.workspace.rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_an_init_that_fails_can_be_run_again(site):
    obstacle = write(site.workspace / "checks", "a file")
    assert str(obstacle) in site.refusal("init", cwd=site.workspace)
    obstacle.unlink()
    site.run("init", cwd=site.workspace)


@pytest.mark.parametrize("name", ['a: "b" # \\c', "null", "*", "- [x]", "Größe 価格 🛒", " "])
def test_init_takes_any_name(site, name):
    started = site.json("init", f"--name={name}", cwd=site.workspace)
    assert started["project"] == site.json("check", cwd=site.workspace)["project"] == name
    assert all((site.workspace / file).is_file() for file in started["files"])


@pytest.mark.parametrize("name", [b"caf\xe9", b"two\nlines", b"\x1b[2J", "\uffff".encode()])
def test_init_works_in_a_folder_of_any_name(site, name):
    folder = site.top / os.fsdecode(name)
    started = site.json("init", folder)
    assert site.json("check", cwd=folder)["project"] == started["project"]


@pytest.mark.parametrize("greet, results", [
    ('echo "Hello, $1!"', ["pass", "pass"]),
    ('echo "Hello, world!"', ["pass", "fail"]),
    ('echo "Hi, $1!"', ["fail", "fail"]),
    ('echo "Hello, $1!"; exit 1', ["fail", "fail"]),
    (None, ["fail", "fail"]),
])
def test_the_sample_checks_pass_only_for_a_correct_greet(site, greet, results):
    shutil.rmtree(site.control)
    site.run("init", site.control, cwd=site.top)
    site.run("approve")
    if greet:
        write(site.workspace / "greet", f"#!/bin/sh\n{greet}\n")
    rows = site.results("--workspace", site.workspace, status=None)
    assert [row["result"] for row in rows.values()] == results
    site.run("gate", "release", "--workspace", site.workspace, status=int("fail" in results))
