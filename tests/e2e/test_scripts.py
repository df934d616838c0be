"""A script that would lose a failure is refused wherever a principal writes one."""

import pytest

from harness import check, needs_extra, write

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


@needs_extra("outcomes")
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


@pytest.mark.parametrize("run, text, line", [
    (["bash", "test.sh"], "set -e\n" + LOSING, 2),
    ("./test.sh", "#!/bin/sh\ntest -f LICENSE\ntest -f README\n", 2),
    ("exec sh $WARRANT_CHECK_DIR/test.sh", "make\nmake test\necho Done\n", 2),
    ("true && sh -e test.sh", "test -f LICENSE && grep -q MIT LICENSE\ntrue\n", 1),
])
def test_so_is_a_shell_script_of_the_checks_folder(site, run, text, line):
    script = write(site.control / "checks" / "public" / "test.sh", text)
    site.visible(check("V1", run))
    assert f"{script}:{line}: " in site.refusal("check")


@pytest.mark.parametrize("text", [
    "#!/bin/sh -e\ntest -f LICENSE\nmake test\necho Done\n",
    "#!/bin/sh\n[ -f env ] && . ./env\nmake\nbad=0\nmake test || bad=1\nexit $bad\n",
    "#!/usr/bin/python3\ntest = 1\nprint\n",
])
def test_a_file_may_count_failures_in_its_own_way(site, text):
    write(site.control / "checks" / "public" / "test.sh", text)
    site.visible(check("V1", "./test.sh"))
    site.run("check")


@pytest.mark.parametrize("text", ["#!/bin/sh\n# make test\n", "# make test\n", "#!/bin/sh -e\n"])
def test_a_file_that_runs_no_command_is_refused(site, text):
    script = write(site.control / "checks" / "public" / "test.sh", text)
    site.visible(check("V1", "./test.sh"))
    assert f"{script}:1: " in site.refusal("check")
    assert "runs no command" in site.refusal("check")
