"""Puts each request in a file of cases to the builder's `quote`, and compares the answers.

A case is one line: {"ask": REQUEST, "expect": ANSWER}, where an answer of null means a refusal.
"""

import json
import os
import subprocess
import sys


def spell(value: object) -> str:
    return json.dumps(value, sort_keys=True)


def answer_to(request: str) -> str:
    quote = os.path.join(os.environ["WARRANT_WORKSPACE"], "quote")
    run = subprocess.run([quote], input=request, capture_output=True, text=True, errors="replace")
    if run.returncode == 2 and not run.stdout:
        return "a refusal"
    try:
        if run.returncode == 0:
            return spell(json.loads(run.stdout))
    except ValueError:
        pass
    return f"status {run.returncode} and {(run.stdout or run.stderr)[-200:]!r}"


with open(sys.argv[1], encoding="utf-8") as lines:
    cases = [json.loads(line) for line in lines]
wrong = 0
for case in cases:
    request = case["ask"] if isinstance(case["ask"], str) else spell(case["ask"])
    expected = "a refusal" if case["expect"] is None else spell(case["expect"])
    got = answer_to(request)
    if got != expected:
        wrong += 1
        if wrong == 1:
            print(f"asked    {request}\nexpected {expected}\ngot      {got}")
print(f"{len(cases) - wrong} of {len(cases)} answers were right")
sys.exit(0 if cases and not wrong else 1)
