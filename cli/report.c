/* `warrant report`: shows how the promises and the gates stand. */
#include "cli/report.h"

#include "base/text.h"
#include "cli/shared/gate_request.h"
#include "cli/shared/output_file.h"
#include "cli/shared/pinning.h"

bool report_choose_format(Call *call, Format *format, Error *error) {
    static const char *const NAMES[] = {"text", "markdown", "html", "json", "junit", NULL};
    const char *name = call_option(call, OPTION_FORMAT, call->wants_json ? "json" : "text");
    const int found = term_find(NAMES, name);
    if (found < 0)
        return FAIL(error, "--format must be text, markdown, html, json or junit");
    if (call->wants_json && found != FORMAT_JSON)
        return FAIL(error, "--json contradicts --format %s", name);
    *format = (Format)found;
    call->wants_json = *format == FORMAT_JSON;
    return true;
}

static bool review_pinned_files(const Session *session, PinReview *made, Error *error) {
    Pool *pool = session->call->pool;
    const RunOptions run_options = {.project = &session->project,
                                    .workspace = session->tree,
                                    .is_bare = call_has(session->call, OPTION_NO_SANDBOX)};
    const LazyTree snapshot = {.digest = session->snapshot.digest, .tree = session->tree};
    PinOptions options;
    PinSources sources;
    if (!pin_options_make(pool, &run_options, pinning_origin(session), &session->facts,
                          &session->ledger->store, &options, error))
        return false;
    if (!sources_find(pool, &session->project, &options, &snapshot, &sources, error))
        return false;
    if (!review_files(pool, &sources, made, error))
        return false;
    /* What was merged since the pin is no part of this change. `pin` shows it. */
    made->merged = (ReviewedFiles){0};
    return review_tests(pool, &run_options, &sources, false, made, error);
}

/* The promises and gates are worth showing even if the base is lost. */
static WhatChanged review_changes(const Session *session) {
    const Call *call = session->call;
    PinReview *made = POOL_NEW(call->pool, PinReview);
    WhatChanged changes = {0};
    Error problem;
    if (session->facts.pinning.pin == 0)
        return changes;
    if (review_pinned_files(session, made, &problem))
        changes.review = made;
    else if (call->is_for_builder)
        changes.problem = "ask a principal";
    else
        changes.problem = text_clean(call->pool, problem.text);
    return changes;
}

static WhatChanged find_changes(const Session *session, const Decision *decisions) {
    const Call *call = session->call;
    const NeedsOptions needs = {.decisions = decisions,
                                .count = session->project.baseline.policy.gates.count,
                                .source = call_source_options(call),
                                .is_for_builder = call->is_for_builder};
    WhatChanged changes = review_changes(session);
    what_changed_add_needs(call->pool, &needs, &changes);
    return changes;
}

static bool read_facts(Session *session, Error *error) {
    Call *call = session->call;
    const Strings *delivers = &call->options[OPTION_DELIVERS];
    if (!session_check_promises(session, delivers, error))
        return false;
    session->wants_questions = true;
    if (!session_snapshot(session, error))
        return false;
    if (!pinning_trace(session, error))
        return false;
    if (!session_read(session, LEDGER_READ, error))
        return false;
    /* Results that a builder may not know are dropped before anything is made from the facts. */
    if (call->is_for_builder)
        session->facts = facts_for_builder(call->pool, &session->project.baseline, &session->facts,
                                           session->change, delivers);
    return true;
}

bool report_gather(Call *call, Report *report, Error *error) {
    Session *session = &report->session;
    const Baseline *baseline = &session->project.baseline;
    if (!session_open(call, LOAD_ALL, session, error))
        return false;
    if (!read_facts(session, error))
        return false;
    const char **outputs = pool_alloc(call->pool, baseline->checks.count, sizeof(const char *));
    if (!session_check_evidence(session, outputs, error))
        return false;
    const Decision *decisions = NULL;
    if (!gate_request_decide_all(session, &decisions, error))
        return false;

    const StatusSource source = {.name = session->project.name,
                                 .baseline = baseline,
                                 .facts = &session->facts,
                                 .words = outputs,
                                 .decisions = decisions,
                                 .change = session->change};
    report->open = status_open(call->pool, &source);
    report->private = call->is_for_builder ? NULL : status_private(call->pool, &source);
    report->changes = find_changes(session, decisions);
    return true;
}

bool command_report(Call *call, Error *error) {
    Format format = FORMAT_TEXT;
    if (!report_choose_format(call, &format, error))
        return FAIL_OPENLY(error);
    if (format != FORMAT_TEXT && format != FORMAT_JSON) {
        call->hands_over_to = EXTRA_PAGE;
        return true;
    }

    Report report;
    if (!report_gather(call, &report, error))
        return false;
    if (format == FORMAT_JSON) {
        json_t *value = status_json(&report.open, report.private);
        what_changed_put(value, &report.changes);
        out_json(&call->out, value);
    } else {
        call->out.has_colour &= !call_has(call, OPTION_OUT);
        status_print(&call->out, &report.open, report.private, &report.changes);
    }
    call->says_yes = true;
    return output_file_redirect(&report.session, error);
}
