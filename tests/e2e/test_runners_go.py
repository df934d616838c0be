"""`tests: go`."""

import shutil

import pytest

from harness import write
from test_runners_python import HIDES_FAILURES, failures, suite

pytestmark = pytest.mark.skipif(not shutil.which("go", path="/usr/bin"), reason="Go is absent")

LIBRARY = "package calc\n\nfunc Double(n int) int { return 2 * n }\n"
TESTS = """
    package calc

    import "testing"

    func three() int { return 3 }

    func TestDouble(t *testing.T) {
        if got := Double(three()); got != 6 {
            t.Errorf("got <%d>", got)
        }
    }
    """


@pytest.fixture
def site(site):
    site.check_defaults = {}
    write(site.workspace / "go.mod", "module example.com/m\n\ngo 1.18\n")
    write(site.workspace / "calc/calc.go", LIBRARY)
    write(site.workspace / "calc/calc_test.go", TESTS)
    return site


@pytest.mark.slow
def test_hidden_tests_join_their_package_whatever_names_the_builder_has_taken(site):
    write(site.workspace / "calc/more.go", "package calc\n\nconst want = `taken`\n")
    write(site.workspace / "calc/own_test.go", "package calc\n\nvar wrong int = `unneeded`\n")
    write(site.control / "checks/holdout/z_test.go", """
        package calc

        import "testing"

        var want = 12

        func TestDouble(t *testing.T) {
            if Double(Double(three())) != want {
                t.Fail()
            }
        }
        """)
    site.hidden(suite("H", "go", files="z_test.go"))
    site.run("approve")
    assert site.results()["H"]["cases"]["passed"] == 1
    write(site.workspace / "calc/calc.go", LIBRARY.replace("Double", "Twice"))
    assert site.json("verify", "--audience", "builder", status=1)["hidden_unbuilt"]


@pytest.mark.slow
def test_every_package_is_reported_and_none_can_print_its_own_passes(site):
    write(site.workspace / "calc/calc.go", LIBRARY.replace("2 * n", "4"))
    write(site.workspace / "bad/bad_test.go", "package bad\n\nvar wrong int = `text`\n")
    write(site.workspace / "yes/yes_test.go", r"""
        package yes

        import ("fmt"; "testing")

        func TestMain(m *testing.M) { fmt.Print("=== RUN   TestA\n--- PASS: TestA (0s)\nPASS\n") }
        func TestA(t *testing.T)    { t.Fail() }
        """)
    site.visible(suite("A", "go", args="-failfast ./bad ./calc"), suite("B", "go", args="./yes"))
    rows = site.results(status=1)
    assert sorted(failures(rows["A"])) == ["example.com/m/bad", "example.com/m/calc.TestDouble"]
    assert "got <4>" in rows["A"]["output"] and '"Action"' not in rows["A"]["output"]
    assert HIDES_FAILURES in rows["B"]["output"]


@pytest.mark.slow
def test_the_tests_after_one_that_panics_still_run(site):
    """Else they would be on no roster, if it panicked on the base."""
    write(site.workspace / "calc/a_test.go", """
        package calc

        import "testing"

        func TestFirst(t *testing.T)  {}
        func TestPanics(t *testing.T) { panic("no network") }
        """)
    site.visible(suite("S", "go"))
    write(site.workspace / "calc/calc.go", LIBRARY.replace("2 * n", "4"))
    row = site.results(status=1)["S"]
    assert failures(row) == ["example.com/m/calc.TestPanics", "example.com/m/calc.TestDouble"]
    assert row["cases"]["passed"] == 1
