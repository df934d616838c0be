"""The examiner signs what waits in unrecorded/, so nothing there may help a snapshot."""

import base64
import json

import pytest

from forgery import canonical, digest
from harness import check, write


def plant(site, **members):
    """Leaves the last run there again, as a partial entry with these members."""
    data = {**site.entries()[-1]["data"], "partial": True, **members}
    name = data["results"][0]["evidence"][7:]
    envelope = json.loads((site.ledger.parent / "objects" / name[:2] / name).read_text())
    statement = json.loads(base64.b64decode(envelope["payload"]))
    content = canonical({"data": data, "objects": [], "statement": statement})
    write(site.ledger.parent / "unrecorded" / digest(content)[7:], content)


def examined(site, run):
    write(site.workspace / "answer", "42\n")
    site.visible(check("V1", run))
    site.run("approve")
    site.run("verify", status=None)


def test_a_failure_is_recorded_and_a_strangers_file_is_passed_over(site):
    examined(site, "false")
    plant(site)
    write(site.ledger.parent / "unrecorded/notes.txt", "Mine.\n")
    assert site.reasons("merge") == ["check_failed"]
    assert site.entries()[-2]["data"]["partial"]


@pytest.mark.parametrize("run, members", [
    ("true", {}), ("false", {"partial": False}), ("false", {"hidden": "passed"}),
    ("false", {"contract": digest(b""), "files": "kept"})])
def test_anything_else_is_refused(site, run, members):
    examined(site, run)
    plant(site, **members)
    assert "is no failure" in site.refusal("gate", "merge")
