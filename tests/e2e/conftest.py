import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture
def site(tmp_path):
    from harness import Site

    return Site(tmp_path)
