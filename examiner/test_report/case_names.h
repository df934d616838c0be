/* The names of a report's cases, by which one run is compared with another. */
#pragma once

#include "examiner/test_report/test_report.h"

/* Lists a case, unless CASES_MOST_LISTED are listed already. A long name is cut, and ends in a
 * digest of the whole. */
void named_add(Pool *pool, TestReport *cases, CaseOutcome outcome, const char *name);
/* Puts "`group` > " before the names from the place `first` on, unless they would get too long. */
void named_group(Pool *pool, TestReport *cases, size_t first, const char *group);
/* Makes the names distinct, and sorts them. Of cases with one name, the later ones get " #2", " #3"
 * and so on. */
void named_settle(Pool *pool, TestReport *cases);
/* Finds a case, after named_settle. NULL if there is none. */
const NamedCase *named_find(const TestReport *cases, const char *name);
/* A copy of the report, with copies of all its texts. */
TestReport cases_copy(Pool *pool, const TestReport *cases);
