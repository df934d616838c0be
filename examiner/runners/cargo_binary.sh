#!/bin/bash
# Cargo starts each test program through this, which marks in the output which crate it is and how
# it ends. Cargo's own lines name no package, and it takes any status of 0 for a pass.
artifact=$(grep -sF "\"executable\":\"$1\"" "$WARRANT_ARTIFACTS" | head -n 1)
folder=$WARRANT_FOLDER

# A test that runs cargo itself must not meet this script. None may update what it compares with.
unset "$WARRANT_RUNNER" UPDATE_EXPECT UPDATE_SNAPSHOTS SNAPSHOTS TRYBUILD TRYCMD BLESS INSTA_FORCE_PASS
export INSTA_UPDATE=no

target='"target":\{"kind":\["([^"]*)"[^}]*"name":"([^"]*)","src_path":"([^"]*)"'
# A documentation test is not among the artifacts.
[[ $artifact =~ $target ]] || exec "$@"
case ${BASH_REMATCH[1]} in
test | bin | example | bench) option=--${BASH_REMATCH[1]}=${BASH_REMATCH[2]} ;;
*) option=--lib ;;
esac
printf 'warrant-mark: start %s %s\n' "$option" \
    "$(realpath -ms --relative-to="$folder" "${BASH_REMATCH[3]}")"
"$@"
status=$?
printf '\nwarrant-mark: status %d\n' "$status"
exit "$status"
