"""Properties of the builder's `share`, which runs in the other cell and never learns the seed."""

import os
import subprocess

from hypothesis import HealthCheck, given, seed, settings, strategies

SEED = int(os.environ["WARRANT_SEED"])
CENTS = strategies.integers(0, 10**9)
PEOPLE = strategies.integers(1, 20)

# Only the seed may decide the result: not the clock, and not examples saved by an earlier run.
settings.register_profile("cell", max_examples=50, database=None, deadline=None,
                          suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("cell")


def share(cents: int, people: int) -> list[int]:
    program = os.path.join(os.environ["WARRANT_WORKSPACE"], "share")
    printed = subprocess.check_output([program, str(cents), str(people)])
    return [int(line) for line in printed.splitlines()]


@seed(SEED)
@given(cents=CENTS, people=PEOPLE)
def test_the_shares_add_up(cents: int, people: int) -> None:
    shares = share(cents, people)
    assert (len(shares), sum(shares)) == (people, cents)


@seed(SEED)
@given(cents=CENTS, people=PEOPLE)
def test_the_shares_are_even(cents: int, people: int) -> None:
    shares = share(cents, people)
    assert max(shares) - min(shares) <= 1
