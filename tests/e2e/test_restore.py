"""No check runs on a file of the snapshot that setup has changed."""

import pytest

from harness import check, needs_extra, write
from observers import says
from test_setup import Build

EVERY_WAY = pytest.mark.parametrize("way", ["overlays", "copies", "no sandbox"])


def complaint(layered):
    run = layered.verify(status=1)
    assert run["results"][0]["cause"] == "setup"
    return run["setup"][-1]["output"]


@EVERY_WAY
def test_each_kind_of_change_fails_setup(site, way):
    names = ["changed", "same-size", "gone", "linked", "now-folder", "now-fifo", "old/deep/file",
             "remade/file", "now-link/file", "now-file/file"]
    for name in [*names, "kept", "rewritten"]:
        write(site.workspace / name, "own\n")
    (site.workspace / "link").symlink_to("changed")
    layered = Build(site, way)
    step = """
        echo other >changed; echo xyz >same-size; touch -r gone same-size; echo own >rewritten
        rm -r gone linked now-* old remade link; ln -s changed linked; ln -s gone link
        mkdir -p now-folder/a/b remade; touch now-folder/a/b/c now-file; ln -s /usr now-link
        mkfifo now-fifo"""
    layered.steps(step)
    told = complaint(layered)
    assert "setup changed 11 files" in told and '{generated: ["/changed", "/gone", ' in told
    layered.steps(step, generated=[f"/{name}" for name in [*names, "link"]])
    assert layered.says("cat changed kept") == ["other", "own"]


@EVERY_WAY
def test_a_cached_step_cannot_change_a_file_either(site, way):
    write(site.workspace / "lock", "own\n")
    layered = Build(site, way)
    layered.steps({"run": "echo other >lock", "inputs": ["lock"]})
    for _ in ("fresh", "cached"):
        assert "/lock" in complaint(layered)


def test_a_file_may_differ_between_steps(site):
    write(site.workspace / "version", "own\n")
    layered = Build(site, "overlays")
    layered.steps("echo stamped >version", "cp version made; echo own >version")
    assert layered.says("cat version made") == ["own", "stamped"]


def test_setup_cannot_make_a_file_unreadable_or_a_program_plain(site):
    write(site.workspace / "shut" / "tool", "#!/bin/sh\necho own\n")
    layered = Build(site, "overlays")
    layered.steps("chmod 000 shut/tool shut")
    assert layered.says("grep -rl own .") == ["./shut/tool"]
    assert says(site, "$WARRANT_WORKSPACE/shut/tool", isolation="split") == ["own"]


def test_naming_a_file_as_generated_voids_the_evidence(site):
    write(site.workspace / "a", "own\n")
    site.visible(check("V1", "cat a", cwd="workspace"))
    site.policy(setup=[{"run": "true"}])
    site.earn()
    site.policy(setup=[{"run": "true"}], snapshot={"generated": "a"})
    site.run("approve")
    assert site.reasons("merge") == ["no_evidence"]
    site.earn()
    site.run("log", "--verify")


@pytest.mark.parametrize("name, own", [
    ("tool", b"\x7fELF password"), ("Makefile", b"all:\n"), ("build/a.js", b"/*\0*/ password")])
def test_no_kind_of_file_is_exempt(site, name, own):
    write(site.workspace / name, own)
    write(site.workspace / "build" / "CACHEDIR.TAG", "")
    layered = Build(site, "overlays")
    layered.steps(f"cp /bin/true {name}")
    assert name in complaint(layered)


@needs_extra("mutation")
def test_a_mutant_is_no_change_of_setups(site):
    write(site.workspace / "a.py", "print(1 + 2)\n")
    site.policy(setup=[{"run": "touch a.py"}])
    site.visible(check("V1", "/usr/bin/python3 a.py | grep -x 3", cwd="workspace"))
    site.run("approve")
    run = site.json("mutate")
    assert run["killed"] > 0 and run["survived"] == 0
