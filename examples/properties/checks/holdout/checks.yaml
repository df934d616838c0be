defaults:
  strength: tested
  isolation: split
  report: junit

checks:
  - id: H1
    covers: [G1]
    statement: For random bills, each person has a share and no cent is lost.
    run: /usr/bin/python3 -m pytest -q --tb=short --junitxml=$WARRANT_REPORT shares.py -k add_up

  - id: H2
    covers: [G2]
    statement: For random bills, the shares are within a cent of each other.
    run: /usr/bin/python3 -m pytest -q --tb=short --junitxml=$WARRANT_REPORT shares.py -k even
