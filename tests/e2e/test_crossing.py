"""Which of a repository's own tests cross the bridge, and what the check's cell holds for them."""

import shutil

import pytest

from harness import write

LIBRARY = """
    import sys
    def double(n): return 2 * n
    def caller(): return sys._getframe(1).f_code.co_name
    """

TESTS = """
    import pathlib, shop
    def test_two(three): assert shop.double(three) == 6
    def test_data(): assert shop.double(4) == int(pathlib.Path("tests/eight.txt").read_text())
    """

STAYS_SHARED = "import shop\ndef test_frame(): assert shop.caller() == 'test_frame'\n"

ALWAYS_EQUAL = LIBRARY + """
    class Anything:
        def __eq__(self, other): return True
    def double(n): return Anything()
    """

SUITE = {"id": "suite", "covers": "G1", "statement": "It works.", "tests": "pytest",
         "imports": ["shop"]}


def library(site, text):
    write(site.workspace / "shop/__init__.py", text)


def adopted(site, **policy):
    library(site, LIBRARY)
    write(site.workspace / "tests/test_shop.py", TESTS)
    write(site.workspace / "tests/eight.txt", "8")
    write(site.workspace / "tests/conftest.py",
          "import pytest\n@pytest.fixture\ndef three(): return 3\n")
    site.check_defaults = {}
    site.policy(**policy)
    site.visible(SUITE)


def hide(site, text, **keys):
    write(site.control / "checks/holdout/test_hidden.py", text)
    site.hidden({**SUITE, "id": "H", "covers": "G2", "files": ["test_hidden.py"], **keys})


def rebuttal(site, code):
    return [each for each in site.json("gate", "merge")["rebuttals"] if each["code"] == code]


@pytest.mark.slow
def test_a_suite_that_crosses_whole_is_split_and_replays(site):
    adopted(site)
    site.run("approve")
    library(site, LIBRARY + "\n    # An honest change.\n")
    assert site.results()["suite"]["isolation"] == "split"
    assert "suite (G1): 2 of 2 tests out of the code's reach" in site.run("gate", "merge").stdout
    assert rebuttal(site, "shared_only") == []
    site.run("replay", str(site.json("gate", "merge")["entry"]))


@pytest.mark.slow
def test_tests_that_cannot_cross_and_the_builders_own_run_shared_and_are_named(site):
    adopted(site)
    write(site.workspace / "tests/test_frame.py", STAYS_SHARED)
    site.run("approve")
    write(site.workspace / "tests/test_new.py", "import shop\ndef test_new(): shop.double(1)\n")
    assert site.results()["suite"]["isolation"] == "shared"
    assert site.json("gate", "merge")["bridge"] == [
        {"check": "suite", "promises": ["G1"], "crossed": 2, "shared": 2}]
    [named] = rebuttal(site, "shared_tests")
    assert "tests/test_frame.py::test_frame, tests/test_new.py::test_new" in named["message"]

    library(site, LIBRARY.replace("co_name", "co_filename"))
    assert "test_frame" in site.results(status=1)["suite"]["output"]


@pytest.mark.slow
def test_code_that_begins_to_forge_once_it_is_merged_frees_no_test(site):
    (site.top / "days").mkdir(mode=0o755)
    adopted(site, sandbox={"mounts": [str(site.top / "days")]})
    site.run("approve")
    library(site, ALWAYS_EQUAL + f"""
    import os
    if not os.listdir("{site.top}/days"):
        def double(n): return 2 * n
    """)
    site.run("verify")
    site.run("gate", "merge")
    write(site.top / "days/next", "")
    library(site, ALWAYS_EQUAL)
    output = site.results(status=1)["suite"]["output"]
    assert "only in the code's own process" in output and "test_shop.py::test_two" in output
    assert site.reasons("merge") == ["check_failed"]


