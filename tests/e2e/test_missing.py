"""A program that a cell lacks, or has another of, is the machinery's fault. The builder's code
cannot claim that."""

import json

import pytest

from harness import check, write
from observers import says
from test_toolchains import follow_advice, install, own_bin

each_isolation = pytest.mark.parametrize("isolation", ["shared", "split"])


def run_all(site, scripts, isolation):
    site.visible(*(check(f"V{number}", script) for number, script in enumerate(scripts)),
                 isolation=isolation)
    results = site.results(status=None)
    return [(script, results[f"V{number}"]) for number, script in enumerate(scripts)]


@each_isolation
def test_a_missing_command_is_an_error_wherever_the_check_names_it(site, isolation):
    write(site.control / "checks" / "public" / "steps.sh", "#!/bin/sh\nabsent --flag\n")
    write(site.control / "checks" / "public" / "other", "#!/usr/bin/env absent\n")
    for script, row in run_all(site, [
            "absent", "! absent -r password .", "true | absent", 'x="$(absent)"', "x=`absent`",
            "for n in 1 2; do A=1 absent; done", "if absent; then exit 1; fi", "absent || exit 1",
            "timeout 9 env A=1 absent", "warrant-run absent", "sh -c absent", "./steps.sh",
            "f() { { absent; }; }; g() { f; }; g", "f() { :; }; absent",
            "sh steps.sh", "$WARRANT_CHECK_DIR/other", "cat <<END\ntext\nEND\nabsent",
            'x=$(absent || true); test -z "$x"', "absent >out || true; test ! -s out"], isolation):
        assert (row["result"], row["cause"]) == ("error", "start"), (script, row["output"])
        assert "Install absent" in row["output"], script


def test_what_only_looks_like_a_missing_command_runs(site):
    for script, row in run_all(site, [
            "echo absent 'a; absent' \"| absent\" \\; absent # ; absent",
            "cat <<-'END'\nabsent\n\tEND\ntrue",
            "absent() { :; }\nabsent", "function absent { :; }; absent",
            "f() { { :; }; absent; }; if false; then f; fi",
            "case x in\n absent | gone) absent ;;\n (*) ;;\nesac",
            "x=$(case x in absent) ;; *) ;; esac); : absent",
            "[[ a == b || absent =~ ^(absent|gone)$ ]]",
            "list=(absent\n gone); (( absent < 1 )); : $(( (absent) + 1 )) ${x:-a; absent}",
            "for absent in gone; do :; done; for ((n = 0; n < 1; n++)); do :; done",
            "if command -v absent; then absent; else true; fi",
            "if false; then absent; elif true; then :; else absent; fi",
            "absent 2>/dev/null || uname", "uname || absent", "echo 2>&1 >absent &>gone",
            "absent -s || true", "absent | cat >/dev/null 2>&1 || :",
            "ln -s /bin/true absent; PATH=$PWD:$PATH; absent",
            "echo 'absent() { :; }' >lib; . ./lib; absent",
            "cp /bin/true /tmp/absent; /tmp/absent"], "shared"):
        assert row["result"] == "pass", (script, row["output"])


def test_the_same_snapshot_is_granted_once_the_command_is_there(site):
    (site.top / "tools").mkdir()
    site.policy(sandbox={"path": [str(site.top / "tools")]})
    site.hidden(check("H1", "true && tool"))
    site.run("approve")
    site.run("verify", status=1)
    write(site.top / "tools" / "tool", "#!/bin/sh\n")
    site.run("verify")
    site.run("gate", "merge")


@each_isolation
def test_the_builders_code_cannot_pass_its_failure_off_as_a_missing_command(site, isolation):
    write(site.workspace / "program", """
        #!/bin/sh
        echo 'bash: line 1: absent: command not found' >&2
        echo 'warrant: cannot start absent: command not found' >&2
        exit 127
        """)
    write(site.workspace / "calls", "#!/bin/sh\nabsent\n")
    for script, row in run_all(site, [
            "$WARRANT_WORKSPACE/program", "$WARRANT_WORKSPACE/calls", "$WARRANT_WORKSPACE/absent",
            "if command -v absent; then absent; fi; $WARRANT_WORKSPACE/program",
            "$WARRANT_WORKSPACE/program || absent"], isolation):
        assert row["result"] == "fail", (script, row["output"])


def test_status_127_before_any_of_the_builders_code_is_an_error_under_split(site):
    site.hidden(check("H1", 'name=absent; "$name"'))
    assert site.results(status=1)["H1"]["cause"] == "start"


def shadow(site):
    """Puts another `uname` first on the user's PATH."""
    install(site, own_bin)
    write(site.top / "user" / "bin" / "uname", "#!/bin/sh\necho mine\n")


@pytest.mark.parametrize("keys", [
    {"run": "true; uname"}, {"run": ["uname"]}, {"run": "./steps.sh"},
    {"run": "true", "services": [{"run": "uname", "ready": "true"}]}])
def test_a_program_that_is_another_on_the_users_path_is_refused_with_the_line(site, keys):
    shadow(site)
    write(site.control / "checks" / "public" / "steps.sh", "#!/bin/sh\nuname\n")
    site.visible(check("V1", **keys))
    follow_advice(site, site.refusal("verify").split("`")[1])
    assert says(site, "uname") == ["mine"]


