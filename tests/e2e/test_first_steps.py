"""A newcomer, with the README's first screen and a repository of her own."""

import re
import subprocess

from harness import TOP, WARRANT, check, write


def test_the_readmes_steps_end_in_a_warrant(site, tmp_path):
    steps = re.search(r"```sh\n(warrant init.*?)```", (TOP / "README.md").read_text(), re.DOTALL)
    write(tmp_path / "mine/app/Makefile", b"test:\n\ttest -f Makefile\n")
    done = subprocess.run(["bash", "-ec", steps[1]], cwd=tmp_path / "mine", capture_output=True,
                          env={**site.env, "PATH": f"{WARRANT.parent}:/usr/bin:/bin"}, text=True)
    assert done.returncode == 0 and "GRANTED" in done.stdout, done


def test_a_check_that_misses_what_was_left_out_is_told_so(site):
    write(site.workspace / ".venv/bin/python", "#!/bin/sh\n")
    site.visible(check("V1", "false"))
    assert ".venv" not in site.run("verify", status=1).stdout
    site.visible(check("V1", ".venv/bin/python", cwd="workspace"))
    assert "V1 mentions .venv" in site.run("verify", status=1).stdout
