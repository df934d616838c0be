/* One file, with no script and nothing to fetch. */
#include "extras/page/program/markup.h"
#include "extras/page/program/page.h"
#include "ledger/base64.h"

#include <string.h>

__asm__(".pushsection .rodata\n"
        "page_style: .incbin \"extras/page/program/page.css\"\n"
        ".byte 0\n"
        ".popsection");

extern const char page_style[] __attribute__((visibility("hidden")));

static const char *const CLASSES[] = {
    [TONE_BAD] = "bad", [TONE_UNSURE] = "unsure", [TONE_GOOD] = "good", [TONE_QUIET] = "quiet"};

/* What stands between two backticks is set as code, and is text like the rest. */
static void print_prose(Out *out, const char *text) {
    SCOPED_POOL(local);
    for (;;) {
        const char *open = strchr(text, '`');
        if (!open || !strchr(open + 1, '`'))
            break;
        const size_t length = strcspn(open + 1, "`");
        markup(out, "%s<code>%s</code>", pool_copy(local, text, (size_t)(open - text)),
               pool_copy(local, open + 1, length));
        text = open + length + 2;
    }
    markup(out, "%s", text);
}

static void print_each(Out *out, const char *tag, const Strings *lines) {
    EACH (line, *lines) {
        markup(out, "<%s>", tag);
        print_prose(out, *line);
        markup(out, "</%s>\n", tag);
    }
}

static void print_badge(Out *out, Tone tone, const char *state) {
    markup(out, "<span class=\"badge %s\"><span aria-hidden=\"true\">%s</span> %s</span>",
           CLASSES[tone], TONE_MARKS[tone], state);
}

static void begin_section(Out *out, const char *id, const char *heading, const char *lead) {
    markup(out, "<section id=\"%s\">\n<h2>%s</h2>\n<p class=\"lead\">%s</p>\n", id, heading, lead);
}

/* The content security policy admits this one style sheet, by its digest, and nothing else. */
static void print_head(Out *out, const Page *page) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    hasher_add(hasher, page_style, strlen(page_style));
    const RawDigest digest = hasher_finish_raw(hasher);
    markup(out,
           "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
           "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
           "style-src 'sha256-%s'; base-uri 'none'; form-action 'none'\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<title>%s: %s</title>\n<style>",
           base64_encode(local, digest.bytes, sizeof digest.bytes), page->name, page->verdict);
    buf_puts(&out->text, page_style);
    markup(out, "</style>\n</head>\n");
}

static void print_verdict(Out *out, const Page *page) {
    markup(out,
           "<p class=\"masthead\"><b>%s</b> <span>snapshot %s</span></p>\n"
           "<div class=\"verdict %s\">\n<span class=\"seal\" aria-hidden=\"true\">%s</span>\n"
           "<div>\n<h1>%s</h1>\n<p>%s</p>\n",
           page->name, page->snapshot, CLASSES[page->tone],
           page->tone == TONE_UNSURE ? "!" : TONE_MARKS[page->tone], page->verdict, page->summary);
    if (page->warning) {
        markup(out, "<p>");
        print_prose(out, page->warning);
        markup(out, "</p>\n");
    }
    markup(out, "</div>\n</div>\n");
}

static void print_navigation(Out *out, const Page *page) {
    markup(out, "<nav aria-label=\"Sections\"><a href=\"#promises\">Promises</a>\n");
    if (page->attempts.count > 0)
        markup(out, "<a href=\"#attempts\">Attempts</a>\n");
    markup(out, "<a href=\"#checks\">Checks</a>\n<a href=\"#incidents\">Incidents</a>\n");
    if (page->questions.count > 0)
        markup(out, "<a href=\"#questions\">Questions</a>\n");
    markup(out, "<a href=\"#gates\">Gates</a>\n");
    if (page->warrants.count > 0)
        markup(out, "<a href=\"#warrants\">Warrants</a>\n");
    if (page->tracks.count > 0)
        markup(out, "<a href=\"#tracks\">Track records</a>\n");
    markup(out, "</nav>\n");
}

