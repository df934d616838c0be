"""The steps of setup: what they see, what checks see of them, their cache and their secrets."""

import functools
import shutil

import pytest

from harness import check, write
from observers import Listener, says

TOKEN = "tok-5e1f0c77a9"
RANDOM = "cat /proc/sys/kernel/random/uuid"
FETCH = {"run": f"mkdir deps; {RANDOM} >deps/stamp; echo fetched", "inputs": ["lock"]}


class Build:
    """A site whose workspace is layered in one of the three ways."""

    def __init__(self, site, way):
        self.site = site
        self.sandbox = {"copy": True} if way == "copies" else {}
        self.flags = ["--no-sandbox"] if way == "no sandbox" else []
        self.verify = functools.partial(site.json, "verify", *self.flags)
        site.visible(check("V1", "true"))

    def steps(self, *steps, generated=(), **sandbox):
        self.site.policy(setup=[{"run": step} if isinstance(step, str) else step for step in steps],
                         sandbox={**self.sandbox, **sandbox},
                         snapshot={"generated": generated} if generated else {},
                         gates={"merge": {"min_isolation": "none"}})

    def says(self, script, **more):
        """The lines that a check prints, when it starts in the workspace."""
        return says(self.site, script, *self.flags, cwd="workspace", **more)


@pytest.fixture(params=["overlays", "copies", "no sandbox"])
def build(request, site):
    return Build(site, request.param)


in_cells = pytest.mark.parametrize("build", ["overlays", "copies"], indirect=True)


def files_with(folder, text):
    return [path for path in folder.rglob("*")
            if path.is_file() and text.encode() in path.read_bytes()]


def test_steps_run_in_order_and_once_for_each_verify(site, build):
    build.steps(f"{RANDOM} >log", "echo second >>log", {"run": ["sh", "-c", "echo third >>log"]})
    site.visible(check("V1", "cat log"), check("V2", "cat log"), cwd="workspace")
    (one, other), (later, _) = ([row["output"].split() for row in build.verify()["results"]]
                                for _ in range(2))
    assert one == other and one[1:] == later[1:] == ["second", "third"]
    assert one[0] != later[0]
    assert not list(site.workspace.iterdir())


def test_a_step_has_no_check_beside_it(site, build):
    write(site.control / "checks" / "holdout" / "answers", "42")
    site.hidden(check("H1", "true"))
    build.steps("env | grep -o '^WARRANT_[A-Z_]*'; find $WARRANT_WORKSPACE/../ -name answers; "
                "test ! -e /warrant/check")
    assert build.verify()["setup"][0]["output"].split() == ["WARRANT_WORKSPACE"]


def test_checks_see_what_steps_did_to_generated_files(site, build):
    for name in ("kept", "changed", "gone", "old/file", "remade/stale", "becomes-folder"):
        write(site.workspace / name, "first\n")
    build.steps("echo second >changed; rm -r gone old remade becomes-folder; touch brief",
                "mkdir remade becomes-folder; echo new | tee remade/fresh becomes-folder/file",
                "rm brief; ln -s kept link", generated="*")
    assert build.says("find * ! -type d | sort | xargs grep ''") == [
        "becomes-folder/file:new", "changed:second", "kept:first", "link:first", "remade/fresh:new"]


@pytest.mark.parametrize("inputs", [{}, {"inputs": []}], ids=["plain", "with inputs"])
def test_what_a_step_made_keeps_its_modes_and_times(build, inputs):
    build.steps({"run": "mkdir -m 700 data; touch -d @1700000000 data/key tool; "
                        "chmod 600 data/key; chmod 755 tool", **inputs})
    assert build.says("stat -c %a data; stat -c '%a %Y' data/key tool") == [
        "700", "600 1700000000", "755 1700000000"]


def test_what_a_check_does_to_the_build_reaches_no_other(site, build):
    write(site.workspace / "lock", "1")
    build.steps(FETCH, "echo built >out")
    script = "cat out; ls deps; echo spoilt >out; rm deps/stamp; touch deps/extra"
    site.visible(check("V1", script), check("V2", script), cwd="workspace")
    for _ in range(2):
        assert [row["output"].split() for row in build.verify("-j", "1")["results"]] == [
            ["built", "stamp"]] * 2


