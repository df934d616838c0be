"""Spans of time, as people write them."""

import re

SECONDS = {"s": 1, "m": 60, "h": 3600}


def parse(text: str) -> int:
    """The seconds in a span such as "1h30m"."""
    parts = re.findall(r"(\d+)(\w)", text)
    if not re.fullmatch(rf"(\d+[{''.join(SECONDS)}])+", text):
        raise ValueError(f"no span: {text!r}")
    return sum(int(count) * SECONDS[unit] for count, unit in parts)
