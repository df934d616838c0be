# In the place of gate.yml, where the checks need several machines. A run examines one commit.
name: Warrant

on:
  schedule:
    - cron: "*/10 * * * *"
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
  plan:
    runs-on: ubuntu-24.04
    environment: warrant
    outputs:
      plan: ${{ steps.plan.outputs.plan }}
    steps:
      - uses: actions/create-github-app-token@v3
        id: app
        with:
          app-id: ${{ vars.WARRANT_APP_ID }}
          private-key: ${{ secrets.WARRANT_APP_KEY }}
          owner: ${{ env.OWNER }}
          repositories: ${{ env.CODE }}
      - uses: YOUR-ORG/warrant@COMMIT
        id: plan
        with:
          repository: ${{ env.OWNER }}/${{ env.CODE }}
          target: ${{ env.TARGET }}
          token: ${{ steps.app.outputs.token }}
          mode: plan
          request: ${{ inputs.request }}

  shard:
    needs: plan
    if: needs.plan.outputs.plan != ''
    runs-on: ubuntu-24.04
    environment: warrant
    permissions:
      contents: write # for the ledger's branch
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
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
          permission-contents: read
      - uses: YOUR-ORG/warrant@COMMIT
        with:
          repository: ${{ env.OWNER }}/${{ env.CODE }}
          target: ${{ env.TARGET }}
          token: ${{ steps.app.outputs.token }}
          mode: shard
          plan: ${{ needs.plan.outputs.plan }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          bundles: ${{ runner.temp }}/bundles
          bundle-secret: ${{ secrets.WARRANT_BUNDLE_SECRET }}
          machine-key: ${{ secrets.WARRANT_EXAMINER_KEY }}
          trust: ${{ vars.WARRANT_TRUST }}
      - uses: actions/upload-artifact@v6
        with:
          name: bundle-${{ matrix.shard }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/bundles
          retention-days: 1

  collect:
    needs: [plan, shard]
    # Also after a lost or cancelled shard: what the others found is recorded, and the gate denies.
    if: always() && needs.plan.outputs.plan != ''
    runs-on: ubuntu-24.04
    environment: warrant
    permissions:
      contents: write # for the ledger's branch
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          pattern: bundle-*
          merge-multiple: true
          path: ${{ runner.temp }}/bundles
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
          mode: collect
          plan: ${{ needs.plan.outputs.plan }}
          bundles: ${{ runner.temp }}/bundles
          bundle-secret: ${{ secrets.WARRANT_BUNDLE_SECRET }}
          machine-key: ${{ secrets.WARRANT_MACHINE_KEY }}
          trust: ${{ vars.WARRANT_TRUST }}
