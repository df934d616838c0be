"""warrant mutate, and the gate setting that demands its score."""

import signal
import socket

import pytest

from harness import check, write
from observers import PATIENCE, Descendants, Listener, on_terminal, python
from test_trials import scripted

SIGN = """#!/bin/sh
# 1 + 1 is no code, and "2 -lt 3" neither
if [ "$1" -lt 0 ]; then echo "a < b"; fi
"""
NEGATIVE = 'test -n "$("$WARRANT_WORKSPACE/sign" -1)"'
ZERO = 'said=$("$WARRANT_WORKSPACE/sign" 0); test -z "$said"'


@pytest.fixture
def site(site):
    write(site.workspace / "sign", SIGN)
    site.visible(check("V1", NEGATIVE))
    return site


def mutants(site, *flags, **options):
    return {each["after"]: each for each in site.json("mutate", *flags, **options)["mutants"]}


def demand(site, score, **more):
    site.policy(gates={"merge": {"min_mutation_score": score}}, **more)
    site.run("approve")
    site.run("verify")


def test_survivors_and_each_promises_kills_are_shown(site):
    found = site.json("mutate")
    assert {each["after"].split(";")[0] for each in found["survivors"]} == {
        'if [ "$1" -le 0 ]', 'if [ "$1" -lt 1 ]'}
    assert all(each["line"] == 3 and '"a < b"' in each["after"] for each in found["survivors"])
    assert found["score"] == 100 * found["killed"] // len(found["mutants"])
    assert '  sign:3\n    - if [ "$1" -lt 0 ]' in site.run("mutate").stdout
    site.hidden(check("H1", ZERO, covers="G2"))
    better = site.json("mutate")
    assert better["score"] == 100
    assert [each["kills"] for each in better["promises"]] == [found["killed"], 2, 0]
    assert (site.workspace / "sign").read_text() == SIGN


@pytest.mark.slow
def test_a_test_of_the_suite_that_fails_already_kills_nothing(site):
    write(site.workspace / "lib.py", "USED = True\nUNUSED = True\n")
    write(site.workspace / "test_lib.py", """
        import lib, unittest
        class Lib(unittest.TestCase):
            def test_used(self): self.assertTrue(lib.USED)
            def test_known_bug(self): self.assertIsNone(lib.UNUSED)
        """)
    site.visible({"id": "suite", "covers": "G1", "statement": "It passes.", "tests": "unittest"})
    fates = {after: each["fate"] for after, each in mutants(site, "--paths", "lib.py").items()}
    assert (fates["USED = False"], fates["UNUSED = False"]) == ("killed", "survived")


def test_the_gate_demands_the_score_of_this_snapshot_and_baseline(site):
    demand(site, 100)
    assert site.reasons("merge") == ["no_mutation_score"]
    assert "demands 100%, and will deny" in site.run("mutate").stdout
    assert site.reasons("merge") == ["low_mutation_score"]
    site.hidden(check("H1", ZERO))
    demand(site, 100)
    assert site.reasons("merge") == ["no_mutation_score"]
    entry = site.json("mutate")["entry"]
    site.run("gate", "merge")
    assert site.entries()[-1]["data"]["mutation"] == entry
    assert site.json("report")["mutation"]["entry"] == entry
    site.run("pack", "merge", "--out", site.top / "pack.tar")
    site.run("audit", site.top / "pack.tar", "--trust", site.public_key("principal"))
    write(site.workspace / "more", "")
    site.run("verify")
    assert site.reasons("merge") == ["no_mutation_score"]
    site.run("log", "--verify")


def test_a_compromised_examiners_score_is_void(site):
    demand(site, 0)
    site.run("mutate")
    site.run("gate", "merge")
    site.run("key", "new", "fresh")
    site.run("key", "add", "fresh", "--role", "examiner", "--role", "gatekeeper")
    site.run("key", "revoke", "machine", "--compromised")
    site.run("verify")
    assert site.reasons("merge") == ["no_mutation_score"]
    site.run("log", "--verify")


def test_the_largest_run_counts(site):
    demand(site, 1)
    entry = site.json("mutate")["entry"]
    assert site.json("mutate", "--max", "1")["standing"]["entry"] == entry
    assert "mutants" in [note["code"] for note in site.json("gate", "merge")["rebuttals"]]


