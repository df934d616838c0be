defaults:
  strength: tested

checks:
  - id: V1
    covers: [C4]
    statement: The command answers in the agreed form, and refuses what is not JSON.
    run: [python3, ask.py, contract.jsonl]

  - id: V2
    covers: [S1, S2, S3]
    statement: The three scenarios come out as written.
    run: [python3, ask.py, scenarios.jsonl]
