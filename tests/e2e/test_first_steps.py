"""A newcomer, with the README's first screen and a repository of her own."""

import re
import shutil
import subprocess

from harness import TOP, WARRANT, check, write


def follow_readme(site, folder):
    steps = re.search(r"```sh\n(warrant init.*?)```", (TOP / "README.md").read_text(), re.DOTALL)
    return subprocess.run(["bash", "-ec", steps[1]], cwd=folder, capture_output=True, text=True,
                          env={**site.env, "PATH": f"{WARRANT.parent}:/usr/bin:/bin"})


def test_the_readmes_steps_end_in_a_warrant_and_can_be_started_again(site, tmp_path):
    write(tmp_path / "mine/app/Makefile", b"test:\n\ttest -f Makefile\n")
    write(tmp_path / "mine/app/.gitignore", "*.o\n")
    for _ in range(2):
        done = follow_readme(site, tmp_path / "mine")
        assert done.returncode == 0 and "GRANTED" in done.stdout, done
        site.run("log", "--verify", cwd=tmp_path / "mine/control")
        shutil.rmtree(tmp_path / "mine/control")


def test_a_folder_that_has_the_name_of_makes_target_earns_nothing(site, tmp_path):
    write(tmp_path / "mine/app/Makefile", b"test:\n\tfalse\n")
    write(tmp_path / "mine/app/test/one", "")
    done = follow_readme(site, tmp_path / "mine")
    assert done.returncode == 1 and "is up to date" in done.stdout, done


def test_a_check_that_misses_what_was_left_out_is_told_so(site):
    write(site.workspace / ".venv/bin/python", "#!/bin/sh\n")
    site.visible(check("V1", "echo building in $(echo .v)env; false"))
    assert "mentions" not in site.run("verify", status=1).stdout
    site.visible(check("V1", ".venv/bin/python", cwd="workspace"))
    assert "V1 mentions .venv" in site.run("verify", status=1).stdout
