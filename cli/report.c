#include "base/clock.h"
#include "cli/destination.h"
#include "cli/request.h"
#include "report/page/page.h"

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
        Case *warrant = POOL_NEW(pool, Case);
        if (!case_open(pool, session->ledger, LEDGER_READ, entry, warrant, error))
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

static bool print(const Session *session, Format format, const StatusSource *source, Error *error) {
    static void (*const PRINTERS[])(Out *, const Page *) = {[FORMAT_MARKDOWN] = page_print_markdown,
                                                            [FORMAT_HTML] = page_print_html,
                                                            [FORMAT_JUNIT] = page_print_junit};
    Call *call = session->call;
    const OpenStatus open = status_open(call->pool, source);
    const PrivateStatus *private = call->is_for_builder ? NULL : status_private(call->pool, source);
    call->out.has_colour &= format == FORMAT_TEXT && !call_has(call, OPTION_OUT);
    if (format == FORMAT_TEXT) {
        status_print(&call->out, &open, private);
    } else if (format == FORMAT_JSON) {
        out_json(&call->out, status_json(&open, private));
    } else {
        Page page = page_of(call->pool, &open, private);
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
    session.wants_questions = true;
    if (!session_snapshot(&session, error) || !session_read(&session, LEDGER_READ, error))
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
    return call->says_yes && destination_redirect(&session, error);
}
