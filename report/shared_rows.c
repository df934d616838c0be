#include "report/shared_rows.h"

#include "base/clock.h"
#include "policy/yaml_schema.h"

#include <inttypes.h>
#include <string.h>

Row row_for(Pool *pool, const Check *check) {
    return (Row){.id = check->label.id,
                 .statement = text_flatten(pool, check->statement),
                 .covers = check->label.covers,
                 .is_hidden = check->label.hidden,
                 .strength = check->label.strength,
                 .has_secrets = check->secrets.count > 0,
                 .isolation = check->isolation};
}

void row_withhold_secrets(Row *row) {
    if (row->has_secrets && row->words)
        row->words = WITHHELD_WORDS;
}

/* What follows a check's statement, in brackets. */
static const char *row_remarks(Pool *pool, const Row *row) {
    Strings remarks = {0};
    VEC_PUSH(pool, &remarks, text_list(pool, &row->covers));
    if (row->strength != STRENGTH_TESTED)
        VEC_PUSH(pool, &remarks, STRENGTH_NAMES[row->strength]);
    if (row->tally)
        VEC_PUSH(pool, &remarks, row->tally);
    if (row->isolation == ISOLATION_NONE)
        VEC_PUSH(pool, &remarks, "no sandbox");
    if (row->is_pending)
        VEC_PUSH(pool, &remarks, "pending");
    if (row->is_flaky)
        VEC_PUSH(pool, &remarks, "flaky");
    return strings_join(pool, &remarks, "; ");
}

void row_print(Out *out, int indent, int id_width, const Row *row) {
    static const Style STYLES[] = {
        [RESULT_ERROR] = STYLE_WARNING, [RESULT_FAIL] = STYLE_BAD, [RESULT_PASS] = STYLE_GOOD};
    SCOPED_POOL(local);
    out_part(out, STYLES[row->result], "%*s%-5s", indent, "", RESULT_NAMES[row->result]);
    out_part(out, STYLE_BOLD, "  %-*s", id_width, row->id);
    out_part(out, STYLE_PLAIN, "  %s", row->statement);
    out_line(out, STYLE_FAINT, " (%s)", row_remarks(local, row));
    if (!row->words || row->result == RESULT_PASS)
        return;

    indent += (int)strlen("error  ");
    out_quote(out, indent, row->words[0] ? row->words : "(it printed nothing)");
}

json_t *row_json(const Row *row) {
    json_t *object = json_build("{}");
    json_put(object, "check", json_string(row->id));
    json_put(object, "result", json_string(RESULT_NAMES[row->result]));
    json_put(object, "cause", cause_json(row->cause));
    json_put(object, "isolation", json_string(ISOLATION_NAMES[row->isolation]));
    json_put(object, "covers", json_strings(&row->covers));
    json_put(object, "statement", json_string(row->statement));
    json_put(object, "visibility", json_string(visibility_name(row->is_hidden)));
    json_put(object, "strength", json_string(STRENGTH_NAMES[row->strength]));
    json_put(object, "pending", json_boolean(row->is_pending));
    json_put(object, "flaky", json_boolean(row->is_flaky));
    json_put(object, "output", json_text_or_null(row->words));
    return object;
}

Promises promises_marked(Pool *pool, const Intent *intent, const bool *marks) {
    Promises promises = {0};
    for (size_t i = 0; i < intent->promises.count; i++)
        if (marks[i])
            VEC_PUSH(pool, &promises, &intent->promises.items[i]);
    return promises;
}

Strings promises_ids(Pool *pool, const Promises *promises) {
    Strings ids = {0};
    EACH (promise, *promises)
        VEC_PUSH(pool, &ids, (*promise)->id);
    return ids;
}

json_t *promises_json(const Promises *promises) {
    SCOPED_POOL(local);
    const Strings ids = promises_ids(local, promises);
    return json_strings(&ids);
}

void promises_print(Out *out, Style style, const char *heading, const Promises *promises) {
    if (promises->count == 0)
        return;
    out_gap(out);
    out_line(out, style, "%s", heading);
    EACH (promise, *promises) {
        out_part(out, STYLE_BOLD, "  %s", (*promise)->id);
        out_line(out, STYLE_PLAIN, "  %s", (*promise)->text);
    }
}

void hidden_counts_add(HiddenCounts *counts, bool has_passed) {
    if (has_passed)
        counts->passed++;
    else
        counts->failed++;
}

json_t *hidden_counts_json(HiddenCounts counts) {
    return json_build("{so so}", "passed", json_count(counts.passed), "failed",
                      json_count(counts.failed));
}

void hidden_counts_print(Out *out, HiddenCounts counts) {
    if (counts.passed + counts.failed == 0)
        return;
    out_gap(out);
    out_part(out, STYLE_BOLD, "Hidden checks:");
    out_line(out, STYLE_PLAIN, " %zu passed, %zu failed", counts.passed, counts.failed);
}

void approval_warn(Out *out, ApprovalState state) {
    if (state == APPROVAL_CURRENT)
        return;
    out_line(out, STYLE_WARNING,
             "The intent, checks and policy %s: every gate denies until a "
             "principal runs `warrant approve`.",
             state == APPROVAL_NONE ? "are not approved" : "have changed since they were approved");
}

const char *list_after(Pool *pool, const char *lead, const Strings *items) {
    if (items->count == 0)
        return "";
    return pool_printf(pool, "%s%s", lead, text_list(pool, items));
}

const char *snapshot_text(Pool *pool, const Digest *snapshot, const char *commit,
                          const char *into) {
    const char *digits = digest_short(pool, snapshot);
    if (!commit)
        return digits;
    if (!into)
        return pool_printf(pool, "%s (commit %.*s)", digits, DIGEST_SHORT, commit);
    return pool_printf(pool, "%s (commit %.*s merged into %.*s)", digits, DIGEST_SHORT, commit,
                       DIGEST_SHORT, into);
}

const char *result_text(Pool *pool, Result result, Cause cause) {
    if (cause == CAUSE_NONE)
        return RESULT_NAMES[result];
    return pool_printf(pool, "%s (%s)", RESULT_NAMES[result], CAUSE_NAMES[cause]);
}

const char *command_text(Pool *pool, const Strings *command) {
    const char *script = command_script(command);
    if (script)
        return script;

    Strings words = {0};
    EACH (word, *command)
        VEC_PUSH(pool, &words, text_shell_quote(pool, *word));
    return strings_join(pool, &words, " ");
}

const char *stamp_text(Pool *pool, const Stamp *stamp) {
    return pool_printf(pool, "by %s at %s (entry %" PRIu64 ")", stamp->by,
                       clock_format(pool, stamp->time), stamp->seq);
}

json_t *stamp_json(const Stamp *stamp) {
    SCOPED_POOL(local);

    json_t *object = json_build("{}");
    json_put(object, "entry", json_count(stamp->seq));
    json_put(object, "time", json_string(clock_format(local, stamp->time)));
    json_put(object, "by", json_string(stamp->by));
    return object;
}

json_t *entry_number_json(uint64_t seq) {
    return seq > 0 ? json_count(seq) : json_null();
}

Style promise_style(PromiseState state) {
    static const Style STYLES[] = {[PROMISE_UNCHECKED] = STYLE_WARNING,
                                   [PROMISE_KEPT] = STYLE_GOOD,
                                   [PROMISE_BROKEN] = STYLE_BAD};
    return STYLES[state];
}
