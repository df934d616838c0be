version: 1

project:
  name: A helpful refusal
  workspace: candidates/helpful

sandbox:
  path: [/usr/bin]    # the system's python3, whichever is first on your PATH

gates:
  merge:
    min_strength: judged    # by default a gate takes no model's word
    min_isolation: split
    cover_all_intent: true
