"""Seeds, checks that are tried several times, and the label of a judged one."""

import contextlib
import socket
import threading

import pytest

from harness import check, needs_extra


@contextlib.contextmanager
def scripted(statuses):
    """A command that ends with each of these in turn, as a server on loopback tells it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        def serve():
            for status in statuses:
                with contextlib.suppress(OSError), server.accept()[0] as connection:
                    connection.sendall(status.encode() + b"\n")

        threading.Thread(target=serve, daemon=True).start()
        yield f"read -r line </dev/tcp/127.0.0.1/{server.getsockname()[1]}; eval $line"


def test_each_run_has_a_new_seed_that_is_recorded_and_replayed(site):
    site.visible(check("V1", "echo $WARRANT_SEED"), check("V2", "echo $WARRANT_SEED", trials=3))
    seeds = []
    for _ in range(2):
        found = site.json("verify")
        for row in found["results"]:
            printed = [int(line) for line in row["output"].splitlines() if line.isdigit()]
            assert printed == [trial["seed"] for trial in row["trials"]]
            seeds += printed
    assert len(set(seeds)) == 8 and all(0 < seed < 2 ** 31 for seed in seeds)
    site.run("approve")
    replayed = site.json("replay", str(found["entry"]))["results"]
    assert [row["output"] for row in replayed] == [row["output"] for row in found["results"]]


@pytest.mark.parametrize("trials, least, script, results, result", [
    (3, 1, "false true true", "fail pass", "pass"), (3, 1, "false " * 3, "fail " * 3, "fail"),
    (3, 2, "true true true", "pass pass", "pass"), (3, 2, "false false true", "fail fail", "fail"),
    (3, None, "true false true", "pass fail", "fail"), (2, None, "true true", "pass pass", "pass"),
    (2, 1, "yes true", "error pass", "pass"), (2, 1, "false yes", "fail error", "error")])
def test_trials_stop_once_the_result_is_decided(site, trials, least, script, results, result):
    with scripted(script.split()) as command:
        site.visible(check("V1", command, network=True, trials=trials, limits={"output": "64KiB"},
                           **({"pass_at_least": least} if least else {})))
        row = site.results(status=int(result != "pass"))["V1"]
    assert [trial["result"] for trial in row["trials"]] == results.split()
    assert row["result"] == result


def test_an_error_of_the_machinery_is_not_tried_again(site):
    site.visible(check("V1", ["no-such-program"], trials=3, pass_at_least=1))
    assert len(site.results(status=1)["V1"]["trials"]) == 1


def test_an_approved_retry_earns_a_warrant_that_names_it(site):
    with scripted(["false", "true"]) as command:
        site.hidden(check("H1", command, network=True, trials=2, pass_at_least=1),
                    check("H2", "true", trials=2))
        site.earn()
    notes = site.json("gate", "merge")["rebuttals"]
    assert [note["check"] for note in notes if note["code"] == "trials"] == ["H1"]
    assert "trials" not in site.run("gate", "merge", "--audience", "builder").stdout
    site.run("log", "--verify")


@needs_extra("mutation", "page")
def test_a_judged_check_is_labelled_in_every_view(site):
    site.policy(gates={"merge": {"min_strength": "judged"}})
    site.visible(check("V1", "true", strength="judged"), check("V2", "true"))
    entry = str(site.earn())
    for line in ("check", "check --controls", "brief", "verify", "verify --audience builder",
                 "report", "report --audience builder", "why", f"replay {entry}", "arena ../shop"):
        for form in ([], ["--json"]):
            said = site.run(*line.split(), *form, status=None).stdout
            assert "judged" in said.replace("at least judged", "").replace(
                '"min_strength":"judged"', ""), line
    assert "V1 (judged), V2" in site.run("gate", "merge").stdout
