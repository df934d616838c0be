version: 1

project:
  name: A helpful refusal
  workspace: candidates/helpful

gates:
  merge:
    min_strength: judged    # by default a gate takes no model's word
    min_isolation: split
    cover_all_intent: true
