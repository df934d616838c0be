#!/usr/bin/env bash
#SBATCH --requeue
#
# Records the bundles of a run and asks the gate: gate.sbatch RUN
# It needs nothing of Slurm, and can be run again: a bundle is recorded once.
# shellcheck disable=SC2154 # the settings give these variables
set -uo pipefail
shopt -s nullglob
run=$1
# shellcheck source=/dev/null
source "$run/settings" || exit 2

# A failure or a missing shard is for the gate to deny. After a refusal nothing was recorded, and the
# gate must not be asked: it would judge by older evidence alone.
collect() {
    local bundles=("$run/$1"-*.bundle)
    shift
    ((${#bundles[@]} == 0)) ||
        "$warrant" collect "${bundles[@]}" "${subject[@]}" "${change[@]}" "${base[@]}" "$@" ||
        (($? == 1))
}

decide() {
    collect verify --audience "$audience" || return 2
    # Mutants are no builder's to see.
    if ! collect mutate >>"$run/mutate.log" 2>&1; then
        echo "The bundles of mutate were refused; $run/mutate.log tells why." >&2
        return 2
    fi
    "$warrant" gate "$action" "${subject[@]}" "${change[@]}" --audience "$audience"
}

decide
status=$?
((status <= 1)) || status=2
echo "$status" >"$run/status"
exit "$status"
