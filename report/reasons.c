#include "report/reasons.h"

#include "base/clock.h"
#include "report/shared_rows.h"

#include <inttypes.h>
#include <string.h>

static const char *const STOPPED_BY[CAUSE_COUNT] = {
    [CAUSE_SETUP] = "was not run, since setup failed",
    [CAUSE_SERVICE] = "was not run, since a service of it never got ready",
    [CAUSE_SPLIT] = "used a file that split keeps in the other cell",
    [CAUSE_BUILD] = "brings tests with which the code does not build",
    [CAUSE_NONE] = "ended in an error",
    [CAUSE_SANDBOX] = "got no cell to run in; verify again",
    [CAUSE_START] = "could not be started",
    [CAUSE_TIMEOUT] = "was stopped by its timeout",
    [CAUSE_MEMORY] = "was stopped by its limit on memory",
    [CAUSE_PROCESSES] = "was stopped by its limit on processes",
    [CAUSE_DISK] = "was stopped by its limit on disk",
    [CAUSE_OUTPUT] = "was stopped by its limit on output",
    [CAUSE_LOST] = "was killed before it could report",
};

static const char *sample_text(Pool *pool, const NameSample *sample) {
    const char *first = strings_join(pool, &sample->first, ", ");
    const uint64_t more = sample->count - sample->first.count;
    return more > 0 ? pool_printf(pool, "%s and %" PRIu64 " more", first, more) : first;
}

static const char *say_of_pinned_failure(Pool *pool, const Check *check, const PinnedRun *pinned) {
    const char *cure =
        "Mend the code; or, if the tests must change, ask a principal to run `warrant pin`";
    if (check->label.hidden)
        return "failed with the pinned tests and harness in the place of this snapshot's";
    if (pinned->tests.count > 0)
        return pool_printf(pool, "no longer passes pinned tests: %s. %s",
                           sample_text(pool, &pinned->tests), cure);
    return pool_printf(pool, "fails with the pinned files put back: %s. %s",
                       sample_text(pool, &pinned->files), cure);
}

static const char *say_of_failure(Pool *pool, const Check *check, const Finding *finding) {
    const PinnedRun *pinned = finding->pinned;
    if (pinned && pinned->has_failed_pinned)
        return say_of_pinned_failure(pool, check, pinned);
    Buf text = buf_new(pool);
    buf_puts(&text, "failed");
    if (check->statement)
        buf_printf(&text, ": %s", out_flatten(pool, check->statement));
    if (pinned && pinned->tests.count > 0)
        buf_printf(&text, " (failing: %s)", sample_text(pool, &pinned->tests));
    return text.data;
}

/* What follows the check's name. */
static const char *say_of_check(Pool *pool, const Reason *reason) {
    const Check *check = reason->check;
    switch (reason->code) {
    case REASON_NO_EVIDENCE:
        if (reason->has_other_pinning)
            return "has no result against the present reference and base; run `warrant verify`, "
                   "with the same --merge-into if any";
        return "has no result for this snapshot; run `warrant verify`";
    case REASON_NOT_PINNED:
        return "runs tests that no principal has pinned; a principal must run `warrant pin`";
    case REBUTTAL_FAILING_TESTS:
        return pool_printf(pool,
                           "has tests that fail or are flaky on the base, and so bind nobody: %s",
                           sample_text(pool, &reason->finding->pinned->tests));
    case REBUTTAL_UNPINNED_TESTS:
        return pool_printf(pool, "ran changed tests inside source files, which are not pinned: %s",
                           sample_text(pool, &reason->finding->pinned->files));
    case REBUTTAL_SHARED_TESTS:
        return pool_printf(pool,
                           "has tests that did not cross the bridge, so the code could have forged "
                           "their results: %s",
                           sample_text(pool, &reason->finding->pinned->uncrossed));
    case REBUTTAL_BUILDERS_TESTS:
        return "ran only tests that the builder wrote";
    case REASON_CHECK_FAILED:
        return say_of_failure(pool, check, reason->finding);
    case REASON_CHECK_ERROR:
        return STOPPED_BY[reason->finding->cause];
    case REASON_FLAKY:
        return "is flaky: it has both failed and passed on this snapshot, and the failure stands "
               "until a principal runs `warrant reopen`";
    case REASON_WEAK_STRENGTH:
        return pool_printf(pool, "is %s, and the gate %s demands %s",
                           STRENGTH_NAMES[check->label.strength], reason->gate->name,
                           STRENGTH_NAMES[reason->gate->min_strength]);
    case REASON_WEAK_ISOLATION:
        return reason->finding->isolation == ISOLATION_NONE
                   ? pool_printf(pool, "ran without a sandbox, which the gate %s does not accept",
                                 reason->gate->name)
                   : pool_printf(pool, "is shared, and the gate %s demands split",
                                 reason->gate->name);
    case REASON_STALE_EVIDENCE:
        return pool_printf(
            pool,
            "passed at %s, and the gate %s demands a pass in the last %s; run `warrant verify`",
            clock_format(pool, reason->finding->time), reason->gate->name,
            clock_format_span(pool, reason->gate->max_age));
    case REASON_VOID_EVIDENCE:
        return "passed only by the word of a key that was compromised; run `warrant verify`";
    case REBUTTAL_UNSANDBOXED:
        return "ran without a sandbox";
    case REBUTTAL_NETWORK:
        return "could use the network";
    case REBUTTAL_EARLIER_ERROR:
        return "passed, but the machinery failed on another run of it";
    case REBUTTAL_TRIALS:
        return pool_printf(pool, "had to pass only %" PRIu64 " of %" PRIu64 " trials",
                           check->pass_at_least, check->trials);
    case REBUTTAL_REOPENED:
        return "failed on this snapshot, and a principal set that failure aside";
    default:
        return REASON_NAMES[reason->code];
    }
}

