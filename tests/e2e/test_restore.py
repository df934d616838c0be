"""Whatever setup does to the snapshot's files, checks get their own bytes."""

import shutil

import pytest

from harness import check, write
from observers import says
from test_setup import Build

LISTING = "find . -name .git -prune -o ! -type d -printf '%P %y\\n' | sort; grep -r '' . | sort"
EVERY_WAY = pytest.mark.parametrize("way", ["overlays", "copies", "no sandbox"])


@EVERY_WAY
def test_each_kind_of_change_is_undone(site, way):
    names = ["changed", "same-size", "gone", "linked", "now-folder", "now-fifo", "closed",
             "old/deep/file", "remade/file", "now-link/file", "now-file/file", "shut/file"]
    for name in names:
        write(site.workspace / name, "own\n")
    (site.workspace / "link").symlink_to("changed")
    layered = Build(site, way)
    layered.steps()
    before = layered.says(LISTING)
    layered.steps("""
        echo other >changed; echo xyz >same-size; touch -r gone same-size
        rm -r gone linked now-* old remade link; ln -s changed linked; ln -s gone link
        mkdir -p now-folder/a/b remade; touch now-folder/a/b/c now-file; ln -s /usr now-link
        mkfifo now-fifo""", "chmod 000 closed shut" if way != "no sandbox" else "true")
    assert layered.says(LISTING) == before


@EVERY_WAY
def test_a_cached_step_cannot_change_a_file_either(site, way):
    write(site.workspace / "lock", "own\n")
    layered = Build(site, way)
    layered.steps({"run": "echo other | tee lock made", "inputs": ["lock"]})
    for _ in ("fresh", "cached"):
        assert layered.says("cat lock made") == ["own", "other"]


def test_later_steps_see_what_earlier_ones_changed(site):
    write(site.workspace / "version", "own\n")
    layered = Build(site, "overlays")
    layered.steps("echo stamped >version", "cp version made")
    assert layered.says("cat version made") == ["own", "stamped"]


def test_a_split_check_runs_the_snapshots_own_program(site):
    write(site.workspace / "tool", "#!/bin/sh\necho own\n")
    layered = Build(site, "overlays")
    layered.steps("sed -i s/own/other/ tool; chmod -x tool")
    assert says(site, "$WARRANT_WORKSPACE/tool", isolation="split") == ["own"]


def test_a_file_named_as_generated_stays_as_setup_left_it(site):
    for name in ("gen/a", "gen/gone", "b"):
        write(site.workspace / name, "own\n")
    site.visible(check("V1", "grep -r '' . | sort", cwd="workspace"))
    setup = [{"run": "echo other | tee gen/a b; rm gen/gone"}]
    site.policy(setup=setup)
    site.earn()
    site.policy(setup=setup, snapshot={"generated": "gen/"})
    site.run("approve")
    assert site.reasons("merge") == ["no_evidence"]
    assert site.results()["V1"]["output"].split() == ["./b:own", "./gen/a:other"]
    site.run("gate", "merge")
    site.run("log", "--verify")


@pytest.mark.parametrize("name, ignored", [("dist/a.js", ""), ("lib/a.js", "/lib\r\n")])
def test_a_product_that_setup_builds_differently_is_neither_kept_nor_put_back(site, name, ignored):
    write(site.workspace / ".gitignore", ignored.encode())
    write(site.workspace / name, "old\n")
    layered = Build(site, "overlays")
    layered.steps(f"echo new >{name}")
    run = layered.verify(status=1)
    assert name in run["setup"][0]["output"] and "snapshot.generated" in run["setup"][0]["output"]
    assert run["results"][0]["cause"] == "setup"
    write(site.workspace / name, "new\n")
    layered.verify()


@pytest.mark.parametrize("mark", ["CACHEDIR.TAG", "CMakeCache.txt"])
def test_posing_as_a_build_folder_does_not_let_setup_rewrite_a_source(site, mark):
    write(site.workspace / "src" / mark, "Signature: 8a477f597d28d172789f06886806bc55\n")
    write(site.workspace / "src" / "a.py", "own\n")
    layered = Build(site, "overlays")
    layered.steps("cp /bin/true src/a.py")
    assert layered.says("cat src/a.py") == ["own"]


def test_a_compiled_program_gives_way_only_to_another(site):
    shutil.copy("/bin/true", site.workspace / "tool")
    layered = Build(site, "overlays")
    layered.steps("cp /bin/echo tool")
    assert layered.says("./tool built") == ["built"]
    layered.steps("echo >tool")
    assert layered.verify(status=1)["results"][0]["cause"] == "setup"


def test_a_mutant_is_put_back_as_the_mutant(site):
    write(site.workspace / "a.py", "print(1 + 2)\n")
    site.policy(setup=[{"run": "echo 'print(3)' >a.py"}])
    site.visible(check("V1", "/usr/bin/python3 a.py | grep -x 3", cwd="workspace"))
    site.run("approve")
    run = site.json("mutate")
    assert run["killed"] > 0 and run["survived"] == 0
