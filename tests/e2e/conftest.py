import os

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture
def site(tmp_path):
    from harness import Site

    return Site(tmp_path)


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: most of its time goes to a toolchain")


def pytest_collection_modifyitems(config, items):
    """Where tests/run-e2e runs the tests as two users at once, they share the slow ones. Under
    sanitizers they share all, and leave the slow ones to the plain build."""
    turn = os.environ.get("WARRANT_TEST_TURN")
    is_sanitized = bool(os.environ.get("WARRANT_TEST_SANITIZED"))
    kept, others = [], []
    for place, item in enumerate(items):
        is_slow = item.get_closest_marker("slow") is not None
        is_others = turn is not None and (is_slow or is_sanitized) and place % 2 != int(turn)
        (others if is_others or (is_slow and is_sanitized) else kept).append(item)
    config.hook.pytest_deselected(items=others)
    items[:] = kept
