"""Changes one byte of a ledger, or of a file beside it, and sees that it is noticed."""

import base64
import json
from pathlib import Path

from scenes import APPROVE, GATE, VERIFY, Project, Tally, require, said

# A gate rests on the others. The copies are for audits: it digests the checks' own files.
COPIES = "copies of checks, lists of chunks"


def earn_warrant(project: Project) -> dict[str, list[Path]]:
    """Gives the files of a ledger of five entries, by kind."""
    project.must(APPROVE, VERIFY, GATE)
    store = project.ledger.parent

    def stored(digest: str) -> Path:
        return store / "objects" / digest[7:9] / digest[7:]

    def output(envelope: Path) -> Path:
        statement = json.loads(base64.b64decode(json.loads(envelope.read_bytes())["payload"]))
        return stored(statement["predicate"]["warrant"]["output"])

    verification = json.loads(project.lines()[-2])["data"]
    envelopes = [stored(result["evidence"]) for result in verification["results"]]
    baseline = stored(verification["baseline"])
    parts = [stored(json.loads(baseline.read_bytes())[part]) for part in ("intent", "policy")]
    kinds = {"ledger.jsonl": [project.ledger], "envelopes": envelopes,
             "outputs": sorted(set(map(output, envelopes))),
             "baseline, intent, policy": [baseline, *parts]}
    others = {*store.glob("objects/*/*"), *store.glob("snapshots/*/*")}
    return {**kinds, COPIES: sorted(others.difference(*kinds.values()))}


def places(files: list[Path]) -> list[tuple[Path, int]]:
    return [(file, offset) for file in files for offset in range(file.stat().st_size)]


def overwrite(file: Path, offset: int, byte: int) -> None:
    with file.open("r+b") as opened:
        opened.seek(offset)
        opened.write(bytes([byte]))


def flip(project: Project, kind: str, file: Path, offset: int, bits: int, tally: Tally) -> None:
    byte = file.read_bytes()[offset]
    overwrite(file, offset, byte ^ bits)
    with tally.trial(f"byte {offset} of {file.name}, {byte:#04x} to {byte ^ bits:#04x}"):
        audit = project.run(("log", "--verify"))
        require(audit.returncode == 1, f"`log --verify` finds no damage, but {said(audit)}")
        if kind != COPIES:
            before = project.content()
            gate = project.run(GATE)
            require(gate.returncode == 2 and not gate.stdout and project.content() == before,
                    f"the gate decides, with {said(gate)}")
    overwrite(file, offset, byte)
