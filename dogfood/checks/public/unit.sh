#!/usr/bin/env bash
# Runs the named suites of unit tests. check runs one suite or all, so their reports are joined.
set -euo pipefail

status=0
for suite; do
    CK_RUN_SUITE=$suite CK_TAP_LOG_FILE_NAME=$PWD/$suite.tap "$WARRANT_WORKSPACE/build/unit-tests" ||
        status=1
done
awk '/^(not )?ok / { sub(/ok [0-9]+/, "ok " ++cases); print }
     /^1\.\./ { planned += substr($0, 4) }
     END { print "1.." planned }' "${@/%/.tap}" >"$WARRANT_REPORT"
exit "$status"
