#include "report/log.h"

#include "base/clock.h"
#include "base/text.h"
#include "report/shared_rows.h"

#include <inttypes.h>

/* The log shows any entry, so a member that is absent or malformed is only a "?". */
static const char *text_at(const json_t *object, const char *key) {
    const char *text = NULL;
    if (!json_get_text(object, key, &text))
        return "?";
    return text;
}

static const char *digest_at(Pool *pool, const json_t *object, const char *key) {
    Digest digest;
    if (!json_get_digest(object, key, &digest))
        return "?";
    return digest_short(pool, &digest);
}

static long long integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static bool flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

static size_t length_at(const json_t *object, const char *key) {
    return json_array_size(json_object_get(object, key));
}

static const char *say_results(Pool *pool, const json_t *data) {
    const json_t *results = json_object_get(data, "results");
    const size_t total = json_array_size(results);
    Strings not_passed = {0};
    for (size_t i = 0; i < total; i++) {
        const json_t *result = json_array_get(results, i);
        if (!same(text_at(result, "result"), "pass"))
            VEC_PUSH(pool, &not_passed, text_at(result, "check"));
    }

    if (flag_at(data, "partial"))
        return pool_printf(pool, "%s did not pass, in a run that was under way",
                           text_list(pool, &not_passed));
    return pool_printf(pool, "%zu of %zu passed%s", total - not_passed.count, total,
                       list_after(pool, ", not ", &not_passed));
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

/* What an entry is about: its most telling members, in the order in which they read well. */
static Strings subjects_of(Pool *pool, const json_t *data) {
    static const char *const NAMES[] = {"action", "check",   "incident", "promise",
                                        "name",   "builder", "tool",     "clause"};
    Strings parts = {0};
    const char *text = NULL;
    for (size_t i = 0; i < LENGTH(NAMES); i++)
        if (json_get_text(data, NAMES[i], &text))
            VEC_PUSH(pool, &parts, text);

    Strings roles = {0};
    uint64_t warrant = 0;
    if (json_get_count(data, "warrant", &warrant))
        VEC_PUSH(pool, &parts, pool_printf(pool, "the warrant in entry %" PRIu64, warrant));
    if (json_object_get(data, "id"))
        VEC_PUSH(pool, &parts, pool_printf(pool, "key %s", digest_at(pool, data, "id")));
    if (json_get_strings(pool, data, "roles", &roles))
        VEC_PUSH(pool, &parts, strings_join(pool, &roles, " and "));
    if (flag_at(data, "compromised"))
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
    return parts;
}

/* The last of these members that the entry has, or "". */
static const char *free_text_of(Pool *pool, const json_t *data) {
    static const char *const KEYS[] = {"harness",  "note",    "description", "reason",
                                       "question", "message", "object"};
    const char *chosen = "";
    for (size_t i = 0; i < LENGTH(KEYS); i++) {
        const char *text = NULL;
        if (json_get_text(data, KEYS[i], &text))
            chosen = text_flatten(pool, text);
    }
    return chosen;
}

static const char *say_exit(Pool *pool, const json_t *data) {
    if (!json_is_integer(json_object_get(data, "exit_status")))
        return "did not exit by itself";
    return pool_printf(pool, "exited with %lld", integer_at(data, "exit_status"));
}

static const char *say_reset(Pool *pool, const json_t *data) {
    const char *what = "violations";
    if (flag_at(data, "attempts"))
        what = flag_at(data, "violations") ? "attempts and violations" : "attempts";

    const char *reason = free_text_of(pool, data);
    if (*reason == '\0')
        return pool_printf(pool, "%s set aside", what);
    return pool_printf(pool, "%s set aside; %s", what, reason);
}

/* What an entry says of its subjects, or "". */
static const char *detail_of(Pool *pool, const char *type, const json_t *data) {
    /* An outcome has results too, but they are of probes. */
    if (same(type, "outcome"))
        return text_at(data, "verdict");
    if (json_object_get(data, "results"))
        return say_results(pool, data);
    if (json_object_get(data, "reasons"))
        return say_reasons(pool, data);
    if (same(type, "finish") || same(type, "deploy"))
        return say_exit(pool, data);
    if (same(type, "controls"))
        return flag_at(data, "sound") ? "the checks pass them" : "the checks do not pass them";
    if (same(type, "mutation"))
        return pool_printf(pool, "%lld of %lld mutants killed", integer_at(data, "killed"),
                           integer_at(data, "mutants"));
    if (same(type, "reset"))
        return say_reset(pool, data);
    if (same(type, "credit"))
        return pool_printf(pool, "%lld granted", integer_at(data, "amount"));
    return free_text_of(pool, data);
}

static const char *summarize(Pool *pool, const char *type, const json_t *data) {
    /* These four are about the ledger itself, and have no subject. */
    if (same(type, "genesis"))
        return text_count(pool, length_at(data, "keys"), "key");
    if (same(type, "prune"))
        return pool_printf(pool, "%s removed",
                           text_count(pool, length_at(data, "snapshots"), "stored snapshot"));
    if (same(type, "recover"))
        return pool_printf(pool, "a torn line set aside as %s", digest_at(pool, data, "fragment"));
    if (same(type, "accept"))
        return pool_printf(pool, "the ledger as it was at head %s", digest_at(pool, data, "head"));

    const Strings subjects = subjects_of(pool, data);
    const char *detail = detail_of(pool, type, data);
    if (subjects.count == 0)
        return detail;
    const char *about = strings_join(pool, &subjects, ", ");
    if (*detail == '\0')
        return about;
    return pool_printf(pool, "%s: %s", about, detail);
}

static Style style_of(const char *type) {
    if (same(type, "warrant"))
        return STYLE_GOOD;
    if (same(type, "denial") || same(type, "violation") || starts_with(type, "revoke"))
        return STYLE_BAD;
    if (starts_with(type, "overrid")) /* "override" and "overridden" */
        return STYLE_WARNING;
    return STYLE_BOLD;
}

void log_print_entry(Out *out, const json_t *entry) {
    SCOPED_POOL(local);
    const char *type = text_at(entry, "type");
    out_part(out, STYLE_FAINT, "%4lld  %s", integer_at(entry, "seq"), text_at(entry, "time"));
    out_part(out, style_of(type), "  %-10s", type);
    out_line(out, STYLE_PLAIN, "  %-10s  %s", text_at(entry, "actor"),
             summarize(local, type, json_object_get(entry, "data")));
}

static bool has_digits(const json_t *value, const char *digits) {
    const char *text = json_string_value(value);
    if (!text)
        return false;
    if (starts_with(text, "sha256:"))
        text += DIGEST_PREFIX_LENGTH;
    return starts_with(text, digits);
}

static bool is_about(const json_t *data, const char *digits) {
    if (has_digits(json_object_get(data, "snapshot"), digits))
        return true;
    if (has_digits(json_object_get(data, "commit"), digits))
        return true;

    const json_t *pruned = json_object_get(data, "snapshots");
    for (size_t i = 0; i < json_array_size(pruned); i++)
        if (has_digits(json_array_get(pruned, i), digits))
            return true;
    return false;
}

bool log_wants(const LogFilter *filter, const json_t *entry) {
    int64_t time = 0;
    const bool is_dated = clock_parse(text_at(entry, "time"), &time);
    if (is_dated && (time < filter->since || time > filter->until))
        return false;
    return !filter->digits || is_about(json_object_get(entry, "data"), filter->digits);
}
