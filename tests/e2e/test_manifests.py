"""Checks in a file that is never read are an error."""

import json

import pytest

from harness import check, write

FAILING = json.dumps({"checks": [check("API", "false")]})


@pytest.fixture
def site(site):
    site.visible(check("V1", "true"))
    write(site.workspace / "README", "A shop.")
    return site


@pytest.mark.parametrize("path", [
    "checks/public/api/checks.yaml", "checks/public/a/b/c/Checks.YAML", "checks/public/checks.yml",
    "checks/public/api-checks.yaml", "checks/holdout/checks.yml", "checks/holdout/checks.yaml.txt",
    "checks/hidden/checks.yaml", "checks/private/api/checks.yaml", "checks/checks.yaml",
    "checks.yaml", "holdout/checks.yaml", "Checks/holdout/checks.yaml"])
def test_checks_that_would_never_run_are_refused_until_they_are_set_aside(site, path):
    stray = write(site.control / path, FAILING)
    for command in ("check", "approve", "gate merge"):
        assert f"{stray}:1: the checks in this file would never" in site.refusal(*command.split())
    stray.rename(f"{stray}.off")
    site.hidden()
    site.run("check")


def test_so_are_those_of_a_file_with_a_mistake_in_it(site):
    write(site.control / "checks/public/api/checks.yaml", "checks:\n- id: A\n\tcovers: G1\n")
    assert "would never run" in site.refusal("check")


def test_another_tools_file_and_another_projects_checks_are_left_alone(site):
    write(site.control / "checks/public/data/checks.yml", "checks:\n- name: row_count > 0\n")
    write(site.control / "checks/public/data/books.yaml", "covers: [hard, soft]\n")
    write(site.control / "other/warrant.yaml", "version: 1\n")
    write(site.control / "other/checks.yaml", FAILING)
    site.earn()


def test_a_builder_does_not_learn_the_name_of_a_hidden_folder(site):
    site.hidden()
    write(site.control / "checks/holdout/leap-years/checks.yaml", FAILING)
    assert "leap-years" not in site.refusal("verify", "--audience", "builder")
