#include "cli/session.h"
#include "ledger/audit.h"
#include "report/journal.h"

#include <inttypes.h>
#include <string.h>

static void print_caveats(Out *out, const Ledger *ledger) {
    if (ledger->torn.size > 0)
        out_line(out, STYLE_WARNING,
                 "A torn line follows the last entry. The next writer sets it aside.");
    if (!ledger->is_trusted)
        out_line(out, STYLE_WARNING,
                 "This machine does not know the principal who founded this ledger, so its gates "
                 "will not use it.");
}

static bool print_entry(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Call *call = context;
    SCOPED_POOL(local);
    json_t *entry = NULL;
    if (!json_read_canonical(local, line->bytes, line->size, &entry, error))
        return ledger_damaged(ledger, line->seq, error);
    if (call->wants_json)
        out_json_part(&call->out, line->seq > 1 ? "," : "", json_incref(entry));
    else
        journal_print_entry(&call->out, entry);
    return true;
}

/* Entries are written as they come, so that a long ledger is never held as JSON values. */
static bool list(Call *call, Ledger *ledger, Error *error) {
    if (call->wants_json)
        buf_puts(&call->out.text, "{\"entries\":[");
    if (!ledger_open(ledger, LEDGER_INSPECT, (LedgerVisitor){print_entry, call}, error))
        return false;
    call->says_yes = true;
    if (call->wants_json) {
        buf_printf(&call->out.text, "],\"head\":\"%s\"}\n", ledger->state.head.text);
        return true;
    }
    if (ledger->state.count == 0)
        out_line(&call->out, STYLE_PLAIN, "The ledger is empty.");
    print_caveats(&call->out, ledger);
    return true;
}

static bool verify(Call *call, Ledger *ledger, Error *error) {
    const bool is_intact = audit_ledger(ledger, error);
    if (!is_intact && !error->damage)
        return false;
    call->says_yes = is_intact;
    if (call->wants_json && is_intact) {
        out_json(&call->out,
                 json_build("{sb so ss sb sb}", "intact", true, "entries",
                            json_count(ledger->state.count), "head", ledger->state.head.text,
                            "trusted", ledger->is_trusted, "torn", ledger->torn.size > 0));
    } else if (call->wants_json) {
        out_json(&call->out, json_build("{sb ss ss}", "intact", false, "problem",
                                        text_clean(call->pool, error->text), "advice",
                                        text_clean(call->pool, error->advice)));
    } else if (is_intact) {
        out_part(&call->out, STYLE_GOOD, "The ledger is intact:");
        out_line(&call->out, STYLE_PLAIN, " %" PRIu64 " entries, head %s", ledger->state.count,
                 ledger->state.head.text);
        print_caveats(&call->out, ledger);
    } else {
        out_part(&call->out, STYLE_BAD, "The ledger is not intact:");
        out_line(&call->out, STYLE_PLAIN, " %s", error->text);
        out_line(&call->out, STYLE_PLAIN, "  %s", error->advice);
    }
    return true;
}

/* The principal names the head, so that what is accepted is what was looked at. */
static bool accept(Session *session, Error *error) {
    const Ledger *ledger = session->ledger;
    const char *named = call_option(session->call, OPTION_ACCEPT, "");
    named += starts_with(named, "sha256:") ? DIGEST_PREFIX_LENGTH : 0;
    if (!session_read(session, LEDGER_ACCEPT, error))
        return false;
    if (strlen(named) < DIGEST_SHORT || !starts_with(digest_hex(&ledger->state.head), named)) {
        error_set(error, "that is not the ledger's head");
        return FAIL_ADVISING(error, "It has %" PRIu64 " entries, and its head is %s",
                             ledger->state.count, ledger->state.head.text);
    }
    Entry entry = {
        .type = ENTRY_ACCEPT,
        .data = json_build("{ss so}", "head", ledger->state.head.text, "remembered",
                           ledger->memory.count > 0 ? memory_json(&ledger->memory) : json_null())};
    if (!session_record(session, ROLE_PRINCIPAL, &entry, error))
        return false;
    session_confirm(session, &entry, "This machine now trusts the ledger as it is.");
    return true;
}

bool command_log(Call *call, Error *error) {
    Session session;
    if (call_has(call, OPTION_ACCEPT) && call_has(call, OPTION_VERIFY))
        return FAIL(error, "give --accept or --verify, not both");
    if (!session_open(call, LOAD_POLICY, &session, error))
        return false;
    if (call_has(call, OPTION_ACCEPT))
        return accept(&session, error);
    return (call_has(call, OPTION_VERIFY) ? verify : list)(call, session.ledger, error);
}
