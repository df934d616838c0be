# For .github/workflows/warrant.yml of the CONTROL repository. See integrations/github/README.md.
name: Warrant

on:
  schedule:
    - cron: "7,37 * * * *"
  workflow_dispatch:
    inputs:
      request:
        description: The number of a pull request to examine again; empty for all that wait

# One run at a time, so that an older verdict never lands on top of a newer one.
concurrency:
  group: warrant
  # Or else each new run would cancel the one that waits, and with it a request by number.
  queue: max

permissions: {}

env:
  OWNER: YOUR-ORG
  CODE: YOUR-CODE
  TARGET: main

jobs:
  gate:
    runs-on: ubuntu-24.04
    environment: warrant
    # The App's token lasts an hour.
    timeout-minutes: 60
    permissions:
      contents: write # for the ledger's branch
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/create-github-app-token@v3
        id: app
        with:
          app-id: ${{ vars.WARRANT_APP_ID }}
          private-key: ${{ secrets.WARRANT_APP_KEY }}
          owner: ${{ env.OWNER }}
          repositories: ${{ env.CODE }}
      - uses: YOUR-ORG/warrant@COMMIT
        with:
          repository: ${{ env.OWNER }}/${{ env.CODE }}
          target: ${{ env.TARGET }}
          token: ${{ steps.app.outputs.token }}
          request: ${{ inputs.request }}
          machine-key: ${{ secrets.WARRANT_MACHINE_KEY }}
          trust: ${{ vars.WARRANT_TRUST }}
