#!/usr/bin/env bash
#SBATCH --requeue
#
# One task of an array that `submit` has queued: shard.sbatch RUN verify|mutate SHARDS
# shellcheck disable=SC2154 # the settings give these variables
set -euo pipefail
run=$1 command=$2 shards=$3
# shellcheck source=/dev/null
source "$run/settings"

# A shard's first bundle is its only one, however often Slurm runs the task.
bundle=$run/$command-$SLURM_ARRAY_TASK_ID.bundle
if [[ -e $bundle ]]; then
    echo "$bundle is there already, and stands."
    exit
fi

# A shard of verify records its attempt and its failures itself.
[[ $command != verify ]] || subject+=("${change[@]}" --audience "$audience")

draft=$(mktemp -d "$run/draft-XXXXXXXX")
trap 'rm -rf "$draft"' EXIT
"$warrant" "$command" "${subject[@]}" -j "$SLURM_CPUS_ON_NODE" \
    --shard "$SLURM_ARRAY_TASK_ID/$shards" --bundle "$draft/bundle"
# A task on a node that was given up for lost may still be running. Unlike mv, ln replaces nothing.
ln "$draft/bundle" "$bundle"
