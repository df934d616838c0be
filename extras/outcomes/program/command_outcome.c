#include "cli/shared/output_file.h"
#include "examiner/read_facts.h"
#include "extras/outcomes/lib/rule.h"
#include "extras/outcomes/program/commands.h"
#include "extras/outcomes/program/outcome_view.h"
#include "extras/outcomes/program/outcome_write.h"
#include "extras/outcomes/program/probe.h"
#include "gatekeeper/check_standing.h"

#include <inttypes.h>

/* Whatever the probes found would then be none of the builder's doing. */
static bool check_acted_on(const LatestWarrants *earned, const char *action, Error *error) {
    static const char *const CAUSES[] = {[CAVEAT_DEPLOYING] = "its deployment has not ended",
                                         [CAVEAT_UNSTARTED] = "its deployment could not start",
                                         [CAVEAT_OVERRIDDEN] =
                                             "an override has since let another snapshot through",
                                         [CAVEAT_REVOKED] = "it was revoked"};
    if (earned->latest.seq == 0)
        return FAIL(error, "no warrant for %s is recorded, so there is nothing to probe", action);
    if (earned->caveat == CAVEAT_NONE)
        return true;
    error_set(error, "the warrant in entry %" PRIu64 " gets no outcome: %s", earned->latest.seq,
              CAUSES[earned->caveat]);
    return FAIL_ADVISING(
        error, "To probe a snapshot that is in use, run `warrant gate %s` on it first.", action);
}

/* The probes may have seen the work of a later warrant. */
static bool check_still_latest(const Session *session, const Target *target, Error *error) {
    SCOPED_POOL(local);
    LatestWarrants earned;
    return latest_warrants_read(local, session->ledger, target->action, &target->snapshot, &earned,
                                error) &&
           (earned.own.seq == earned.latest.seq ||
            FAIL(error, "another snapshot earned %s while the probes ran; nothing is recorded",
                 target->action)) &&
           check_acted_on(&earned, target->action, error);
}

/* Also finds out before the probes run that their verdict could not be recorded. */
static bool find_warrant(Session *session, const Gate *gate, Entry *warrant, const Key **key,
                         Error *error) {
    Ledger *ledger = session->ledger;
    LatestWarrants earned;
    if (!session_read(session, LEDGER_WRITE, error) ||
        !latest_warrants_read(session->call->pool, ledger, gate->name, NULL, &earned, error) ||
        !check_acted_on(&earned, gate->name, error))
        return false;
    const Approvals *approvals = &session->facts.approvals;
    if (approval_state(&session->project.baseline, &session->facts) != APPROVAL_CURRENT ||
        approvals->signers.count <
            approvals_needed(approvals, gate->name, gate->approvals, session->facts.principals))
        return FAIL(error, "only approved probes are run, and the intent, checks or policy lack "
                           "approval: `warrant approve`");
    *warrant = earned.latest;
    const bool has_key = ledger_key(ledger, ROLE_GATEKEEPER, key, error);
    ledger_close(ledger);
    return has_key;
}

static bool probe(const Session *session, const Entry *warrant, WorldOutcome *outcome,
                  Error *error) {
    Pool *pool = session->call->pool;
    const char *commit = json_string_value(json_object_get(warrant->data, "commit"));
    Strings env = {0};
    VEC_PUSH(pool, &env, pool_printf(pool, "WARRANT_SNAPSHOT=%s", outcome->snapshot.text));
    VEC_PUSH(pool, &env, pool_printf(pool, "WARRANT_ENTRY=%" PRIu64, warrant->seq));
    VEC_PUSH(pool, &env, pool_printf(pool, "WARRANT_COMMIT=%s", commit ? commit : ""));
    if (!probes_run(pool, &session->project, outcome->action, &env, &session->ledger->store,
                    &outcome->results, error))
        return false;
    outcome->verdict = outcome_derive(&outcome->results);
    return true;
}

static Incident incident_for(Pool *pool, const Probes *probes, const WorldOutcome *outcome) {
    Incident incident = {.is_refutation = true};
    Strings refuting = {0};
    EACH (result, outcome->results)
        EACH (each, *probes) {
            if (!same(each->id, result->probe) || !result->is_independent ||
                result->match != MATCH_NO)
                continue;
            VEC_PUSH(pool, &refuting, each->id);
            EACH (promise, each->covers)
                if (!strings_has(&incident.promises, *promise))
                    VEC_PUSH(pool, &incident.promises, *promise);
        }
    incident.description = pool_printf(pool, "The outcome of %s was refuted by %s.",
                                       outcome->action, strings_join(pool, &refuting, ", "));
    return incident;
}