/* A check that breaks several promises is quoted under the first. */
static void print_check(Out *out, Pool *pool, const Row *row, const char *promise, Map *quoted) {
    const char *first = map_get(quoted, row->id);
    markup(out, "<div class=\"check\"><p><b>%s:</b> ", page_check_outcome(pool, row));
    print_prose(out, row->statement);
    markup(out, " <small>%s</small></p>\n", page_check_labels(pool, row));
    if (first) {
        markup(out, "<p>Its words are under <a href=\"#promise-%s\">%s</a>.</p>", first, first);
    } else if (page_check_words(row)) {
        const Strings lines = out_clip(pool, page_check_words(row));
        markup(out, "<pre tabindex=\"0\" role=\"group\" aria-label=\"What %s said\">%s</pre>",
               row->id, strings_join(pool, &lines, "\n"));
        map_put(pool, quoted, row->id, pool_printf(pool, "%s", promise));
    }
    markup(out, "</div>\n");
}

static void print_promise(Out *out, Pool *pool, const PagePromise *promise, Map *quoted) {
    const PromiseRow *row = promise->row;
    markup(out, "<li id=\"promise-%s\">", row->promise->id);
    print_badge(out, promise->tone, promise->state);
    markup(out, "\n<div><p><b>%s</b> ", row->promise->id);
    print_prose(out, row->promise->text);
    if (row->results.count == 0) {
        markup(out, "</p>\n<p class=\"why\">%s</p></div></li>\n", promise->reason);
        return;
    }
    markup(out, "</p>\n<details%s><summary>%s</summary>\n",
           promise->tone == TONE_GOOD ? "" : " open", promise->reason);
    EACH (result, row->results)
        print_check(out, pool, result, row->promise->id, quoted);
    markup(out, "</details></div></li>\n");
}

/* The worst come first, each kind in the order of the intent. */
static void print_promises(Out *out, const Page *page) {
    SCOPED_POOL(local);
    Map quoted = {0};
    begin_section(out, "promises", "Promises", "What was asked for, and what the checks found.");
    markup(out, "<ul class=\"promises card\">\n");
    for (Tone tone = TONE_BAD; tone <= TONE_QUIET; tone++)
        EACH (promise, page->promises)
            if (promise->tone == tone)
                print_promise(out, local, promise, &quoted);
    markup(out, "</ul>\n</section>\n");
}

static void print_grid(Out *out, const Page *page) {
    markup(out, "<div class=\"grid card\" tabindex=\"0\" role=\"region\" aria-label=\"Each "
                "promise at each attempt\"><table>\n<thead><tr><th scope=\"col\">Promise</th>");
    EACH (attempt, page->attempts)
        markup(out, "<th scope=\"col\" title=\"%s\">%zu%s</th>", attempt->time, attempt->number,
               attempt->is_present ? " now" : "");
    markup(out, "</tr></thead>\n<tbody>\n");
    for (size_t i = 0; i < page->promises.count; i++) {
        const Promise *promise = page->promises.items[i].row->promise;
        markup(out, "<tr><th scope=\"row\"><div><a href=\"#promise-%s\">%s</a> <span>", promise->id,
               promise->id);
        print_prose(out, promise->text);
        markup(out, "</span></div></th>");
        EACH (attempt, page->attempts) {
            const Tone tone = page_state_tone(attempt->states[i]);
            markup(out, "<td><i class=\"%s\" role=\"img\" aria-label=\"%s\">%s</i></td>",
                   CLASSES[tone], PROMISE_STATE_NAMES[attempt->states[i]], TONE_MARKS[tone]);
        }
        markup(out, "</tr>\n");
    }
    markup(out, "</tbody></table></div>\n");
}

static void print_attempts(Out *out, const Page *page) {
    SCOPED_POOL(local);
    if (page->attempts.count == 0)
        return;
    begin_section(
        out, "attempts", "Attempts",
        "Each snapshot of this change that was examined, oldest first, by today's checks.");
    print_grid(out, page);
    markup(out, "<p class=\"why\">%s kept, %s broken, %s unchecked.", TONE_MARKS[TONE_GOOD],
           TONE_MARKS[TONE_BAD], TONE_MARKS[TONE_UNSURE]);
    if (page->attempts_left_out > 0)
        markup(out, " Left out: %s.",
               text_count(local, page->attempts_left_out, "earlier attempt"));
    markup(out,
           "</p>\n<details><summary>When each was examined</summary>\n<table class=\"dates\">"
           "<thead><tr><th scope=\"col\">Attempt</th><th scope=\"col\">Time</th>"
           "<th scope=\"col\">Snapshot</th><th scope=\"col\">Entry</th></tr></thead><tbody>\n");
    EACH (attempt, page->attempts)
        markup(out, "<tr><th scope=\"row\">%zu</th><td>%s</td><td>%s</td><td>%zu</td></tr>\n",
               attempt->number, attempt->time, attempt->snapshot, (size_t)attempt->entry);
    markup(out, "</tbody></table></details>\n</section>\n");
}