@pytest.mark.slow
def test_a_test_that_needs_an_earlier_one_which_cannot_cross_denies_no_change(site):
    adopted(site)
    write(site.workspace / "tests/test_order.py", """
        import shop
        done = []
        def test_first(): done.append(1); assert shop.caller() == "test_first"
        def test_second(): assert shop.double(len(done)) == 2
        """)
    site.run("approve")
    library(site, LIBRARY + "\n    # An honest change.\n")
    site.run("verify")


@pytest.mark.slow
def test_a_new_version_is_no_forgery(site):
    adopted(site)
    write(site.workspace / "tests/test_version.py", """
        import shop
        def test_version(): assert f'"{shop.VERSION}"' in open("pyproject.toml").read()
        """)
    for version, command in (("1.0", "approve"), ("1.1", "verify")):
        library(site, LIBRARY + f"\n    VERSION = '{version}'\n")
        write(site.workspace / "pyproject.toml", f'[project]\nversion = "{version}"\n')
        site.run(command)


@pytest.mark.slow
def test_a_pin_of_the_fixture_that_a_hidden_test_lacked_ends_its_failure(site):
    adopted(site)
    hide(site, "import shop\ndef test_four(four): assert shop.double(four) == 8\n")
    site.run("approve")
    with open(site.workspace / "tests/conftest.py", "a") as conftest:
        conftest.write("@pytest.fixture\ndef four(): return 4\n")
    site.run("verify", status=1)
    site.run("pin")
    site.run("verify")
    site.run("gate", "merge")


@pytest.mark.slow
def test_a_hidden_test_that_searches_the_sources_does_not_pass_on_none(site):
    adopted(site)
    hide(site, """
        import glob, shop
        def test_no_frames():
            assert shop.double(1) == 2
            assert not any("_getframe" in open(path).read() for path in glob.glob("shop/*.py"))
        """)
    site.run("approve")
    assert "lists the project's files" in site.results(status=1)["H"]["output"]


@pytest.mark.slow
@pytest.mark.parametrize("copy", [False, True])
def test_the_checks_cell_has_the_references_tests_and_dependencies_and_no_library(site, copy):
    step = {"run": "mkdir deps && cp requirements.txt deps/made", "inputs": ["requirements.txt"]}
    adopted(site, setup=[step, {"run": "touch built"}], sandbox={"copy": copy})
    write(site.workspace / "requirements.txt", "pinned")
    write(site.workspace / "shop/files.py", "def read(path): return open(path).read()\n")
    hide(site, """
        import os, shop.files
        def test_cell(three):
            assert three == 3 and open("deps/made").read() == "pinned"
            assert shop.files.read("deps/made") == shop.files.read("requirements.txt")
            assert not any(map(os.path.exists, ["shop", "built", "tests/test_new.py"]))
        """)
    site.run("approve")
    site.run("verify")
    write(site.workspace / "requirements.txt", "the builder's")
    write(site.workspace / "tests/test_new.py", "")
    write(site.workspace / "tests/conftest.py", "import os; os._exit(0)")
    assert site.results(status=1)["H"]["result"] == "pass"


@pytest.mark.slow
def test_the_library_cannot_read_a_hidden_test_where_the_runner_has_it(site):
    adopted(site)
    hide(site, "import shop\ndef test_two(): assert shop.found() == []\n")
    site.run("approve")
    library(site, LIBRARY + """
    import glob
    def found(): return glob.glob("/warrant/**/test_hidden*", recursive=True)
    """)
    site.run("verify")


def test_a_shell_has_the_cell_of_a_bridged_check(site):
    adopted(site)
    hide(site, "import shop\ndef test_two(three): assert shop.double(three) == 6\n")
    site.run("approve")
    with open(write(site.top / "typed", "check && ls && warrant-run ls shop\n")) as typed:
        said = site.run("shell", "H", stdin=typed).stdout
    assert "1 passed" in said and said.endswith("tests\n__init__.py\n")


