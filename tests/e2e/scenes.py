"""Each kind of writer, about to write; and what must hold however it ends.

The modules that do the harm build on this one: injection.py, full_disk.py, flips.py, and those of
tests/stress. They are typed and need no package, which is why they do without harness.py.
"""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

PAGE = 4096
Done = subprocess.CompletedProcess[str]
Command = tuple[str, ...]
APPROVE, VERIFY, GATE, GC = ("approve",), ("verify",), ("gate", "merge"), ("gc", "--older-than=0")
ENTRY_TYPES = {"approve": ["approve"], "verify": ["verify"], "gate": ["warrant", "denial"],
               "incident": ["incident"], "gc": ["prune"]}


class Broken(Exception):
    """A guarantee does not hold."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Broken(problem)


def said(done: Done) -> str:
    return f"status {done.returncode}: {done.stdout}{done.stderr}".strip()


@dataclass
class Tally:
    trials: int = 0
    reported: int = 0  # entries that a command printed as recorded
    breaks: list[str] = field(default_factory=list)

    @contextmanager
    def trial(self, name: str) -> Iterator[None]:
        self.trials += 1
        try:
            yield
        except Broken as broken:
            self.breaks.append(f"{name}: {broken}")


class Project:
    """One visible and one hidden check. The ledger and the home each have a folder to themselves,
    on which a disk can be mounted."""

    DISKS = ("ledger", "home")

    def __init__(self, warrant: Path, top: Path) -> None:
        self.warrant = warrant
        self.top = top
        self.ledger = top / "ledger" / "store" / "ledger.jsonl"
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(top / "user"), "WARRANT_CGROUP": "none",
                    "WARRANT_HOME": str(top / "home" / "warrant")}
        for folder in (*self.DISKS, "user", "shop", "control/checks/public",
                       "control/checks/holdout"):
            (top / folder).mkdir(parents=True, exist_ok=True)
        (top / "control/intent.md").write_text("- G1: There is code.\n")
        (top / "control/warrant.yaml").write_text(
            "version: 1\nproject: {workspace: ../shop, ledger: ../ledger/store}\n"
            "gates: {merge: {}}\n")
        for folder, name in ("public", "V1"), ("holdout", "H1"):
            (top / "control/checks" / folder / "checks.yaml").write_text(
                f"checks: [{{id: {name}, covers: G1, statement: It is there., strength: tested,"
                f" isolation: shared, cwd: workspace, run: [grep, -H, --label={name}, ., code]}}]")
        self.edit("first")

    def edit(self, code: str) -> None:
        (self.top / "shop" / "code").write_text(code + "\n")

    def start(self, command: Command, under: Sequence[str] = ()) -> subprocess.Popen[str]:
        return subprocess.Popen([*under, self.warrant, *command, "--json"], env=self.env,
                                cwd=self.top / "control", stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace")

    def finish(self, process: subprocess.Popen[str]) -> Done:
        with process:
            try:
                out, err = process.communicate(timeout=120)
            except subprocess.TimeoutExpired:
                process.kill()
                raise Broken(f"{process.args!r} hangs") from None
        require("Sanitizer" not in err and "runtime error:" not in err, err)
        return Done(process.args, process.returncode, out, err)

    def run(self, command: Command, under: Sequence[str] = ()) -> Done:
        return self.finish(self.start(command, under))

    def must(self, *commands: Command) -> None:
        for command in commands:
            done = self.run(command)
            require(done.returncode == 0, f"`{' '.join(command)[:40]}` fails with {said(done)}")

    def content(self) -> bytes:
        return self.ledger.read_bytes() if self.ledger.exists() else b""

    def lines(self) -> list[bytes]:
        """Those that are whole."""
        return self.content().split(b"\n")[:-1]

    def tear(self, fragment: bytes) -> None:
        with self.ledger.open("ab") as file:
            file.write(fragment)

    def audit(self, earlier: list[bytes]) -> None:
        """The ledger still starts with these lines, and is sound."""
        require(self.lines()[:len(earlier)] == earlier, "an earlier entry is lost or changed")
        self.must(("log", "--verify"))

    def reported(self, command: Command, done: Done) -> int | None:
        """The number of the entry that the command printed, which must be in the ledger."""
        result = json.loads(done.stdout) if done.stdout.endswith("\n") else {}
        seq: int | None = result.get("entry")
        if seq is None:
            require(done.returncode != 0 or command[0] == "gc", "status 0, but no entry")
            return None
        lines = self.lines()
        require(seq <= len(lines), f"the reported entry {seq} is lost")
        entry = json.loads(lines[seq - 1])
        require(entry["type"] in ENTRY_TYPES[command[0]] and
                all(entry["data"].get(key) == result.get(key)
                    for key in ("snapshot", "incident", "note")),
                f"entry {seq} is not the one that was reported")
        return seq


def incident(name: str, length: int = 1) -> Command:
    return ("incident", "add", name, length * "x")


def approved(project: Project) -> None:
    """Leaves the ledger just short of a page's end, so that a full disk cuts the next line."""
    project.must(APPROVE, incident("PAD-1"))
    bare = len(project.lines()[-1])
    project.must(incident("PAD-2", (-100 - len(project.content()) - bare) % PAGE or PAGE))


