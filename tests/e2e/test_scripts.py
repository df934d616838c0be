"""A script that would lose a failure is refused wherever a principal writes one."""

import pytest

from harness import check, write

LOSING = "! grep -q password a.py\ntest -f README\n"
MANIFEST = """
    checks:
    - id: V1
      covers: G1
      statement: No password is in the code.
      strength: tested
      cwd: workspace
      run: {}
        {}
        test -f README
    """


@pytest.fixture
def manifest(site):
    write(site.workspace / "README", "A shop.")
    return site.control / "checks" / "public" / "checks.yaml"


@pytest.mark.parametrize("first", ["! grep -q password a.py", "test -s a.py && grep -q ^x a.py"])
def test_the_cure_that_a_refusal_gives_tells_good_work_from_bad(site, manifest, first):
    write(manifest, MANIFEST.format("|", first))
    for command in ("check", "approve", "verify", "gate merge"):
        message = site.refusal(*command.split())
        assert f"{manifest}:8: run: `{first}`" in message and 'Add "|| exit 1"' in message
    write(manifest, MANIFEST.format("|", first + " || exit 1"))
    write(site.workspace / "a.py", "x = 1")
    site.earn()
    write(site.workspace / "a.py", "password = 1")
    site.run("verify", status=1)
    site.run("gate", "merge", status=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_commands_that_yaml_joins_are_refused_however_the_file_is_saved(site, manifest, encoding,
                                                                        line_end):
    text = write(manifest, MANIFEST.format(">", "echo \U0001f50d café")).read_text("utf-8")
    write(manifest, text.replace("\n", line_end).encode(encoding))
    assert f"{manifest}:9: run: `test -f README` is joined" in site.refusal("check")


def test_setup_probes_and_services_are_held_to_the_same(site):
    probe = {"id": "P1", "gate": "merge", "covers": "G1", "statement": "It is live.",
             "source": "the world", "run": LOSING}
    for keys in ({"setup": [{"run": LOSING}]}, {"probes": [probe]}):
        site.policy(**keys)
        assert "warrant.yaml:" in site.refusal("check")
    site.policy()
    site.visible(check("V1", "true"), services=[{"run": "sleep 9", "ready": LOSING}])
    assert "ready: `! grep -q password a.py`" in site.refusal("check")


def test_a_builder_is_not_shown_the_script_of_a_hidden_check(site):
    site.hidden(check("H1", LOSING))
    assert "password" in site.refusal("verify")
    assert "password" not in site.refusal("verify", "--audience", "builder")
