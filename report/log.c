#include "report/log.h"

#include "base/clock.h"
#include "base/text.h"

#include <inttypes.h>

static const char *text_at(const json_t *object, const char *key) {
    const char *text = "?";
    return json_get_text(object, key, &text) ? text : "?";
}

static const char *digest_at(Pool *pool, const json_t *object, const char *key) {
    Digest digest;
    return json_get_digest(object, key, &digest) ? digest_short(pool, &digest) : "?";
}

static const char *say_results(Pool *pool, const json_t *data) {
    const json_t *results = json_object_get(data, "results");
    Strings others = {0};
    for (size_t i = 0; i < json_array_size(results); i++)
        if (!same(text_at(json_array_get(results, i), "result"), "pass"))
            VEC_PUSH(pool, &others, text_at(json_array_get(results, i), "check"));
    if (json_is_true(json_object_get(data, "partial")))
        return pool_printf(pool, "%s did not pass, in a run that was under way",
                           text_list(pool, &others));
    return pool_printf(pool, "%zu of %zu passed%s%s", json_array_size(results) - others.count,
                       json_array_size(results), others.count > 0 ? ", not " : "",
                       text_list(pool, &others));
}

static const char *say_reasons(Pool *pool, const json_t *data) {
    const json_t *reasons = json_object_get(data, "reasons");
    Strings codes = {0};
    for (size_t i = 0; i < json_array_size(reasons); i++) {
        const char *code = text_at(json_array_get(reasons, i), "code");
        if (!strings_has(&codes, code))
            VEC_PUSH(pool, &codes, code);
    }
    return text_list(pool, &codes);
}

/* The members that say most of an entry, in the order in which they read well. */
static const char *summarize(Pool *pool, const char *type, const json_t *data) {
    static const char *const SUBJECTS[] = {"action", "check",   "incident", "promise",
                                           "name",   "builder", "tool",     "clause"};
    static const char *const REASONS[] = {"harness",  "note",    "description", "reason",
                                          "question", "message", "object"};
    Strings parts = {0};
    const char *text = NULL;
    const char *reason = "";
    for (size_t i = 0; i < LENGTH(SUBJECTS); i++)
        if (json_get_text(data, SUBJECTS[i], &text))
            VEC_PUSH(pool, &parts, text);
    Strings roles = {0};
    uint64_t warrant = 0;
    if (json_get_count(data, "warrant", &warrant))
        VEC_PUSH(pool, &parts, pool_printf(pool, "the warrant in entry %" PRIu64, warrant));
    if (json_object_get(data, "id"))
        VEC_PUSH(pool, &parts, pool_printf(pool, "key %s", digest_at(pool, data, "id")));
    if (json_get_strings(pool, data, "roles", &roles))
        VEC_PUSH(pool, &parts, strings_join(pool, &roles, " and "));
    if (json_is_true(json_object_get(data, "compromised")))
        VEC_PUSH(pool, &parts, "compromised");
    if (json_object_get(data, "snapshot"))
        VEC_PUSH(pool, &parts, pool_printf(pool, "snapshot %s", digest_at(pool, data, "snapshot")));
    else if (json_object_get(data, "baseline"))
        VEC_PUSH(pool, &parts, pool_printf(pool, "baseline %s", digest_at(pool, data, "baseline")));
    if (json_get_text(data, "commit", &text))
        VEC_PUSH(pool, &parts, pool_printf(pool, "commit %.*s", DIGEST_SHORT, text));
    if (json_get_text(data, "into", &text))
        VEC_PUSH(pool, &parts, pool_printf(pool, "merged into %.*s", DIGEST_SHORT, text));
    if (json_get_text(data, "until", &text))
        VEC_PUSH(pool, &parts, pool_printf(pool, "until %s", text));
    if (same(type, "genesis"))
        return text_count(pool, json_array_size(json_object_get(data, "keys")), "key");
    if (same(type, "prune"))
        return pool_printf(pool, "%s removed",
                           text_count(pool, json_array_size(json_object_get(data, "snapshots")),
                                      "stored snapshot"));
    if (same(type, "recover"))
        return pool_printf(pool, "a torn line set aside as %s", digest_at(pool, data, "fragment"));
    if (same(type, "accept"))
        return pool_printf(pool, "the ledger as it was at head %s", digest_at(pool, data, "head"));

    for (size_t i = 0; i < LENGTH(REASONS); i++)
        if (json_get_text(data, REASONS[i], &text))
            reason = text_flatten(pool, text);
    if (same(type, "finish") || same(type, "deploy"))
        reason = json_is_integer(json_object_get(data, "exit_status"))
                     ? pool_printf(pool, "exited with %lld",
                                   json_integer_value(json_object_get(data, "exit_status")))
                     : "did not exit by itself";
    if (same(type, "controls"))
        reason = json_is_true(json_object_get(data, "sound")) ? "the checks pass them"
                                                              : "the checks do not pass them";
    if (same(type, "mutation"))
        reason = pool_printf(pool, "%lld of %lld mutants killed",
                             json_integer_value(json_object_get(data, "killed")),
                             json_integer_value(json_object_get(data, "mutants")));
    if (same(type, "reset"))
        reason = pool_printf(pool, "%s set aside%s%s",
                             !json_is_true(json_object_get(data, "attempts")) ? "violations"
                             : json_is_true(json_object_get(data, "violations"))
                                 ? "attempts and violations"
                                 : "attempts",
                             *reason ? "; " : "", reason);
    if (same(type, "credit"))
        reason =
            pool_printf(pool, "%lld granted", json_integer_value(json_object_get(data, "amount")));
    if (same(type, "outcome"))
        reason = text_at(data, "verdict");
    else if (json_object_get(data, "results"))
        reason = say_results(pool, data);
    else if (json_object_get(data, "reasons"))
        reason = say_reasons(pool, data);
    return pool_printf(pool, "%s%s%s", strings_join(pool, &parts, ", "),
                       *reason && parts.count > 0 ? ": " : "", reason);
}

