# Each min_tests is the number of cases that ran when it was last set.
defaults:
  strength: tested
  timeout: 10m
  report: junit

checks:
  # The rules, tried on the program from outside.
  - id: rule-1
    covers: [R1]
    statement: An unapproved or changed project earns nothing.
    run: [bash, pytest.sh, rules.py, -k, rule_1]
    min_tests: 4
  - id: rule-2
    covers: [R2]
    statement: A builder's own keys, checks and policy grade nothing.
    run: [bash, pytest.sh, rules.py, -k, rule_2]
    min_tests: 3
  - id: rule-3
    covers: [R3]
    statement: A builder's views name the unmet promise, and no part of the hidden check.
    run: [bash, pytest.sh, rules.py, -k, rule_3]
    min_tests: 3
  - id: rule-4
    covers: [R4]
    statement: A changed workspace or check needs new evidence.
    run: [bash, pytest.sh, rules.py, -k, rule_4]
    min_tests: 3
  - id: rule-5
    covers: [R5]
    statement: A check that is missing, fails or cannot start earns nothing.
    run: [bash, pytest.sh, rules.py, -k, rule_5]
    min_tests: 4
  - id: rule-6
    covers: [R6]
    statement: A decision is the same in any environment, and runs no check.
    run: [bash, pytest.sh, rules.py, -k, rule_6]
    min_tests: 1
  - id: rule-7
    covers: [R7]
    statement: Each step adds to the ledger, and a cut or altered ledger is refused.
    run: [bash, pytest.sh, rules.py, -k, rule_7]
    min_tests: 3

  # The unit tests.
  - id: unit-gate
    covers: [R1, R3, R4, R5, R6]
    statement: The gatekeeper decides as its tables and properties say.
    run: [bash, unit.sh, gate, gate_properties]
    report: tap
    min_tests: 85
  - id: unit-ledger
    covers: [R2, R4, R7]
    statement: Entries and evidence count only unaltered, and from a key with the right role.
    run: [bash, unit.sh, ledger]
    report: tap
    min_tests: 49
  - id: unit-policy
    covers: [R1]
    statement: Intent and policy are read strictly, and their digests follow their meaning.
    run: [bash, unit.sh, policy, intent, yaml]
    report: tap
    min_tests: 190
  - id: unit-snapshot
    covers: [R4]
    statement: A snapshot's digest changes with its content, and with nothing else.
    run: [bash, unit.sh, snapshot]
    report: tap
    min_tests: 42
  - id: unit-cases
    covers: [R5]
    statement: A report that is cut short, failed or skipped is read as such.
    run: [bash, unit.sh, cases]
    report: tap
    min_tests: 76
  - id: unit-json
    covers: [R7]
    statement: What is recorded has one spelling.
    run: [bash, unit.sh, json]
    report: tap
    min_tests: 51

  # The end-to-end tests that bear on a rule and make no cell.
  - id: e2e-approvals
    covers: [R1]
    statement: A principal is shown what changed, and signs only that; no other key signs for one.
    run: >-
      bash pytest.sh $WARRANT_WORKSPACE/tests/e2e/test_{approvals,keys}.py
      -k 'shows_each_change or only_one_of_layout or lost_files_hide or expect_signs_only
      or that_a_ci_key_has_signed'
    min_tests: 6
  - id: e2e-hidden
    covers: [R3]
    statement: Errors and report files give nothing hidden away.
    run: >-
      bash pytest.sh $WARRANT_WORKSPACE/tests/e2e/test_{rules,report}.py
      -k 'errors_on_the_control_side or refused_inside_the_workspace
      or not_follow_a_link_in_the_workspace'
    min_tests: 9
  - id: e2e-snapshots
    covers: [R4]
    statement: A folder or an archive has the digest of exactly its files.
    run: >-
      bash pytest.sh $WARRANT_WORKSPACE/tests/e2e/test_{snapshot,archives}.py
      -k 'not checks_see_all_of_an_archive'
    min_tests: 56
  - id: e2e-demands
    covers: [R5]
    statement: A gate demands each check that it selects, run in a cell.
    run: >-
      bash pytest.sh $WARRANT_WORKSPACE/tests/e2e/test_{gates,rules}.py
      -k 'demands_the_checks_that_it_selects or evidence_from_outside_a_cell'
    min_tests: 6
  - id: e2e-ledger
    covers: [R7]
    statement: The ledger bears rival writers and a torn line, and an old one still counts.
    run: >-
      bash pytest.sh $WARRANT_WORKSPACE/tests/e2e/test_{ledger,formats}.py
      -k 'writers_of_the_same_incident or torn_first_line or approval_and_evidence_still_count'
    min_tests: 3
