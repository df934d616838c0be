/* `warrant report`, as Markdown, HTML or JUnit's XML. */
#include "cli/report.h"
#include "cli/shared/output_file.h"
#include "extras/page/program/commands.h"
#include "extras/page/program/what_changed.h"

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

static bool add_track_records(const Session *session, Page *page, Error *error) {
    const Policy *policy = &session->project.baseline.policy;
    EACH_EXTRA (extra) {
        const ExtraViews *views = extra_views(extra);
        if (!views->add_track_records)
            continue;
        if (!views->add_track_records(session->call->pool, session->ledger, policy, &session->facts,
                                      &page->tracks, error))
            return false;
    }
    return true;
}

bool command_report_page(Call *call, Error *error) {
    static void (*const PRINTERS[])(Out *, const Page *) = {[FORMAT_MARKDOWN] = page_print_markdown,
                                                            [FORMAT_HTML] = page_print_html,
                                                            [FORMAT_JUNIT] = page_print_junit};
    Format format = FORMAT_TEXT;
    if (!report_choose_format(call, &format, error))
        return FAIL_OPENLY(error);
    if (!PRINTERS[format])
        return command_report(call, error);

    Report report;
    if (!report_gather(call, &report, error))
        return false;
    Page page = page_of(call->pool, &report.open, report.private);
    page_add_changes(call->pool, &page, &report.changes);
    /* The past tells of hidden checks and of other builders, so only a principal's page has it. */
    if (format == FORMAT_HTML && report.private) {
        if (!add_track_records(&report.session, &page, error))
            return false;
        if (!add_past(&report.session, &page, error))
            return false;
    }
    call->out.has_colour = false;
    PRINTERS[format](&call->out, &page);
    call->says_yes = true;
    return output_file_redirect(&report.session, error);
}
