"""Writers of all kinds on one growing ledger: killed at random moments, or all at once."""

import json
import random
import signal
import time

from scenes import APPROVE, GATE, GC, VERIFY, Command, Done, Project, Tally, incident, require, said

KINDS = ("approve", "verify", "gate", "incident", "gc")


def writer(kind: str, number: int) -> Command:
    """Where a command takes a text, it is one that tells its entry from all others."""
    return {"approve": (*APPROVE, "--note", f"Number {number}."), "verify": VERIFY, "gate": GATE,
            "incident": incident(f"INC-{number}"), "gc": GC}[kind]


def require_worked(command: Command, done: Done) -> None:
    """A gate may deny: the run that would have brought its evidence may be dead, or not done."""
    require(done.returncode in ((0, 1) if command == GATE else (0,)) and not done.stderr,
            f"`{command[0]}` ends with {said(done)}")


def kill_at_random(project: Project, kills: int, chance: random.Random) -> Tally:
    """Nothing is put back between kills, so each writer meets what the earlier ones left."""
    tally = Tally()
    lasts: dict[str, float] = {}

    def work(kind: str, number: int) -> None:
        command, start = writer(kind, number), time.monotonic()
        done = project.run(command)
        lasts[kind] = time.monotonic() - start
        require_worked(command, done)
        tally.reported += project.reported(command, done) is not None

    for kind in KINDS:
        work(kind, 0)
    number = 0
    while tally.trials < kills and not tally.breaks:
        number += 2
        kind, share, next_kind = chance.choice(KINDS), chance.random(), chance.choice(KINDS)
        if chance.random() < 0.3:
            project.edit(f"version {number}")
        if chance.random() < 0.1:
            project.tear(chance.randint(1, 2000) * b"t")
        earlier = project.lines()
        command = writer(kind, number)
        process = project.start(command)
        time.sleep(share * lasts[kind])
        process.kill()
        with tally.trial(f"kill {tally.trials + 1}, of `{kind}` at {share:.0%} of its time"):
            done = project.finish(process)
            if done.returncode != -signal.SIGKILL:
                require_worked(command, done)
                tally.trials -= 1  # it had ended already
            tally.reported += project.reported(command, done) is not None
            project.audit(earlier)
            if number % 4 == 0:  # else the next writer is killed too
                work(next_kind, number + 1)
    if not tally.breaks:
        project.must(APPROVE, VERIFY, GATE, ("log", "--verify"))
    return tally


def own_entries(project: Project, after: int) -> list[int]:
    """The later entries, without those that a writer adds beside its own."""
    entries = map(json.loads, project.lines()[after:])
    return [entry["seq"] for entry in entries if entry["type"] not in ("genesis", "recover", "pin")]


def crowd(project: Project, size: int, rounds: int, chance: random.Random) -> Tally:
    """The first round finds no keys and no ledger; the others a new snapshot and a torn line."""
    tally = Tally()
    for turn in range(rounds):
        earlier = project.lines()
        commands = [writer(KINDS[i % len(KINDS)], turn * size + i) for i in range(size)]
        chance.shuffle(commands)
        with tally.trial(f"round {turn + 1}"):
            ends = [project.finish(process) for process in list(map(project.start, commands))]
            for command, done in zip(commands, ends):
                require_worked(command, done)
            entries = sorted(filter(None, map(project.reported, commands, ends)))
            tally.reported += len(entries)
            require(entries == own_entries(project, len(earlier)),
                    f"the writers did not get an entry each, but {entries}")
            project.must(VERIFY, GATE)
            project.audit(earlier)
            project.edit(f"version {turn}, for gc to give up")
            project.must(VERIFY)
        project.edit(f"version {turn}")
        project.tear(b'{"actor":"')
    return tally
