#!/usr/bin/env bash
exec /usr/bin/python3 -m pytest -q --tb=short --junitxml="$WARRANT_REPORT" "$@"
