"""A check that passes when a search finds nothing must not pass because the search went wrong."""

import pytest

from harness import check, write

SCANS = {
    "shared": ["! grep -r password .", "! git ls-files | xargs -n 1 grep -q password",
               "! git ls-files | xargs cat | grep -q password",
               'test -z "$(git grep -l password)"',
               "if git grep password | grep -v EXAMPLE | grep -q .; then exit 1; fi"],
    "split": ["! warrant-run grep -r password .",
              "! warrant-run git ls-files | warrant-run xargs -r grep -q password",
              "! warrant-run git ls-files | warrant-run xargs -n 1 grep -q password",
              "! warrant-run git ls-files | xargs -n 1 warrant-run grep -q password",
              "! warrant-run find . -name '*.py' -exec grep password {} + ",
              "! warrant-run cat a.py big | grep -q password"],
}


def results_of(site, scripts, **keys):
    site.visible(*(check(f"V{number}", script) for number, script in enumerate(scripts)), **keys)
    rows = site.results(status=None)
    return [(script, rows[f"V{number}"]) for number, script in enumerate(scripts)]


@pytest.mark.parametrize("isolation", SCANS)
def test_a_scan_passes_clean_code_and_fails_a_password_beside_an_unreadable_file(site, isolation):
    keys = {"isolation": isolation, "cwd": "workspace" if isolation == "shared" else "check"}
    write(site.workspace / "a.py", "x = 1\n")
    write(site.workspace / "big", "text\n" * 100000)
    for script, row in results_of(site, SCANS[isolation], **keys):
        assert (row["result"], row["isolation"]) == ("pass", isolation), (script, row["output"])
    write(site.workspace / "a.py", "password = 1\n" * 10000)
    site.policy(setup=[{"run": "touch x; chmod 0 x"}])
    for script, row in results_of(site, SCANS[isolation], **keys):
        assert row["result"] == "fail", (script, row["output"])


def test_a_search_that_cannot_be_made_fails_and_says_why(site):
    write(site.workspace / "a.py", "x = 1\n")
    for script, row in results_of(site, [
            "! grep -q password gone.py", "! git diff origin/main...HEAD | grep password",
            "export PATH=$PWD/bin:$PATH; ! absent password .",
            'if [ -n "$(python3 lint.py)" ]; then exit 1; fi'], cwd="workspace"):
        assert row["result"] == "fail" and "gave no answer, but status" in row["output"], script


@pytest.mark.parametrize("flags", [[], ["--no-sandbox"]])
@pytest.mark.parametrize("run", ["./scan.sh", ["bash", "-o", "posix", "scan.sh"], ". ./scan.sh"])
def test_so_it_does_in_a_shell_file_of_the_checks(site, run, flags):
    folder = site.control / "checks" / "public"
    write(folder / "scan.sh", '#!/bin/sh\n! grep -q -f words "$WARRANT_WORKSPACE/a.py"\n')
    write(folder / "list", "password\n")
    (folder / "words").symlink_to("list")
    site.visible(check("V1", run))
    write(site.workspace / "b.py", "password = 1\n")
    assert "gave no answer" in site.results(*flags, status=1)["V1"]["output"]
    write(site.workspace / "a.py", "x = 1\n")
    site.run("verify", *flags)


def test_what_is_added_to_a_script_for_the_workspaces_cell_is_no_code_of_the_checks(site):
    write(site.workspace / "app", "#!/bin/sh\nexit 1\n")
    for script, row in results_of(site, ["! warrant-run sh -c './app bad'",
                                         "warrant-run sh -c '! ./app bad'"], isolation="split"):
        assert (row["result"], row["isolation"]) == ("pass", "split"), (script, row["output"])


def test_the_builders_own_scripts_run_as_they_are(site):
    write(site.workspace / "test.sh", "#!/bin/bash\n! grep -q password gone.py\n")
    site.visible(check("V1", "bash test.sh", cwd="workspace"))
    site.earn()
