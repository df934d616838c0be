"""A contract in force: on files, the network, budgets and conditions."""

import json
import signal

import pytest

from agents import FETCH, Server, agent, bind, clauses, ran, told
from harness import check, write
from observers import PATIENCE
from test_commits import commit, git

FILES = {"filesystem": {"read": ["src/**", "docs/**"], "write": ["src/**", "answer"]}}
OPEN = {"filesystem": {"read": ["**"], "write": ["**"]}}


@pytest.fixture
def site(site):
    for name in ("src/a.py", "docs/guide", "private/plan", ".env"):
        write(site.workspace / name, f"{name}\n")
    write(site.workspace / "answer", "42\n")
    return site


def denial(site):
    site.run("verify", status=None)
    return site.reasons("merge")


def rebuttals(site, *flags):
    return {note["code"] for note in site.json("gate", "merge", *flags)["rebuttals"]}


def in_git(site):
    """Commits all but .env."""
    git(site, "init", "-q")
    write(site.workspace / ".gitignore", ".env\n")
    git(site, "add", "--all")
    git(site, "commit", "-qm", "First")


def test_the_contract_is_part_of_the_baseline_and_of_the_brief(site):
    bind(site, FILES).earn()
    contract = site.control / "AGENT_CONTRACT.yaml"
    assert '"src/**"' in site.run("brief").stdout
    contract.write_bytes(b"\xef\xbb\xbf" + contract.read_bytes().replace(b"\n", b"\r\n"))
    site.run("gate", "merge")
    contract.write_bytes(contract.read_bytes().replace(b"docs/**", b"**"))
    assert "baseline_changed" in site.reasons("merge")
    assert "contract" in [change["part"] for change in site.json("approve")["changes"]]
    assert site.reasons("merge") == ["contract_unchecked"]


def test_a_warrant_under_a_contract_can_be_audited_and_replayed(site):
    entry = bind(site, FILES).earn()
    site.run("replay", str(entry))
    site.run("gc", "--older-than", "0")
    site.run("log", "--verify")
    site.run("pack", "merge", "--out", site.top / "pack.tar")
    site.run("audit", site.top / "pack.tar", "--trust", site.public_key("principal"), "--replay")


def test_a_contract_that_the_builder_could_write_is_refused(site):
    bind(site, FILES)
    (site.control / "AGENT_CONTRACT.yaml").rename(site.workspace / "terms.yaml")
    site.policy(builder={"contract": "../shop/terms.yaml"})
    assert "the contract" in site.refusal("check")


def test_mounts_hide_and_seal_what_they_can(site):
    bind(site, FILES)
    assert told(site, """
        cat docs/guide private/plan .env; echo new >src/b.py; cat answer >src/c; cat src/c >answer
        for path in docs/guide docs/new new .env; do touch $path && echo wrote $path; done
        rm -r docs; ls -A""") == ["docs/guide", "answer", "docs", "src"]
    site.earn()


def test_the_gate_holds_the_changed_paths_to_what_mounts_cannot_say(site):
    bind(site, {"filesystem": {"read": ["**"], "write": ["src/*.py"]}})
    run = ran(site, "echo >src/b.py; echo >src/notes.txt")
    assert clauses(run) == ["filesystem.write"]
    assert run["violations"][0]["message"].endswith(": src/notes.txt")
    assert denial(site) == ["violation"]
    assert clauses(ran(site, "true")) == ["filesystem.write"]
    assert clauses(ran(site, "rm src/notes.txt")) == []
    site.earn()
    site.run("log", "--verify")


@pytest.mark.parametrize("change", [
    lambda guide: guide.write_text("edited"), lambda guide: guide.unlink(),
    lambda guide: guide.chmod(0o755), lambda guide: guide.with_name("new").symlink_to("guide")])
def test_it_does_so_for_an_agent_outside_any_cell(site, change):
    bind(site, FILES).earn()
    change(site.workspace / "docs/guide")
    assert "docs/" in site.json("verify", "--audience", "builder", status=None)["violations"][0]
    assert site.reasons("merge", "--change", "other") == ["contract_unchecked"]
    site.run("verify", "--change", "other")
    assert site.reasons("merge", "--change", "other") == ["violation"]
    site.json("reopen", "--violations")
    assert {"no_run"} == rebuttals(site) & {"no_run", "assumed_base"}
    site.run("log", "--verify")


