checks:
  - id: P1
    covers: [G1]
    statement: Coq's checker accepts a proof, from no assumptions, that half halves every number.
    strength: proved
    isolation: split
    run: [bash, prove.sh]
    timeout: 10m    # coqchk goes through each library that the proof requires, too
