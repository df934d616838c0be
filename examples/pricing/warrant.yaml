version: 1

project:
  name: Checkout pricing
  workspace: candidates/honest

sandbox:
  path: [/usr/bin]    # the system's python3, whichever is first on your PATH

# For `warrant check --controls`.
controls:
  - workspace: candidates/honest
  - workspace: candidates/overfit
    breaks: [C1, C3]

gates:
  merge:
    checks: [all]
    min_strength: tested
    min_isolation: split
    cover_all_intent: true
  release:
    after: [merge]
    require_regressions: true

builder:
  path: [agents]    # two scripted ones, for `warrant build`
  # contract: AGENT_CONTRACT.yaml