@pytest.mark.parametrize("order", [1, -1], ids=["inputs first", "inputs last"])
def test_a_split_check_runs_built_programs_through_stand_ins(site, build, order):
    write(site.workspace / "source", "#!/bin/sh\necho $(basename $0) $1\n").chmod(0o644)
    write(site.workspace / "gone", "#!/bin/sh\n")
    build.steps(*[{"run": "install -D source deps/fetched; mkdir .bin; ln -s ../deps/fetched .bin",
                   "inputs": ["source"]}, "install -D source out/built; rm gone"][::order],
                generated="gone")
    assert says(site, """
        cd $WARRANT_WORKSPACE
        out/built one; deps/fetched two; .bin/fetched three; test ! -e gone
        """, *build.flags, isolation="split") == ["built one", "fetched two", "fetched three"]


def test_a_split_check_reaches_a_program_through_a_link_to_a_folder(site, build):
    write(site.workspace / "v1" / "tool", "#!/bin/sh\necho own\n")
    (site.workspace / "current").symlink_to("v1")
    build.steps({"run": "install -D /bin/echo store/a/tool; ln -s store/a dep", "inputs": []})
    assert says(site, "cd $WARRANT_WORKSPACE; current/tool; dep/tool fetched", *build.flags,
                isolation="split") == ["own", "fetched"]


@in_cells
def test_a_split_check_cannot_read_what_was_built(site, build):
    build.steps("echo built >out")
    assert says(site, "warrant-run cat out", isolation="split") == ["built"]
    site.visible(check("V1", "cat $WARRANT_WORKSPACE/out", isolation="split"))
    assert "built" not in site.results(status=1)["V1"]["output"].split()


def test_the_builder_sees_a_steps_output(site, build):
    build.steps("echo $((6 * 7)) warnings; echo $((7 * 8)) notes >&2")
    assert build.verify("--audience", "builder")["setup"][0]["output"].splitlines() == [
        "42 warnings", "56 notes"]
    assert "42 warnings" in site.run("verify", "--audience", "builder", *build.flags).stdout


def test_a_failed_step_makes_every_check_an_error_that_does_not_stand(site, build):
    broken = write(site.top / "mounted" / "broken", "")
    build.steps("true", f"echo $((6 * 7)) errors; test ! -e {broken}", "true",
                mounts=[str(broken.parent)])
    site.hidden(check("H1", "true", covers="G2"))
    site.run("approve")
    run = build.verify(status=1)
    assert [step["result"] for step in run["setup"]] == ["pass", "fail"]
    assert [(row["result"], row["cause"]) for row in run["results"]] == [("error", "setup")] * 2
    assert set(site.reasons("merge")) == {"check_error"}
    told = site.run("verify", "--audience", "builder", *build.flags, status=1).stdout
    assert "42 errors" in told and "H1" not in told
    broken.unlink()
    assert build.verify()["flaky"] == []
    assert site.json("gate", "merge")["granted"]
    site.run("log", "--verify")


def test_a_step_that_cannot_start_says_why(build):
    build.steps({"run": ["no-such-program"]})
    step, = build.verify(status=1)["setup"]
    assert (step["result"], step["cause"]) == ("error", "start")
    assert "no-such-program" in step["output"]


def test_a_step_with_inputs_sees_only_those(site, build):
    for name in ("lock", "patches/one", "source"):
        write(site.workspace / name, "text")
    build.steps("touch earlier patches/two",
                {"run": "find . -type f -printf '%P\\n' | sort", "inputs": ["lock", "patches/"]})
    assert build.verify()["setup"][1]["output"].split() == ["lock", "patches/one"]
    assert build.says("ls . patches") == [".:", "earlier", "lock", "patches", "source", "",
                                          "patches:", "one", "two"]


def test_a_step_with_inputs_is_cached_by_their_digest(site, build):
    def attempt(lock, source):
        write(site.workspace / "lock", lock)
        write(site.workspace / "source", source)
        run = build.verify()
        return run["setup"][0]["cached"], run["results"][0]["output"]

    build.steps(FETCH)
    site.visible(check("V1", "cat deps/stamp", cwd="workspace"))
    cached, first = attempt("1", "a")
    assert not cached and attempt("1", "b") == (True, first)
    cached, second = attempt("2", "b")
    assert not cached and second != first
    assert attempt("1", "c") == (True, first)
    assert [entry["data"]["setup"][0]["cached"] for entry in site.entries()
            if entry["type"] == "verify"] == [False, True, False, True]


