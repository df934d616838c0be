/* `warrant log`: lists the ledger, audits it, or makes this machine accept it as it is. */
#include "auditor/ledger_audit.h"
#include "cli/shared/log_filter.h"
#include "cli/shared/session.h"
#include "ledger/checkpoint.h"

#include <inttypes.h>
#include <string.h>

static void print_caveats(Out *out, const Ledger *ledger) {
    if (ledger->torn.size > 0)
        out_line(out, STYLE_WARNING,
                 "A torn line follows the last entry. The next writer sets it aside.");
    if (!ledger->is_trusted)
        out_line(out, STYLE_WARNING,
                 "This machine knows no principal of this ledger, so its gates will not use it. "
                 "WARRANT_TRUST names one.");
}

typedef struct {
    Call *call;
    LogFilter filter;
    size_t shown;
} Listing;

static bool print_entry(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Listing *listing = context;
    Call *call = listing->call;
    SCOPED_POOL(local);
    json_t *entry = NULL;
    if ((listing->filter.types >> line->type & 1) == 0)
        return true;
    if (!json_read_canonical(local, line->bytes, line->size, &entry, error))
        return ledger_damaged(ledger, line->seq, error);
    if (!log_wants(&listing->filter, entry))
        return true;
    if (call->wants_json)
        out_json_part(&call->out, listing->shown > 0 ? "," : "", json_incref(entry));
    else
        log_print_entry(&call->out, entry);
    listing->shown++;
    return true;
}

/* Entries are written as they come, so that a long ledger is never held as JSON values. */
static bool list(Call *call, Ledger *ledger, Error *error) {
    Listing listing = {.call = call};
    if (call->wants_json)
        buf_puts(&call->out.text, "{\"entries\":[");
    if (!log_filter_read(call, &listing.filter, error))
        return false;
    if (!ledger_open(ledger, LEDGER_INSPECT, (LedgerVisitor){print_entry, &listing}, error))
        return false;
    call->says_yes = true;
    if (call->wants_json) {
        buf_printf(&call->out.text, "],\"head\":\"%s\"}\n", ledger->state.head.text);
        return true;
    }
    if (listing.shown == 0)
        out_line(&call->out, STYLE_PLAIN,
                 ledger->state.count == 0 ? "The ledger is empty." : "No entry matches.");
    print_caveats(&call->out, ledger);
    return true;
}

static void say_intact(Call *call, const Ledger *ledger, const AuditResult *result,
                       const SignedNotes *note) {
    Out *out = &call->out;
    if (call->wants_json) {
        out_json(out, json_build("{sb so ss sb sb so so so}", "intact", true, "entries",
                                 json_count(ledger->state.count), "head", ledger->state.head.text,
                                 "trusted", ledger->is_trusted, "torn", ledger->torn.size > 0,
                                 "decisions", json_count(result->decisions), "answered",
                                 json_strings(&result->answered), "checkpoint",
                                 note->largest > 0 ? json_count(note->largest) : json_null()));
        return;
    }
    EACH (lie, result->answered)
        out_line(out, STYLE_WARNING, "A principal has answered this: %s", *lie);
    if (note->largest > 0)
        out_line(out, STYLE_PLAIN, "The ledger extends the checkpoint of %" PRIu64 " entries.",
                 note->largest);
    out_part(out, STYLE_GOOD, "The ledger is intact:");
    out_line(out, STYLE_PLAIN, " %" PRIu64 " entries, %s derived again, head %s",
             ledger->state.count, text_count(call->pool, result->decisions, "decision"),
             ledger->state.head.text);
    print_caveats(out, ledger);
}

static void say_damaged(Call *call, const Error *damage) {
    if (call->wants_json) {
        out_json(&call->out, json_build("{sb ss ss}", "intact", false, "problem",
                                        text_clean(call->pool, damage->text), "advice",
                                        text_clean(call->pool, damage->advice)));
        return;
    }
    out_part(&call->out, STYLE_BAD, "The ledger is not intact:");
    out_line(&call->out, STYLE_PLAIN, " %s", damage->text);
    out_line(&call->out, STYLE_PLAIN, "  %s", damage->advice);
}

static bool verify(Call *call, Ledger *ledger, Error *error) {
    const char *checkpoint = call_option(call, OPTION_CHECKPOINT, NULL);
    SignedNotes note = {0};
    if (checkpoint && !checkpoint_load(call->pool, checkpoint, &note, error))
        return false;

    AuditResult result;
    bool is_intact = audit_ledger(call->pool, ledger, &result, error);
    if (is_intact && checkpoint)
        is_intact = checkpoint_check(ledger, &note, error);
    /* Damage is the answer "no". Any other failure means that we could not tell. */
    if (!is_intact && !error->damage)
        return false;

    call->says_yes = is_intact;
    if (is_intact)
        say_intact(call, ledger, &result, &note);
    else
        say_damaged(call, error);
    return true;
}

/* The principal names the head, so that what is accepted is what was looked at. */
static bool accept(Session *session, Error *error) {
    const Ledger *ledger = session->ledger;
    const char *named = call_option(session->call, OPTION_ACCEPT, "");
    if (starts_with(named, "sha256:"))
        named += DIGEST_PREFIX_LENGTH;
    if (!session_unlock(session, error))
        return false;
    if (!session_read(session, LEDGER_ACCEPT, error))
        return false;
    if (strlen(named) < DIGEST_SHORT || !starts_with(digest_hex(&ledger->state.head), named)) {
        error_set(error, "that is not the ledger's head");
        return FAIL_ADVISING(error, "It has %" PRIu64 " entries, and its head is %s",
                             ledger->state.count, ledger->state.head.text);
    }
    Entry entry = {.type = ENTRY_ACCEPT,
                   .data = json_build("{ss so}", "head", ledger->state.head.text, "remembered",
                                      ledger->memory.count > 0 ? known_head_json(&ledger->memory)
                                                               : json_null())};
    if (!session_record(session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(session, &entry, "This machine now trusts the ledger as it is.");
    return true;
}

static bool check_options(const Call *call, Error *error) {
    const bool accepts = call_has(call, OPTION_ACCEPT);
    const bool verifies = call_has(call, OPTION_VERIFY);
    const bool selects = log_filter_is_given(call) || call_has(call, OPTION_OTEL);
    const bool names_signer = call_has(call, OPTION_BY) || call_has(call, OPTION_KEY);
    if (accepts && verifies)
        return FAIL(error, "give --accept or --verify, not both");
    if (selects && (accepts || verifies))
        return FAIL(error, "--verify and --accept are about the whole ledger, and take no filter");
    if (names_signer && !accepts)
        return FAIL(error, "--by and --key are no filters: they go with --accept");
    if (call_has(call, OPTION_CHECKPOINT) && !verifies)
        return FAIL(error, "--checkpoint goes with --verify");
    return true;
}

bool command_log(Call *call, Error *error) {
    if (!check_options(call, error))
        return false;
    if (call_has(call, OPTION_OTEL)) {
        call->hands_over_to = EXTRA_CONTRACTS;
        return true;
    }

    Session session;
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (call_has(call, OPTION_ACCEPT))
        return accept(&session, error);
    if (call_has(call, OPTION_VERIFY))
        return verify(call, session.ledger, error);
    return list(call, session.ledger, error);
}
