"""Writers that are killed or find the disk failing: a seeded sample of what `make stress` tries."""

import random
import shutil

import pytest

import flips
import injection
from full_disk import on_full_disk
from harness import WARRANT
from scenes import GATE, WRITERS, Broken, Project, Scene, Tally


def sample(items, count):
    return random.Random(1).sample(items, count)


def held(tally, trials):
    assert tally.breaks == [] and tally.trials >= trials


@pytest.mark.parametrize("writer", WRITERS)
def test_a_writer_that_is_killed_or_refused_loses_nothing_and_hinders_nobody(tmp_path, writer):
    scene, tally = Scene(WARRANT, tmp_path, writer), Tally()
    points = injection.points(scene)
    assert injection.syncs_before_reporting(points)
    *_, sync = filter(lambda point: point.is_on_ledger, points)
    others = sample([point for point in points[:-1] if not point.is_on_ledger], 3)
    for point in (sync, points[-1], *others[:2]):
        injection.strike(scene, point, injection.KILL, tally)
    assert tally.reported >= 1, "killed as it exits, it has printed its entry"
    injection.strike(scene, sync, "EIO", tally)
    injection.strike(scene, others[2], "ENOSPC", tally)
    held(tally, 3)


@pytest.mark.parametrize("writer, disk, unit", [
    ("incident add", "ledger", "pages"), ("gate", "home", "pages"),
    ("after a long torn line", "ledger", "inodes")])
def test_a_full_disk_fails_a_writer_until_there_is_room(tmp_path, writer, disk, unit):
    tally = on_full_disk(WARRANT, tmp_path, writer, disk, unit)
    held(tally, 2)
    assert tally.reported == 1


def test_a_changed_byte_is_noticed_and_yields_no_warrant(tmp_path):
    project, tally = Project(WARRANT, tmp_path), Tally()
    for kind, files in flips.earn_warrant(project).items():
        places = flips.places(files)
        for file, offset in (places[0], places[-1], *sample(places, 8)):
            flips.flip(project, kind, file, offset, 1, tally)
    held(tally, 50)
    project.must(GATE)


def forget_last_entry(scene):
    """In a way that warrant itself cannot notice."""
    scene.ledger.write_bytes(b"".join(line + b"\n" for line in scene.lines()[:-1]))
    shutil.rmtree(scene.top / "home/warrant/ledgers")


@pytest.mark.parametrize("harm, says", [
    (forget_last_entry, "the reported entry 6 is lost"),
    (lambda scene: shutil.rmtree(scene.ledger.parent / "objects"), "`log --verify` fails"),
    (lambda scene: (scene.top / "home/warrant/keys/principal.pem").unlink(), "NEXT x` fails"),
], ids=["lost entry", "damage", "next command"])
def test_these_tests_notice_each_broken_guarantee(tmp_path, harm, says):
    scene = Scene(WARRANT, tmp_path, "incident add")
    done = scene.run(scene.command)
    harm(scene)
    with pytest.raises(Broken, match=says):
        scene.judge(done, Tally())


def test_these_tests_notice_an_audit_that_finds_nothing(tmp_path):
    project, tally = Project(WARRANT, tmp_path), Tally()
    flips.earn_warrant(project)
    flips.flip(project, "ledger.jsonl", project.ledger, 0, 0, tally)
    assert "finds no damage" in tally.breaks[0]