def test_a_build_mutates_once_nothing_else_is_lacking(site):
    site.hidden(check("H1", "warrant-run test -e made"))
    site.policy(gates={"merge": {"min_mutation_score": 1}})
    site.run("approve")
    site.run("build", "--until", "merge", "--", "sh", "-c",
             'test -z "$WARRANT_UNMET" || touch made')
    assert [entry["type"] for entry in site.entries()].count("mutation") == 1


def test_a_run_that_is_narrower_than_the_policy_does_not_count(site):
    write(site.workspace / "lib/other.py", "a = 1\n")
    demand(site, 0, mutation={"max": 3})
    for flags in (["--paths", "lib"], ["--paths", "!lib/"], ["--max", "2"], ["--seed", "1"]):
        assert "No gate counts" in site.run("mutate", *flags).stdout
    assert site.reasons("merge") == ["no_mutation_score"]
    assert len(mutants(site, "--paths", "./sign,lib/*.py")) == 3
    site.run("gate", "merge")


def test_it_is_seeded_and_bounded_however_many_run_at_once(site):
    write(site.workspace / "sums.py", "".join(f"a = b + {number}\n" for number in range(40)))
    runs = [list(mutants(site, "--max", "6", *flags)) for flags in (
        ["-j", "1"], ["-j", "5"], ["--seed", "1"], ["--seed", "1"], ["--seed", "2"])]
    assert runs[0] == runs[1] != runs[2] == runs[3] != runs[4] and len(runs[0]) == 6


def test_tests_and_others_code_are_left_alone_unless_they_are_named(site):
    for name in ("tests/a.py", "src/test_b.py", "src/c_test.go", "test.js", "vendor/d.c",
                 "notes.txt"):
        write(site.workspace / name, "a = 1\n")
    assert {each["path"] for each in mutants(site).values()} == {"sign"}
    assert {each["path"] for each in mutants(site, "--paths", "tests").values()} == {"tests/a.py"}
    assert "selects no file" in site.refusal("mutate", "--paths", "notes.txt")


@pytest.mark.parametrize("copy", [False, True])
@pytest.mark.parametrize("inputs", [{}, {"inputs": ["two.c"]}])
def test_setup_builds_each_mutant_and_those_that_do_not_build_are_left_out(site, copy, inputs):
    write(site.workspace / "two.c", """
        _Static_assert(sizeof(char) == 1, "");
        int main(void) { return 1 + 1; }
        """)
    site.policy(sandbox={"copy": copy}, mutation={"paths": "*.c"}, setup=[
        {"run": "test ! -e first; cc two.c -o first", **inputs}, {"run": "mv first two"}])
    site.hidden(check("H1", '"$WARRANT_WORKSPACE/two" || test $? = 2; ! warrant-run ./two'))
    found = site.json("mutate", "-j", "2")
    assert {(each["line"], each["fate"]) for each in found["mutants"]} == {
        (1, "unbuilt"), (2, "killed")}
    assert (found["score"], found["killed"] + found["unbuilt"]) == (100, found["possible"])
    site.run("verify")


def test_so_are_those_that_a_check_cannot_compile(site):
    write(site.workspace / "two.c", """
        _Static_assert(sizeof(char) == 1, "");
        int main(void) { return 1 + 1; }
        """)
    site.policy(mutation={"paths": "*.c"})
    site.visible(check("V1", "cc two.c -o two; ./two || test $? != 0", isolation="shared",
                       cwd="workspace"))
    found = site.json("mutate")
    assert {(each["line"], each["fate"]) for each in found["mutants"]} == {
        (1, "unbuilt"), (2, "survived")}
    assert found["score"] == 0


def test_a_mutant_stops_at_its_first_kill(site):
    with Listener() as listener:
        site.visible(check("V1", NEGATIVE), check("V2", ZERO),
                     check("V3", f"echo >{listener.address}", network=True))
        site.run("mutate")
        for _ in ("the snapshot", "the copy with a comment"):
            listener.arrival()
        assert not listener.was_called()


