#include "cli/call.h"

#include "base/threads.h"

const char *call_option(const Call *call, OptionId option, const char *otherwise) {
    return call_has(call, option) ? call->options[option].items[0] : otherwise;
}

bool call_has(const Call *call, OptionId option) {
    return call->options[option].count > 0;
}

/* The whole text must be a number from 1 to `most`. */
static bool parse_positive(const char *text, uint64_t most, uint64_t *number) {
    const char *rest = NULL;
    if (!text_number(text, most, number, &rest))
        return false;
    return *rest == '\0' && *number > 0;
}

const char *call_source_options(const Call *call) {
    static const OptionId SOURCE[] = {OPTION_WORKSPACE, OPTION_REV, OPTION_MERGE_INTO};
    Buf text = buf_new(call->pool);
    for (size_t i = 0; i < LENGTH(SOURCE); i++)
        if (call_has(call, SOURCE[i]))
            buf_printf(&text, " %s %s", OPTIONS[SOURCE[i]].name,
                       text_shell_quote(call->pool, call_option(call, SOURCE[i], "")));
    return text.data;
}

bool call_jobs(const Call *call, size_t *jobs, Error *error) {
    enum { MOST = 256 };
    const char *given = call_option(call, OPTION_JOBS, NULL);
    uint64_t count = processor_count();
    if (given && !parse_positive(given, MOST, &count))
        return FAIL(error, "-j must be a number from 1 to %d", MOST);
    *jobs = count < MOST ? count : MOST;
    return true;
}

bool call_entry(const char *text, uint64_t *seq, Error *error) {
    if (parse_positive(text, JSON_MAX_INTEGER, seq))
        return true;
    error_set(error, "\"%s\" is not the number of an entry", text);
    return FAIL_ADVISING(error, "`warrant log` shows them.");
}
