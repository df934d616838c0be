"""Slips on the control side that are pointed out, and questions that tell a builder nothing."""

import shutil

from harness import check, write

BUILDER = ("--audience", "builder")


def test_unnamed_checks_beside_a_folder_outside_the_control_side_are_pointed_out(site):
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "true"))
    (site.control / "checks").rename(site.top / "checks")
    site.policy(checks={"public": "../checks/public", "holdout": "../checks/holdout"})
    assert site.json("check")["warnings"] == []
    shutil.copytree(site.top / "checks" / "holdout", site.top / "checks" / "hidden")
    [warning] = site.json("check")["warnings"]
    assert "checks/hidden are not used" in warning


def test_a_shared_check_that_would_show_a_split_checks_files_is_pointed_out(site):
    for name in ("answers", "unit.py"):
        write(site.control / "checks" / "holdout" / name, name)
    split = check("H1", "true", files="answers")
    site.hidden(split, check("H2", "true", isolation="shared", files="unit.py"))
    assert site.json("check")["warnings"] == []
    site.hidden(split, check("H2", "true", isolation="shared", files="*"))
    [warning] = site.json("check")["warnings"]
    assert warning.startswith("H2 is shared") and warning.endswith(": answers")


def test_starting_over_in_the_same_place_needs_no_further_step(site):
    site.run("init", "again", cwd=site.top)
    site.run("approve", cwd=site.top / "again")
    shutil.rmtree(site.top / "again")
    site.run("init", "again", cwd=site.top)
    site.run("check", cwd=site.top / "again")


def test_delivering_what_is_not_pending_does_not_tell_which_promises_have_hidden_checks(site):
    site.visible(check("V1", "true"))
    site.hidden(check("H1", "true", covers="G2"))
    site.run("approve")
    site.run("verify")
    covered, uncovered = (site.run("gate", "merge", "--dry-run", *BUILDER, "--delivers", promise)
                          for promise in ("G2", "G3"))
    assert covered.stdout == uncovered.stdout


def test_one_lax_gate_does_not_let_a_builder_out_of_the_sandbox(site):
    site.visible(check("V1", "true"))
    lax = {"min_isolation": "none"}
    site.policy(gates={"draft": lax, "merge": {}})
    assert "every gate" in site.refusal("verify", "--no-sandbox", *BUILDER)
    site.policy(gates={"draft": lax, "merge": lax})
    site.run("verify", "--no-sandbox", *BUILDER)


def test_a_library_that_many_checks_name_is_stored_once(site):
    folder = site.control / "checks" / "public"
    for number in range(100):
        write(folder / "lib" / f"module{number}", "")
        write(folder / f"case{number}", "")
    site.visible(*(check(f"V{number}", "true", files=["lib/", f"case{number}"])
                   for number in range(100)))
    site.run("approve")
    objects = site.ledger.parent.glob("objects/*/*")
    assert sum(b"lib/module7" in path.read_bytes() for path in objects) == 1