void log_print_entry(Out *out, const json_t *entry) {
    SCOPED_POOL(local);
    const char *type = text_at(entry, "type");
    const Style style =
        same(type, "warrant") ? STYLE_GOOD
        : same(type, "denial") || same(type, "violation") || starts_with(type, "revoke") ? STYLE_BAD
        : starts_with(type, "overrid") ? STYLE_WARNING
                                       : STYLE_BOLD;
    out_part(out, STYLE_FAINT, "%4lld  %s", json_integer_value(json_object_get(entry, "seq")),
             text_at(entry, "time"));
    out_part(out, style, "  %-10s", type);
    out_line(out, STYLE_PLAIN, "  %-10s  %s", text_at(entry, "actor"),
             summarize(local, type, json_object_get(entry, "data")));
}

static bool starts_so(const json_t *value, const char *digits) {
    const char *text = json_string_value(value);
    return text &&
           starts_with(text + (starts_with(text, "sha256:") ? DIGEST_PREFIX_LENGTH : 0), digits);
}

bool log_wants(const LogFilter *filter, const json_t *entry) {
    const json_t *data = json_object_get(entry, "data");
    const json_t *pruned = json_object_get(data, "snapshots");
    int64_t time = 0;
    if (clock_parse(text_at(entry, "time"), &time) &&
        (time < filter->since || time > filter->until))
        return false;
    bool is_about = !filter->digits ||
                    starts_so(json_object_get(data, "snapshot"), filter->digits) ||
                    starts_so(json_object_get(data, "commit"), filter->digits);
    for (size_t i = 0; !is_about && i < json_array_size(pruned); i++)
        is_about = starts_so(json_array_get(pruned, i), filter->digits);
    return is_about;
}
