#include "cli/shared/output_file.h"
#include "examiner/read_facts.h"
#include "extras/outcomes/lib/rule.h"
#include "extras/outcomes/program/commands.h"
#include "extras/outcomes/program/outcome_view.h"
#include "extras/outcomes/program/outcome_write.h"
#include "extras/outcomes/program/probe.h"
#include "gatekeeper/check_standing.h"

#include <inttypes.h>

/* Fails unless the latest warrant is the one in use. If it is not, what the probes find is not its
 * builder's doing. */
static bool check_acted_on(const LatestWarrants *warrants, const char *action, Error *error) {
    static const char *const CAUSES[] = {[CAVEAT_DEPLOYING] = "its deployment has not ended",
                                         [CAVEAT_UNSTARTED] = "its deployment could not start",
                                         [CAVEAT_OVERRIDDEN] =
                                             "an override has since let another snapshot through",
                                         [CAVEAT_REVOKED] = "it was revoked"};
    if (warrants->latest.seq == 0)
        return FAIL(error, "no warrant for %s is recorded, so there is nothing to probe", action);
    if (warrants->caveat == CAVEAT_NONE)
        return true;
    error_set(error, "the warrant in entry %" PRIu64 " gets no outcome: %s", warrants->latest.seq,
              CAUSES[warrants->caveat]);
    return FAIL_ADVISING(
        error, "To probe a snapshot that is in use, run `warrant gate %s` on it first.", action);
}

/* The probes may have seen the work of a later warrant. */
static bool check_still_latest(const Session *session, const Target *target, Error *error) {
    SCOPED_POOL(local);
    LatestWarrants warrants;
    if (!latest_warrants_read(local, session->ledger, target->action, &target->snapshot, &warrants,
                              error))
        return false;
    if (warrants.own.seq != warrants.latest.seq)
        return FAIL(error, "another snapshot earned %s while the probes ran; nothing is recorded",
                    target->action);
    return check_acted_on(&warrants, target->action, error);
}

static bool is_approved(const Session *session, const Gate *gate) {
    const Facts *facts = &session->facts;
    if (approval_state(&session->project.baseline, facts) != APPROVAL_CURRENT)
        return false;
    const uint64_t needed =
        approvals_needed(&facts->approvals, gate->name, gate->approvals, facts->principals);
    return facts->approvals.signers.count >= needed;
}

/* Also opens the ledger for writing and gets the key, so that no probe is run for a verdict that
 * could not be recorded. */
static bool find_warrant(Session *session, const Gate *gate, Entry *warrant, const Key **key,
                         Error *error) {
    Ledger *ledger = session->ledger;
    LatestWarrants warrants;
    if (!session_read(session, LEDGER_WRITE, error))
        return false;
    if (!latest_warrants_read(session->call->pool, ledger, gate->name, NULL, &warrants, error))
        return false;
    if (!check_acted_on(&warrants, gate->name, error))
        return false;
    if (!is_approved(session, gate))
        return FAIL(error, "only approved probes are run, and the intent, checks or policy lack "
                           "approval: `warrant approve`");
    *warrant = warrants.latest;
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

/* The incident of an earlier refutation of this warrant, if it still stops the gate; or NULL. */
static const Incident *find_open_refutation(const Session *session, const Target *target) {
    SCOPED_POOL(local);
    const Checks *checks = &session->project.baseline.checks;
    EACH (incident, session->facts.incidents) {
        if (!incident->is_refutation || incident->against.warrant != target->warrant)
            continue;
        const bool is_closed = incident->closing.stamp.seq != 0;
        if (!is_closed && incident_guards(local, checks, incident->id).count == 0)
            return incident;
    }
    return NULL;
}

/* The ID must be new, so that no earlier check or closing can answer for the incident. */
static const char *unused_incident_id(Pool *pool, const Session *session) {
    for (uint64_t number = session->ledger->state.count + 1;; number++) {
        const char *id = pool_printf(pool, "OUTCOME-%" PRIu64, number);
        if (!facts_incident(&session->facts, id))
            return id;
    }
}

static bool open_incident(Session *session, const Target *target, WorldOutcome *outcome,
                          Error *error) {
    Pool *pool = session->call->pool;
    const Incident *earlier = find_open_refutation(session, target);
    if (earlier) {
        outcome->incident = earlier->id;
        return true;
    }

    Incident incident = incident_for(pool, probes_of(&session->project.baseline.policy), outcome);
    incident.against = *target;
    incident.id = unused_incident_id(pool, session);
    outcome->incident = incident.id;
    return ledger_add_note(session->ledger, ENTRY_INCIDENT, incident_json(&incident), NULL, error);
}

/* The incident comes first, so that no refutation is ever on the record without stopping its gate.
 */
static bool record(Session *session, const Target *target, WorldOutcome *outcome, Error *error) {
    if (!session_read(session, LEDGER_WRITE, error))
        return false;
    if (!check_still_latest(session, target, error))
        return false;
    if (outcome->verdict == OUTCOME_REFUTED && !open_incident(session, target, outcome, error))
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
    if (!outcome_file_issue(session->call->pool, issue, &text, error))
        return false;
    if (!sink.write(sink.context, text.data, text.size, error))
        return false;
    return output_file_finish(destination, error);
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
    if (call_has(call, OPTION_CLAIM) &&
        !file_read(call->pool, call_option(call, OPTION_CLAIM, ""), MIB, &claim, error))
        return false;
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!policy_require_gate(policy, call->operands.items[0], &gate, error))
        return false;
    if (!find_warrant(&session, gate, &warrant, &key, error))
        return false;
    if (call_has(call, OPTION_OUT) && !output_file_open(&session, &destination, error))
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
    if (claim.data &&
        !store_put(&session.ledger->store, claim.data, claim.size, &outcome.claim, error))
        return false;
    if (!probe(&session, &warrant, &outcome, error))
        return false;
    for (unsigned tries = 0; !record(&session, &target, &outcome, error);)
        if (!ledger_try_again(&tries, error))
            return false;
    OutcomeIssue issue = {.outcome = &outcome,
                          .probes = probes_of(policy),
                          .claim = claim.data ? &claim : NULL,
                          .key = key};
    if (destination && !write_file(&session, &issue, destination, error))
        return FAIL_WITHIN(error,
                           "the outcome is %s and recorded as entry %" PRIu64 ", but has no file",
                           OUTCOME_NAMES[outcome.verdict], outcome.stamp.seq);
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