def test_a_mutant_that_never_ends_is_killed(site):
    write(site.workspace / "sign", "#!/bin/sh\nwhile false; do :; done; echo end\n")
    site.visible(check("V1", NEGATIVE, timeout=3))
    assert mutants(site)["while true; do :; done; echo end"]["cause"] == "timeout"


def test_a_check_that_fails_on_any_edit_kills_nothing(site):
    site.hidden(check("H1", f"test $(warrant-run cat sign | wc -c) = {len(SIGN)}"))
    found = site.json("mutate")
    assert (found["skipped_checks"], found["survived"]) == (["H1"], 2)
    site.policy(setup=[{"run": "cp sign copy", "inputs": "sign"}])
    site.hidden(check("H1", f"test $(warrant-run cat copy | wc -c) = {len(SIGN)}"))
    assert site.json("mutate")["skipped_checks"] == ["H1"]
    site.hidden(check("H1", "true"))
    site.policy(setup=[{"run": f"test $(wc -c <sign) = {len(SIGN)}"}])
    assert "no mutant would build" in site.refusal("mutate")


def test_a_flaky_check_earns_no_score(site):
    with scripted(["true", "true", "false", "false"]) as command:
        site.visible(check("V1", command, network=True))
        assert "V1 is flaky" in site.refusal("mutate", "--max", "1")


def test_mutants_do_not_compete_for_the_hosts_ports(site):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site.visible(check("V1", python(f"""
        import socket, time
        with socket.create_server(("127.0.0.1", {port})):
            time.sleep(0.1)"""), network=True))
    assert site.json("mutate", "-j", "4")["killed"] == 0


def test_mutants_have_the_snapshots_own_seeds(site):
    with Listener() as listener:
        site.visible(check("V1", f"echo $WARRANT_SEED >{listener.address}", network=True))
        site.run("mutate", "--max", "2")
        assert len({listener.arrival() for _ in range(4)}) == 1


def test_only_a_passing_snapshot_is_mutated(site):
    site.policy(pending="G3")
    site.hidden(check("H1", "false", covers="G3"))
    site.run("mutate")
    entries = site.entries()
    site.hidden(check("H1", "false"))
    assert "does not pass H1" in site.run("mutate", status=1).stderr and site.entries() == entries


def test_code_without_a_mutant_has_no_score(site):
    write(site.workspace / "sign", "#!/usr/bin/perl\nprint 1 + 1")
    demand(site, 0)
    assert site.json("mutate", status=1)["score"] is None
    assert site.reasons("merge") == ["low_mutation_score"]


def test_mutants_are_neither_attempts_nor_failures_nor_the_builders_to_see(site):
    site.hidden(check("H1", NEGATIVE))
    site.visible()
    demand(site, 100)
    site.run("mutate")
    found = site.json("verify", "--audience", "builder")
    assert (found["attempts"]["failed"], found["flaky"]) == (0, [])
    for words in (["gate", "merge"], ["report"], ["gate", "merge", "--json"], ["report", "--json"]):
        assert "muta" not in site.run(*words, "--audience", "builder", status=None).stdout.replace(
            str(site.top), "")
    assert "a builder has only" in site.run("build", "--", "warrant", "mutate", status=1).stderr
    assert b"-le 0" not in site.ledger.read_bytes()


def test_it_shows_progress_on_a_terminal(site):
    assert "] running mutants" in on_terminal(site, "mutate")


def test_ctrl_c_leaves_and_records_nothing(site):
    with Listener() as listener:
        site.visible(check("V1", f"{NEGATIVE} || {{ echo >{listener.address}; sleep 600; }}",
                           network=True))
        with site.start("mutate") as process:
            listener.arrival()
            with Descendants(process.pid) as family:
                process.send_signal(signal.SIGINT)
                assert process.wait(PATIENCE) == -signal.SIGINT and family.alive() == []
    assert site.entries() == [] and not list((site.home / "cache").glob("*/views"))


def test_the_stored_mutants_are_audited(site):
    site.run("mutate")
    digits = site.entries()[-1]["data"]["details"][len("sha256:"):]
    (site.ledger.parent / "objects" / digits[:2] / digits).unlink()
    site.run("log", "--verify", status=1)
