checks:
  - id: J1
    covers: [G1]
    statement: A model finds the message for a bad argument helpful, in two trials of three.
    strength: judged
    isolation: split
    network: true    # the check's cell only: the builder's program reaches neither model nor key
    secrets: [JUDGE_URL, JUDGE_KEY]
    env: {JUDGE_MODEL: mock}
    trials: 3
    pass_at_least: 2
    run: [python3, judge.py]
