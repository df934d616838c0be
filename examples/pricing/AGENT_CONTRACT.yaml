agent_contract: "1.0.0"
identity: {name: pricing-agent, version: "1.0.0"}

effects:
  authorized:
    filesystem: {read: ["**"], write: [quote]}
    network: []

resources:
  budgets: {max_duration_seconds: 600}

contract:
  postconditions:
    - name: keeps_the_agreed_form
      check: checks.V1.status == "pass"
      enforcement: sync_block