static const char *say_of_check_quality(Pool *pool, const Reason *reason) {
    switch (reason->code) {
    case REASON_NO_CONTROLS:
        return pool_printf(pool,
                           "the gate %s demands that a principal or CI has run `warrant check "
                           "--controls` on the present checks",
                           reason->gate->name);
    case REASON_CONTROLS_FAILED:
        return pool_printf(pool,
                           "the checks did not pass their controls (entry %" PRIu64
                           "), which the gate %s demands; `warrant check --controls` tells why",
                           reason->controls->stamp.seq, reason->gate->name);
    case REASON_NO_MUTATION_SCORE:
        return pool_printf(pool,
                           "the gate %s demands that a principal or CI has run `warrant mutate` on "
                           "this snapshot, with the present checks",
                           reason->gate->name);
    case REASON_LOW_MUTATION_SCORE:
        return pool_printf(pool,
                           "the mutation score is %s (entry %" PRIu64
                           "), and the gate %s demands %" PRIu64 "%%",
                           score_text(pool, reason->mutation), reason->mutation->stamp.seq,
                           reason->gate->name, reason->gate->min_mutation_score.value);
    case REASON_NO_SIGNOFF:
        return pool_printf(pool,
                           "the risk of this change (%s) demands that a principal runs `warrant "
                           "signoff %s` for this snapshot",
                           out_list(pool, &reason->demands->classes), reason->gate->name);
    case REASON_OUT_OF_CREDIT:
        return pool_printf(
            pool,
            "this change takes a bond of %" PRIu64 ", and %s has %" PRId64
            " of credit; a principal can run `warrant signoff %s` or `warrant bond grant`",
            reason->demands->bond.amount, reason->demands->bond.builder, reason->demands->available,
            reason->gate->name);
    case REBUTTAL_MUTANTS:
        return pool_printf(
            pool, "the mutation score is %s, of %" PRIu64 " that could be made (entry %" PRIu64 ")",
            score_text(pool, reason->mutation), reason->mutation->possible,
            reason->mutation->stamp.seq);
    default:
        return REASON_NAMES[reason->code];
    }
}

static const char *say_of_violation(Pool *pool, const Violation *violation) {
    static const char *const WAYS_OUT[] = {[SCOPE_SNAPSHOT] = "if that is not the agent's doing,",
                                           [SCOPE_RUN] =
                                               "that stands until a later run keeps it, or",
                                           [SCOPE_CHANGE] = "that stands until"};
    const char *what = pool_printf(pool, "(%s, entry %" PRIu64 "): %s", violation->clause,
                                   violation->stamp.seq, violation->message);
    if (!violation->is_blocking)
        return pool_printf(pool, "the contract warns %s", what);
    return pool_printf(pool,
                       "the contract was violated %s; %s a principal runs `warrant reopen "
                       "--violations --change %s`",
                       what, WAYS_OUT[violation->scope],
                       text_shell_quote(pool, text_percent_decode(pool, violation->change)));
}