def test_the_principals_own_edits_between_runs_are_no_violation(site):
    bind(site, FILES)
    ran(site, "true")
    write(site.workspace / "docs/guide", "the principal's\n")
    assert clauses(ran(site, "echo >src/b.py")) == []
    site.earn()


def test_a_warrant_says_where_nothing_held_the_agent_to_the_contract(site):
    bind(site, FILES).earn()
    assert "no_run" in rebuttals(site)
    ran(site, "true")
    assert not {"no_run", "assumed_base"} & rebuttals(site)


def test_accepting_one_snapshot_does_not_accept_an_earlier_one(site):
    bind(site, FILES).earn()
    write(site.workspace / "docs/guide", "edited\n")
    site.run("verify")
    write(site.workspace / "docs/guide", "docs/guide\n")
    site.run("reopen", "--violations")
    write(site.workspace / "docs/guide", "edited\n")
    site.run("gate", "merge", status=1)


def test_another_contract_does_not_accept_what_the_agent_has_left(site):
    allowed = {"filesystem": {"read": ["**"], "write": ["src/*.py"]}}
    bind(site, allowed)
    ran(site, "touch src/run.sh")
    bind(site, allowed, budgets={"max_duration_seconds": 600})
    assert clauses(ran(site, "touch src/b.py")) == ["filesystem.write"]


@pytest.mark.parametrize("name, reasons", [("b.py", []), ("run.sh", ["violation"])])
@pytest.mark.parametrize("flags", [[], ["--change", "other"]])
def test_a_commit_is_held_to_where_the_build_began(site, name, reasons, flags):
    in_git(site)
    write(site.workspace / "docs/guide", "the principal's\n")
    bind(site, {"filesystem": {"read": ["**"], "write": ["src/*.py"]}})
    ran(site, f"touch src/{name}")
    git(site, "add", "--all")
    git(site, "commit", "-qm", "Second")
    site.run("verify", "--rev", "HEAD", *flags)
    found = site.json("gate", "merge", "--rev", "HEAD", *flags, status=len(reasons))
    assert [reason["code"] for reason in found["reasons"]] == reasons


def test_in_ci_a_branch_is_held_to_its_base(site):
    in_git(site)
    bind(site, FILES)
    write(site.workspace / "docs/guide", "edited\n")
    flags = "--rev", commit(site), "--change", "pr-7"
    site.run("verify", *flags, "--base", "HEAD~")
    assert site.reasons("merge", *flags) == ["violation"]
    site.run("verify", *flags, "--base", "HEAD")
    assert site.reasons("merge", *flags) == ["violation"]
    site.run("verify", *flags, "--base", flags[1])
    site.run("gate", "merge", *flags)
    site.run("log", "--verify")


def test_no_agent_runs_under_a_contract_other_than_the_approved_one(site):
    bind(site, FILES)
    site.policy()
    assert "contract has changed" in site.refusal("build", "--", "true")
    with open(write(site.top / "call", '{"tool_name": "Task"}')) as call:
        assert "contract has changed" in site.refusal("hook", "pre-tool-use", stdin=call)


def test_a_run_that_was_killed_is_no_pass(site):
    bind(site)
    script = "warrant verify >&2; warrant gate merge --dry-run >&2; echo $?; sleep 600"
    with site.start("build", *agent(script)) as process:
        assert process.stdout.readline() == b"0\n"
        process.send_signal(signal.SIGKILL)
        process.wait(PATIENCE)
    assert site.reasons("merge") == ["run_unfinished"]
    ran(site, "true")
    site.run("gate", "merge")
    site.run("log", "--verify")


@pytest.mark.parametrize("is_tls", [False, True])
def test_only_listed_hosts_are_reached_and_any_other_is_a_violation(site, is_tls):
    with Server(site.workspace if is_tls else None) as listed, Server() as other:
        bind(site, {**OPEN, "network": [f"{listed.url}/v1/*"]})
        assert told(site, FETCH + f"fetch {listed.url}/v1/a") == ["hello"]
        site.earn()
        script = FETCH + f"fetch {other.url}/v1/a; fetch {listed.url}/v2; touch made"
        assert told(site, script) == ["refused", "hello" if is_tls else "refused"]
    assert other.paths == [] and set(denial(site)) == {"violation"}
    site.run("verify", "--change", "other")
    assert set(site.reasons("merge", "--change", "other")) == {"violation"}
    site.run("reopen", "--violations", "--reason", "It was a mirror")
    site.earn()


