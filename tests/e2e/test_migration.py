"""Projects of the Python tool warrant-cli, written here in its formats, are converted."""

import hashlib
import json
import subprocess

import pytest

from harness import TOP, WARRANT, write

SCRIPT = TOP / "integrations" / "warrant-cli" / "warrant-migrate"
POLICY = """
[project]
name = "Lamp: the shop"
workspace = "../shop"

[checks]
public = "open"
holdout = "sealed"

[gates.merge]

[gates.release]
after = ["merge"]
checks = ["tag:light"]
require_regressions = true
"""


def old_check(name, run, covers="G1", **more):
    keys = {"id": name, "covers": [covers], "statement": f"The statement\n  of {name}.",
            "strength": "tested", "run": run, **more}
    return "[[check]]\n" + "".join(f"{key} = {json.dumps(keys[key])}\n" for key in keys)


def canonical(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def incident(name, description="The lamp flickered.", clauses=("G2",)):
    return "incident", {"id": name, "description": description, "clauses": clauses, "by": "Zoë"}


def old_ledger(site, *more):
    """An approval, a run with its evidence, and more entries. Gives the head."""
    evidence = {"predicate": {"result": "pass", "durationSeconds": 0.25}}
    name = digest(canonical(evidence))
    write(site.ledger.parent / "evidence" / f"{name[7:]}.json", json.dumps(evidence, indent=2))
    entries = [("approve", {"by": "Zoë"}), ("verify", {"results": [{"evidence": name}]}), *more]
    head, lines = "sha256:" + "0" * 64, b""
    for seq, (kind, data) in enumerate(entries, 1):
        line = canonical({"actor": "someone", "data": data, "prev": head, "seq": seq,
                          "time": "2026-03-04T05:06:07Z", "type": kind})
        head, lines = digest(line), lines + line + b"\n"
    write(site.ledger, lines)
    return head


@pytest.fixture
def old(site):
    (site.control / "warrant.yaml").unlink()
    write(site.control / "warrant.toml", POLICY)
    write(site.control / "open" / "checks.toml", old_check("V1", ["true"]))
    write(site.control / "sealed" / "checks.toml",
          old_check("H1", "./ask", "G2", tags=["light"], timeout=30))
    write(site.control / "sealed" / "ask", '#!/bin/sh\ntest "$("$WARRANT_WORKSPACE/lamp")" = on\n')
    write(site.workspace / "lamp", "#!/bin/sh\necho on\n")
    return site


def edit(path, before, after):
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


def everything(site):
    return {path: path.is_file() and path.read_bytes() for path in site.top.rglob("*")}


def migrate(site, *arguments, status=0, **variables):
    done = subprocess.run([SCRIPT, *arguments], cwd=site.control, capture_output=True, text=True,
                          env={**site.env, "WARRANT": str(WARRANT), **variables}, timeout=120)
    assert done.returncode == status and "Traceback" not in done.stderr, done
    return " ".join((done.stderr if status else done.stdout).split())


def refusal(site, **variables):
    before = everything(site)
    message = migrate(site, status=2, **variables)
    assert everything(site) == before
    return message


def isolations(site):
    return {check["id"]: check["isolation"] for check in site.json("check")["checks"]}


def test_warrant_points_to_the_script_until_it_has_run(old):
    assert f"`warrant-migrate {old.control}`" in old.refusal("-C", "open", "verify")
    assert "warrant-migrate" in old.refusal("verify", "--audience", "builder")
    migrate(old)
    assert old.json("check")["project"] == "Lamp: the shop"


def test_a_converted_project_needs_a_new_approval_and_then_earns_its_warrants(old):
    head = old_ledger(old)
    before = everything(old)
    assert head in migrate(old)
    assert before.items() <= everything(old).items()
    assert isolations(old) == {"V1": "shared", "H1": "shared"}
    old.run("verify")
    old.run("gate", "merge", status=1)
    old.earn()
    old.run("gate", "release")
    write(old.workspace / "lamp", "#!/bin/sh\necho off\n")
    assert old.results(status=1)["H1"]["result"] == "fail"


def test_hidden_checks_are_split_on_request(old):
    migrate(old, "--split")
    assert isolations(old) == {"V1": "shared", "H1": "split"}
    old.earn()


def test_a_run_string_is_split_and_no_shell_sees_it(old):
    words = ["$HOME", "*", ">", "a b", "", "null", "~", "#", "x: y", "é\x85\u2028\x7f", "010"]
    write(old.control / "open" / "same", f"""
        #!/usr/bin/python3
        import sys
        sys.exit(sys.argv[1:] != {words!a})
        """)
    write(old.control / "open" / "checks.toml",
          old_check("V1", "./same $HOME * > 'a b' \"\" null ~ # x:\\ y é\x85\u2028\x7f 010"))
    migrate(old)
    old.run("verify")


def test_the_old_exclusion_and_variable_still_hold(old):
    write(old.workspace / ".warrant" / "note", "left out")
    write(old.control / "open" / "checks.toml", old_check("V1", [
        "sh", "-c", 'test ! -e "$WARRANT_WORKSPACE/.warrant" -a "$PYTHONDONTWRITEBYTECODE" = 1']))
    migrate(old)
    old.run("verify")


def test_incidents_are_carried_over_and_still_stop_a_release(old):
    old_ledger(old, incident("I-1", "--it hummed\u2028loudly"), incident("I-2", "", ["G2", "G9"]))
    assert "I-2 concerns G9" in migrate(old)
    first, second = old.json("incident", "list")["incidents"]
    assert (first["id"], second["id"]) == ("I-1", "I-2")
    assert first["description"].startswith("--it hummed") and "2026-03-04" in first["description"]
    assert "Zoë" in old.run("log").stdout
    old.earn()
    old.run("gate", "release", status=1)
    edit(old.control / "sealed" / "checks.yaml", "timeout: 30", "regression_for: [I-1, I-2]")
    old.earn()
    old.run("gate", "release")
    old.run("log", "--verify")


@pytest.mark.parametrize("before, after, place", [
    ('"by":"Zoë"}', '"by":"Max"}', 2), ('"seq":3', '"seq": 3', 3), ('"seq":3', '"seq":4', 3),
    ('"type":"incident"}', '"type":"inci', 3), ('"prev"', '"last"', 1)])
def test_a_damaged_ledger_is_refused(old, before, after, place):
    old_ledger(old, incident("I-1"))
    edit(old.ledger, before, after)
    assert f"damaged at entry {place}" in refusal(old)


def test_altered_or_missing_evidence_is_refused(old):
    old_ledger(old)
    [evidence] = (old.ledger.parent / "evidence").iterdir()
    edit(evidence, "pass", "fail")
    assert "missing or altered" in refusal(old)
    evidence.unlink()
    assert "missing or altered" in refusal(old)


@pytest.mark.parametrize("file, before, after, words", [
    ("warrant.toml", "require_regressions", "require_regresions", "no key 'require_regresions'"),
    ("warrant.toml", "= true", '= "no"', "must be true or false"),
    ("warrant.toml", "[checks]", "[checks", "warrant.toml: Expected"),
    ("warrant.toml", "tag:light", "tag:dark", "selects no check"),
    ("warrant.toml", "../shop", ".", "lies in the workspace"),
    ("sealed/checks.toml", '"light"', '"light,heat"', "rename 'light,heat'"),
    ("sealed/checks.toml", "./ask", "./ask 'more", "No closing quotation"),
    ("sealed/checks.toml", "G2", "G7", "G7"),
    ("intent.md", "- G3", "### Out of scope\n- G3", "would not take G3")])
def test_what_cannot_keep_its_meaning_is_refused_and_nothing_changes(old, file, before, after,
                                                                     words):
    old_ledger(old, incident("I-1"))
    edit(old.control / file, before, after)
    assert words in refusal(old)


def test_a_failure_at_the_last_incident_leaves_no_ledger_and_no_keys(old):
    old_ledger(old, incident("I-1"), incident("I" * 65))
    assert "is not a name" in refusal(old)
    old_ledger(old, incident("I-1"))
    migrate(old)


@pytest.mark.parametrize("taken", ["warrant.yaml", "sealed/checks.yaml", "sealed/checks.salt",
                                   "ledger-signed/mine"])
def test_nothing_is_overwritten(old, taken):
    write(old.control / taken, "mine")
    assert "exists already" in refusal(old)


def test_what_is_dropped_or_read_otherwise_is_named(old):
    edit(old.control / "warrant.toml", '"tag:light"', '"tag:light", "id:H9"')
    edit(old.control / "open" / "checks.toml", "[[check]]", "owner = 1\n[[check]]")
    edit(old.control / "intent.md", "G3:", "**G3:**")
    said = migrate(old)
    assert "'id:H9'" in said and "'owner'" in said and "G3 was no promise" in said


@pytest.mark.parametrize("public", ["open", "checks", "~"])
def test_a_folder_that_was_not_named_gains_no_checks(old, public):
    (old.control / "open").rename(old.control / public)
    write(old.control / "warrant.toml", f'[checks]\npublic = "{public}"\n[gates.merge]\n')
    migrate(old)
    assert isolations(old) == {"V1": "shared"}


def test_the_old_tool_in_the_path_is_passed_over(old):
    other = write(old.top / "bin" / "warrant", "#!/bin/sh\nexit 2\n")
    assert "cannot find the new warrant" in refusal(old, WARRANT=str(other))
    migrate(old, WARRANT="", PATH=f"{other.parent}:{WARRANT.parent}:{old.env['PATH']}")