static const char *say_of_conduct(Pool *pool, const Reason *reason) {
    switch (reason->code) {
    case REASON_TOO_MANY_ATTEMPTS:
        return pool_printf(pool,
                           "%s of this change failed hidden checks, and the gate %s allows %" PRIu64
                           ", until a principal runs `warrant reopen --attempts`",
                           text_count(pool, reason->attempts, "snapshot"), reason->gate->name,
                           reason->most_attempts);
    case REASON_VIOLATION:
    case REBUTTAL_CONTRACT_WARNING:
        return say_of_violation(pool, reason->violation);
    case REASON_CONTRACT_UNCHECKED:
        return "this snapshot has not been examined under the contract for this change; run "
               "`warrant verify`, with the same --change. If that does not help, the change has no "
               "base: a principal gives --base, or runs `warrant reopen --violations`";
    case REASON_RUN_UNFINISHED:
        return "this change's last run has not ended, so it was not held to the contract; if it "
               "was killed, build again";
    case REBUTTAL_ATTEMPTS:
        return pool_printf(pool,
                           "%s failed hidden checks for this change, and %zu in all; each verdict "
                           "told a little of them",
                           text_count(pool, reason->attempts, "snapshot"), reason->attempts_in_all);
    case REBUTTAL_NO_RUN:
        return "no run of `warrant build` for this change was held to the contract's conditions, "
               "budgets and network";
    case REBUTTAL_ASSUMED_BASE:
        return "files that may not be written were compared only with a snapshot that happened to "
               "be examined first; `verify --base` names a better one";
    default:
        return say_of_check_quality(pool, reason);
    }
}

static const char *say(Pool *pool, const Reason *reason) {
    const char *promises = out_list(pool, &reason->promises);
    if (reason->check)
        return pool_printf(pool, "%s (%s) %s", reason->check->label.id, promises,
                           say_of_check(pool, reason));
    switch (reason->code) {
    case REASON_NOT_APPROVED:
        return "no principal's approval of the intent, checks and policy stands: `warrant approve`";
    case REASON_BASELINE_CHANGED:
        return "the intent, checks or policy have changed since they were approved: `warrant "
               "approve`";
    case REASON_NO_CHECKS:
        return pool_printf(pool, "every check that the gate %s selects is pending, so none binds",
                           reason->gate->name);
    case REASON_UNCOVERED:
        return pool_printf(pool, "no check of the gate %s covers %s", reason->gate->name, promises);
    case REASON_INCIDENT_OPEN:
        return pool_printf(pool, "the incident %s is open: no check has \"regression_for: [%s]\"",
                           reason->incident, reason->incident);
    case REASON_PRIOR_GATE:
        return pool_printf(pool, "the gate %s must grant first, and does not", reason->gate->name);
    case REASON_TOO_FEW_APPROVALS:
        return pool_printf(
            pool,
            "the gate %s needs the approval of %" PRIu64 " principals' keys%s, and has %" PRIu64,
            reason->gate->name, reason->required,
            reason->required > reason->gate->approvals ? ", as an earlier policy demanded" : "",
            reason->approvals);
    case REASON_REVOKED:
        return pool_printf(pool,
                           "entry %" PRIu64 " has revoked this snapshot's warrant for %s, until a "
                           "principal runs `warrant reopen %s`",
                           reason->revocation->stamp.seq, reason->gate->name, reason->gate->name);
    case REBUTTAL_REINSTATED:
        return pool_printf(pool,
                           "entry %" PRIu64
                           " revoked a warrant of this snapshot, and a principal has reopened it",
                           reason->revocation->stamp.seq);
    case REBUTTAL_UNCHECKED:
        return pool_printf(pool, "no check of this gate covers %s", promises);
    case REBUTTAL_PENDING:
        return pool_printf(pool, "pending, and so not demanded: %s", promises);
    case REBUTTAL_VISIBLE_ONLY:
        return pool_printf(pool, "only checks that the builder can see cover %s", promises);
    case REBUTTAL_JUDGED_ONLY:
        return pool_printf(pool, "only judged checks cover %s", promises);
    case REBUTTAL_SHARED_ONLY:
        return pool_printf(pool, "only checks that share a cell with the builder's code cover %s",
                           promises);
    case REBUTTAL_NETWORK:
        return "a step of setup could use the network";
    case REBUTTAL_SETUP:
        return "the checks may have run what setup built, which does not ship with the snapshot";
    case REBUTTAL_INCIDENT_UNGUARDED:
        return pool_printf(pool, "no check of this gate guards against the incident %s",
                           reason->incident);
    case REBUTTAL_LEFT_OUT:
        return pool_printf(pool, "%s left out of the snapshot: %s%s",
                           text_count(pool, reason->count, "path"),
                           strings_join(pool, &reason->paths, ", "),
                           reason->count > reason->paths.count ? ", ..." : "");
    default:
        return say_of_conduct(pool, reason);
    }
}