@pytest.mark.parametrize("change", [{"run": "true"}, {"env": {"A": "1"}}, {"network": True}],
                         ids=["run", "env", "network"])
def test_a_changed_step_is_not_served_from_the_cache(site, build, change):
    write(site.workspace / "lock", "1")
    build.steps(FETCH)
    build.verify()
    build.steps({**FETCH, **change})
    assert not build.verify()["setup"][0]["cached"]


@pytest.mark.parametrize("upgraded", ["bin/tool", "lib/deep/version"])
def test_a_cached_step_runs_again_once_its_tool_is_upgraded(site, upgraded):
    kit = site.top / "kit"
    write(kit / "bin" / "tool", f"#!/bin/sh\ncat {kit}/lib/deep/version\n")
    write(kit / "lib" / "deep" / "version", "1\n")
    site.policy(setup=[{"run": "tool >made", "inputs": []}],
                sandbox={"path": [str(kit / "bin")], "mounts": [str(kit)]})
    site.visible(check("V1", "cat made", cwd="workspace"))
    assert [site.json("verify")["setup"][0]["cached"] for _ in range(2)] == [False, True]
    write(kit / upgraded, "#!/bin/sh\necho 2\n" if upgraded == "bin/tool" else "2\n")
    assert site.results()["V1"]["output"] == "2\n"


def test_an_input_that_appears_runs_the_step_again(site, build):
    build.steps({"run": "ls -A", "inputs": ["lock"]})
    assert build.verify()["setup"][0]["output"] == ""
    write(site.workspace / "lock", "1")
    assert build.verify()["setup"][0]["output"].split() == ["lock"]


def test_one_branch_cannot_taint_the_cache_of_another(site, build):
    write(site.workspace / "lock", "1")
    write(site.workspace / "deps" / "planted", "taint")
    write(site.workspace / "hook", "mkdir -p deps; echo taint | tee -a lock deps/lib deps/hooked")
    build.steps("sh hook", {"run": "test ! -e hook; mkdir deps; cp lock deps/lib",
                            "inputs": ["lock"]}, "sh hook", generated="lock")
    assert "taint" in build.says("cat deps/lib")[0]
    shutil.rmtree(site.workspace / "deps")
    write(site.workspace / "hook", "")
    site.visible(check("V1", "grep -r '' deps lock", cwd="workspace"))
    run = build.verify()
    assert run["setup"][1]["cached"]
    assert run["results"][0]["output"].split() == ["deps/lib:1", "lock:1"]


def test_a_link_among_the_inputs_does_not_bring_its_target(site, build):
    write(site.workspace / "source", "taint")
    (site.workspace / "lock").symlink_to("source")
    build.steps({"run": "readlink lock; test ! -e lock", "inputs": ["lock"]})
    assert build.verify()["setup"][0]["output"].split() == ["source"]


def test_what_was_made_without_a_sandbox_is_not_used_in_one(site):
    site.policy(setup=[FETCH])
    site.visible(check("V1", "true"))
    site.run("verify", "--no-sandbox")
    assert not site.json("verify")["setup"][0]["cached"]


def test_a_failed_step_is_not_cached(site, build):
    broken = write(site.top / "mounted" / "broken", "")
    build.steps({"run": f"mkdir deps; test ! -e {broken}", "inputs": []},
                mounts=[str(broken.parent)])
    build.verify(status=1)
    broken.unlink()
    assert [build.verify()["setup"][0]["cached"] for _ in range(2)] == [False, True]


@in_cells
@pytest.mark.parametrize("network", [False, True])
def test_only_a_step_with_network_reaches_the_host(build, network):
    with Listener() as host, Listener() as other:
        build.steps({"run": f"(echo >{host.address}) || :", "network": network},
                    f"(echo >{other.address}) || :")
        build.says(f"(echo >{other.address}) || :")
        assert (host.was_called(), other.was_called()) == (network, False)