def verified(project: Project) -> None:
    project.must(APPROVE, VERIFY)
    approved(project)


def reworded(project: Project) -> None:
    approved(project)
    (project.top / "control/intent.md").write_text("- G1: There is some code.\n")


def littered(project: Project) -> None:
    """One snapshot has a warrant, and gc may give up two others."""
    for code in ("second", "third", "first"):
        project.edit(code)
        project.must(VERIFY)
    project.must(APPROVE, GATE)
    approved(project)


def torn(length: int) -> Callable[[Project], None]:
    def prepare(project: Project) -> None:
        approved(project)
        project.tear(b'{"actor":"'.ljust(length, b"t"))
    return prepare


def torn_at_first(project: Project) -> None:
    project.ledger.parent.mkdir()
    project.tear(b'{"actor":"prin')


# How the project gets ready, and the command.
WRITERS: dict[str, tuple[Callable[[Project], None], Command]] = {
    "first approve": (lambda project: None, (*APPROVE, "--note", PAGE * "x")),
    "later approve": (reworded, APPROVE),
    "verify": (approved, VERIFY),
    "gate": (verified, GATE),
    "incident add": (approved, incident("INC-1")),
    "gc": (littered, GC),
    # The line that records it is longer than the one, and shorter than the other.
    "after a short torn line": (torn(40), incident("INC-1")),
    "after a long torn line": (torn(2000), incident("INC-1")),
    "after a torn first line": (torn_at_first, incident("INC-1")),
}


def copy_into(source: Path, folder: Path) -> None:
    """Makes the folder, which may be a mount point, hold what `source` holds."""
    for child in folder.iterdir():
        shutil.rmtree(child) if child.is_dir() else child.unlink()
    shutil.copytree(source, folder, symlinks=True, dirs_exist_ok=True)


class Scene(Project):
    """A project that can be put back to the moment before its writer starts."""

    def __init__(self, warrant: Path, top: Path, writer: str) -> None:
        super().__init__(warrant, top)
        prepare, self.command = WRITERS[writer]
        prepare(self)
        self.before = self.lines()
        self.fragment = self.content().rpartition(b"\n")[2]
        for disk in self.DISKS:
            shutil.copytree(top / disk, top / "saved" / disk, symlinks=True)

    def reset(self) -> None:
        for disk in self.DISKS:
            copy_into(self.top / "saved" / disk, self.top / disk)

    def judge(self, done: Done, tally: Tally, mend: Callable[[], None] = lambda: None) -> None:
        """Holds the ledger to the guarantees. `mend` ends the fault, after the first audit."""
        tally.reported += self.reported(self.command, done) is not None
        self.audit(self.before)
        left = self.lines()
        mend()
        self.must(incident("NEXT") if self.command[0] == "incident" else self.command)
        if self.command == VERIFY:
            self.must(GATE)
        self.audit(left)
        require(not self.fragment or hashlib.sha256(self.fragment).hexdigest().encode()
                in self.content(), "the torn line is gone, and no entry records it")