static Note note_of(Pool *pool, const Reason *reason) {
    return (Note){.code = REASON_NAMES[reason->code],
                  .message = text_clean(pool, say(pool, reason)),
                  .gate = reason->gate ? reason->gate->name : NULL,
                  .check = reason->check ? reason->check->label.id : NULL,
                  .incident = reason->incident,
                  .promises = reason->promises};
}

Notes notes_for_principal(Pool *pool, const Reasons *reasons) {
    Notes notes = {0};
    EACH (reason, *reasons)
        VEC_PUSH(pool, &notes, note_of(pool, reason));
    return notes;
}

static Disclosure telling_of(const Reason *reason) {
    return reason_disclosure(reason->code, reason->finding ? reason->finding->cause : CAUSE_NONE);
}

static bool is_unmet(const Reason *reason) {
    return telling_of(reason) == DISCLOSE_UNMET;
}

bool *notes_unmet(Pool *pool, const Intent *intent, const Reasons *reasons, bool only_hidden) {
    bool *unmet = pool_alloc(pool, intent->promises.count, sizeof(bool));
    EACH (reason, *reasons)
        if (is_unmet(reason) && (reason->check->label.hidden || !only_hidden))
            EACH (place, reason->check->promises)
                unmet[*place] = true;
    return unmet;
}

static bool is_open(const Reason *reason) {
    return reason->check ? !reason->check->label.hidden : telling_of(reason) == DISCLOSE_ALL;
}

Notes notes_for_builder(Pool *pool, const Intent *intent, const Reasons *reasons) {
    Notes notes = {0};
    bool is_unverified = false;
    bool needs_principal = false;
    bool is_shut_out = false;
    EACH (reason, *reasons) {
        is_shut_out |= reason->code == REASON_TOO_MANY_ATTEMPTS;
        if (is_open(reason))
            VEC_PUSH(pool, &notes, note_of(pool, reason));
        else if (telling_of(reason) == DISCLOSE_UNVERIFIED)
            is_unverified = true;
        else if (reason->code < REBUTTAL_UNCHECKED && !is_unmet(reason))
            needs_principal = true;
    }
    const Strings unmet = marked_promises(pool, intent, notes_unmet(pool, intent, reasons, true));
    if (unmet.count > 0)
        VEC_PUSH(
            pool, &notes,
            (Note){.code = "promises_unmet",
                   .message = pool_printf(pool, "hidden checks found %s unmet on this snapshot",
                                          out_list(pool, &unmet)),
                   .promises = unmet});
    if (is_unverified && !is_shut_out)
        VEC_PUSH(
            pool, &notes,
            (Note){.code = REASON_NAMES[REASON_NO_EVIDENCE],
                   .message =
                       "the hidden checks have not all been run on this snapshot, or "
                       "must be run again; run `warrant verify`, with the same --delivers if any"});
    if (needs_principal)
        VEC_PUSH(
            pool, &notes,
            (Note){.code = "ask_principal",
                   .message =
                       "the gate has a reason that a builder is not shown; ask the principal"});
    return notes;
}

/* "failed: The suite passes." reads like a success, but programs may rely on it in JSON. */
const char *note_text(Pool *pool, const Note *note) {
    static const char FAILED[] = ") failed: ";
    const char *end_of_name = strchr(note->message, ')');
    if (!same(note->code, "check_failed") || !end_of_name || !starts_with(end_of_name, FAILED))
        return note->message;
    return pool_printf(pool, "%.*s) failed to show: %s", (int)(end_of_name - note->message),
                       note->message, end_of_name + strlen(FAILED));
}

void notes_print(Out *out, int indent, const Notes *notes) {
    SCOPED_POOL(local);
    EACH (note, *notes)
        out_line(out, STYLE_PLAIN, "%*s- %s", indent, "", note_text(local, note));
}

json_t *notes_json(const Notes *notes) {
    json_t *list = json_build("[]");
    EACH (note, *notes)
        json_push(list,
                  json_build("{ss ss ss* ss* ss* so}", "code", note->code, "message", note->message,
                             "gate", note->gate, "check", note->check, "incident", note->incident,
                             "promises", json_strings(&note->promises)));
    return list;
}