@pytest.mark.parametrize("network", [False, True])
def test_a_steps_network_is_recorded_and_among_the_rebuttals(site, build, network):
    build.steps({**FETCH, "network": network})
    site.run("approve")
    for _ in ("fresh", "cached"):
        assert build.verify()["setup"][0]["network"] == network
        assert site.entries()[-1]["data"]["setup"][0]["network"] == network
        codes = [note["code"] for note in site.json("gate", "merge")["rebuttals"]]
        assert ("network" in codes) == network


def test_a_secret_reaches_only_the_step_that_names_it(site, build):
    site.env["TOKEN"] = TOKEN
    tell = "echo ${#TOKEN}"
    build.steps(tell, {"run": tell, "secrets": ["TOKEN"]}, tell)
    site.visible(check("V1", tell))
    run = build.verify()
    assert [int(row["output"]) for row in run["setup"] + run["results"]] == [0, len(TOKEN), 0, 0]


@in_cells
def test_a_checks_secret_stays_out_of_the_workspaces_cell_and_of_other_checks(site, build):
    site.env["TOKEN"] = TOKEN
    write(site.workspace / "program", "#!/bin/sh\necho ${#TOKEN}\n")
    build.steps("echo ${#TOKEN}")
    script = "echo ${#TOKEN}; $WARRANT_WORKSPACE/program; warrant-run ./program"
    site.visible(check("V1", script, secrets=["TOKEN"]), check("V2", script), isolation="split")
    run = build.verify()
    assert [row["output"].split() for row in run["setup"] + run["results"]] == [
        ["0"], [str(len(TOKEN)), "0", "0"], ["0", "0", "0"]]


def test_a_shared_check_may_have_no_secret(site):
    site.env["TOKEN"] = TOKEN
    site.visible(check("V1", "true", secrets=["TOKEN"]))
    assert "isolation: split" in site.refusal("verify")


def test_a_secret_is_neither_shown_nor_recorded(site, build):
    site.env["TOKEN"] = TOKEN
    build.steps({"run": "echo marked-$((6 * 7)) $TOKEN | tee ~/kept; rev ~/kept >left",
                 "secrets": ["TOKEN"]}, "rev left")
    site.visible(check("V1", "rev $WARRANT_WORKSPACE/left"),
                 check("V2", "echo marked-42 $TOKEN", isolation="split", secrets=["TOKEN"]))
    site.run("approve")
    run = build.verify()
    assert {row["output"].strip() for row in run["setup"] + run["results"]} == {"marked-42 ***"}
    site.run("gate", "merge")
    assert files_with(site.ledger.parent, "marked-42 ***")
    assert files_with(site.ledger.parent, TOKEN) + files_with(site.home, TOKEN) == []


def test_a_step_that_leaves_its_secret_fails_and_nothing_keeps_it(site, build):
    site.env["TOKEN"] = TOKEN
    site.visible(check("V1", "rev $WARRANT_WORKSPACE/deps/.npmrc"))
    leave = {"run": "mkdir deps; echo token=$TOKEN >deps/.npmrc", "secrets": ["TOKEN"]}
    for step in (leave, {**leave, "inputs": []}):
        build.steps(step)
        run = build.verify(status=1)
        assert "left its secret TOKEN in deps/.npmrc" in run["setup"][0]["output"]
        assert [row["cause"] for row in run["results"]] == ["setup"]
        assert files_with(site.top, TOKEN) == []


def test_a_secret_that_holds_another_is_blotted_out_whole(site):
    site.env.update(NAME="deploy", TOKEN=f"deploy:{TOKEN}")
    site.policy(setup=[{"run": "echo $TOKEN $NAME", "secrets": ["NAME", "TOKEN"]}])
    site.visible(check("V1", "true"))
    assert site.json("verify")["setup"][0]["output"].split() == ["***", "***"]


def test_a_secret_that_the_output_limit_cuts_short_is_blotted_out_too(site):
    site.env["TOKEN"] = TOKEN
    site.policy(setup=[{"run": "printf %1012s%s '' $TOKEN", "secrets": ["TOKEN"]}],
                sandbox={"limits": {"output": "1KiB"}})
    site.visible(check("V1", "true"))
    assert site.json("verify", status=1)["setup"][0]["output"].split()[0] == "***"


