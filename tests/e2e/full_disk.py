"""Runs a writer on a disk with no room, then with one page or one inode more, until it succeeds.

The disk is a tmpfs in a user and mount namespace of its own, in which this file is run again.
"""

import errno
import json
import os
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from scenes import PAGE, Scene, Tally, require, said

UNITS = ("pages", "inodes")
MOST_ROOM = 200
# The writer runs as an ordinary user: root's cells need a second user, which this namespace lacks.
ENTER = ["unshare", "--map-user=1000", "--map-group=1000", "--keep-caps", "--mount", "sh", "-c",
         'mount -t tmpfs -o size=2m,nr_inodes=400,huge=never full "$0" && '
         'exec setpriv --inh-caps=-all --ambient-caps=-all "$@"']


def fill(disk: Path, unit: str, room: int) -> list[Path]:
    """Leaves `room` units free, and gives the files that take the rest."""
    status = os.statvfs(disk)
    if unit == "pages":
        (disk / "filler").write_bytes(bytes(status.f_bavail * status.f_frsize - room * PAGE))
        return [disk / "filler"]
    fillers = [disk / f"filler-{number}" for number in range(status.f_favail - room)]
    for filler in fillers:
        filler.touch()
    return fillers


def squeeze(scene: Scene, disk: Path, unit: str, step: int) -> Tally:
    tally = Tally()
    for room in range(0, MOST_ROOM, step):
        scene.reset()
        fillers = fill(disk, unit, room)

        def make_room() -> None:
            for filler in fillers:
                filler.unlink()

        done = scene.run(scene.command)
        with tally.trial(f"{room} free {unit}"):
            require(done.returncode == 0 or os.strerror(errno.ENOSPC) in done.stdout + done.stderr,
                    f"the writer does not say that the disk is full, but ends with {said(done)}")
            scene.judge(done, tally, make_room)
        if done.returncode == 0:
            return tally
    tally.breaks.append(f"the writer still fails with {MOST_ROOM} free {unit}")
    return tally


def on_full_disk(warrant: Path, top: Path, writer: str, disk: str, unit: str,
                 step: int = 1) -> Tally:
    """`disk` is one of Project.DISKS."""
    (top / disk).mkdir(parents=True)
    inside = subprocess.run([*ENTER, top / disk, sys.executable, "-B", __file__, warrant, top,
                             writer, disk, unit, str(step)], stdout=subprocess.PIPE, check=True)
    return Tally(**json.loads(inside.stdout))


def main(warrant: str, top: str, writer: str, disk: str, unit: str, step: str) -> None:
    if not os.path.ismount(Path(top, disk)):
        sys.exit("full_disk.py fills only a disk that on_full_disk has mounted for it")
    scene = Scene(Path(warrant), Path(top), writer)
    print(json.dumps(asdict(squeeze(scene, Path(top, disk), unit, int(step)))))


if __name__ == "__main__":
    main(*sys.argv[1:])
