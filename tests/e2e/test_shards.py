"""verify on many machines: --shard, --bundle and collect."""

import base64
import json
import shutil

import pytest

from harness import check, write
from team import bare, break_off, ci_key, machine

BUILDER = "--audience", "builder"


@pytest.fixture
def site(site):
    write(site.workspace / "answer", "42\n")
    site.visible(check("V1", "true"), check("V2", "true", covers="G3"))
    site.hidden(check("H1", "echo canary; warrant-run grep 42 answer", covers="G2"))
    site.run("approve")
    return site


@pytest.fixture
def shared(site):
    bare(site, "remote.git")
    site.policy(project={"workspace": "../shop", "remote": "../remote.git"})
    site.run("approve")
    return site


def shards(site, count, *flags, command="verify", name="bundle"):
    files = [site.top / f"{name}{index + 1}" for index in range(count)]
    for index, file in enumerate(files):
        site.json(command, "--shard", f"{index + 1}/{count}", "--bundle", file, *flags)
    return files


def outcome(run):
    return {row["check"]: row["result"] for row in run["results"]}


@pytest.mark.parametrize("count", [1, 2, 5])
def test_shards_add_up_to_the_whole_run(shared, count):
    site = shared
    worker = machine(site, "worker", ci_key(site, roles=["examiner"]))
    files = shards(worker, count)
    assert outcome(site.json("collect", *files)) == dict.fromkeys(["V1", "V2", "H1"], "pass")
    site.run("gate", "merge")
    site.run("log", "--verify")
    site.run("pack", "merge", "--out", site.top / "pack.tar")
    assert b"canary" not in (site.top / "pack.tar").read_bytes()
    site.run("audit", site.top / "pack.tar", "--trust", site.public_key("principal"), "--replay")


def test_a_shard_says_nothing_of_its_results(site):
    write(site.workspace / "answer", "41\n")
    done = site.run("verify", "--bundle", site.top / "bundle")
    assert "fail" not in done.stdout
    assert (site.top / "bundle").stat().st_mode & 0o077 == 0
    told = site.run("collect", site.top / "bundle", "--audience", "builder", status=1).stdout
    assert "The second promise" in told and "canary" not in told and "H1" not in told
    assert site.reasons("merge") == ["check_failed"]


def test_a_missing_shard_is_a_denial_until_it_comes(site):
    first, second = shards(site, 2)
    assert "2/2" in site.run("collect", first, status=1).stderr
    assert site.reasons("merge") == ["no_evidence"]
    site.run("collect", second)
    site.run("gate", "merge")


def test_a_bundle_is_recorded_once(site):
    files = shards(site, 2)
    site.run("collect", *files, *files)
    entries = site.entries()
    site.run("collect", *files)
    assert site.entries() == entries and [each["type"] for each in entries].count("verify") == 2


def test_the_shards_of_one_snapshot_are_one_attempt(site):
    site.hidden(check("H1", "false"), check("H2", "false"))
    assert site.json("collect", *shards(site, 4), status=1)["attempts"]["failed"] == 1


def test_a_failure_stands_against_a_second_try(site):
    luck = write(site.top / "luck/switch", "false\n")
    site.policy(sandbox={"mounts": [str(luck.parent)]})
    site.visible(check("V1", f"sh {luck}"))
    site.run("approve")
    failed = shards(site, 1)
    write(luck, "true\n")
    site.run("collect", *shards(site, 1, name="again"), *failed, status=1)
    assert [outcome(each["data"])["V1"] for each in site.entries()[-2:]] == ["fail", "pass"]
    site.run("gate", "merge", status=1)


def test_a_shard_that_is_stopped_after_a_failure_gives_no_cause_for_a_retry(site):
    assert break_off(site, "--bundle", site.top / "bundle") == 0
    assert outcome(site.json("collect", site.top / "bundle", status=1)) == {"V1": "fail"}


