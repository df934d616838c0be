/* Reads what `cargo test` prints, among the marks of cargo.sh and cargo_binary.sh.
 *
 * A case is named "tests/parse.rs::dates::zone", or "doc CRATE: src/lib.rs - Date::parse". */
#pragma once

#include "examiner/runners/runner.h"

MUST_CHECK bool cargo_read_report(Pool *pool, const RunnerEnd *end, RunnerReport *report,
                                  Error *error);