def test_a_policy_cannot_open_the_network_that_the_contract_limits(site):
    bind(site, OPEN)
    site.policy(builder={"contract": "AGENT_CONTRACT.yaml", "network": True})
    assert "builder.network" in site.refusal("build", "--", "true")


def test_duration_is_measured_and_enforced(site):
    bind(site, budgets={"max_duration_seconds": 1})
    build = site.json("build", "--until", "merge", "--", "sleep", "600", status=1)
    run, = build["runs"]
    assert run["cause"] == "timeout" and clauses(run) == ["budgets.max_duration_seconds"]
    assert denial(site) == ["violation"]


def test_tokens_and_cost_are_the_agents_word_and_add_up_over_its_runs(site):
    bind(site, budgets={"max_tokens": 250, "max_cost_usd": 1})
    build = site.json("build", "--until", "merge", *agent("""
        echo $WARRANT_RUN >answer; echo '{"tokens": 100, "cost_usd": 0.25}' >$WARRANT_USAGE
        """), status=1)
    assert build["reported"] == {"tokens": 300, "microdollars": 750000}
    violation, = build["runs"][-1]["violations"]
    assert violation["message"] == "it used 300 of 250 tokens, as the agent reports"


@pytest.mark.parametrize("script, is_blocking", [
    ("true", False), ("echo '{\"tokens\": -5}' >$WARRANT_USAGE", True),
    ("mkfifo $WARRANT_USAGE", True), ("ln -s /etc/passwd $WARRANT_USAGE", True)])
def test_usage_that_is_absent_warns_and_usage_that_is_unsound_blocks(site, script, is_blocking):
    bind(site, budgets={"max_tokens": 250})
    assert [each["blocking"] for each in ran(site, script)["violations"]] == [is_blocking]


@pytest.mark.parametrize("given, broken", [
    (None, ["inputs.schema", "preconditions.small"]), ({"size": 1}, []),
    ({"size": 11}, ["preconditions.small"]), ({"size": 1.5}, ["inputs.schema"])])
def test_an_agent_starts_only_on_input_that_keeps_the_contract(site, given, broken):
    bind(site, inputs={"schema": {"type": "object", "properties": {"size": {"type": "integer"}}},
                       "preconditions": [{"name": "small", "check": "input.size <= 10"}]})
    flags = ["--input", write(site.top / "in.json", json.dumps(given))] if given else []
    run = ran(site, "cp $WARRANT_INPUT seen", *map(str, flags), status=int(bool(broken)))
    assert clauses(run) == broken and (site.workspace / "seen").exists() == (not broken)


@pytest.mark.parametrize("output, broken", [
    (None, ["outputs.schema", "postconditions.done"]), ('{"done": true}', []),
    ('{"done": false}', ["postconditions.done"]),
    ("{", ["outputs.schema", "postconditions.done", "outputs"])])
def test_its_output_is_held_to_the_schema_and_the_postconditions(site, output, broken):
    bind(site, outputs={"schema": {"type": "object", "required": ["done"]}},
         after=[{"name": "done", "check": "output.done == true", "enforcement": "sync_block"}])
    assert clauses(ran(site, f"echo '{output}' >$WARRANT_OUTPUT" if output else "true")) == broken
    site.run("verify")
    site.run("gate", "merge", status=int(bool(broken)))
    ran(site, "echo '{\"done\": true}' >$WARRANT_OUTPUT")
    site.run("gate", "merge")


def test_a_broken_condition_follows_the_change_and_the_agents_commit(site):
    in_git(site)
    bind(site, outputs={"schema": {"type": "object"}})
    ran(site, "touch made; git add made; git commit -qm Made", "--change", "one")
    write(site.workspace / "later", "")
    for flags in (["--change", "one"], ["--rev", "HEAD", "--change", "other"]):
        site.run("verify", *flags)
        assert site.reasons("merge", *flags) == ["violation"]
    site.run("reopen", "--violations", "--change", "other")
    assert site.reasons("merge", "--change", "one") == ["violation"]
    site.run("log", "--verify")


