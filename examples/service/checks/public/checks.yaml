checks:
  - id: V1
    covers: [G1, G2]
    statement: It greets, and names its release.
    strength: tested
    cwd: workspace
    run: |
      RELEASE=trial python3 -c 'import service
      assert service.answer("/").startswith("Hello") and service.answer("/release") == "trial"'
