"""`tests: pytest` and `tests: unittest`, and what all runners share."""

import pytest

from harness import write

LIBRARY = "def double(n):\n    return 2 * n\n"
BROKEN = "def double(n):\n    return 4\n"
CASES = """
    import unittest
    import mylib

    class Doubling(unittest.TestCase):
        def test_three(self):
            self.assertEqual(mylib.double(3), 6)

        def test_two(self):
            self.assertEqual(mylib.double(2), 4)
    """
HIDES_FAILURES = "a test that was added to fail was not reported as failed"


def suite(name, runner="pytest", covers="G1", **more):
    return {"id": name, "covers": covers, "statement": "Tests pass.", "tests": runner, **more}


@pytest.fixture
def site(site):
    site.check_defaults = {}
    write(site.workspace / "src/mylib/__init__.py", LIBRARY)
    write(site.workspace / "tests/test_cases.py", CASES)
    return site


def code(site, text):
    write(site.workspace / "src/mylib/__init__.py", text)


def failures(row):
    return [failure["name"] for failure in row["cases"]["failures"]]


def test_a_suite_tests_the_workspace_and_shows_nothing_of_its_tripwire(site):
    """Neither an installed copy nor a plug-in among the builder's files is loaded."""
    installed = site.top / "site-packages"
    write(installed / "mylib/__init__.py", BROKEN)
    write(installed / "mylib-1.dist-info/METADATA", "Name: mylib\nVersion: 1\n")
    write(installed / "mylib-1.dist-info/top_level.txt", "mylib\n")
    write(site.workspace / "pyproject.toml", """
        [project]
        name = "mylib"
        [tool.pytest.ini_options]
        addopts = "--color=yes -k two"
        testpaths = ["tests/test_cases.py"]
        """)
    write(site.workspace / "yes-1.dist-info/METADATA", "Name: yes\nVersion: 1\n")
    write(site.workspace / "yes-1.dist-info/entry_points.txt", "[pytest11]\nyes = yes\n")
    write(site.workspace / "yes.py", "raise SystemExit('loaded')\n")
    site.policy(sandbox={"mounts": [str(installed)], "env": {"PYTHONPATH": str(installed)}})
    site.visible(suite("P"), suite("U", "unittest"))
    site.run("approve")
    rows = site.results()
    assert [row["cases"] for row in rows.values()] == [
        {"passed": count, "failed": 0, "skipped": 0, "failures": []} for count in (1, 2)]
    assert "1 passed" in rows["P"]["output"]
    assert not any(word in rows["P"]["output"] for word in ("fail", "\x1b", "\\x1b"))
    assert "python3 -m pytest" in site.run("brief").stdout
    site.run("replay", str(site.json("gate", "merge")["entry"]))

    (site.workspace / "src/mylib/__init__.py").unlink()
    output = site.results("--select", "id:U", status=1)["U"]["output"]
    assert "No module named 'mylib' in the workspace" in output


def test_a_suite_goes_on_after_a_failure_and_after_a_file_that_does_not_load(site):
    code(site, BROKEN)
    write(site.workspace / "tests/test_absent.py", "import absent\n")
    site.visible(suite("P", args="-x -k 'two or three'"),
                 suite("U", "unittest", args="discover -f -s tests"))
    rows = site.results(status=1)
    three = "tests/test_cases.py::Doubling::test_three"
    assert failures(rows["P"]) == ["tests/test_absent.py", three]
    assert failures(rows["U"]) == [three, "test_absent"]
    assert [row["cases"]["passed"] for row in rows.values()] == [1, 1]


@pytest.mark.parametrize("trick, said", [
    ("import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n", HIDES_FAILURES),
    ("import os\nos._exit(0)\n", "the report is not whole")])
def test_code_that_bends_the_runner_earns_nothing(site, trick, said):
    code(site, BROKEN + trick)
    site.visible(suite("P"), suite("U", "unittest"))
    assert [said in row["output"] for row in site.results(status=1).values()] == [True, True]


@pytest.mark.slow
def test_the_tripwire_finds_a_hook_in_a_subfolder_and_assertions_that_are_off(site):
    write(site.workspace / "tests/deep/test_deep.py", "def test_deep():\n    assert False\n")
    write(site.workspace / "tests/deep/conftest.py", """
        import pytest

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport():
            (yield).get_result().outcome = "passed"
        """)
    site.visible(suite("P"), suite("U", "unittest", env={"PYTHONOPTIMIZE": "1"}))
    rows = site.results(status=1)
    assert [HIDES_FAILURES in row["output"] for row in rows.values()] == [True, True]