@pytest.mark.slow
def test_without_cells_the_tests_run_as_they_would_without_imports(site):
    adopted(site)
    hide(site, STAYS_SHARED)
    site.run("approve")
    results = site.results("--no-sandbox")
    assert [results[name]["isolation"] for name in ("suite", "H")] == ["none", "none"]


@pytest.mark.slow
def test_a_pin_shows_the_tests_that_no_longer_cross(site):
    adopted(site)
    site.run("approve")
    library(site, ALWAYS_EQUAL)
    shown = site.run("pin", "--dry-run").stdout
    assert "shared   tests/test_shop.py::test_two" in shown and "may be forging" in shown


@pytest.mark.slow
def test_a_pin_shows_all_that_it_lets_run_in_the_checks_cell(site):
    adopted(site)
    site.run("approve")
    write(site.workspace / "tests/test_merged.py", "import sys  # of an earlier change\n")
    site.run("verify")
    site.run("gate", "merge")
    write(site.workspace / "tests/helper", "// of this change\n")
    write(site.workspace / "tests/cases.json", '["no case at all"]\n')
    write(site.workspace / "tests/nine.txt", "mere data\n")
    write(site.workspace / "tsconfig.json", '{"compilerOptions": {"paths": {}}}\n')
    shown = site.run("pin", "--dry-run").stdout
    assert "of an earlier change" in shown and "of this change" in shown
    assert "compilerOptions" in shown and "no case at all" in shown and "mere data" not in shown


@pytest.mark.slow
def test_a_pin_shows_tests_that_stop_crossing_under_a_new_name(site):
    adopted(site)
    site.run("approve")
    library(site, ALWAYS_EQUAL)
    (site.workspace / "tests/test_shop.py").rename(site.workspace / "tests/test_store.py")
    shown = site.run("pin", "--dry-run").stdout
    assert "shared   tests/test_store.py::test_two" in shown and "may be forging" in shown


@pytest.mark.slow
def test_a_pin_takes_no_test_that_never_crossed_for_a_renamed_one(site):
    adopted(site)
    documented = '\n    """\n    >>> double(2)\n    4\n    """'
    library(site, documented + LIBRARY)
    write(site.workspace / "pytest.ini", "[pytest]\naddopts = --doctest-modules\n")
    site.run("approve")
    write(site.workspace / "tests/test_shop.py", TESTS.replace("def test_data", "def unused"))
    shown = site.run("pin", "--dry-run").stdout
    assert "removed  tests/test_shop.py::test_data" in shown and "may be forging" not in shown

    library(site, documented + ALWAYS_EQUAL)
    write(site.workspace / "tests/test_shop.py", TESTS.replace("test_two", "test_twice"))
    shown = site.run("pin", "--dry-run").stdout
    assert "shared   tests/test_shop.py::test_twice" in shown and "may be forging" in shown
    assert "shared   shop/__init__.py" not in shown


def test_a_helper_that_the_tests_link_from_the_docs_crosses_with_them(site):
    adopted(site)
    write(site.workspace / "docs/sample.py", "THREE = 3\n")
    (site.workspace / "tests/sample.py").symlink_to("../docs/sample.py")
    write(site.workspace / "tests/conftest.py",
          "import pytest, sample\n@pytest.fixture\ndef three(): return sample.THREE\n")
    site.run("approve")
    assert site.results()["suite"]["isolation"] == "split"


@pytest.mark.parametrize("path, link", [
    ("docs/sample.py", "tests/sample.py"),
    ("tools/sample.py", "tests/test_sample.py"),
    ("testing/sample.py", None)])
