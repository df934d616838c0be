/* For a comment on a pull request, or a job's summary. */
#include "extras/page/program/page.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* GitHub refuses a comment of more than 65,536 characters. */
enum { ROOM = 60 * 1024, PROMISES_ROOM = 40 * 1024, LONGEST_TEXT = 1000 };

#define JOINER "&#8288;"

/* Forges find mentions, addresses, references and emoji after escapes are undone. So an invisible
 * word joiner follows the character at `at` wherever one could begin. */
static bool could_begin_link(const char *at) {
    const bool is_in_word = at[1] != '\0' && at[1] != ' ';
    if (is_in_word && strchr("@#:", *at))
        return true;
    return strncasecmp(at, "www.", strlen("www.")) == 0 ||
           strncasecmp(at, "gh-", strlen("gh-")) == 0;
}

/* The length of a warrant command at `at`, with its backticks, or 0. Such a command is not escaped,
 * and anyone's text may hold one. So it must have only harmless characters, and no backtick beside
 * it that could move the ends of the code span. */
static size_t command_length(const char *text, const char *at) {
    if (!starts_with(at, "`warrant ") && !starts_with(at, "`verify "))
        return 0;
    const char *end = at + 1;
    while (isalnum((unsigned char)*end) || (*end != '\0' && strchr(" -_./%", *end)))
        end++;
    if (*end != '`' || end[1] == '`' || (at > text && at[-1] == '`'))
        return 0;
    return (size_t)(end + 1 - at);
}

static const char *escape(Pool *pool, const char *text) {
    const char *clean = text_clean(pool, text);
    const size_t length = text_valid_length(clean, strnlen(clean, LONGEST_TEXT));
    Buf escaped = buf_new(pool);
    for (const char *at = clean; at < clean + length; at++) {
        const size_t command = command_length(clean, at);
        if (command > 0 && at + command <= clean + length) {
            buf_add(&escaped, at, command);
            at += command - 1;
            continue;
        }
        if (strchr("\\`*_[]<>&|~#$!@", *at))
            buf_puts(&escaped, "\\");
        buf_add(&escaped, at, 1);
        if (could_begin_link(at))
            buf_puts(&escaped, JOINER);
    }
    if (clean[length] != '\0')
        buf_puts(&escaped, "…");
    return escaped.data;
}

/* For a text that starts a block, and must not make it a list, a rule or a quick action. */
static const char *escape_block(Pool *pool, const char *text) {
    const size_t digits = strspn(text, "0123456789");
    const bool is_plain = isalpha((unsigned char)*text) || (digits > 0 && text[digits] == ' ');
    return pool_printf(pool, "%s%s", is_plain ? "" : JOINER, escape(pool, text));
}

static void print_items(Out *out, const Strings *texts) {
    SCOPED_POOL(local);
    EACH (text, *texts)
        out_line(out, STYLE_PLAIN, "  - %s", escape_block(local, *text));
}

static void print_heading(Out *out, const char *heading) {
    out_gap(out);
    out_line(out, STYLE_PLAIN, "### %s", heading);
    out_gap(out);
}

/* Each line stands behind a bar, so none can end the fence. */
static void print_quotation(Out *out, const char *words) {
    out_line(out, STYLE_PLAIN, "    ```text");
    out_quote(out, 4, words);
    out_line(out, STYLE_PLAIN, "    ```");
}

static void print_check(Out *out, const Row *row, bool is_quoted) {
    SCOPED_POOL(local);
    out_line(out, STYLE_PLAIN, "  - **%s** (%s): %s", escape(local, page_check_outcome(local, row)),
             page_check_labels(local, row), escape(local, row->statement));
    if (is_quoted && page_check_words(row))
        print_quotation(out, page_check_words(row));
}

static void print_promise(Out *out, Pool *pool, const PagePromise *promise, Map *quoted) {
    const PromiseRow *row = promise->row;
    out_line(out, STYLE_PLAIN, "- %s **%s %s.** %s *%s*", TONE_MARKS[promise->tone],
             row->promise->id, promise->state, escape(pool, row->promise->text),
             escape(pool, promise->reason));
    EACH (result, row->results)
        if (result->result != RESULT_PASS)
            print_check(out, result, map_add(pool, quoted, result->id));
}

/* The worst come first, so that it is the kept ones that find no room. */
static void print_promises(Out *out, const Page *page) {
    SCOPED_POOL(local);
    Map quoted = {0};
    size_t left_out = 0;
    print_heading(out, "Promises");
    for (Tone tone = TONE_BAD; tone <= TONE_QUIET; tone++)
        EACH (promise, page->promises) {
            if (promise->tone != tone)
                continue;
            if (out->text.size < PROMISES_ROOM)
                print_promise(out, local, promise, &quoted);
            else
                left_out++;
        }
    if (left_out > 0)
        out_line(out, STYLE_PLAIN, "- and %zu more", left_out);
}

static void print_topics(Out *out, const Topics *topics) {
    SCOPED_POOL(local);
    EACH (topic, *topics) {
        out_line(out, STYLE_PLAIN, "- **%s** (%s)", escape(local, topic->label),
                 escape(local, topic->gloss));
        print_items(out, &topic->lines);
        if (topic->quotation)
            print_quotation(out, topic->quotation);
    }
}

static void print_section(Out *out, const char *heading, const Topics *topics) {
    if (topics->count > 0)
        print_heading(out, heading);
    print_topics(out, topics);
}

static void print_gates(Out *out, const Page *page) {
    SCOPED_POOL(local);
    print_heading(out, "Gates");
    EACH (gate, page->gates) {
        out_line(out, STYLE_PLAIN, "- %s **%s: %s.**%s%s", TONE_MARKS[gate->tone],
                 escape(local, gate->action), gate->state, *gate->aside ? " " : "",
                 escape(local, gate->aside));
        print_items(out, &gate->reasons);
    }
}

/* Cuts at the start of a list item, and so never within a fence. */
static void cut_to_fit(Out *out) {
    const char *text = out->text.data;
    size_t size = ROOM;
    if (out->text.size <= size)
        return;
    while (size > 0 && !starts_with(text + size, "\n- ") && !starts_with(text + size, "\n  - "))
        size--;
    buf_set_size(&out->text, size);
    buf_puts(&out->text, "\n\nThe rest is left out. `warrant report` shows it all.\n");
}

void page_print_markdown(Out *out, const Page *page) {
    SCOPED_POOL(local);
    out_line(out, STYLE_PLAIN, "## %s %s", TONE_MARKS[page->tone], escape(local, page->verdict));
    out_gap(out);
    out_line(out, STYLE_PLAIN, "%s This is %s, snapshot %s.", page->summary,
             escape(local, page->name), page->snapshot);
    if (page->warning) {
        out_gap(out);
        out_line(out, STYLE_PLAIN, "> %s", escape_block(local, page->warning));
    }
    print_promises(out, page);
    print_gates(out, page);
    print_section(out, "Needs a principal", &page->needs);
    print_section(out, "What changed", &page->changes);
    print_section(out, "The checks", &page->check_quality);
    print_section(out, "Incidents", &page->incidents);
    print_section(out, "Builders' questions", &page->questions);
    cut_to_fit(out);
}