def test_a_shard_needs_the_ledger_itself(site):
    worker = machine(site, "worker", ci_key(site))
    untrusting = worker.elsewhere("untrusting", WARRANT_TRUST="")
    assert "has none" in untrusting.refusal("verify", "--bundle", site.top / "bundle")
    shutil.copytree(site.ledger.parent, worker.ledger.parent, dirs_exist_ok=True)
    assert "did not write to this ledger" in site.refusal("collect", *shards(worker, 1))


def test_the_last_attempt_is_open_to_every_shard(site):
    site.policy(gates={"merge": {"max_attempts": 1}})
    site.hidden(*(check(name, "warrant-run grep 42 answer") for name in ("H1", "H2")))
    site.run("approve")
    for answer, status in (("41", 1), ("42", 0)):
        write(site.workspace / "answer", answer)
        site.run("collect", *shards(site, 2, *BUILDER), *BUILDER, status=status)
    site.run("gate", "merge")


@pytest.mark.parametrize("flags", [(), BUILDER])
def test_shards_tell_a_builder_nothing_once_its_attempts_are_used_up(site, flags):
    site.policy(gates={"merge": {"max_attempts": 1}})
    site.run("approve")
    told = []
    for answer in ("1", "2", "3", "42 again"):
        write(site.workspace / "answer", answer)
        run = site.json("collect", *shards(site, 1, *flags), *BUILDER, status=1)
        told.append((run["attempts"], run["hidden"], run["unmet"]))
    assert told[0] != told[1] == told[2] == told[3]


def test_a_bundle_of_another_snapshot_or_baseline_is_refused(site):
    files = shards(site, 1)
    write(site.workspace / "answer", "41\n")
    assert "is of snapshot" in site.refusal("collect", *files)
    write(site.workspace / "answer", "42\n")
    site.visible(check("V1", "false"))
    assert "another intent, policy or set of checks" in site.refusal("collect", *files)


def test_only_an_examiner_runs_a_shard(shared):
    site = shared
    worker = machine(site, "worker", ci_key(site, roles=["gatekeeper"]))
    assert worker.run("verify", "--bundle", site.top / "bundle", status=2).stdout == ""
    site.run("key", "new", "stranger")
    worker.env["WARRANT_MACHINE_KEY"] = str(site.home / "keys/stranger.pem")
    worker.refusal("verify", "--bundle", site.top / "bundle")
    assert not (site.top / "bundle").exists()


def test_a_bundle_is_void_with_the_key_that_ran_it(shared):
    site = shared
    files = shards(machine(site, "worker", ci_key(site)), 1)
    site.run("collect", *files)
    site.run("gate", "merge")
    site.run("key", "revoke", "ci", "--compromised")
    site.run("gate", "merge", status=1)
    site.refusal("collect", *files)
    site.run("log", "--verify")


def test_a_bundle_is_refused_once_its_key_is_no_examiners(shared):
    files = shards(machine(shared, "worker", ci_key(shared)), 1)
    shared.run("key", "revoke", "ci")
    assert "not signed by an examiner" in shared.refusal("collect", *files)


def test_an_edited_or_broken_bundle_is_refused_with_all_the_others(site):
    write(site.workspace / "answer", "41\n")
    good, _, file = shards(site, 3)
    envelope = json.loads(file.read_text())
    edited = base64.b64decode(envelope["payload"]).replace(b'"fail"', b'"pass"')
    assert edited != base64.b64decode(envelope["payload"])
    for content in (json.dumps({**envelope, "payload": base64.b64encode(edited).decode()}),
                    file.read_text()[:100], ""):
        assert file.name in site.refusal("collect", good, write(file, content))


@pytest.mark.parametrize("words, cause", [
    (["--shard", "1/2"], "needs --bundle"), (["--bundle", "../shop/b"], "workspace"),
    (["--bundle", "../b", "--base", "x"], "to `warrant collect`"),
    *((["--shard", shard, "--bundle", "../b"], "I/N") for shard in ("0/2", "3/2", "1", "1/2/3"))])
def test_misuse_is_refused(site, words, cause):
    assert cause in site.refusal("verify", *words)