/* Its ID is new, so that no check or closing from before can answer for it. */
static bool open_incident(Session *session, const Target *target, WorldOutcome *outcome,
                          Error *error) {
    Pool *pool = session->call->pool;
    Incident incident = incident_for(pool, probes_of(&session->project.baseline.policy), outcome);
    EACH (open, session->facts.incidents)
        if (open->is_refutation && open->against.warrant == target->warrant &&
            open->closing.stamp.seq == 0 &&
            incident_guards(pool, &session->project.baseline.checks, open->id).count == 0) {
            outcome->incident = open->id;
            return true;
        }
    incident.against = *target;
    for (uint64_t number = session->ledger->state.count + 1;
         !incident.id || facts_incident(&session->facts, incident.id); number++)
        incident.id = pool_printf(pool, "OUTCOME-%" PRIu64, number);
    outcome->incident = incident.id;
    return ledger_add_note(session->ledger, ENTRY_INCIDENT, incident_json(&incident), NULL, error);
}

/* The incident comes first, so that no refutation is ever on the record without stopping its gate.
 */
static bool record(Session *session, const Target *target, WorldOutcome *outcome, Error *error) {
    if (!session_read(session, LEDGER_WRITE, error) ||
        !check_still_latest(session, target, error) ||
        (outcome->verdict == OUTCOME_REFUTED && !open_incident(session, target, outcome, error)))
        return false;
    Entry entry = {.type = ENTRY_OUTCOME, .data = outcome_json(outcome)};
    if (!session_record(session, ROLE_GATEKEEPER, &entry, error))
        return false;
    outcome->stamp = stamp_of(&entry);
    bonds_follow_outcome(
        rule_facts_to_change(session->call->pool, &session->facts, &RULE_BONDS, sizeof(Bonds)),
        outcome);
    return true;
}

static bool write_file(const Session *session, OutcomeIssue *issue, OutputFile *destination,
                       Error *error) {
    const Sink sink = output_file_sink(destination);
    Buf text;
    issue->ledger = session->ledger->state.first;
    return (outcome_file_issue(session->call->pool, issue, &text, error) &&
            sink.write(sink.context, text.data, text.size, error) &&
            output_file_finish(destination, error)) ||
           FAIL_WITHIN(error,
                       "the outcome is %s and recorded as entry %" PRIu64 ", but has no file",
                       OUTCOME_NAMES[issue->outcome->verdict], issue->outcome->stamp.seq);
}

bool command_outcome(Call *call, Error *error) {
    Session session;
    const Policy *policy = &session.project.baseline.policy;
    const Gate *gate = NULL;
    const Key *key = NULL;
    OutputFile *destination = NULL;
    Buf claim = {0};
    Target target;
    Entry warrant;
    if ((call_has(call, OPTION_CLAIM) &&
         !file_read(call->pool, call_option(call, OPTION_CLAIM, ""), MIB, &claim, error)) ||
        !session_open(call, LOAD_ALL, &session, error) ||
        !policy_require_gate(policy, call->operands.items[0], &gate, error) ||
        !find_warrant(&session, gate, &warrant, &key, error) ||
        (call_has(call, OPTION_OUT) && !output_file_open(&session, &destination, error)))
        return false;
    if (!warrant_target(&warrant, &target))
        return FAIL(error, "entry %" PRIu64 ": its data is malformed", warrant.seq);
    WorldOutcome outcome = {.warrant = warrant.seq,
                            .action = gate->name,
                            .snapshot = target.snapshot,
                            .baseline = session.project.baseline.digest,
                            .probes = probes_digest(probes_of(policy), gate->name),
                            .builder = target.builder,
                            .harness = target.harness,
                            .domain = policy_domain(policy)};
    if ((claim.data &&
         !store_put(&session.ledger->store, claim.data, claim.size, &outcome.claim, error)) ||
        !probe(&session, &warrant, &outcome, error))
        return false;
    for (unsigned tries = 0; !record(&session, &target, &outcome, error);)
        if (!ledger_try_again(&tries, error))
            return false;
    OutcomeIssue issue = {.outcome = &outcome,
                          .probes = probes_of(policy),
                          .claim = claim.data ? &claim : NULL,
                          .key = key};
    if (destination && !write_file(&session, &issue, destination, error))
        return false;
    call->says_yes = outcome.verdict == OUTCOME_WARRANTED;
    call->is_unsure = outcome.verdict == OUTCOME_UNVERIFIABLE;
    if (destination && output_file_is_stdout(destination))
        return true;
    if (call->wants_json)
        out_json(&call->out, outcome_view_json(&outcome, bonds_of(&session.facts)));
    else
        outcome_print(&call->out, probes_of(policy), &outcome, bonds_of(&session.facts));
    return true;
}
