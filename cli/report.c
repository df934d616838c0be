#include "base/clock.h"
#include "base/text.h"
#include "cli/shared/gate_request.h"
#include "cli/shared/output_file.h"
#include "cli/shared/pinning.h"
#include "extras/page/program/what_changed.h"

typedef enum { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_HTML, FORMAT_JSON, FORMAT_JUNIT } Format;

static bool choose_format(Call *call, Format *format, Error *error) {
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

static bool add_past(const Session *session, Page *page, Error *error) {
    Pool *pool = session->call->pool;
    Timeline timeline;
    if (!timeline_read(pool, session->ledger, session->change, &session->facts.snapshot, &timeline,
                       error))
        return false;
    page_add_timeline(pool, page, &session->project.baseline, &timeline);
    EACH (entry, timeline.warrants) {
        DecisionCase *warrant = POOL_NEW(pool, DecisionCase);
        if (!decision_case_open(pool, session->ledger, LEDGER_READ, entry, warrant, error))
            return false;
        page_add_warrant(pool, page, warrant);
    }
    return true;
}

static bool add_tracks(const Session *session, Page *page, Error *error) {
    Pool *pool = session->call->pool;
    Tracks tracks = {0};
    if (!track_add_ledger(pool, &tracks, session->ledger, &session->facts.bonds,
                          policy_domain(&session->project.baseline.policy), error))
        return false;
    const TrackRows rows = track_rows(pool, &tracks, false, clock_now());
    page_add_tracks(pool, page, &rows);
    return true;
}

static bool review(const Session *session, PinReview *made, Error *error) {
    Pool *pool = session->call->pool;
    const RunOptions running = {.project = &session->project,
                                .workspace = session->tree,
                                .is_bare = call_has(session->call, OPTION_NO_SANDBOX)};
    const LazyTree snapshot = {session->snapshot.digest, session->tree};
    PinOptions options;
    PinSources sources;
    if (!pin_options_make(pool, &running, pinning_origin(session), &session->facts,
                          &session->ledger->store, &options, error) ||
        !sources_find(pool, &session->project, &options, &snapshot, &sources, error) ||
        !review_files(pool, &sources, made, error))
        return false;
    /* That is no part of this change. `pin` shows it. */
    made->merged = (ReviewedFiles){0};
    return review_tests(pool, &running, &sources, false, made, error);
}

static const char *source_options(const Call *call) {
    static const OptionId SOURCE[] = {OPTION_WORKSPACE, OPTION_REV, OPTION_MERGE_INTO};
    Buf text = buf_new(call->pool);
    for (size_t i = 0; i < LENGTH(SOURCE); i++)
        if (call_has(call, SOURCE[i]))
            buf_printf(&text, " %s %s", OPTIONS[SOURCE[i]].name,
                       text_shell_quote(call->pool, call_option(call, SOURCE[i], "")));
    return text.data;
}

/* The promises and gates are worth showing even if the base is lost. */
static WhatChanged review_changes(const Session *session) {
    const Call *call = session->call;
    PinReview *made = POOL_NEW(call->pool, PinReview);
    WhatChanged changes = {0};
    Error problem;
    if (session->facts.pinning.pin == 0)
        return changes;
    if (review(session, made, &problem))
        changes.review = made;
    else if (call->is_for_builder)
        changes.problem = "ask a principal";
    else
        changes.problem = text_clean(call->pool, problem.text);
    return changes;
}

static WhatChanged find_changes(const Session *session, const Decision *decisions) {
    const Call *call = session->call;
    const NeedsOptions needs = {decisions, session->project.baseline.policy.gates.count,
                                source_options(call), call->is_for_builder};
    WhatChanged changes = review_changes(session);
    what_changed_add_needs(call->pool, &needs, &changes);
    return changes;
}

static bool print(const Session *session, Format format, const StatusSource *source, Error *error) {
    static void (*const PRINTERS[])(Out *, const Page *) = {[FORMAT_MARKDOWN] = page_print_markdown,
                                                            [FORMAT_HTML] = page_print_html,
                                                            [FORMAT_JUNIT] = page_print_junit};
    Call *call = session->call;
    const OpenStatus open = status_open(call->pool, source);
    const PrivateStatus *private = call->is_for_builder ? NULL : status_private(call->pool, source);
    const WhatChanged changes = find_changes(session, source->decisions);
    call->out.has_colour &= format == FORMAT_TEXT && !call_has(call, OPTION_OUT);
    if (format == FORMAT_TEXT) {
        status_print(&call->out, &open, private, &changes);
    } else if (format == FORMAT_JSON) {
        json_t *value = status_json(&open, private);
        what_changed_put(value, &changes);
        out_json(&call->out, value);
    } else {
        Page page = page_of(call->pool, &open, private);
        page_add_changes(call->pool, &page, &changes);
        if (format == FORMAT_HTML && private &&
            !(add_tracks(session, &page, error) && add_past(session, &page, error)))
            return false;
        PRINTERS[format](&call->out, &page);
    }
    return true;
}

bool command_report(Call *call, Error *error) {
    Session session;
    Format format = FORMAT_TEXT;
    const Baseline *baseline = &session.project.baseline;
    if (!choose_format(call, &format, error))
        return FAIL_OPENLY(error);
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!session_check_promises(&session, &call->options[OPTION_DELIVERS], error))
        return false;
    session.wants_questions = true;
    if (!session_snapshot(&session, error) || !pinning_trace(&session, error) ||
        !session_read(&session, LEDGER_READ, error))
        return false;
    if (call->is_for_builder)
        session.facts = standing_for_builder(call->pool, baseline, &session.facts, session.change,
                                             &call->options[OPTION_DELIVERS]);
    const char **words = pool_alloc(call->pool, baseline->checks.count, sizeof(const char *));
    const Decision *decisions = NULL;
    if (!session_check_evidence(&session, words, error) ||
        !request_decide_all(&session, &decisions, error))
        return false;

    const StatusSource source = {session.project.name, baseline, &session.facts, words, decisions,
                                 session.change};
    call->says_yes = print(&session, format, &source, error);
    return call->says_yes && output_file_redirect(&session, error);
}