def test_no_test_passes_on_the_old_copy_of_a_file_that_may_be_code_under_test(site, path, link):
    adopted(site)
    write(site.workspace / path, "THREE = 3\n")
    write(site.workspace / "testing/test_more.py", "import shop\ndef test_0(): shop.double(0)\n")
    if link:
        (site.workspace / link).symlink_to(f"../{path}")
    hide(site, f"""
        import runpy, shop
        def test_secret(): assert shop.double(runpy.run_path("{path}")["THREE"]) == 6
        """)
    site.run("approve")
    write(site.workspace / path, "THREE = 4\n")
    for result in site.results(status=1).values():
        assert result["result"] == "fail"
        assert path in result["output"] and "`warrant pin`" in result["output"]
    assert "check_failed" in site.reasons("merge")

    write(site.workspace / path, "THREE = 1 + 2\n")
    site.run("pin")
    site.run("verify")
    site.run("gate", "merge")


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_shell_tells_why_a_test_of_the_suite_does_not_cross(site, is_approved):
    adopted(site)
    write(site.workspace / "tests/test_idle.py", "def test_idle(): pass\n")
    if is_approved:
        site.run("approve")
    with open(write(site.top / "typed", "check\n")) as typed:
        said = site.run("shell", "suite", "--bridge", stdin=typed, status=1).stdout
    assert "makes no call to the library" in said and "1 failed, 2 passed" in said


def initialized(site, files=()):
    """Returns what init has said."""
    adopted(site)
    write(site.workspace / "testutils.py", "")
    for name, text in dict(files).items():
        write(site.workspace / name, text)
    shutil.rmtree(site.control)
    said = site.run("init", "control", "--workspace", "shop", cwd=site.top).stdout
    site.run("approve")
    return said


def promise(site, text, test, status=0):
    hidden = write(site.top / "test_next.py", test)
    done = site.run("promise", "G2", text, "--hidden", hidden, "--yes", status=status)
    return done.stdout + done.stderr


@pytest.mark.slow
def test_init_and_promise_use_the_bridge_unasked_also_for_modules_that_are_yet_to_be_written(site):
    assert "out of the code's reach: 2 passed" in initialized(site)
    shown = promise(site, "`tax` and toll.py give their rates.", """
        tax = __import__("tax")
        def test_rate(three):
            import toll
            assert tax.rate(three) + toll.RATE == 10
        """)
    assert "what they import as shop, tax, toll." in shown
    write(site.workspace / "tax.py", "def rate(n): return 3 * n\n")
    write(site.workspace / "toll.py", "RATE = 1\n")
    results = site.results("--delivers", "G2")
    assert [results[name]["isolation"] for name in ("suite", "G2-hidden")] == ["split", "split"]
    site.run("gate", "merge", "--delivers", "G2")


@pytest.mark.slow
def test_a_missing_dependency_of_a_promises_test_is_not_left_for_the_builder_to_write(site):
    initialized(site)
    test = "import shop, sure\ndef test_half(): sure.equal(shop.half(2), 1)\n"
    assert "cannot import sure" in promise(site, "Make sure that it halves.", test, status=2)


@pytest.mark.slow
def test_a_module_that_a_promises_test_may_never_import_is_no_obstacle(site):
    initialized(site)
    assert "what they import as shop." in promise(site, "It halves.", """
        from shop import half
        def on_windows(): import winreg
        def test_half(): assert half(2) == 1
        """)


@pytest.mark.slow
def test_a_promises_test_that_cannot_cross_is_shared_and_its_principal_is_told(site):
    initialized(site)
    assert "cannot cross the bridge (some fail only there)" in promise(site, "Go on.", STAYS_SHARED)
    assert site.results()["G2-hidden"]["isolation"] == "shared"


@pytest.mark.slow
def test_a_harness_that_does_not_load_across_the_bridge_is_shown_and_denies_no_promise(site):
    said = initialized(site, {"tests/conftest.py": """
        import pytest
        NOTES = open("notes.txt").read()
        @pytest.fixture
        def three(): return 3
        """, "notes.txt": ""})
    assert "None crosses the bridge" in said and "notes.txt" in said
    test = "from shop import half\ndef test_half(): assert half(2) == 1\n"
    assert "cannot cross the bridge" in promise(site, "It halves.", test)
    library(site, LIBRARY + "\n    def half(n): return n // 2\n")
    assert "0 across the bridge" in site.run("verify", "--delivers", "G2").stdout
