/* A check, as checks.yaml defines it. checks_read.h reads that file, and check_json.h gives the
 * form from which a check's digest is made. */
#pragma once

#include "policy/check_folder.h"
#include "policy/intent/intent.h"
#include "policy/policy.h"
#include "policy/yaml_schema.h"

enum { CHECKS_MOST = 10000, CHECK_MOST_TRIALS = 1000 };
/* `min_tests: any`: one case is enough, however many are skipped. */
#define CHECK_ANY_TESTS UINT64_MAX

typedef struct {
    CheckLabel label;
    VEC(size_t) promises; /* `label.covers`, as places in the intent */
    Isolation isolation;
    Strings regression_for;
    uint64_t trials;
    uint64_t pass_at_least;

    const char *statement;
    Strings command; /* empty if it has a runner */
    TestRunner runner;
    Strings args;
    Strings imports;     /* the packages that its tests reach across the bridge */
    Strings own_cases;   /* patterns of the tests that `cases` names for its promise */
    Strings other_cases; /* the patterns that `cases` names for the other promises */
    Services services;
    Strings secrets;
    CasesFormat report;
    uint64_t min_tests;
    bool passes_on_empty;
    bool in_workspace;
    bool has_imports;      /* set in a stored baseline too, whose checks lack `imports` */
    const char *subfolder; /* of the workspace, in which it runs; or NULL */
    Limits limits;
    Strings env;
    const View *view;
    bool lists_files; /* it sees only `files`, and not its whole folder */
    Strings files;
    const char *salt; /* see salt.h; or NULL */

    const char *manifest; /* the checks.yaml that defines it, for messages */
    size_t line;
} Check;

/* Visible checks first, each kind in the order of its manifest. */
typedef VEC(Check) Checks;

/* NULL if there is no such check. */
const Check *checks_find(const Checks *checks, const char *id);
/* Whether the check reports on single tests, which it does with `tests` or a `report`. */
bool check_has_cases(const Check *check);
bool check_has_files(const Check *check);
/* Whether the check has both `tests` and `files`. It then runs only the tests in those files, and
 * each of them must pass. */
bool check_brings_tests(const Check *check);
/* Whether its result depends on the reference and the base. */
bool check_is_pinned(const Check *check);
