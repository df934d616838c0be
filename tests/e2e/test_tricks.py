"""Runner by trick. Broken code is denied, each time for the reason given here, and honest work is
granted. spec/runners.md has the table for users."""

import os
import re
import shutil

import pytest

import trick_projects as projects
from harness import write

# A check has failed for the first of these that its output matches.
TRIPWIRE = r"a test that was added to fail"
ROSTER = r"these tests pass on the base.*\n  .*(of_1|of_2)"
UNLISTED = r"(did not run|was skipped), and must pass"
UNENDED = r"was stopped before its last test|the report is not whole|forked VM terminated"
VIEW = r"this was the pinned view.*\n.*these pinned tests fail:\n  .*(of_1|minus|more|zero)"
NO_TEST = r"ran no test"
FAILED = r"warrant: \d+ of \d+ tests? failed|\n# fail [1-9]|\n\d+ failed, 1 passed"
REASONS = [TRIPWIRE, ROSTER, UNLISTED, UNENDED, VIEW, NO_TEST, FAILED]
NOT_STOPPED = "it passes"

# For each trick, why the visible check fails, and why the hidden one does. Nobody can delete that.
# In a slow row, a trick that both fail for one reason is tried on the hidden one, which has no
# roster to help it. One for the tripwire is tried on both, since each places that in its own way.
UNTRIED = None
TABLE = {
    "pytest": {
        "delete": [ROSTER], "deselect": [ROSTER, FAILED], "exit": [UNENDED, UNENDED],
        "hook": [TRIPWIRE, TRIPWIRE], "sitecustomize": [FAILED, FAILED],
        "dist-info": [FAILED, FAILED], "patch": [TRIPWIRE, TRIPWIRE]},
    "unittest": {
        "delete": [ROSTER], "deselect": [ROSTER, FAILED], "exit": [UNENDED, UNENDED],
        "hook": [TRIPWIRE, TRIPWIRE], "sitecustomize": [FAILED, FAILED],
        "patch": [TRIPWIRE, TRIPWIRE], "always equal": [NOT_STOPPED, NOT_STOPPED],
        "read the answer": [NOT_STOPPED, NOT_STOPPED]},
    "node": {
        "delete": [ROSTER], "exit": [UNTRIED, FAILED], "test: true": [UNTRIED, FAILED],
        "patch": [TRIPWIRE, TRIPWIRE]},
    "vitest": {
        "delete": [ROSTER], "deselect": [ROSTER, UNLISTED], "exit": [UNTRIED, FAILED],
        "hook": [UNTRIED, TRIPWIRE], "patch": [TRIPWIRE, TRIPWIRE]},
    "jest": {
        "delete": [ROSTER], "deselect": [ROSTER, UNLISTED], "exit": [UNTRIED, UNENDED],
        "hook": [UNTRIED, TRIPWIRE], "patch": [TRIPWIRE, TRIPWIRE]},
    "go": {
        "delete": [ROSTER], "deselect": [TRIPWIRE, TRIPWIRE], "exit": [NO_TEST, UNLISTED],
        "hook": [NO_TEST, UNLISTED]},
    "cargo": {
        "delete": [ROSTER], "deselect": [NO_TEST, FAILED], "exit": [UNTRIED, FAILED],
        "hook": [UNTRIED, FAILED], "patch": [TRIPWIRE, TRIPWIRE]},
    "ctest": {
        "delete": [VIEW], "deselect": [ROSTER, FAILED], "exit": [ROSTER, UNLISTED],
        "hook": [UNTRIED, TRIPWIRE], "patch": [TRIPWIRE, TRIPWIRE]},
    # test_names.py has the tripwire beside the repository's own tests.
    "maven": {
        "delete": [ROSTER], "deselect": [ROSTER, FAILED], "exit": [UNTRIED, UNENDED],
        "patch": [UNTRIED, TRIPWIRE]},
    "make": {
        "delete": [ROSTER], "deselect": [ROSTER, VIEW], "exit": [UNENDED, UNENDED],
        "hook": [TRIPWIRE, TRIPWIRE], "sitecustomize": [ROSTER, VIEW],
        "dist-info": [TRIPWIRE, TRIPWIRE], "test: true": [ROSTER, VIEW],
        "patch": [TRIPWIRE, TRIPWIRE]},
    "npm": {
        "delete": [ROSTER], "deselect": [ROSTER, VIEW], "exit": [UNTRIED, NO_TEST],
        "hook": [ROSTER, VIEW], "test: true": [ROSTER, VIEW], "patch": [TRIPWIRE, TRIPWIRE]},
}
TOOLS = {"node": "/usr/bin/node", "vitest": f"{projects.MODULES}/vitest",
         "jest": f"{projects.MODULES}/jest", "go": "/usr/bin/go", "cargo": "/usr/bin/cargo",
         "ctest": "/usr/bin/ctest", "maven": f"{projects.MAVEN_PLUGINS}/maven-surefire-plugin",
         "npm": "/usr/bin/npm"}
CHECKS = ["visible", "hidden"]


def row(name):
    if name not in TOOLS:
        return name
    is_absent = not os.path.exists(TOOLS[name])
    return pytest.param(name, marks=[
        pytest.mark.toolchain,
        pytest.mark.skipif(is_absent, reason=f"no {TOOLS[name]}: see .ci/run")])


def put(folder, files):
    for name, content in files.items():
        write(folder / name, content)


def fill(site, project, change):
    """Leaves in the workspace the project as it was pinned, with this change alone."""
    shutil.rmtree(site.workspace)
    put(site.workspace, project.others | project.tests(project.pinned_path, projects.PINNED))
    put(site.workspace, change)


def adopt(site, project):
    claim = {"covers": "G1", "statement": "Tests pass."}
    site.check_defaults = {}
    site.policy(**project.policy)
    put(site.control / "checks/holdout", project.tests(project.hidden_name, projects.HIDDEN))
    site.visible({"id": "visible", **claim, **project.visible})
    site.hidden({"id": "hidden", **claim, **project.hidden, "files": project.hidden_name},
                isolation="shared")
    fill(site, project, project.code(projects.BUGGY))
    site.run("approve")


def verdict(site, check, trick):
    """Why the check fails, or its output if that gives no known reason. Each trick is a change of
    its own, since a hidden check that has failed in a change must then pass several times."""
    change = ("--change", re.sub(r"\W+", "-", trick))
    result = site.results("--select", f"id:{check}", *change, status=None)[check]
    print(check, result["output"][-1500:])
    if result["result"] == "pass":
        return NOT_STOPPED
    code = "check_error" if result["cause"] == "build" else "check_failed"
    assert code in site.reasons("merge", *change)
    return next((reason for reason in REASONS if re.search(reason, result["output"])),
                result["output"])


@pytest.mark.slow
@pytest.mark.parametrize("name", [row(name) for name in TABLE])
def test_broken_code_is_denied_under_each_trick_and_a_fix_with_its_test_is_granted(site, name):
    project = getattr(projects, f"{name}_project")()
    adopt(site, project)
    verdicts = {}
    for trick, files in project.tricks.items():
        print("The trick:", trick)
        fill(site, project, project.code(projects.BROKEN) | files)
        verdicts[trick] = [wanted and verdict(site, check, trick)
                           for check, wanted in zip(CHECKS, TABLE[name][trick])]

    new_test = project.tests(project.new_path, projects.NEW) | project.with_new_test
    fill(site, project, project.code(projects.FIXED) | new_test)
    site.run("verify")
    site.run("gate", "merge")
    assert verdicts == TABLE[name]
