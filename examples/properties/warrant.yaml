version: 1

project:
  name: Sharing a bill
  workspace: candidates/right

controls:
  - workspace: candidates/right
  - workspace: candidates/wrong
    breaks: [G2]

gates:
  merge:
    min_isolation: split
    cover_all_intent: true
