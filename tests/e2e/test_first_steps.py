"""A newcomer, with the README's first screen and a repository of her own."""

import re
import shutil
import subprocess

import pytest

from harness import TOP, WARRANT, check, write

# As the README of the first release printed it.
RELEASED_STEPS = """\
warrant init control --workspace app && cd control
echo '- G1: The test suite passes.' >intent.md
rm -r checks/holdout                 # a sample of a hidden check
cat >checks/public/checks.yaml <<'END'
checks:
  - {id: V1, covers: G1, statement: It passes., strength: tested, cwd: workspace, run: make test}
END
warrant approve                      # makes intent, checks and policy binding
warrant verify                       # the folder as it is; --rev HEAD takes a commit
warrant gate merge                   # status 0: granted, 1: denied, 2: could not tell
"""
DATES = "def year(text):\n    return int(text)\n"


def dates_test(text):
    return ("import unittest, dates\n\nclass Dates(unittest.TestCase):\n"
            f"    def test_year(self):\n        self.assertEqual(dates.year({text!r}), 2024)\n")


def readme_steps(first_word):
    readme = (TOP / "README.md").read_text()
    return re.search(f"```sh\n(warrant {first_word}.*?)```", readme, re.DOTALL)[1]


def follow(site, steps, folder):
    """Types the steps into a shell, and says yes to a question."""
    return subprocess.run(["bash", "-ec", steps], cwd=folder, capture_output=True, text=True,
                          input="y\n", env={**site.env, "PATH": f"{WARRANT.parent}:/usr/bin:/bin"})


@pytest.mark.slow
def test_the_readmes_day_ends_in_a_warrant_only_for_work_that_keeps_the_promise(site, tmp_path):
    mine = tmp_path / "mine"
    write(mine / "app/dates.py", DATES)
    write(mine / "app/tests/test_dates.py", dates_test("2024"))
    write(mine / "test_z.py", dates_test("2024Z"))
    day = readme_steps("init")
    idle = follow(site, day.replace("AGENT...", "true"), mine)
    assert idle.returncode == 1 and "found G2 unmet" in idle.stderr, idle
    told = follow(site, "warrant report", mine / "control").stdout
    assert "leave out what is pending and not kept: G2" in told

    shutil.rmtree(mine / "control")
    agent = "sed -i 's/int(text)/int(text[:4])/' dates.py"
    done = follow(site, day.replace("AGENT...", agent), mine)
    assert done.returncode == 0 and "has granted a warrant" in done.stderr, done
    assert "2 kept, 0 broken" in done.stdout and "changed  dates.py" in done.stdout, done
    by_hand = follow(site, readme_steps("verify"), mine / "control")
    assert by_hand.returncode == 0 and "GRANTED" in by_hand.stdout, by_hand


def test_the_released_steps_end_in_a_warrant_and_can_be_started_again(site, tmp_path):
    write(tmp_path / "mine/app/Makefile", b"test:\n\ttest -f Makefile\n")
    write(tmp_path / "mine/app/.gitignore", "*.o\n")
    for _ in range(2):
        done = follow(site, RELEASED_STEPS, tmp_path / "mine")
        assert done.returncode == 0 and "GRANTED" in done.stdout, done
        site.run("log", "--verify", cwd=tmp_path / "mine/control")
        shutil.rmtree(tmp_path / "mine/control")


def test_a_folder_that_has_the_name_of_makes_target_earns_nothing(site, tmp_path):
    write(tmp_path / "mine/app/Makefile", b"test:\n\tfalse\n")
    write(tmp_path / "mine/app/test/one", "")
    done = follow(site, RELEASED_STEPS, tmp_path / "mine")
    assert done.returncode == 1 and "Error 1" in done.stdout, done


def test_a_check_that_misses_what_was_left_out_is_told_so(site):
    write(site.workspace / ".venv/bin/python", "#!/bin/sh\n")
    site.visible(check("V1", "echo building in $(echo .v)env; false"))
    assert "mentions" not in site.run("verify", status=1).stdout
    site.visible(check("V1", ".venv/bin/python", cwd="workspace"))
    assert "V1 mentions .venv" in site.run("verify", status=1).stdout
