/* The list of the test runners that a check's `tests:` can name. The enum, the names and the table
 * of runners are all made from this list. examiner/runners/runner.h says how to add a runner. */
#pragma once

/* The language in which a runner's tests can call the code under test across the bridge. */
typedef enum { BRIDGE_NONE, BRIDGE_PYTHON, BRIDGE_JAVASCRIPT } BridgeLanguage;

/* The columns are:
 * - an ID, which gives the enum value RUNNER_<ID> and the name of the RunnerRow, <ID>_ROW;
 * - the name in policies, which is stored and so must never change;
 * - the BridgeLanguage;
 * - the rank in detection. A repository often has scripts in a second language, so several runners
 *   may detect a suite in it. The lowest rank wins.
 *
 * Messages list the runners in this order. */
#define RUNNER_LIST(X)                                                                             \
    X(PYTEST, "pytest", BRIDGE_PYTHON, 60)                                                         \
    X(UNITTEST, "unittest", BRIDGE_PYTHON, 70)                                                     \
    X(NODE, "node", BRIDGE_JAVASCRIPT, 90)                                                         \
    X(VITEST, "vitest", BRIDGE_JAVASCRIPT, 40)                                                     \
    X(JEST, "jest", BRIDGE_JAVASCRIPT, 50)                                                         \
    X(GO, "go", BRIDGE_NONE, 20)                                                                   \
    X(CARGO, "cargo", BRIDGE_NONE, 10)                                                             \
    X(CTEST, "ctest", BRIDGE_NONE, 80)                                                             \
    X(MAVEN, "maven", BRIDGE_NONE, 30)

#define AS_ENUM_VALUE(id, name, bridge, rank) RUNNER_##id,
/* A check that has `run:` instead of `tests:` has RUNNER_NONE. */
typedef enum { RUNNER_NONE, RUNNER_LIST(AS_ENUM_VALUE) } TestRunner;
#undef AS_ENUM_VALUE

/* Indexed by TestRunner, and ended by NULL. */
extern const char *const RUNNER_NAMES[];

BridgeLanguage runner_bridge_language(TestRunner runner);
