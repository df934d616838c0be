"""Kills a writer at one system call, or makes that call fail, through strace."""

import json
import re
import signal
from collections import Counter
from dataclasses import dataclass

from scenes import Done, Scene, Tally, require, said

WRITES = ("write", "pwrite64", "writev", "pwritev", "ftruncate", "fallocate")
SYNCS = ("fsync", "fdatasync", "syncfs", "sync_file_range")
NAMINGS = ("openat", "mkdir", "mkdirat", "rename", "renameat", "renameat2", "link", "linkat",
           "symlink", "symlinkat", "unlink", "unlinkat", "rmdir")
KILL = "KILL"
ERRORS = ("ENOSPC", "EIO")


@dataclass(frozen=True)
class Point:
    """The `number`th call of this name in one thread: strace counts for each by itself."""

    call: str
    number: int
    is_main: bool
    text: str

    @property
    def is_on_ledger(self) -> bool:
        return self.call in WRITES + SYNCS and "/ledger.jsonl>" in self.text


def traced(scene: Scene, follow: bool, *options: str) -> tuple[Done, list[str]]:
    """Runs the writer from the start. The cells' launcher is let go, and checks are not harmed."""
    scene.reset()
    log = scene.top / "trace"
    # "?" passes over a call that this architecture lacks. LeakSanitizer cannot work under ptrace.
    calls = ",".join(f"?{call}" for call in (*WRITES, *SYNCS, *NAMINGS, "exit_group"))
    done = scene.run(scene.command, ["strace", "-o", str(log), "-qq", "-y", "-s0", "-e", calls,
                                     "-E", "ASAN_OPTIONS=detect_leaks=0", *options,
                                     *(["-f", "-b", "execve"] if follow else [])])
    return done, log.read_text().splitlines()


def points(scene: Scene) -> list[Point]:
    """Each call with which an unharmed run changes a file, in order; and its exit."""
    done, lines = traced(scene, True)
    require(done.returncode == 0, f"the writer fails unharmed, with {said(done)}")
    counts: Counter[tuple[str, str]] = Counter()
    found: dict[tuple[str, int, bool], Point] = {}
    main = lines[0].split()[0]
    for match in filter(None, map(re.compile(r"(\d+) +((\w+)\(.*)").match, lines)):
        thread, text, call = match.groups()
        counts[thread, call] += 1
        point = Point(call, counts[thread, call], thread == main, text)
        # Where the main thread has got to this number first, strace would strike there.
        if ((call != "openat" or re.search("O_CREAT|O_TMPFILE", text)) and
                (point.is_main or point.number > counts[main, call])):
            found[call, point.number, point.is_main] = point
    return list(found.values())


def can_fail(point: Point) -> bool:
    return point.call != "exit_group"


def reports_every_entry(scene: Scene, done: Done) -> bool:
    """A first approval writes a pin after its own entry, and stands without that."""
    if done.stdout and scene.command[0] == "approve" and not scene.before:
        return json.loads(done.stdout)["pin"] is not None
    return bool(done.stdout)


def strike(scene: Scene, point: Point, fault: str, tally: Tally) -> None:
    """One trial, unless the run never makes the call: folders are named by digests, which vary."""
    action = "signal=KILL" if fault == KILL else f"error={fault}"
    done, lines = traced(scene, not point.is_main,
                         "-e", f"inject={point.call}:{action}:when={point.number}")
    struck = [line for line in lines if line.endswith("(INJECTED)")]
    if not struck and done.returncode != -signal.SIGKILL:
        require(done.returncode == 0, f"the writer fails unharmed, with {said(done)}")
        return
    with tally.trial(f"{fault} at {point.call} number {point.number}, {point.text}"):
        if fault != KILL:
            is_gagged = any(" write(2<" in line for line in struck)  # in a second thread
            require(done.returncode == 0 or (done.returncode == 2 and (done.stderr or is_gagged)),
                    f"the writer ends with {said(done)}")
            is_refused = any("/ledger.jsonl>" in line for line in struck)
            require(not is_refused or not reports_every_entry(scene, done),
                    "an entry is reported, though the disk refused it")
        scene.judge(done, tally)


def syncs_before_reporting(calls: list[Point]) -> bool:
    """What no kill can show, since the page cache outlives it: a power cut would lose what is not
    synced. So the entry must be synced before it is reported."""
    last = [call for call in calls if call.is_on_ledger or call.text.startswith("write(1<")][-2:]
    return len(last) == 2 and last[0].call in ("fsync", "fdatasync") and not last[1].is_on_ledger
