# shellcheck shell=bash disable=SC1091,SC2030,SC2031,SC2034
# Makes the two calls of a `tests:` check, and joins their reports: a line with the tripwire's status
# and both sizes, the suite's report, the tripwire's report, and the end of the tripwire's output.
warrant_files=$WARRANT_CHECK_DIR/.warrant-runner
warrant_folder=$(mktemp -d) || exit
tools=$warrant_files/tools
scratch=$warrant_folder/scratch
suite_report=$warrant_folder/suite
mkdir "$scratch" || exit

(WARRANT_REPORT=$suite_report && . "$warrant_files/suite.sh")
warrant_status=$?
[ -e "$warrant_files/tripwire.sh" ] || exit "$warrant_status"

(WARRANT_REPORT=$warrant_folder/tripwire && . "$warrant_files/tripwire.sh") >"$warrant_folder/output" 2>&1
warrant_tripwire_status=$?

cd "$warrant_folder" || exit
touch suite tripwire
{
    echo "$warrant_tripwire_status $(wc -c <suite) $(wc -c <tripwire)"
    cat suite tripwire
    tail -c 2000 output
} >"$WARRANT_REPORT"
exit "$warrant_status"
