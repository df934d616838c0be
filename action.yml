# For a workflow of the private control repository. See integrations/github/README.md.
name: Warrant
description: Examines the merges that wait in a code repository, and posts a commit status on each.

inputs:
  repository:
    description: The code repository, as OWNER/NAME.
    required: true
  target:
    description: The protected branch that requests are merged into.
    required: true
  token:
    description: A GitHub App's token that reads the code and its pull requests, and writes statuses.
    required: true
  machine-key:
    description: The machine's private key, as PEM. Every mode but plan needs it.
  trust:
    description: A principal's public key as PEM, its ID, or the digest of an entry. Every mode but plan needs it.
  ledger-token:
    description: A token that may push to project.remote.
    default: ${{ github.token }}
  control:
    description: The folder that holds warrant.yaml.
    default: .
  folder:
    description: The package's folder in the code repository, if the workspace is not its top.
  submodule-servers:
    description: Other servers from which submodules may be fetched, such as https://gitlab.com, with spaces between them.
  gate:
    description: The gate to ask.
    default: merge
  request:
    description: The number of one pull request to examine again. Without it, all that have no verdict.
  attempts-per:
    description: What attempts are counted for, author or request.
    default: author
  mode:
    description: gate; or for a matrix, plan, shard and collect.
    default: gate
  plan:
    description: For shard and collect, the output of plan.
  shard:
    description: For shard, its share as I/N.
  bundles:
    description: For shard and collect, the folder of sealed bundles.
  bundle-secret:
    description: For shard and collect, 32 or more random characters that seal the bundles.
  server-url:
    description: Where the repositories are.
    default: ${{ github.server_url }}
  api-url:
    description: Where the REST API is.
    default: ${{ github.api_url }}

outputs:
  plan:
    description: In the mode plan, the merge to examine. It is empty if none waits.
    value: ${{ steps.warrant.outputs.plan }}

runs:
  using: composite
  steps:
    - name: Install Warrant
      if: inputs.mode != 'plan'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/ci/install" >>"$GITHUB_PATH"'

    - name: Let Warrant make cells under AppArmor
      if: inputs.mode != 'plan'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/ci/allow-cells"'

    - name: Run Warrant
      id: warrant
      shell: bash
      # With exec, the signal of a cancelled run reaches the script.
      run: exec python3 -I "$GITHUB_ACTION_PATH/integrations/ci/warrant-ci" "$WARRANT_CI_MODE"
      env:
        WARRANT_CI_FORGE: github
        WARRANT_CI_REPOSITORY: ${{ inputs.repository }}
        WARRANT_CI_TARGET: ${{ inputs.target }}
        WARRANT_CI_TOKEN: ${{ inputs.token }}
        WARRANT_CI_MACHINE_KEY: ${{ inputs.machine-key }}
        WARRANT_CI_TRUST: ${{ inputs.trust }}
        WARRANT_CI_LEDGER_TOKEN: ${{ inputs.ledger-token }}
        WARRANT_CI_CONTROL: ${{ inputs.control }}
        WARRANT_CI_FOLDER: ${{ inputs.folder }}
        WARRANT_CI_SUBMODULE_SERVERS: ${{ inputs.submodule-servers }}
        WARRANT_CI_GATE: ${{ inputs.gate }}
        WARRANT_CI_REQUEST: ${{ inputs.request }}
        WARRANT_CI_ATTEMPTS_PER: ${{ inputs.attempts-per }}
        WARRANT_CI_MODE: ${{ inputs.mode }}
        WARRANT_CI_PLAN: ${{ inputs.plan }}
        WARRANT_CI_SHARD: ${{ inputs.shard }}
        WARRANT_CI_BUNDLES: ${{ inputs.bundles }}
        WARRANT_CI_BUNDLE_SECRET: ${{ inputs.bundle-secret }}
        WARRANT_CI_SERVER_URL: ${{ inputs.server-url }}
        WARRANT_CI_API_URL: ${{ inputs.api-url }}
