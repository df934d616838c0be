import os

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture
def site(tmp_path):
    from harness import Site

    return Site(tmp_path)


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: most of its time goes to a toolchain")
    config.addinivalue_line("markers", "unshared: only one kind of user can run it")


def pytest_collection_modifyitems(config, items):
    """Where tests/run-e2e runs as two users at once, each takes every other test. Under sanitizers
    they swap, so that the two builds run each test as both, and leave out the slow ones."""
    turn = os.environ.get("WARRANT_TEST_TURN")
    is_sanitized = bool(os.environ.get("WARRANT_TEST_SANITIZED"))

    def is_kept(place, item):
        if is_sanitized and item.get_closest_marker("slow"):
            return False
        if not turn or item.get_closest_marker("unshared"):
            return True
        return (place + is_sanitized) % 2 == int(turn)

    kept, others = [], []
    for place, item in enumerate(items):
        (kept if is_kept(place, item) else others).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = kept