@pytest.mark.parametrize("holder", ["passing step", "failing step", "check"])
def test_output_made_with_a_secret_is_withheld_from_the_builder(site, build, holder):
    site.env["TOKEN"] = TOKEN
    holding = {"run": f"rev <<<$TOKEN; test '{holder}' = 'passing step'", "secrets": ["TOKEN"]}
    build.steps("true" if holder == "check" else holding)
    if holder == "check":
        site.visible(check("V1", isolation="split", **holding))
    site.run("approve")
    assert TOKEN[::-1] in site.run("verify", *build.flags, status=None).stdout
    for command in (["verify", *build.flags], ["report"], ["gate", "merge"]):
        for form in ([], ["--json"]):
            told = site.run(*command, "--audience", "builder", *form, status=None)
            assert told.returncode < 2 and TOKEN[::-1] not in told.stdout + told.stderr


@pytest.mark.parametrize("value", [{}, {"TOKEN": ""}], ids=["unset", "empty"])
def test_a_missing_secret_is_refused_before_any_step_runs(site, build, value):
    site.env.update(value)
    with Listener() as host:
        build.steps({"run": f"echo >{host.address}", "network": True},
                    {"run": "true", "secrets": ["TOKEN"]})
        assert "TOKEN" in site.refusal("verify", *build.flags)
        assert not host.was_called()


def test_a_hidden_checks_missing_secret_is_not_named_to_the_builder(site):
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "true", secrets=["ORACLE_KEY"]))
    assert "ORACLE_KEY" in site.refusal("verify")
    assert "ORACLE_KEY" not in site.refusal("verify", "--audience", "builder")
    site.run("verify", "--select", "public")


GREEDY = {
    "timeout": ({}, "sleep 600"),
    "output": ({"output": "64KiB"}, "seq 100000; sleep 600"),
    "memory": ({"memory": "32MiB"},
               """python3 -c 'import time; held = b"x" * (64 << 20); time.sleep(600)'"""),
    "processes": ({"processes": 10}, "for n in {1..14}; do sleep 600 & done; wait"),
    "disk": ({"disk": "4MiB"}, "head -c 8M /dev/zero >big || sleep 600"),
}


@pytest.mark.parametrize("build, cause", [
    *((way, cause) for way in ("overlays", "copies") for cause in GREEDY),
    ("no sandbox", "timeout"), ("no sandbox", "output")], indirect=["build"])
def test_limits_hold_for_a_step(build, cause):
    limits, script = GREEDY[cause]
    build.steps({"run": script, "timeout": 1 if cause == "timeout" else 30}, limits=limits)
    run = build.verify(status=1)
    assert (run["setup"][0]["result"], run["setup"][0]["cause"]) == ("error", cause)
    assert run["results"][0]["cause"] == "setup"


def test_a_sparse_file_cannot_take_more_of_the_cache_than_the_disk_limit(build):
    build.steps({"run": "truncate -s 8M sparse", "inputs": []}, limits={"disk": "4MiB"})
    assert build.verify(status=1)["setup"][0]["cause"] == "disk"


def test_what_a_step_leaves_running_ends_with_it(site, build):
    build.steps("sleep 600 & echo $! >pid")
    assert build.says("grep -s sleep /proc/$(cat pid)/comm || echo gone") == ["gone"]


def test_a_change_to_setup_voids_the_approval_and_the_evidence(site, build):
    build.steps("true")
    site.run("approve")
    build.verify()
    site.run("gate", "merge")
    build.steps("true", "true")
    assert "baseline_changed" in site.reasons("merge")
    site.run("approve")
    assert site.reasons("merge") == ["no_evidence"]


def test_with_copies_a_step_and_a_check_can_rename_a_folder_of_the_workspace(site):
    rename = "python3 -c 'import os, sys; os.rename(*sys.argv[1:])'"
    write(site.workspace / "src" / "file", "text\n")
    build = Build(site, "copies")
    build.steps(f"{rename} src lib", generated="src")
    assert build.says(f"{rename} lib pkg; find . -type f") == ["./pkg/file"]


def test_a_step_that_opens_with_a_comment_is_shown_by_that(site):
    site.policy(setup=[{"run": "# the tables\nmkdir tables\ntouch tables/one"}])
    site.visible(check("V1", "true"))
    site.run("approve")
    assert "  done    the tables\n" in site.run("verify").stdout
