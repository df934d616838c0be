# For .github/workflows/ of the CODE repository. It only wakes the control repository, which finds
# out for itself what waits. Assume that a builder can read the token: see
# integrations/github/README.md.
name: Wake Warrant

on:
  # Unlike pull_request, this has the secret for forks too. Nothing is checked out.
  pull_request_target:
    branches: [main]
  merge_group:

permissions: {}

jobs:
  wake:
    runs-on: ubuntu-24.04
    steps:
      - run: gh api "repos/$CONTROL/actions/workflows/warrant.yml/dispatches" -f ref=main
        env:
          CONTROL: YOUR-ORG/YOUR-CONTROL
          GH_TOKEN: ${{ secrets.WARRANT_WAKE_TOKEN }}
