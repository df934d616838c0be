"""Chooses the tests of one run, by the variables that the Makefile and tests/run-e2e set.

WARRANT_TEST_EXTENT     quick, usual or all, which is the default
WARRANT_TEST_SANITIZED  not empty if the programs are built with sanitizers
WARRANT_TEST_TURN       0 or 1, if two users share the tests
"""

import os

import pytest

pytest.register_assert_rewrite("harness")

MARKERS = {
    "slow": "it takes seconds, so `make test` leaves it out",
    "toolchain": "it is slow because of a toolchain, so the sanitizers leave it out too",
    "unshared": "only one kind of user can run it",
}
# A quick run has these files, which follow a workspace to its warrant, and one test of each other.
QUICK_FILES = {"test_rules.py", "test_gates.py", "test_formats.py", "test_tampering.py"}


@pytest.fixture
def site(tmp_path):
    from harness import Site

    return Site(tmp_path)


def pytest_configure(config):
    for name, meaning in MARKERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def is_slow(item):
    return bool(item.get_closest_marker("slow") or item.get_closest_marker("toolchain"))


def cross_section(items):
    """One case of each test that is chosen. As a rule, a file's first test shows the plain use."""
    firsts = {}
    for item in items:
        file = item.path.name
        firsts.setdefault((file, item.originalname) if file in QUICK_FILES else file, item)
    return list(firsts.values())


def within(extent, items):
    usual = [item for item in items if not is_slow(item)]
    return {"quick": cross_section(usual), "usual": usual, "all": items}[extent]


def pytest_collection_modifyitems(config, items):
    """Two users each take every other test. Under sanitizers they swap, so that the two builds
    together run each test as both."""
    wanted = set(within(os.environ.get("WARRANT_TEST_EXTENT", "all"), items))
    is_sanitized = bool(os.environ.get("WARRANT_TEST_SANITIZED"))
    turn = os.environ.get("WARRANT_TEST_TURN")

    def is_kept(place, item):
        if item not in wanted or (is_sanitized and item.get_closest_marker("toolchain")):
            return False
        if not turn or item.get_closest_marker("unshared"):
            return True
        return (place + is_sanitized) % 2 == int(turn)

    kept, others = [], []
    for place, item in enumerate(items):
        (kept if is_kept(place, item) else others).append(item)
    config.hook.pytest_deselected(items=others)
    # The slow ones go first, so that no worker is left alone with one at the end.
    items[:] = sorted(kept, key=is_slow, reverse=True)