static void print_quotation(Out *out, const Topic *topic) {
    SCOPED_POOL(local);
    const Strings lines = out_clip(local, topic->quotation);
    markup(out, "<dd><pre tabindex=\"0\" role=\"group\" aria-label=\"%s\">%s</pre></dd>\n",
           topic->label, strings_join(local, &lines, "\n"));
}

static void print_topics(Out *out, const char *style, const Topics *topics) {
    markup(out, "<dl class=\"%s\">\n", style);
    EACH (topic, *topics) {
        markup(out, "<div><dt>%s <small>%s</small></dt>\n", topic->label, topic->gloss);
        print_each(out, "dd", &topic->lines);
        if (topic->quotation)
            print_quotation(out, topic);
        markup(out, "</div>\n");
    }
    markup(out, "</dl>\n");
}

static void print_section(Out *out, const char *id, const char *heading, const char *lead,
                          const Topics *topics) {
    begin_section(out, id, heading, lead);
    if (topics->count > 0)
        print_topics(out, "card", topics);
    markup(out, "</section>\n");
}

static void print_arguments(Out *out, const Arguments *arguments) {
    EACH (argument, *arguments) {
        markup(out, "<article class=\"card\">\n<h3>%s ", argument->action);
        print_badge(out, argument->tone, argument->state);
        markup(out, "</h3>\n");
        if (*argument->aside)
            markup(out, "<p>%s</p>\n", argument->aside);
        if (argument->reasons.count > 0) {
            markup(out, "<ul>\n");
            print_each(out, "li", &argument->reasons);
            markup(out, "</ul>\n");
        }
        markup(out, "<details><summary>The argument</summary>\n");
        print_topics(out, "argument", &argument->topics);
        markup(out, "</details>\n</article>\n");
    }
    markup(out, "</section>\n");
}

static const char *incidents_lead(const Page *page) {
    if (page->incidents.count > 0)
        return "What has gone wrong in use.";
    /* A builder's page has only the open incidents. */
    return page->is_for_builder ? "None is open." : "None is recorded.";
}

static void print_record(Out *out, const Page *page) {
    print_section(out, "checks", "Checks", "How far this evidence can be trusted.",
                  &page->check_quality);
    print_section(out, "incidents", "Incidents", incidents_lead(page), &page->incidents);
    if (page->questions.count > 0)
        print_section(out, "questions", "Questions",
                      "What builders have asked since the last approval.", &page->questions);
    begin_section(out, "gates", "Gates", "What each would say of this snapshot now, and why.");
    print_arguments(out, &page->gates);
    if (page->warrants.count == 0)
        return;
    begin_section(out, "warrants", "Warrants", "The latest that are on the record.");
    print_arguments(out, &page->warrants);
}

void page_print_html(Out *out, const Page *page) {
    print_head(out, page);
    markup(out, "<body>\n<header>\n");
    print_verdict(out, page);
    print_navigation(out, page);
    markup(out, "</header>\n<main>\n");
    print_promises(out, page);
    if (page->needs.count > 0)
        print_section(out, "needs", "Needs a principal", "No builder can do this.", &page->needs);
    if (page->changes.count > 0)
        print_section(out, "changes", "What changed",
                      "Against the base, with tests and their harness first.", &page->changes);
    print_attempts(out, page);
    print_record(out, page);
    if (page->tracks.count > 0)
        print_section(out, "tracks", "Track records",
                      "What has come of each builder's warrants. The score is the share that the "
                      "world bore out, of those that probes could judge; its lower bound allows "
                      "for luck.",
                      &page->tracks);
    markup(out,
           "</main>\n<footer><p>%s This page is no warrant: only the ledger is signed.</p>\n"
           "<p>Snapshot %s</p></footer>\n</body>\n</html>\n",
           page->is_for_builder ? "For the builder."
                                : "For the principal. It tells of hidden checks, so keep it from "
                                  "builders.",
           page->digest.text);
}
