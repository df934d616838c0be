defaults:
  strength: tested
  isolation: split

checks:
  - id: H1
    covers: [G1, S1, S2]
    statement: The discount starts above $100.00, and is a tenth of the subtotal.
    run: [python3, ask.py, threshold.jsonl]

  - id: H2
    covers: [C1]
    statement: A discount is rounded down to whole cents.
    run: [python3, ask.py, rounding.jsonl]
    tags: [money]

  - id: H3
    covers: [G2, S3]
    statement: Only membership decides the cost of shipping.
    run: [python3, ask.py, shipping.jsonl]

  - id: H4
    covers: [C2]
    statement: Totals add up, from an empty basket to a huge one.
    run: [python3, ask.py, totals.jsonl]
    tags: [money]

  - id: H5
    covers: [C3]
    statement: Each kind of invalid request is refused.
    run: [python3, ask.py, invalid.jsonl]