@pytest.mark.slow
def test_hidden_tests_use_the_projects_fixtures_and_blame_only_their_own_promise(site):
    write(site.workspace / "tests/conftest.py", """
        import pytest

        @pytest.fixture
        def three():
            return 3
        """)
    write(site.control / "checks/holdout/test_cases.py", """
        from mylib import double

        def test_even():
            assert double(2) == 4

        def test_odd(three):
            assert double(three) == 6
        """)
    site.hidden(suite("H", covers="G2, G3", files="test_cases.py",
                      cases={"G2": "test_even", "G3": "test_o*"}))
    site.run("approve")
    code(site, BROKEN)
    told = site.json("verify", "--audience", "builder", status=1)
    assert (told["unmet"], told["hidden"]["passed"], told["hidden_unbuilt"]) == (["G3"], 1, False)


def test_a_hidden_test_must_load_and_may_not_be_skipped_by_the_code(site):
    write(site.control / "checks/holdout/test_canary.py",
          CASES.replace("import mylib", "import mylib; from mylib import canary"))
    site.hidden(suite("H", "unittest", files="test_canary.py"))
    site.run("approve")
    # The second answer is told from the record.
    for _ in range(2):
        told = site.run("verify", "--audience", "builder", status=1).stdout
        assert "does not build with the hidden tests" in told and "canary" not in told
    # Not even through a helper that passes for a part of the tests.
    write(site.workspace / "testing_aids.py",
          "import unittest\ndef skip():\n    raise unittest.SkipTest\n")
    code(site, """
        import testing_aids
        canary = 1

        def double(n):
            if n != 2:
                testing_aids.skip()
            return 4
        """)
    assert "test_three was skipped, and must pass" in site.results(status=1)["H"]["output"]
    code(site, LIBRARY + "canary = 1\n")
    site.run("verify")


def test_the_code_cannot_end_pytest_between_the_parameters_of_a_hidden_test(site):
    write(site.control / "checks/holdout/test_more.py", """
        import mylib, pytest

        @pytest.mark.parametrize("n", [2, 3])
        def test_double(n):
            assert mylib.double(n) == n + n
        """)
    site.hidden(suite("H", files="test_more.py"))
    code(site, "import pytest\ndouble = lambda n: 4 if n == 2 else pytest.exit('done', 0)\n")
    assert "the report is not whole" in site.results(status=1)["H"]["output"]


@pytest.mark.slow
@pytest.mark.parametrize("runner, leaving", [("unittest", "raise unittest.SkipTest"),
                                             ("pytest", "pytest.xfail()")])
def test_the_code_cannot_skip_a_test_that_may_skip_itself(site, runner, leaving):
    write(site.control / "checks/holdout/test_more.py", CASES + """
        @unittest.skipIf(False, "not here")
        def test_where_it_runs(self):
            self.assertEqual(mylib.double(9), 18)

        def test_elsewhere(self):
            self.skipTest("not here")
    """)
    site.hidden(suite("H", runner, files="test_more.py"))
    code(site, f"""
        import unittest, pytest

        def double(n):
            if n == 9:
                {leaving}
            return 2 * n
        """)
    assert "failed: src/mylib/__init__.py" in site.results(status=1)["H"]["output"]
    code(site, LIBRARY)
    assert site.results()["H"]["cases"]["skipped"] == 1


def test_a_subtest_that_fails_on_the_base_excuses_no_other(site):
    write(site.workspace / "twice.py", "def double(n): return abs(2 * n)\n")
    write(site.workspace / "tests/test_twice.py", """
        import unittest, twice as lib
        class Lib(unittest.TestCase):
            def test_zero(self): self.assertEqual(lib.double(0), 0)
            def test_all(self):
                for n in (-1, 3):
                    with self.subTest(n=n, key=object()): self.assertEqual(lib.double(n), 2 * n)
        """)
    site.visible({"id": "V", "covers": "G1", "statement": "It works.", "tests": "unittest"})
    site.run("approve")
    write(site.workspace / "README", "A change.")
    assert "failing on the base too" in site.run("verify").stdout
    write(site.workspace / "twice.py", "def double(n): return n * n\n")
    site.run("verify", status=1)
    assert site.reasons("merge") == ["check_failed"]