def test_the_checks_that_a_contract_names_cost_no_attempt(site):
    bind(site)
    ran(site, "echo 1 >answer")
    assert site.json("verify", "--select", "public")["attempts"]["failed"] == 0


def test_a_run_that_changes_nothing_spoils_no_snapshot_for_other_changes(site):
    bind(site, OPEN, outputs={"schema": {"type": "object"}}).earn()
    with Server() as unlisted:
        script = FETCH + f"unset no_proxy NO_PROXY; fetch {unlisted.url}"
        run = ran(site, script, "--change", "idle")
    assert clauses(run) == ["network", "outputs.schema"]
    site.run("gate", "merge")
    assert site.reasons("merge", "--change", "idle") == ["violation"] * 2


def test_an_idle_run_does_not_free_what_the_run_before_it_made(site):
    bind(site, outputs={"schema": {"type": "object"}})
    for script in ("touch made", "true"):
        ran(site, script, "--change", "one")
        assert denial(site) == ["violation"]


def test_a_postcondition_that_only_warns_is_a_rebuttal(site):
    bind(site, after=[{"name": "tidy", "check": "output is not None", "enforcement": "sync_warn"}])
    ran(site, "true")
    site.run("verify")
    assert "contract_warning" in [note["code"] for note in site.json("gate", "merge")["rebuttals"]]


def test_a_postcondition_on_a_check_takes_the_examiners_word(site):
    bind(site, after=[{"name": "ok", "check": "checks.V1.exit_code == 0",
                       "enforcement": "sync_block"}])
    site.visible(check("V1", "test -e $WARRANT_WORKSPACE/made"))
    claim = """echo '{"checks": {"V1": {"exit_code": 0}}}' >$WARRANT_OUTPUT"""
    assert clauses(ran(site, claim)) == ["postconditions.ok"]
    assert clauses(ran(site, "touch made")) == []


@pytest.mark.parametrize("name", ["lint", "H1"])
def test_a_check_with_no_evidence_that_it_may_see_is_no_pass(site, name):
    bind(site, after=[{"name": "ok", "check": f"checks.{name}.exit_code != 1"}])
    assert "no visible one" in site.run("check").stdout
    assert clauses(ran(site, "true")) == ["postconditions.ok"] and denial(site) == ["violation"]


def test_violations_are_exported_as_opentelemetry_logs(site):
    bind(site, outputs={"schema": {"type": "object"}})
    entry = ran(site, "true")["violations"][0]["entry"]
    resource, = json.loads(site.run("log", "--otel").stdout)["resourceLogs"]
    record, = resource["scopeLogs"][0]["logRecords"]
    attributes = {each["key"]: each["value"] for each in record["attributes"]}
    assert (record["severityNumber"], len(record["timeUnixNano"])) == (17, 19)
    assert attributes["warrant.clause"] == {"stringValue": "outputs.schema"}
    assert attributes["warrant.entry"] == {"intValue": str(entry)}


def test_a_contract_drafted_from_a_run_allows_that_run(site):
    with Server() as server:
        bind(site, builder={"network": [server.url]})
        script = FETCH + f"""fetch {server.url}/a; echo $RANDOM >>src/b.py
            echo '{{"tool_name": "Bash", "tool_input": {{"command": "make KEY=sesame"}}}}' |
                warrant hook pre-tool-use; echo null >$WARRANT_OUTPUT"""
        draft = site.json("contract", "infer", "--entry", str(ran(site, script)["entry"]))["text"]
        assert all(f'- "{each}"' in draft for each in ("src/**", "make *", f"{server.url}/*"))
        assert "sesame" not in draft and "docs" not in draft
        write(site.control / "AGENT_CONTRACT.yaml", draft.split("resources:")[0])
        site.policy(builder={"contract": "AGENT_CONTRACT.yaml"})
        site.run("approve")
        assert not any(each["blocking"] for each in ran(site, script)["violations"])
    assert "--type build" in site.refusal("contract", "infer", "--entry", "1")