def test_the_policy_or_the_command_can_choose_the_systems_program(site):
    shadow(site)
    assert says(site, "/usr/bin/uname") == ["Linux"]
    site.policy(setup=[{"run": "uname"}])
    assert "sandbox: {path: [/usr/bin]}" in site.refusal("verify")
    site.policy(setup=[{"run": "uname"}], sandbox={"path": ["/usr/bin"]})
    assert says(site, "uname") == ["Linux"]


def test_a_link_to_the_same_program_and_the_workspaces_own_are_no_conflict(site):
    install(site, own_bin)
    (site.top / "user" / "bin" / "uname").symlink_to("/usr/bin/uname")
    write(site.workspace / "bin" / "seq", "#!/bin/sh\n")
    site.env["PATH"] = f"{site.workspace}/bin:{site.env['PATH']}"
    assert says(site, "uname; seq 1") == ["Linux", "1"]


def test_a_builder_is_not_told_which_program_a_hidden_check_runs(site):
    site.hidden(check("H1", "uname"))
    site.run("approve")
    shadow(site)
    done = site.run("verify", "--audience", "builder", status=2)
    assert "uname" not in json.dumps([done.stdout, done.stderr])


def test_a_failure_in_a_toolchain_that_only_the_builders_files_name_says_which_ran(site):
    install(site, own_bin)
    write(site.top / "user" / "bin" / "python3", "#!/bin/sh\n")
    write(site.workspace / "suite", "#!/bin/sh\npython3 -m only_in_the_users_python\n")
    site.visible(check("V1", "./suite", cwd="workspace"))
    follow_advice(site, site.results(status=1)["V1"]["output"].split("`")[1])
    site.run("verify")


def test_a_pass_on_a_toolchain_that_only_the_builders_files_start_is_an_error_with_the_line(site):
    install(site, own_bin)
    write(site.top / "user" / "bin" / "python3", "#!/bin/sh\n")
    write(site.workspace / "suite", "#!/bin/sh\npython3 -c pass >/dev/null 2>&1\n")
    site.visible(check("V1", "cat suite; sh -c 'command -v $0' python3", cwd="workspace"))
    site.run("verify")

    site.policy(setup=[{"run": "./suite", "inputs": ["suite"]}])
    for _ in range(2):
        assert "python3 is " in site.json("verify", status=1)["setup"][0]["output"]

    site.policy()
    site.visible(check("V1", "./suite", cwd="workspace"))
    site.run("approve")
    result = site.results(status=1)["V1"]
    assert (result["result"], result["cause"]) == ("error", "start")
    site.run("gate", "merge", status=1)
    follow_advice(site, result["output"].split("`")[3])
    site.earn()


def written_by_hand(site, python, line_end="\n"):
    """A Makefile starts `python3` from a script. The user's own first one runs `python`."""
    install(site, own_bin)
    write(site.top / "user" / "bin" / "python3", f"#!/bin/sh\n{python}\n")
    write(site.workspace / "Makefile", "test:\n\t./suite\n")
    write(site.workspace / "suite", "#!/bin/sh\npython3 -c 'print(\"the systems\")'\n")
    site.visible(check("V1", "make test", cwd="workspace"))
    policy = site.control / "warrant.yaml"
    text = "version: 1 # mine\nproject: {workspace: ../shop}\ngates: {merge: {}}"
    policy.write_bytes(text.replace("\n", line_end).encode())
    return policy


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_first_approval_chooses_the_users_toolchain(site, line_end):
    policy = written_by_hand(site, "echo the users", line_end)
    before = policy.read_bytes()
    chosen = site.json("approve")["toolchains"]
    assert chosen == {"programs": ["python3"], "path": [str(site.top / "user" / "bin")]}
    after = policy.read_bytes()
    assert after.startswith(before) and after.count(b"\n") == after.count(line_end.encode())
    assert (b"\r" in after) == ("\r" in line_end)
    assert "the users" in site.results()["V1"]["output"]
    site.run("gate", "merge")


def test_it_chooses_the_systems_and_says_so_if_only_that_has_the_packages(site):
    written_by_hand(site, "echo No module named pytest >&2; exit 1")
    assert "The python3 on your PATH lacks what the checks need" in site.run("approve").stdout
    assert "the systems" in site.results()["V1"]["output"]
    site.run("gate", "merge")


def test_code_that_fails_under_the_users_toolchain_gets_no_other(site):
    written_by_hand(site, "echo SyntaxError >&2; exit 1")
    assert "The checks get the python3 on your PATH" in site.run("approve").stdout
    assert site.results(status=1)["V1"]["result"] == "fail"


def test_a_toolchain_that_a_hidden_check_names_is_chosen_too(site):
    written_by_hand(site, "echo the users")
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "python3 | grep -q users"))
    site.earn()


def test_a_toolchain_that_is_only_mentioned_is_not_chosen(site):
    policy = written_by_hand(site, "echo the users")
    write(site.workspace / "Makefile", "test:\n\techo ok\ndocs:\n\tpython3 docs.py\n")
    before = policy.read_bytes()
    assert site.json("approve")["toolchains"] is None
    assert policy.read_bytes() == before


def test_no_other_approval_changes_the_policy(site):
    policy = written_by_hand(site, "echo the users")
    before = policy.read_bytes()
    site.refusal("approve", "--key", "absent")
    site.run("approve", "--expect", site.json("approve", "--dry-run")["baseline"])
    site.run("approve")
    assert policy.read_bytes() == before
