"""A hidden check of bench/run: tests of three kinds, which it runs across the bridge and not."""

import os
import subprocess
import time
from typing import Any

import library  # type: ignore[import]
import pytest

CALLS = 20_000
each_of_many: Any = pytest.mark.parametrize("number", range(300))


@each_of_many  # type: ignore[misc]
def test_values(number: int) -> None:
    assert library.describe(number) == {"number": number, "digits": [*str(number)]}


@each_of_many  # type: ignore[misc]
def test_objects(number: int) -> None:
    stack = library.Stack()
    for item in range(10):
        stack.push(item * number)
    assert len(stack) == 10 and stack.pop() == 9 * number


@each_of_many  # type: ignore[misc]
def test_callbacks(number: int) -> None:
    assert library.largest(range(20), lambda item: -item * (number + 1)) == 0


def test_a_call() -> None:
    start = time.perf_counter()
    for number in range(CALLS):
        library.add(number, 1)
    print(f"seconds: {(time.perf_counter() - start) / CALLS}")


def test_a_round_trip() -> None:
    with subprocess.Popen(["warrant-run", "cat"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as echo:
        assert echo.stdin and echo.stdout
        start = time.perf_counter()
        for _ in range(CALLS):
            os.write(echo.stdin.fileno(), b"1")
            os.read(echo.stdout.fileno(), 1)
        print(f"seconds: {(time.perf_counter() - start) / CALLS}")
